"""The five files that a student hands in build the index, with no invindex folder beside them."""

import gzip
import os

import pytest
import reference
from support import (
    AWKWARD_NAMES,
    LOCAL,
    ROOT,
    SAMPLE,
    error_line,
    five_files,
    index_text,
    need_choice_of_engine,
    write,
)

DOCUMENTS = {name: f"cat w{n} café" for n, name in enumerate(AWKWARD_NAMES) if "$" not in name}
DOCUMENTS.update({"a.txt": "The cat\r\n索引", "sub/a.txt": "cat", "empty": ""})


def launch(engine, folder, *arguments, **options):
    need_choice_of_engine(engine)
    return engine.run("bash", folder / "run_streaming.sh", *arguments, **options)


def test_they_build_the_index_in_any_locale(engine, locale, tmp_path):
    files = {**DOCUMENTS, "packed.gz": gzip.compress(b"cat"), "_notes": "hidden"}
    write(tmp_path / "my input", files)
    write(tmp_path, {"mapper.py": "1/0"})
    folder = five_files(tmp_path / "my work, #1")
    done = launch(engine, folder, "my input/", "new/out", cwd=tmp_path, env=locale)
    out = tmp_path / "new/out"
    assert index_text(out) == reference.frequencies({**DOCUMENTS, "packed.gz": "cat"})
    assert (out / "_SUCCESS").exists() and os.listdir(out.parent) == ["out"]
    assert "Skipped" in done.stderr and "_notes" in done.stderr
    assert ("Running job" in done.stderr) == (engine is not LOCAL)
    assert engine is not LOCAL or not ("reporter:" in done.stderr or "warning" in done.stderr)


@pytest.mark.parametrize("on_hadoop", [False, True])
def test_as_written_runs_their_job_beside_the_package(request, on_hadoop, out):
    engine = request.getfixturevalue("hadoop") if on_hadoop else LOCAL
    done = launch(engine, ROOT, "--as-written", SAMPLE, out)
    assert index_text(out) == reference.frequencies(reference.read_folder(SAMPLE))
    assert ("Running job" in done.stderr) == on_hadoop
    assert not (out / ".invindex").exists()


@pytest.mark.parametrize("first", ["--as-written", "--stem"])
def test_as_written_takes_no_option(out, first):
    done = launch(LOCAL, ROOT, first, "--stem", "--as-written", SAMPLE, out, check=False)
    assert "--as-written" in error_line(done) and not out.exists()


FAKE_HADOOP = """#!/bin/sh
case "$1 $2" in
  "fs -test") exit 1 ;;
  jar*) echo "$2" ;;
esac
"""


@pytest.mark.parametrize(
    ("jar", "variables"),
    [
        ("lib/mine.jar", {"HADOOP_STREAMING_JAR": "lib/mine.jar"}),
        ("h/libexec/share/hadoop/tools/lib/hadoop-streaming-3.jar", {}),
        ("h/hadoop-streaming.jar", {}),
    ],
)
def test_the_jar_is_found(tmp_path, jar, variables):
    sources = "h/share/hadoop/tools/lib/hadoop-streaming-3-sources.jar"
    write(tmp_path, {"h/bin/hadoop": FAKE_HADOOP, jar: "", sources: ""})
    (tmp_path / "h/bin/hadoop").chmod(0o755)
    command = ["bash", five_files(tmp_path / "work") / "run_streaming.sh", "in", "out"]
    done = LOCAL.run(*command, cwd=tmp_path, env={"HADOOP_HOME": "h", **variables})
    assert done.stdout == f"{tmp_path}/{jar}\n"


@pytest.mark.parametrize("folder", ["hadoop", "hadoop-mapreduce"])
def test_the_jar_is_found_where_emr_and_dataproc_have_it(namespaces, tmp_path, folder):
    write(tmp_path, {"bin/hadoop": FAKE_HADOOP, f"lib/{folder}/hadoop-streaming.jar": ""})
    (tmp_path / "bin/hadoop").chmod(0o755)
    five_files(tmp_path)
    script = "mount -t overlay -o lowerdir=lib:/usr/lib none /usr/lib"
    script += " && PATH=$PWD/bin:$PATH bash run_streaming.sh in out"
    done = LOCAL.run(*namespaces, "--mount", "sh", "-c", script, cwd=tmp_path)
    assert done.stdout == f"/usr/lib/{folder}/hadoop-streaming.jar\n"


def test_edited_scripts_need_no_first_line_and_may_be_from_windows(engine, tmp_path, out):
    folder = five_files(tmp_path / "work")
    mapper = "\ufeffimport sys\r\nfor w in sys.stdin.read().split():\r\n    print(w + '\\tx 1')\r\n"
    reducer = "\ufeff".encode() + (folder / "reducer.py").read_bytes().replace(b"\n", b"\r\n")
    write(folder, {"mapper.py": mapper, "reducer.py": reducer.replace(b"<total,", b"<all,")})
    launch(engine, folder, write(tmp_path / "in", {"a": "The The"}) / "a", out)
    assert index_text(out) == "The\t<x,2>;<all,2>.\n"


def test_an_existing_output_is_refused_and_a_failure_leaves_none(engine, tmp_path):
    folder = five_files(tmp_path / "work")
    earlier = write(tmp_path / "results/earlier", {"thesis": "mine"})
    assert "exists" in error_line(launch(engine, folder, SAMPLE, earlier, check=False))
    source = write(tmp_path / "in", {"a": "cat", "bad": b"caf\xe9", "c": "dog"})
    for bad, cause in ((source, "'bad': line 1 has a byte"), (tmp_path / "missing", "missing")):
        done = launch(engine, folder, bad, tmp_path / "results/out", check=False)
        assert done.returncode and cause in done.stderr
    assert os.listdir(earlier.parent) == ["earlier"] and os.listdir(earlier) == ["thesis"]


@pytest.mark.parametrize(
    "arguments", [[], ["--stem", "in", "out"], ["--local", "out"], ["", "out"]]
)
def test_an_option_is_refused(tmp_path, arguments):
    done = launch(LOCAL, five_files(tmp_path), *arguments, cwd=tmp_path, check=False)
    assert "need the invindex folder" in error_line(done)


def test_without_hadoop_a_uri_is_refused(tmp_path):
    done = launch(LOCAL, five_files(tmp_path), SAMPLE, "hdfs:///out", check=False)
    assert "needs Hadoop" in error_line(done)
