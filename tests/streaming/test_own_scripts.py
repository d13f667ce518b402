"""--mapper, --reducer and --combiner run anyone's Streaming scripts."""

import gzip
import tarfile

import pytest
import reference
from support import (
    LOCAL,
    ROOT,
    SAMPLE,
    counters,
    error_line,
    index_text,
    is_running,
    parts,
    search,
    shell,
    write,
)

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


@pytest.mark.parametrize("role", ["mapper", "combiner", "reducer"])
def test_a_failing_script_shows_its_traceback(engine, tmp_path, out, role):
    failing = "import sys\nfor line in sys.stdin:\n    print(1 / int(line))\n"
    options = scripts(tmp_path, **{"mapper": CAT, "reducer": CAT, role: failing})
    done = engine.launch(
        *options, write(tmp_path / "in", {"a": "1", "sub/b": "0", "z": "2"}), out, check=False
    )
    assert done.returncode == 1 and not out.exists()
    assert f'{role}.py", line 3, in <module>' in done.stderr
    where = " while reading sub/b" if role != "reducer" else ""
    assert f"invindex: {role}.py failed with exit status 1{where}: ZeroDivisionError" in done.stderr


def test_a_script_may_leave_a_little_input_unread(engine, tmp_path, out):
    source = write(tmp_path / "in", {"a": "c\nb\na\n"})
    engine.launch("--mapper=head -n 2", "--reducer=head -n 1", source, out)
    assert index_text(out) == "b\t\n"


def test_a_mapper_may_not_leave_much_unread(tmp_path, out):
    source = write(tmp_path / "in", {"a": "word\n" * 100_000})
    message = LOCAL.refusal("--mapper=head -n 2", "--reducer=cat", source, out)
    assert message == "invindex: a: head -n 2 ended before it had read all of its input"


SUMMING = """
import os, sys
words = [line.split()[0] for line in sys.stdin]
name = os.path.basename(os.environ["mapreduce_map_input_file"])
for word in sorted(set(words)):
    print(f"{word}\\t{name} {words.count(word)}")
"""


@pytest.mark.parametrize("mapper", [[], ["--mapper=tr ' ' '\\n'"]], ids=["ours", "own"])
def test_a_combiner_gets_one_file_at_a_time(engine, tmp_path, out, mapper):
    documents = {"a": "red fox", "b": "red", "c": "hen red"}
    source = write(tmp_path / "in", {"a": "red fox"})
    write(tmp_path, documents)
    with tarfile.open(source / "more.tar", "w") as archive:
        archive.add(tmp_path / "b", "b")
        archive.add(tmp_path / "c", "c")
    engine.launch(*mapper, *scripts(tmp_path, combiner=SUMMING), source, out)
    assert index_text(out) == reference.frequencies(documents)


def test_our_reducer_takes_postings_in_any_order(tmp_path, out):
    LOCAL.launch("--mapper=cat", write(tmp_path / "in", {"a": "cat\tb 1\ta 2\tb 3"}), out)
    assert index_text(out) == "cat\t<a,2>;<b,4>;<total,6>.\n"


ARGUMENTS = """
import sys
lists = [open(word.split("=")[-1]).read() for word in sys.argv[1:3]]
print(*lists, *sys.argv[3:], len(sys.stdin.read()), sep="|")
"""


def test_a_command_is_split_as_streaming_does_and_its_files_are_shipped(engine, tmp_path, out):
    write(tmp_path, {"my work/m.py": ARGUMENTS, "lists/one": "1", "two": "2", "in/a": "abc"})
    command = """python3 "my work/m.py" lists/one --list=two 'a "b'  x"y z"$HOME* ''"""
    options = ["--mapper", command, "--reducer", "/bin/sed -e s/4/IV/", "./in", out]
    engine.launch(*options, cwd=tmp_path)
    assert index_text(out) == '1|2|a "b|x|y z|$HOME*|IV\t\n'
    printed = engine.launch("--dry-run", *options[:-1], tmp_path / "again", cwd=tmp_path).stdout
    said = shell(printed, cwd="/", env=engine.env).stdout
    assert (said if engine is LOCAL else index_text(tmp_path / "again")).startswith('1|2|a "b|x|')


def test_a_command_can_name_what_file_ships(tmp_path, out):
    write(tmp_path, {"src/m.py": "print('ran')", "src/r": CAT, "in/a": ""})
    options = ["--file=src/m.py", "--file=src/r", "--mapper=python m.py", "--reducer=./r"]
    LOCAL.launch(*options, "in", out, cwd=tmp_path)
    assert index_text(out) == "ran\t\n"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--mapper=no-such-program 3"], "there is no program no-such-program"),
        (["--mapper=python3 missing.py"], "can't open file"),
        (["--mapper=awk 'BEGIN { exit 3 }'"], "awk 'BEGIN { exit 3 }' failed with exit status 3"),
        (["--mapper=/missing/m.py 3"], "/missing/m.py is not a file"),
        (["--mapper="], "need a file or a command"),
        (["--reducer=org.apache.hadoop.mapred.lib.IdentityReducer"], "give cat"),
        (["-Dmapreduce.partition.keycomparator.options=-k2,2g"], "only the flags n and r"),
        (["-Dmapreduce.job.output.key.comparator.class=my.Own"], "needs Hadoop"),
        (["-Dmapred.output.value.groupfn.class=my.Own"], "needs Hadoop"),
        (["-Dmapreduce.map.output.key.field.separator=::"], "needs Hadoop"),
        (["-Dstream.non.zero.exit.is.failure=false"], "needs Hadoop"),
        (["-Dstream.map.input.ignoreKey=false"], "cannot apply"),
        (["-Dmapreduce.task.timeout=10s"], "number of milliseconds"),
        (["--reducers=0", "--layout=counts"], "would not know of --layout"),
        (["--dry-run", "-Dmapreduce.partition.keycomparator.options=-n"], "no stand-alone pipe"),
    ],
)
def test_what_cannot_be_honoured_is_refused(out, options, said):
    assert said in LOCAL.refusal("--mapper=cat", "--reducer=cat", *options, SAMPLE, out)
    assert not out.exists()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["-Dmapreduce.partition.keycomparator.options=-rn"], "Hadoop ignores -rn"),
        (["-Dmapreduce.partition.keycomparator.options=-k2,2n"], "key.fields=2"),
        (["--reducer=grep -v | -"], "| is only an argument"),
        (["--reducers=0"], "cat does not run"),
    ],
)
def test_what_hadoop_would_ignore_gets_a_note(out, options, said):
    assert said in LOCAL.launch("--mapper=cat", "--reducer=cat", *options, SAMPLE, out).stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("#!/bin/sh\r\ncat\r\n", "Windows line ends (CRLF)"),
        ("print(input())", "no #! line"),
        (
            "#!/no/python\nprint(input())",
            "a #! line that names a Python which this machine lacks (/no/python)",
        ),
        ("\ufeff#!/usr/bin/env python3\nprint(input())", "a byte-order mark before its #! line"),
    ],
)
def test_a_script_that_hadoop_could_not_start_runs_with_a_note(tmp_path, out, text, said):
    source = write(tmp_path / "in", {"a": "k\tv"})
    done = LOCAL.launch(*scripts(tmp_path, mapper=text, reducer=CAT), source, out)
    notes = [line for line in done.stderr.splitlines() if line.startswith("Note")]
    assert notes == [
        f"Note: mapper.py has {said}: it runs here, but would fail in a hand-typed job"
    ]
    assert index_text(out) == "k\tv\n"


def test_a_map_only_job_has_a_part_for_each_file(engine, tmp_path, out):
    source = write(tmp_path / "in", {"a": "z\ny\n", "b": "longer\tline", "c.png": b"\0"})
    options = ["--mapper=cat", "--reducers=0", "--skip-unreadable", "--compress"]
    engine.launch(*options, source, out)
    unpacked = [gzip.decompress(part) for part in parts(out).values()]
    assert unpacked == [b"longer\tline\n", b"z\t\ny\t\n", b""]
    engine.launch(*options, "--overwrite", source / "a", out)
    assert list(parts(out)) == ["part-00000.gz"]
    assert "0 with --mapper" in engine.refusal("--reducers=0", source, tmp_path / "o")


def test_each_file_has_its_own_task_number_and_folder(engine, tmp_path, out):
    mapper = "import os\nopen('mine', 'x')\nprint(os.environ['mapreduce_task_partition'])"
    source = write(tmp_path / "in", {f"f{number}": "" for number in range(12)})
    engine.launch(*scripts(tmp_path, mapper=mapper), "--reducer=cat", source, out)
    assert sorted(map(int, index_text(out).split())) == list(range(12))


@pytest.mark.parametrize("role", ["mapper", "combiner", "reducer"])
@pytest.mark.once_on_hadoop
def test_a_script_that_loops_times_out(engine, tmp_path, out, role):
    options = ["--mapper=cat", "--reducer=cat", *scripts(tmp_path, **{role: "while True: pass"})]
    message = engine.refusal(*options, "-Dmapred.task.timeout=1000", SAMPLE / "mine.txt", out)
    assert f"timed out, as for 1 s {role}.py read no input" in message and not out.exists()


SLOW = """
import os, sys, time
for step in range(22):
    time.sleep(0.25)
    {}
"""


@pytest.mark.parametrize(
    "step", ["os.read(0, 1)", "print(flush=True)", "os.write(2, b'reporter:status:alive\\n')"]
)
def test_input_output_and_status_are_progress(tmp_path, out, step):
    options = ["--mapper=cat", *scripts(tmp_path, reducer=SLOW.format(step) + "print('done')")]
    LOCAL.launch(*options, "-Dmapreduce.task.timeout=4000", SAMPLE / "mine.txt", out)
    assert index_text(out).endswith("done\t\n")


def test_a_process_that_keeps_the_output_open_is_named_and_ended(tmp_path, out):
    mapper = f"#!/bin/sh\nsleep 300 &\necho $! >{tmp_path}/pid\n"
    options = [*scripts(tmp_path, mapper=mapper), "--reducer=cat", "-Dmapreduce.task.timeout=1000"]
    assert "left behind kept its output open" in LOCAL.refusal(*options, SAMPLE, out)
    assert not is_running((tmp_path / "pid").read_text().strip())


def test_a_script_for_python_2_gets_advice(tmp_path, out):
    options = scripts(tmp_path, mapper="#!/usr/bin/env python\nprint 'a'", reducer=CAT)
    assert "#!/usr/bin/env python2" in LOCAL.refusal(*options, SAMPLE, out)


def test_only_a_script_that_is_not_python_3_runs_under_its_own_python(engine, tmp_path, out):
    python = write(tmp_path, {"bin/python": "#!/bin/sh\necho 'two\t2'"}) / "bin/python"
    python.chmod(0o755)
    first = f"#!/usr/bin/env {python}\n"
    options = scripts(tmp_path, mapper=f"{first}print 'a'", reducer=f"{first}print(input(), 3)")
    done = engine.launch(*options, write(tmp_path / "in", {"a": ""}), out)
    assert index_text(out) == "two\t2 3\n" and "Note" not in done.stderr


def test_the_printed_pipe_combines_each_file_under_the_old_variable(tmp_path, out):
    documents = {"a": "red fox", "b": "red"}
    combiner = SUMMING.replace("mapreduce_map_input_file", "map_input_file")
    options = ["--dry-run", "--mapper=tr ' ' '\\n'", *scripts(tmp_path, combiner=combiner)]
    printed = LOCAL.launch(*options, write(tmp_path / "in", documents), out).stdout
    assert shell(printed).stdout == reference.frequencies(documents)


def test_a_folder_is_shipped(engine, tmp_path, out):
    mapper = (
        "from lib import tag\nprint(input(), tag.TAG + open('lib/my data/_x').read(), sep='\\t')"
    )
    files = {"m.py": mapper, "lib/tag.py": "TAG = 'a'", "lib/my data/_x": "b", "in/a": "cat"}
    write(tmp_path, files)
    options = ["--mapper=m.py", "--reducer=cat", "--file=lib/", "in", out]
    engine.launch(*options, cwd=tmp_path)
    assert index_text(out) == "cat\tab\n"
