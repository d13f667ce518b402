"""run_streaming.sh on good input, and its checks before launch."""

import bz2
import gzip
import json
import os
import shutil

import pytest
import reference
from support import (
    AWKWARD_NAMES,
    LOCAL,
    ROOT,
    SAMPLE,
    STANDALONE,
    error_line,
    index_text,
    parts,
    run,
    shell,
    write,
)

SAMPLE_INDEX = reference.frequencies(reference.read_folder(SAMPLE))


def test_the_sample(engine, out):
    done = engine.launch(SAMPLE, out)
    assert index_text(out) == SAMPLE_INDEX
    assert sorted(os.listdir(out)) == [".invindex", "_SUCCESS", "part-00000"]
    assert os.listdir(out.parent) == ["out"]
    counts = reference.counts(reference.read_folder(SAMPLE))
    assert (
        f"4 documents: {len(counts)} terms, {sum(map(len, counts.values()))} postings"
        in done.stderr
    )
    assert ("local" if engine is LOCAL else "Hadoop") in done.stderr.splitlines()[0]
    assert done.stderr.endswith(f"{out}\n") and done.stdout == ""


def test_awkward_names_and_files(engine, tmp_path):
    documents = {
        name: f"cat w{n}"
        for n, name in enumerate([*AWKWARD_NAMES, "t:1.txt", "a.txt", "sub/a.txt"])
    }
    files = {
        **documents,
        "tab\there": "cat",
        "packed.gz": gzip.compress(b"red\r\nfox"),
        "packed.bz2": bz2.compress(b"\xef\xbb\xbfred\rfox"),
        "empty": "",
        "_notes.txt": "hidden",
        ".git/config": "hidden",
    }
    source = write(tmp_path / "in put, [1]", files)
    (source / "empty folder").mkdir()
    out = tmp_path / "$(new) 目录" / "out, 100%"
    done = engine.launch(source, out, env={"LC_ALL": "C"})
    documents.update({r"tab\there": "cat", "packed.gz": "red fox", "packed.bz2": "red fox"})
    assert index_text(out) == reference.frequencies(documents)
    assert "HIDDEN_FILES=2" in done.stderr and "  _notes.txt\n" in done.stderr


def test_an_empty_folder_gives_an_empty_index(engine, tmp_path, out):
    assert "Indexed 0 documents" in engine.launch(write(tmp_path / "in", {}), out).stderr
    assert parts(out) == {"part-00000": b""}


def test_a_checkout_under_an_awkward_path(engine, tmp_path, out):
    checkout = write(
        tmp_path / "my work, #1",
        {n: (ROOT / n).read_bytes() for n in [*STANDALONE, "run_streaming.sh"]},
    )
    shutil.copytree(ROOT / "invindex", checkout / "invindex")
    (tmp_path / "link.sh").symlink_to(checkout / "run_streaming.sh")
    cwd = write(tmp_path / "cwd", {"mapper.py": "1/0", "json.py": "1/0"})
    launcher = ["bash", tmp_path / "link.sh", engine.flag, SAMPLE]
    engine.run(*launcher, out, cwd=cwd, env={"TMPDIR": str(write(tmp_path / "tmp dir", {}))})
    assert index_text(out) == SAMPLE_INDEX
    command = engine.run(*launcher, tmp_path / "pasted", "--dry-run").stdout
    assert (shell(command, cwd=cwd).stdout or index_text(tmp_path / "pasted")) == SAMPLE_INDEX


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("in/sub/b.txt", ["b.txt"]),
        ("in/*/*.txt", ["sub/b.txt"]),
        ("in/*", ["a.txt", "sub/b.txt"]),
        ("./in/", ["a.txt", "sub/b.txt"]),
    ],
)
def test_names_for_a_file_a_glob_and_a_folder(tmp_path, out, typed, names):
    write(tmp_path / "in", {"a.txt": "cat", "sub/b.txt": "cat"})
    LOCAL.launch(typed, "out", cwd=tmp_path)
    assert index_text(out) == reference.frequencies(dict.fromkeys(names, "cat"))


def test_large_files_split_and_small_ones_share_tasks(engine, tmp_path, out):
    files = {"large": "red fox\nblue fox\n" * 300_000, **{f"small/{n}": "fox" for n in range(5000)}}
    stop_list = (
        write(tmp_path, {"stop": "".join(f"stop{n}\n" for n in range(25_000)) + "blue"}) / "stop"
    )
    done = engine.launch(
        "-Dmapreduce.job.maps=16", "--stopwords", stop_list, write(tmp_path / "in", files), out
    )
    small = "".join(f"<{name},1>;" for name in sorted(files)[1:])
    assert (
        index_text(out)
        == f"fox\t<large,600000>;{small}<total,605000>.\nred\t<large,300000>;<total,300000>.\n"
    )
    assert "Indexed 5,001 documents" in done.stderr


def test_compress(engine, out):
    engine.launch("--compress", "--reducers=2", SAMPLE, out)
    assert list(parts(out)) == ["part-00000.gz", "part-00001.gz"]
    lines = b"".join(map(gzip.decompress, parts(out).values())).decode().splitlines(True)
    assert "".join(sorted(lines)) == SAMPLE_INDEX


def test_a_layout_with_no_tab_gains_none(engine, tmp_path, out):
    engine.launch("--layout=jsonl", write(tmp_path / "in", {"a": "cat"}), out)
    assert (
        index_text(out)
        == '{"term": "cat", "df": 1, "total": 1, "postings": [{"doc": "a", "tf": 1}]}\n'
    )


def test_options_stay_text(engine, tmp_path, out):
    line = """{term} "'$(echo x)' ${{user.name}} 100% 倒\\t{postings}"""
    source = write(tmp_path / "in", {"a": "x y,z"})
    engine.launch("--line", line, "--posting={doc}", "--token-pattern", "[^,\"']+", source, out)
    assert index_text(out).splitlines() == [
        f"""{term} "'$(echo x)' ${{user.name}} 100% 倒\ta""" for term in ("x y", "z")
    ]


@pytest.mark.parametrize(
    "separator", [["--separator", "-->"], ["--separator=--"], ["--separator", "--"]]
)
def test_a_value_may_start_with_a_dash(tmp_path, out, separator):
    source = write(tmp_path / "in", {"a": "cat", "b": "cat"})
    LOCAL.launch("--line={postings}", "--posting={doc}", *separator, source, out)
    assert index_text(out) == f"a{separator[-1].rpartition('=')[2]}b\n"


def test_quiet_is_silent(engine, out):
    done = engine.launch("--quiet", SAMPLE, out)
    assert (done.stdout, done.stderr) == ("", "")


def test_every_supported_python(python, tmp_path, out):
    env = {"PATH": f"{os.path.dirname(python)}:{os.environ['PATH']}"}
    source = write(tmp_path / "in", {"t.csv": "id,body\n1,running 倒排索引\n"})
    LOCAL.launch(
        "--input=csv", "--header", "--stem", "--positions", "--reducers=2", source, out, env=env
    )
    found = run(python, ROOT / "search.py", out, "runs AND 排索引", "--snippets", "--json").stdout
    assert json.loads(found)["snippet"] == "running 倒排索引"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--stopwords=missing.txt"], "cannot read the stop list"),
        (["--stopwords=hdfs:///stop.txt"], "needs Hadoop"),
        (["--stopwords=x", "--no-stopwords"], "not both"),
        (["--token-pattern=("], "--token-pattern is not a regular expression"),
        (["--doc-pattern=txt"], "needs a group"),
        (["--doc-pattern=(mine)"], "finds no name in 'harbour.txt'"),
        (["--line={word}"], "{word} is not one of {term}"),
        (["--line={term.__class__}"], "is not one of"),
        (["--line={term"], "--line"),
        (["--line={term:d}"], "--line"),
        (["--posting={positions}"], "needs --positions"),
        (["--layout=counts", "--posting={doc}"], "need a --line with {postings}"),
        (["--encoding=klingon"], "not a text encoding"),
        (["--encoding=rot13"], "not a text encoding"),
        (["--reducers=0"], "--reducers"),
        (["--ngram=0"], "start at 1"),
        (["--header"], "need --input"),
        (["--input=csv", "--delimiter=ab"], "one character"),
        (["--sequencefile"], "needs Hadoop"),
        (["--sequencefile", "--layout=jsonl"], "needs a layout with a tab"),
        (["-D", "key"], "key=value"),
        (["--python=/no/python"], "--python"),
        (["--nonsense"], "--nonsense"),
        (["third"], "INPUT does not exist"),
        (["--token-pattern=a{99999999999}"], "not a regular expression"),
        ([r"--token-pattern=\p{Klingon}"], "no category"),
        (["--token-pattern=[[:alpha:]]+"], "class within a class"),
        (['--line={"term": "{term}"}'], """written twice: '{{"term": "{term}"}}'"""),
        ([r"--line={term}\t{{postings}}"], "write three"),
        (["--layout=counts", "--sort-postings=count"], "--sort-terms total:desc"),
        (["--line={term} {idf}", "--idf=log(N/df)"], "N is not one of docs, df"),
        (["--line={term} {idf}", "--idf=__import__('os')"], "it can use"),
        (["--line={term} {idf}", "--idf=docs/"], "not arithmetic"),
        (["--idf=docs"], "has no effect"),
        (["--posting={doc:>9999999999}"], "at most 9999"),
        (["--line={term} {avg:.99999999f}"], "at most 9999"),
        (["--input=lines", "--line-id={file}{line:099999999999}"], "at most 9999"),
        (["--posting={tf:c}"], "as a character"),
        (["--input=csv", "--id-field=" + "9" * 5000], "at most 1000"),
        (["--convert-timeout=" + "9" * 400], "nine digits"),
        (["--stemmer=klingon"], "is not one of arabic"),
        (["--convert=*.pdf"], "GLOB=COMMAND"),
        (["--convert=*.pdf=a | b"], "no shell"),
        (["--include=[z-a]"], "not a glob"),
        (["--line-id={line}"], "needs --input lines"),
        (["--mapper=missing.py"], "is not a file"),
        (["--mapper", ROOT / "examples/mapper.py", "--stem"], "would not know of --stem"),
        (["-Dmapreduce.output.fileoutputformat.compress=true"], "see --compress"),
        (["-Dmapreduce.output.textoutputformat.separator=,"], "see --line"),
        (["-Dstream.num.map.output.key.fields=2"], "your own scripts"),
    ],
)
def test_bad_options_get_one_line_and_change_nothing(tmp_path, out, options, cause):
    done = LOCAL.launch(*options, SAMPLE, out, check=False)
    assert cause in error_line(done) and done.stderr.count("\n") == 1
    assert os.listdir(tmp_path) == []


def test_unusable_input(tmp_path, out):
    assert "INPUT does not exist" in LOCAL.refusal(tmp_path / "missing", out)
    for name, make in {
        "fifo": os.mkfifo,
        "dangling": lambda p: p.symlink_to("gone"),
        "loop": lambda p: p.symlink_to("."),
    }.items():
        source = write(tmp_path / f"in-{name}", {})
        make(source / name)
        assert str(source / name) in LOCAL.refusal(source, out)


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    "output", ["in", ".", "in/out", "link", "link/out", "other", "other/notes", "old/*", "mixed"]
)
@pytest.mark.parametrize("overwrite", [[], ["--overwrite"]])
def test_an_output_that_is_not_ours_is_refused(tmp_path, output, overwrite):
    job = {"_SUCCESS": "", "part-00000": "cat"}
    for name, files in {
        "in": job,
        "old": job,
        "mixed": {**job, "thesis": "x"},
        "other": {"notes": "x"},
    }.items():
        write(tmp_path / name, files)
    (tmp_path / "link").symlink_to("in")
    before = snapshot(tmp_path)
    assert (
        "OUTPUT" in (message := LOCAL.refusal(*overwrite, "in", output, cwd=tmp_path))
        or "--overwrite" in message
    )
    assert snapshot(tmp_path) == before


def test_overwrite_waits_for_a_whole_result(engine, tmp_path, out):
    source = write(tmp_path / "in", {"a": b"caf\xe9"})
    engine.launch("--reducers=2", SAMPLE, out)
    before = snapshot(tmp_path)
    assert "exists" in engine.refusal(SAMPLE, out)
    assert "a: line 1 has a byte" in engine.refusal("--overwrite", source, out)
    assert snapshot(tmp_path) == before
    engine.launch("--overwrite", "--encoding=latin-1", source, out)
    assert parts(out) == {"part-00000": "café\t<a,1>;<total,1>.\n".encode()}


def fake_home(folder, *jars):
    write(
        folder,
        {"bin/hadoop": "#!/bin/sh\nexit 1\n", "etc/hadoop/core-site.xml": "<configuration/>"},
    )
    (folder / "bin/hadoop").chmod(0o755)
    write(folder / "share/hadoop/tools/lib", dict.fromkeys(jars, ""))
    return {"HADOOP_HOME": str(folder)}


def test_finding_the_jar(tmp_path, out):
    launch = [
        "bash",
        ROOT / "run_streaming.sh",
        "--dry-run",
        "-Dmapreduce.job.name=mine",
        SAMPLE,
        out,
    ]
    env = fake_home(
        tmp_path / "both", "hadoop-streaming-3-test-sources.jar", "hadoop-streaming-3.jar"
    )
    command = run(*launch, env=env).stdout
    assert "/hadoop-streaming-3.jar " in command
    assert "job.name=invindex" not in command
    assert command.index("job.name=mine") < command.index("-input")
    env = fake_home(tmp_path / "neither")
    message = error_line(run(*launch, env=env, check=False))
    assert "neither/share/hadoop/tools/lib" in message and "HADOOP_STREAMING_JAR" in message
    jar = write(tmp_path, {"own.jar": ""}) / "own.jar"
    assert f" jar {jar} " in run(*launch, env={**env, "HADOOP_STREAMING_JAR": str(jar)}).stdout
    assert not out.exists()


def test_scripts_saved_with_crlf(tmp_path, out):
    crlf = {
        name: (ROOT / name).read_bytes().replace(b"\n", b"\r\n")
        for name in [*STANDALONE, "run_streaming.sh"]
    }
    checkout = write(tmp_path / "checkout", crlf)
    shutil.copytree(ROOT / "invindex", checkout / "invindex")
    launch = ["bash", checkout / "run_streaming.sh", "--local", SAMPLE, out]
    assert "CRLF" in error_line(run(*launch, check=False))
    shutil.copy(ROOT / "run_streaming.sh", checkout)
    run(*launch)
    assert index_text(out) == SAMPLE_INDEX
