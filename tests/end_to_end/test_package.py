"""Each way of installing gives working commands outside the checkout."""

import os
import re
import shutil
import sys

import pytest
import reference
from support import (
    LOCAL,
    ROOT,
    SAMPLE,
    error_line,
    fresh_copy,
    index_text,
    python_wrapper,
    run,
    write,
)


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
    write(
        site_packages, {"enum/__init__.py": "", "typing.py": ""}
    )  # Old backports install such modules.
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


def test_windows_gets_one_line_that_points_to_wsl(tmp_path):
    windows = "import signal, sys\nsys.modules['fcntl'] = None\ndel signal.SIGPIPE, signal.SIGHUP"
    env = {"PYTHONPATH": str(write(tmp_path, {"sitecustomize.py": windows}))}
    for command in ([ROOT / "run_streaming.sh", SAMPLE, "out"], [ROOT / "search.py", "out", "a"]):
        done = run(*command, env=env, cwd=tmp_path, check=False)
        assert "WSL" in error_line(done) and done.stderr.count("\n") == 1


def test_a_python_without_lzma(tmp_path):
    write(tmp_path, {"lacking/_lzma.py": "raise ModuleNotFoundError('no _lzma', name='_lzma')"})
    python = python_wrapper(tmp_path, f"export PYTHONPATH={tmp_path}/lacking")
    gz, xz = (shutil.make_archive(tmp_path / "a", kind, SAMPLE) for kind in ("gztar", "xztar"))
    LOCAL.launch("--python", python, gz, tmp_path / "out")
    assert index_text(tmp_path / "out") == reference.frequencies(reference.read_folder(SAMPLE))
    message = LOCAL.refusal("--python", python, xz, tmp_path / "other")
    assert re.match("invindex: a.tar.xz: .* without its module _lzma: .* --python", message)


def test_a_python_without_sqlite(tmp_path):
    write(tmp_path, {"_sqlite3.py": "raise ModuleNotFoundError('no _sqlite3', name='_sqlite3')"})
    env = {"PYTHONPATH": str(tmp_path)}
    done = run(ROOT / "search.py", "out", "a", env=env, check=False)
    assert "without its module _sqlite3: use another Python" in error_line(done)
