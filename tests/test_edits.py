"""What a student changes in the three scripts shows everywhere, and for every word."""

import json

import pytest
from support import error_line, fresh_copy, index_text, run, shell, write

TEXT = {"a": "coal café don't l'été"}
UPPER = (
    "mapper.py",
    '        return ""\n    return term\n',
    '        return ""\n    return term.upper()\n',
)
APOSTROPHE = ("mapper.py", '[0] in "LMN"', '[0] in "LMN" or character == "\'"')
LINE = ("reducer.py", 'b"<%s,%s>;"', 'b"%s=%s "')


def edited(folder, script, old, new):
    project = fresh_copy(folder)
    text = (project / script).read_text("utf-8")
    assert text.count(old) == 1
    (project / script).write_text(text.replace(old, new), "utf-8")
    write(project / "in", TEXT)
    return project


@pytest.mark.parametrize(
    ("edit", "terms", "posting"),
    [
        (UPPER, "CAFÉ COAL DON L T ÉTÉ", "<a,1>;"),
        (APOSTROPHE, "café coal don't l'été", "<a,1>;"),
        (LINE, "café coal don l t été", "a=1 "),
    ],
)
def test_an_edit_shows_in_the_pipe_and_the_launcher(engine, tmp_path, edit, terms, posting):
    project = edited(tmp_path, *edit)
    expected = "".join(f"{term}\t{posting}<total,1>.\n" for term in terms.split())
    assert (
        shell("./mapper.py in | sort | ./combiner.py | ./reducer.py", cwd=project).stdout
        == expected
    )
    engine.run("bash", "run_streaming.sh", engine.flag, "in", "out", cwd=project)
    assert index_text(project / "out") == expected


@pytest.mark.parametrize(
    ("edit", "terms", "hit", "miss"),
    [
        (UPPER, "CAFÉ COAL DON L T ÉTÉ", '"coal caf*"', "tea"),
        (APOSTROPHE, "café coal don't l'été", "\"don't l'été\"", "don"),
    ],
)
def test_an_edit_shows_in_positions_and_queries(engine, tmp_path, edit, terms, hit, miss):
    project = edited(tmp_path, *edit)
    engine.run("bash", "run_streaming.sh", engine.flag, "--positions", "in", "out", cwd=project)
    lines = index_text(project / "out").splitlines()
    assert [json.loads(line)["term"] for line in lines] == terms.split()
    assert run("./search.py", "out", hit, cwd=project).stdout.startswith("a\t")
    assert run("./search.py", "out", miss, cwd=project, check=False).returncode == 1


@pytest.mark.parametrize("script", ["mapper", "reducer"])
def test_a_replaced_script_gets_advice_that_works(tmp_path, script):
    project = fresh_copy(tmp_path)
    ours = (project / f"{script}.py").read_bytes()
    own = "import sys\nfor line in sys.stdin:\n    print('word\\tfile 1')\n"
    write(project, {f"{script}.py": own, "in/a": "cat"})
    launch = ["bash", "run_streaming.sh", "--local", "in", "out"]
    assert f"--{script} my_{script}.py" in error_line(run(*launch, cwd=project, check=False))
    assert run("./search.py", "out", "x", cwd=project, check=False).returncode == 2
    write(project, {f"my_{script}.py": own, f"{script}.py": ours})
    run(*launch, f"--{script}", f"my_{script}.py", cwd=project)
    assert index_text(project / "out").startswith("word\t")


def test_a_syntax_error_is_one_line(tmp_path):
    project = edited(tmp_path, "mapper.py", "def in_word(", "def in_word((")
    done = run("bash", "run_streaming.sh", "in", "out", cwd=project, check=False)
    assert "mapper.py, line " in error_line(done)
