"""Each way of installing gives working commands outside the checkout."""

import os
import re
import shutil
import sys

import pytest
import reference
from support import ROOT, SAMPLE, fresh_copy, index_text, run, write


@pytest.mark.parametrize(
    "way", ["wheel", *(pytest.param(w, marks=pytest.mark.slow) for w in ("folder", "git"))]
)
def test_installed_commands(hadoop, tmp_path, way):
    source = fresh_copy(tmp_path)
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    scripts = tmp_path / "venv/bin"
    target = source
    if way == "wheel":
        run(scripts / "pip", "wheel", "-w", tmp_path, source)
        (target,) = tmp_path.glob("*.whl")
    elif way == "git":
        for command in (
            "init",
            "add .",
            "-c user.name=test -c user.email=test@localhost commit -m all",
        ):
            run("git", *command.split(), cwd=source)
        target = f"git+file://{source}"
    run(scripts / "pip", "install", target)
    shutil.rmtree(source)
    (site_packages,) = tmp_path.glob("venv/lib/*/site-packages")
    write(site_packages, {"enum/__init__.py": "", "typing.py": ""})  # as old backports install
    script = site_packages / "invindex/run_streaming.sh"
    options = ["--local", "--reducers=2", "--mapper", ROOT / "examples/mapper.py"]
    options += ["--reducer", ROOT / "examples/reducer.py", SAMPLE, tmp_path / "own"]
    run("bash", script, *options, env={"PATH": f"{scripts}:{os.environ['PATH']}"})

    for flag in ("--local", "--hadoop"):
        hadoop.run(scripts / "invindex", flag, SAMPLE, flag[2:], cwd=tmp_path)
        assert index_text(tmp_path / flag[2:]) == reference.frequencies(
            reference.read_folder(SAMPLE)
        )
    assert run(scripts / "invindex-search", "hadoop", "methane", cwd=tmp_path).stdout.startswith(
        "science/gas.txt\t"
    )
    assert (
        "No module"
        in run(scripts / "python", "-c", "import mapper", cwd=tmp_path, check=False).stderr
    )
    for name in ("invindex", "invindex-search", "invindex-compare"):
        assert re.fullmatch(rf"{name} \d+\.\d+\.\d+\n", run(scripts / name, "--version").stdout)
        assert run(scripts / name, "--help").stdout.startswith(f"usage: {name} ")
    advice = run(scripts / "invindex-search", "local", '"a mine closed"', cwd=tmp_path, check=False)
    assert re.match("invindex-search: .*: invindex --positions", advice.stderr)
    run(scripts / "invindex-compare", "local", "hadoop", cwd=tmp_path)
    program = "import invindex; print(invindex.open('local').search('methane')[0].doc)"
    assert run(scripts / "python", "-c", program, cwd=tmp_path).stdout == "science/gas.txt\n"
    assert list(tmp_path.glob("venv/lib/*/site-packages/invindex/py.typed"))
    pasted = hadoop.run(
        scripts / "invindex", "--dry-run", "--stem", SAMPLE, "pasted", cwd=tmp_path
    ).stdout
    run("bash", "-c", pasted)
    assert "\nminer\t<mine.txt,1>" in index_text(tmp_path / "pasted")
