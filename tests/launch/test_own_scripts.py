"""--mapper, --reducer and --combiner run anyone's Streaming scripts."""

import gzip

import pytest
import reference
from support import LOCAL, ROOT, counters, error_line, index_text, search, shell, write

TEXTBOOK = ["--mapper", ROOT / "examples/mapper.py", "--reducer", ROOT / "examples/reducer.py"]
CAT = "#!/bin/sh\nexec cat\n"


def scripts(folder, **texts):
    write(folder, {f"{role}.py": text for role, text in texts.items()})
    return [word for role in texts for word in (f"--{role}", folder / f"{role}.py")]


def test_the_textbook_pair(engine, tmp_path, out):
    documents = {"a b.txt": "red fox\nred", "c": "fox", "empty": ""}
    source = write(tmp_path / "in", documents)
    engine.launch(*TEXTBOOK, source, out)
    assert index_text(out) == reference.frequencies(documents)
    assert "your own scripts" in error_line(search(out, "fox"))
    assert shell(
        LOCAL.launch("--dry-run", *TEXTBOOK, source, tmp_path / "o").stdout
    ).stdout == index_text(out)
    engine.launch(*TEXTBOOK, "--overwrite", source / "c", out)
    assert index_text(out) == "fox\t<c,1>;<total,1>.\n"


def test_the_textbook_combiner_changes_no_count(engine, tmp_path, out):
    documents = {"a": "red fox\nred", "b": "red"}
    combiner = ROOT / "examples/combiner.py"
    engine.launch(*TEXTBOOK, "--combiner", combiner, write(tmp_path / "in", documents), out)
    assert index_text(out) == reference.frequencies(documents)
    twice = shell(f"{combiner} | {combiner}", stdin=b"red\ta\nred\tb\nred\ta\n")
    assert twice.stdout == "red\ta\t2\nred\tb\t1\n"


SPY = r"""
import os, sys
name = os.environ["map_input_file"]
assert name == os.environ["mapreduce_map_input_file"] and name.startswith("file:/")
variables = [os.environ[v] for v in ("mapreduce_job_reduces", "mapreduce_task_ismap", "my_option")]
print("reporter:counter:mine,files,1", file=sys.stderr)
print(os.path.basename(name), sys.stdin.buffer.read(), *variables, open("side.txt").read(), end="")
"""


def test_what_a_script_is_given(engine, tmp_path, out):
    files = {"a": b"\xef\xbb\xbfx\r\ny\rz\xff", "b.gz": gzip.compress(b"w\n"), "side.txt": "side"}
    source = write(tmp_path / "in", files)
    options = [
        *scripts(tmp_path, mapper=SPY, reducer=CAT),
        "--file",
        source / "side.txt",
        "-Dmy.option=7",
    ]
    said = engine.launch(*options, "--exclude=side.txt", source, out).stderr
    assert (
        index_text(out) == "a b'x\\ny\\nz\\xff\\n' 1 true 7 side\t\nb.gz b'w\\n' 1 true 7 side\t\n"
    )
    assert "Counter: mine,files=2" in said


def test_values_do_not_arrive_sorted(tmp_path, out):
    source = write(tmp_path / "in", {"a": "k\t1\nk\t2\nl\t1\nl\t2\nl\t3\n"})
    LOCAL.launch(*scripts(tmp_path, mapper=CAT, reducer=CAT), source, out)
    lines = index_text(out).splitlines()
    assert (
        lines[:2] == ["k\t2", "k\t1"] and sorted(lines[2:]) == ["l\t1", "l\t2", "l\t3"] != lines[2:]
    )


def test_a_combiner_runs_on_the_map_side(engine, tmp_path, out):
    combiner = '#!/bin/sh\r\nsed "s/$/+$mapreduce_task_ismap/" #\r\n'
    engine.launch(
        *scripts(tmp_path, mapper=CAT, combiner=combiner, reducer=CAT),
        write(tmp_path / "in", {"a": "k\tv"}),
        out,
    )
    assert index_text(out) == "k\tv+true\n"


def test_one_script_of_ones_own_beside_ours(tmp_path, out):
    source = write(tmp_path / "in", {"a": "cats\tx 2\n"})
    LOCAL.launch(*scripts(tmp_path, mapper=CAT), "--layout=counts", source, out)
    assert index_text(out) == "cats\t2\n" and counters(out)["DOCUMENTS"] == 1
    LOCAL.launch(
        *scripts(tmp_path, reducer=CAT), "--stem", "--input=tsv", "--overwrite", source, out
    )
    assert index_text(out) == "2\tcats 1\nx\tcats 1\n"


def test_scripts_that_do_not_fit_the_job_are_named(tmp_path, out):
    source = write(tmp_path / "in", {"a": " ".join(f"w{n}" for n in range(300_000))})
    assert "give your own --reducer" in LOCAL.refusal(*TEXTBOOK[:2], source, out)
    assert "ended before it had read" in LOCAL.refusal(*scripts(tmp_path, reducer=""), source, out)
    assert "needs a first line" in LOCAL.refusal("--mapper", source / "a", source, out)


@pytest.mark.parametrize("role", ["mapper", "reducer"])
def test_a_failing_script_shows_its_traceback(engine, tmp_path, out, role):
    failing = "import sys\nfor line in sys.stdin:\n    print(1 / int(line))\n"
    options = scripts(tmp_path, **{"mapper": CAT, "reducer": CAT, role: failing})
    done = engine.launch(
        *options, write(tmp_path / "in", {"a": "1", "sub/b": "0", "z": "2"}), out, check=False
    )
    assert done.returncode == 1 and not out.exists()
    assert f'{role}.py", line 3, in <module>' in done.stderr
    where = " while reading sub/b" if role == "mapper" else ""
    assert f"invindex: {role}.py failed with exit status 1{where}: ZeroDivisionError" in done.stderr
