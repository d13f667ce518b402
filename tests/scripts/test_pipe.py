"""The three scripts as subprocesses, in the pipes that users type."""

import re
import sys

import pytest
import reference
from support import ROOT, SAMPLE, STANDALONE, error_line, five_files, pipe, run, shell, write

TASK = {"mapreduce_task_attempt_id": "attempt_1"}


def test_a_hand_written_index(tmp_path):
    write(tmp_path, {"a": "The cat, the Cat.\nred", "sub/a": "fox cat 索引"})
    assert pipe(tmp_path).stdout == (
        "cat\t<a,2>;<sub/a,1>;<total,3>.\n"
        "fox\t<sub/a,1>;<total,1>.\n"
        "red\t<a,1>;<total,1>.\n"
        "引\t<sub/a,1>;<total,1>.\n"
        "索\t<sub/a,1>;<total,1>.\n"
        "索引\t<sub/a,1>;<total,1>.\n"
    )


@pytest.mark.parametrize("combiner", ["", "./combiner.py |"])
def test_the_literal_pipe(locale, combiner):
    done = shell(
        f"cat sample_input/*.txt | ./mapper.py | sort | {combiner} ./reducer.py", env=locale
    )
    text = "".join(path.read_text("utf-8") for path in SAMPLE.glob("*.txt"))
    assert done.stdout == reference.frequencies({"stdin": text})
    assert done.stderr.count("\n") == 1 and "use run_streaming.sh" in done.stderr


@pytest.mark.parametrize("combiner", ["", "./combiner.py |"])
def test_several_mappers_under_a_locale_that_interleaves_terms(tmp_path, locale, combiner):
    documents = {"a": "x xb é e", "z": "x xb f 索引 倒排", "m": "x É"}
    write(tmp_path, documents)
    maps = f"for f in {tmp_path}/*; do mapreduce_map_input_file=file:$f ./mapper.py <$f; done"
    done = shell(f"{maps} | sort | {combiner} ./reducer.py", env=locale)
    assert done.stdout == reference.frequencies(documents)


@pytest.mark.parametrize("options", [[], ["--layout=frequencies"]])
def test_in_a_job_unsorted_records_are_an_error(options):
    records = b"a\td 1\nc\td 1\nb\td 1\nc\te 1\n"
    done = run(ROOT / "reducer.py", *options, stdin=records, env=TASK, check=False)
    assert re.search("not sorted: b?'b' follows b?'c'", error_line(done))
    assert done.stdout == "a\t<d,1>;<total,1>.\n"  # There is no line with half of c's postings.


@pytest.mark.parametrize(
    "script",
    ["combiner.py", "reducer.py", "reducer.py --layout=totals", "reducer.py --layout=frequencies"],
)
@pytest.mark.parametrize(
    "junk",
    [
        b"plain text\n",
        b"word\t1\nword\t1\n",
        b"w\td x\nw\td y\n",
        b"cat\ta.txt\t1\ncat\tb.txt\t2\n",
        b"cat\tmy notes.txt 1\n",
        b"cat\t 1\n",
    ],
)
def test_other_input_than_records_is_refused(script, junk):
    script, *options = script.split()
    done = run(ROOT / script, *options, stdin=junk, check=False)
    assert error_line(done).startswith(f"{script}: the input is not the output of mapper.py")
    assert r"'cat\ta.txt 1" in done.stderr and ">;<" not in done.stdout


def test_a_pipe_with_positions_is_told_what_to_type():
    mapping = "echo red fox red | ./mapper.py --positions | sort"
    combined = shell(f"{mapping} | ./combiner.py", check=False)
    assert error_line(combined).endswith("leave combiner.py out")
    reduced = shell(f"{mapping} | ./reducer.py", check=False)
    assert not combined.stdout and not reduced.stdout
    advice = error_line(reduced).rpartition("use ")[2]
    assert '"tf": 2, "positions": [0, 2]' in shell(f"{mapping} | ./{advice}").stdout


def test_the_plain_scripts_read_what_other_options_give(tmp_path):
    write(tmp_path, {"a.tsv": "7\tred\n8\tfox\n7\tred fox\n"})
    expected = reference.frequencies({"7": "red red fox", "8": "fox"})
    assert pipe(tmp_path, "--input=tsv").stdout == expected


@pytest.mark.parametrize("script", STANDALONE[:3])
def test_help_and_unknown_options(script):
    assert "usage:" in run(ROOT / script, "--help").stdout
    assert "--nonsense" in error_line(run(ROOT / script, "--nonsense", check=False))


@pytest.mark.parametrize("linked", [False, True])
def test_four_files_are_enough(tmp_path, python, linked):
    for name in STANDALONE:
        write(tmp_path / name[:3] if linked else tmp_path, {name: (ROOT / name).read_bytes()})
        if linked:
            (tmp_path / name).symlink_to(tmp_path / name[:3] / name)
    bare = f"{python} -I -S"
    variable = "mapreduce_map_input_file=file:/a"
    script = f"{variable} {bare} mapper.py | sort | {bare} combiner.py | {bare} reducer.py"
    text = "".join(reference.read_folder(SAMPLE).values())
    done = shell(script, cwd=tmp_path, stdin=text.encode())
    assert done.stdout == reference.frequencies({"a": text})
    for command in ("mapper.py --stem", f"mapper.py {SAMPLE}", "reducer.py --layout=counts"):
        done = shell(f"{bare} {command}", cwd=tmp_path, check=False)
        assert "need the invindex folder" in error_line(done)


def test_a_link_to_the_mapper_finds_its_files(tmp_path):
    link = tmp_path / "index-map"
    link.symlink_to(ROOT / "mapper.py")
    assert run(link, stdin=b"the cats").stdout == "cats\tstdin 1\n"
    assert run(link, "--stem", stdin=b"the cats").stdout == "cat\tstdin 1\n"


@pytest.mark.parametrize("script", STANDALONE[:3])
def test_a_script_imports_only_the_standard_library(script):
    imported = re.findall(r"(?m)^ *(?:from|import) (\w+)", (ROOT / script).read_text("utf-8"))
    assert imported and set(imported) <= sys.stdlib_module_names


@pytest.mark.parametrize(
    "text", ["\ufeffRED\r\nCafé \r\n", "# blue\nred, café", "red;café\r", "red\t<blue,2>\ncafé\t1"]
)
def test_the_bare_mapper_reads_a_stop_list_as_people_save_it(tmp_path, text):
    write(tmp_path, {"mapper.py": (ROOT / "mapper.py").read_bytes(), "stopwords.txt": text})
    done = run(sys.executable, tmp_path / "mapper.py", stdin=b"red blue caf\xc3\xa9")
    assert done.stdout == "blue\tstdin 1\n"


@pytest.mark.parametrize("bad", [b"caf\xe9", b"caf\0"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_the_bare_mapper_locates_what_is_not_text(bad, line_end):
    done = run(ROOT / "mapper.py", stdin=b"red" + line_end + bad, check=False)
    assert "line 2 has a byte that is not utf-8 text" in error_line(done)
    assert not done.stdout


def test_the_advice_for_another_encoding_needs_no_package(tmp_path):
    write(five_files(tmp_path), {"a": "café".encode("latin-1")})
    advice = error_line(shell("python3 mapper.py <a", cwd=tmp_path, check=False)).split("with ")[-1]
    assert shell(f"{advice} a | python3 mapper.py", cwd=tmp_path).stdout == "café\tstdin 1\n"


def test_the_bare_mapper_counts_long_words():
    text = f"{'x' * 32_768} {'y' * 32_769} {'é' * 32_769}".encode()
    done = run(ROOT / "mapper.py", stdin=text, env={"map_input_file": "file:/a"})
    assert done.stdout == f"{'x' * 32_768}\ta 1\n"
    assert "reporter:counter:invindex,LONG_TOKENS,2\n" in done.stderr
    assert "LONG_TOKENS=2" in run(ROOT / "mapper.py", stdin=text).stderr


@pytest.mark.parametrize("options", [[], ["--input=files"]])
def test_a_combined_split_is_refused(options):
    env = {"mapred_input_format_class": "org.apache.hadoop.mapred.lib.CombineTextInputFormat"}
    done = run(ROOT / "mapper.py", *options, env={**env, "map_input_file": "file:/a"}, check=False)
    assert "names only the first file" in error_line(done)


@pytest.mark.parametrize("variable", ["mapreduce_map_input_file", "map_input_file"])
def test_the_name_comes_from_hadoop_and_counters_go_to_it(variable):
    done = run(ROOT / "mapper.py", stdin=b"cat", env={variable: "hdfs://nn:9000/in/x%20y z.txt"})
    assert done.stdout == "cat\tx%20y!20z.txt 1\n"
    assert "reporter:counter:invindex,FILES,1\n" in done.stderr
    done = run(ROOT / "mapper.py", "--stem", stdin=b"cats", env={variable: "file:/x"})
    assert done.stdout == "cat\tx 1\n" and "reporter:status:" in done.stderr


@pytest.mark.parametrize(
    ("inputs", "name"),
    [
        ("file:/in", "sub/a"),
        ("file:/in/s*", "sub/a"),
        ("file:/in/sub/a", "a"),
        ("file:/in/sub/a,file:/in/b", "sub/a"),
        ("file:/in/{sub\\,other}", "sub/a"),
    ],
)
@pytest.mark.parametrize("options", [[], ["--input=files"]])
def test_a_name_is_the_path_below_the_jobs_input(inputs, name, options):
    env = {
        "mapreduce_map_input_file": "file:/in/sub/a",
        "mapreduce_input_fileinputformat_inputdir": inputs,
    }
    assert run(ROOT / "mapper.py", *options, stdin=b"cat", env=env).stdout == f"cat\t{name} 1\n"


@pytest.mark.parametrize(
    ("options", "path", "cause"),
    [
        (["--positions"], "a", "--positions needs whole files"),
        (["--ngram=2"], "a", "--ngram needs whole files"),
        (["--input=lines"], "a", "split.minsize"),
        (["--input=csv"], "a", "split.minsize"),
        (["--input=tsv", "--text-field=body"], "a", "--header needs whole files"),
        (["--encoding=utf-16"], "a", "corrupts utf-16"),
        ([], "??.txt", "LC_ALL=C.UTF-8"),
        (["--stem"], "??.txt", "LC_ALL=C.UTF-8"),
    ],
)
def test_what_a_split_cannot_give_is_refused(options, path, cause):
    env = {
        "mapreduce_map_input_file": f"file:/{path}",
        "mapreduce_map_input_start": "9",
        "LC_ALL": "C",
    }
    assert cause in error_line(
        run(ROOT / "mapper.py", *options, stdin=b"x\n", env=env, check=False)
    )


@pytest.mark.parametrize("env", [{"PYTHONIOENCODING": "ascii"}, {"LC_ALL": "C"}])
def test_output_is_utf8_in_any_locale(tmp_path, env):
    documents = {"报告": "café 索引"}
    assert pipe(write(tmp_path, documents), env=env).stdout == reference.frequencies(documents)


def test_a_closed_pipe_is_no_error_to_report(tmp_path):
    write(tmp_path, {"d": " ".join(f"w{n}" for n in range(100_000))})
    for stages in ("", "| ./combiner.py", "| ./reducer.py", "| ./reducer.py --layout=counts"):
        done = shell(f"./mapper.py {tmp_path} {stages} | head -n 1", check=False)
        assert (done.stdout.count("\n"), done.stderr) == (1, "")
    done = shell(f"map_input_file=d ./mapper.py <{tmp_path}/d | head -n 1", check=False)
    assert (done.stdout.count("\n"), done.stderr) == (1, "")
