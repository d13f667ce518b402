"""The three scripts as subprocesses, in the pipes that users type."""

import bz2
import gzip
import json
import lzma
import os
import re
import sys

import pytest
import reference
from support import ROOT, SAMPLE, STANDALONE, error_line, pipe, run, shell, write

TASK = {"mapreduce_task_attempt_id": "attempt_1"}


def terms(text, *options):
    done = pipe("/dev/stdin", *options, reducer=["--layout=counts"], stdin=text.encode())
    return {term: int(n) for term, n in (line.split("\t") for line in done.stdout.split("\n")[:-1])}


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
    assert done.stderr.count("\n") == 1 and "./mapper.py FILE" in done.stderr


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


@pytest.mark.parametrize("text", ["\ufeffRED\r\nCafé \r\n", "# blue\nred, café", "red;café\r"])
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


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Café café cafe\u0301 ＣＡＦÉ", [], {"café": 4}),
        ("Straße STRASSE", [], {"strasse": 2}),
        ("हिन्दी भाषा", [], {"हिन्दी": 1, "भाषा": 1}),
        ("x\u3000y\xa0z", [], {"x": 1, "y": 1, "z": 1}),
        (
            "x\u3000y\xa0z w\x1cv\fu",
            ["--tokens=whitespace"],
            {"x\u3000y\xa0z": 1, "w\x1cv": 1, "u": 1},
        ),
        ("❤\ufe0fcoal snake_case", [], {"coal": 1, "snake": 1, "case": 1}),
        ("用java写", [], {"用": 1, "java": 1, "写": 1}),
        ("The Cat cat", ["--keep-case"], {"Cat": 1, "cat": 1}),
        ("The cat", ["--no-stopwords"], {"the": 1, "cat": 1}),
        ("r2d2 café", ["--tokens=alnum"], {"r2d2": 1, "caf": 1}),
        ("r2x2 café", ["--tokens=letters"], {"r": 1, "x": 1, "café": 1}),
        ("r2x2 café", ["--tokens=ascii-letters"], {"r": 1, "x": 1, "caf": 1}),
        ("ox cats été", ["--min-length=4"], {"cats": 1}),
        ("Running, runs", ["--stem", "--tokens=whitespace"], {"running,": 1, "run": 1}),
        ("Well-Known x", ["--token-pattern=([a-z]+)-[a-z]+"], {"well-known": 1}),
        ("x y\nz\tw", ["--token-pattern=[^,]*"], {"x y": 1, "z w": 1}),
        ("red\r\nfox and\n\nhen", ["--ngram=2"], {"red fox": 1, "fox hen": 1}),
        ("\x1b[31mERROR \x1b[0m in\x1b[1;32m\x1b[Kside\x1b(B\x1b[m", [], {"error": 1, "inside": 1}),
        ("\x1b]0;my title\x07red\x1b[5Cfox", [], {"red": 1, "fox": 1}),
        ("Berg\xadwerk Berg\u200cwerk Berg\ufe0fwerk", [], {"bergwerk": 3}),
        ("red\u200bfox", [], {"red": 1, "fox": 1}),
        ("Acme™ coal¹ 1½ CO₂", [], {"acme": 1, "tm": 1, "coal": 1, "1": 3, "2": 1, "co2": 1}),
        ("\u2f08口", [], {"人": 1, "口": 1, "人口": 1}),
        ("İzmir IZMIR", [], {"izmir": 2}),
        ("กินปลา", [], dict.fromkeys(["กิ", "กิน", "น", "นป", "ป", "ปล", "ล", "ลา", "า"], 1)),
        ("ｶﾞｽ", [], {"ガ": 1, "ガス": 1, "ス": 1}),
        ("Café CAFE Łódź άλφα", ["--fold-accents"], {"cafe": 2, "lodz": 1, "αλφα": 1}),
        ("كِتـاب کتاب שָׁלוֹם", ["--fold-accents"], {"كتاب": 2, "שלום": 1}),
        ("हिन्दी ガ กิ", ["--fold-accents"], {"हिन्दी": 1, "ガ": 1, "กิ": 1}),
        ("Häuser Haus книги книга", ["--stemmer=german"], {"haus": 2, "книга": 1, "книги": 1}),
        ("книги книга", ["--stemmer=russian"], {"книг": 2}),
        ("he's d3.js", ["--delete=['.]"], {"hes": 1, "d3js": 1}),
        ("naïve x2", [r"--token-pattern=\p{L}+"], {"naïve": 1, "x": 1}),
        (
            "né-e 中文, x",
            [r"--token-pattern=[\p{Ll}-]+|\p{IsHan}+"],
            {"né-e": 1, "中文": 1, "x": 1},
        ),
        ("red,fox!", [r"--delete=\p{Punct}"], {"redfox": 1}),
        (
            "<p>r<b>e</b>d</p><p>caf&eacute;<script>var x</script><style>p{}</style><!-- no -->",
            ["--strip-html"],
            {"red": 1, "café": 1},
        ),
        ("x\x01 x x\x08y", ["--tokens=whitespace"], {"x": 1, "x\x01": 1, "x\x08y": 1}),
    ],
)
def test_analysis(text, options, expected):
    assert list(terms(text, *options).items()) == sorted(expected.items())
    if not options:
        records = run(ROOT / "mapper.py", stdin=text.encode()).stdout.splitlines()
        assert sorted(records) == sorted(f"{term}\tstdin {n}" for term, n in expected.items())


CLEAN = "red fox\nblue café\n"


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a", b"\xef\xbb\xbf" + CLEAN.encode(), "utf-8"),
        ("a", CLEAN.replace("\n", "\r\n").encode(), "utf-8"),
        ("a", CLEAN.replace("\n", "\r").encode(), "utf-8"),
        ("a.gz", gzip.compress(b"red fox\n") + gzip.compress("blue café".encode()), "utf-8"),
        ("a.BZ2", bz2.compress(CLEAN.encode()), "utf-8"),
        ("a", CLEAN.encode("utf-16"), "utf-16"),
        ("a", ("\ufeff" + CLEAN).encode("utf-16-be"), "utf-16-be"),
        ("a", CLEAN.encode("cp1252"), "cp1252"),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content, encoding):
    write(tmp_path, {name: content, "empty": ""})
    done = pipe(tmp_path, "--input=lines", "--tokens=whitespace", "--encoding", encoding)
    assert done.stdout == reference.frequencies({f"{name}:1": "red fox", f"{name}:2": "blue café"})


@pytest.mark.parametrize("text", ["\ufeffRED\r\nCafé \r\n", "# blue\nred, café", "red café"])
def test_stop_lists_as_people_save_them(tmp_path, text):
    assert terms(CLEAN, "--stopwords", write(tmp_path, {"stop": text}) / "stop") == {
        "blue": 1,
        "fox": 1,
    }


@pytest.mark.parametrize("bad", [b"caf\xe9s", b"caf\0s"])
@pytest.mark.parametrize("options", [[], ["--token-pattern=[a-z]+"], ["--tokens=alnum"]])
def test_unreadable_bytes(tmp_path, bad, options):
    write(tmp_path, {"x.txt": b"red" + b" " * 8192 + b"\n" + bad + b",fox " + bad})
    message = error_line(pipe(tmp_path, *options, check=False))
    assert all(part in message for part in ("x.txt", "line 2", "--encoding", "--skip-unreadable"))
    done = pipe(tmp_path, "--skip-unreadable", *options)
    assert done.stdout == reference.frequencies({"x.txt": "red fox"})
    assert "UNREADABLE_WORDS=2" in done.stderr


def test_a_java_preset_reads_a_bad_byte_as_a_space(tmp_path):
    done = pipe(write(tmp_path, {"x": b"red\xe9fox"}), "--preset=frequencies")
    assert done.stdout == reference.frequencies({"x": "red fox"})
    assert "UNREADABLE_BYTES=1" in done.stderr


@pytest.mark.parametrize("content", [b"not gzip", gzip.compress(b"red fox" * 99)[:-12]])
def test_a_broken_archive_is_named(tmp_path, content):
    assert "x.gz: " in error_line(pipe(write(tmp_path, {"x.gz": content}), check=False))


def test_positions_count_stop_words_and_cross_lines(tmp_path):
    lines = pipe(
        write(tmp_path, {"d": "fox of\nthe fox"}), "--positions", "--stopwords=stopwords.txt"
    ).stdout
    posting = {"doc": "d", "tf": 2, "positions": [0, 3]}
    assert lines == json.dumps({"term": "fox", "df": 1, "total": 2, "postings": [posting]}) + "\n"


def test_a_closed_pipe_is_no_error_to_report(tmp_path):
    write(tmp_path, {"d": " ".join(f"w{n}" for n in range(100_000))})
    for stages in ("", "| ./combiner.py", "| ./reducer.py", "| ./reducer.py --layout=counts"):
        done = shell(f"./mapper.py {tmp_path} {stages} | head -n 1", check=False)
        assert (done.stdout.count("\n"), done.stderr) == (1, "")
    done = shell(f"map_input_file=d ./mapper.py <{tmp_path}/d | head -n 1", check=False)
    assert (done.stdout.count("\n"), done.stderr) == (1, "")


def test_a_pile_of_marks_is_cut_short():
    """Normalising all of them would take minutes."""
    found = terms(("x" + "\u0316\u0301" * 30_000 + " ") * 20 + "fox")
    assert found["fox"] == 1 and max(map(len, found)) <= 31


def test_only_terms(tmp_path):
    only = write(tmp_path, {"only": "\ufeffBig Data\r\n\r\ndata lake\r\nRunning\r\n"}) / "only"
    text = "big data, big data lake running"
    assert terms(text, "--only-terms", only, "--ngram=2") == {"big data": 2, "data lake": 1}
    assert terms(text, "--only-terms", only, "--stem") == {"run": 1}


def test_stop_words_that_can_never_match_are_named(tmp_path):
    stop_list = write(tmp_path, {"stop": "i\ndon't\nred, fox"}) / "stop"
    done = pipe("/dev/stdin", "--stopwords", stop_list, stdin=b"I don't")
    assert done.stderr.count("\n") == 1 and "never match" in done.stderr
    assert ": don't." in done.stderr


@pytest.mark.parametrize("options", [[], ["--skip-unreadable"]])
@pytest.mark.parametrize(("name", "pack"), [("a.bz2", bz2.compress), ("a.xz", lzma.compress)])
def test_a_damaged_second_stream_is_an_error(tmp_path, name, pack, options):
    streams = [bytearray(pack(word * 50)) for word in (b"red ", b"fox ", b"hen ")]
    assert "hen\t" in pipe(write(tmp_path, {name: b"".join(streams)}), *options).stdout
    for at in (1, len(streams[1]) // 2):
        damaged = streams[1][:]
        damaged[at] ^= 1
        write(tmp_path, {name: bytes(streams[0] + damaged + streams[2])})
        assert f"{name}: " in error_line(pipe(tmp_path, *options, check=False))


def test_a_fifo_in_a_folder_is_refused_and_a_deep_folder_is_read(tmp_path):
    os.mkfifo(write(tmp_path / "fifo", {}) / "x")
    assert "not a regular file" in error_line(pipe(tmp_path / "fifo", check=False))
    deep = "d/" * 1100
    shell(f"mkdir -p {deep} && echo cat >{deep}x", cwd=tmp_path)
    try:
        assert pipe(tmp_path / "d").stdout == f"cat\t<{deep[2:]}x,1>;<total,1>.\n"
    finally:
        run("rm", "-r", tmp_path / "d")  # Pytest cannot.
