"""S3, through Hadoop's own S3A connector and a moto server, with the jobs on YARN."""

import sys

import pytest
import reference
from support import LOCAL, ROOT, SAMPLE, held_script, search, wait_for, write

NO_YARN = "-Dmapreduce.framework.name=local"
ONE_ATTEMPT = "-Dmapreduce.map.maxattempts=1"
UPLOAD = """
import http.client, pathlib, sys, urllib.parse
for path in sorted(pathlib.Path(sys.argv[1]).rglob("*")):
    key = path.relative_to(sys.argv[1])
    if path.is_file() or len(key.parts) == 1:
        server = http.client.HTTPConnection("127.0.0.1", 5000)
        body = path.read_bytes() if path.is_file() else b""
        server.request("PUT", urllib.parse.quote(f"/{key}"), body, {"Content-Type": "text/plain"})
        assert server.getresponse().status == 200
"""


@pytest.fixture(scope="module")
def store(s3, tmp_path_factory):
    """It has the buckets corpus and results."""
    buckets = tmp_path_factory.mktemp("buckets")
    for name in ("corpus", "results"):
        (buckets / name).mkdir()
    s3.run(sys.executable, "-c", UPLOAD, buckets)
    yield s3
    assert ".invindex-" not in s3.fs("-ls", "-R", "s3a://results/").stdout, "staging was left"


def upload(store, tmp_path, folder, files):
    """As other programs write objects: with no marker for a folder, and with any key."""
    source = write(tmp_path / "buckets/corpus" / folder, files)
    store.run(sys.executable, "-c", UPLOAD, tmp_path / "buckets")
    return source


def text_of(store, output):
    return store.fs("-cat", f"{output}/part-*").stdout


def test_from_one_bucket_to_another_then_overwrite_and_search(store, tmp_path):
    documents = reference.read_folder(SAMPLE)
    source = upload(store, tmp_path, "in", {**documents, "_logs/x": "hidden"})
    ask = [ROOT / "search.py", "s3a://results/in", "coal"]
    assert "HIDDEN_FILES=1" in store.launch("--store", "s3a://corpus/in", "s3a://results/in").stderr
    assert text_of(store, "s3a://results/in") == reference.frequencies(documents)
    LOCAL.launch(source, tmp_path / "local")
    expected = search(tmp_path / "local", "coal", "--snippets").stdout
    assert store.run(*ask, "--snippets").stdout == expected != ""
    assert "exists" in store.refusal("s3a://corpus/in", "s3a://results/in")
    assert "inside INPUT" in store.refusal("s3a://corpus/in", "s3a://corpus/in/index")

    options = ["--overwrite", "--compress", "--reducers=2", "--positions"]
    store.launch(*options, "s3a://corpus/in/science", "s3a://results/in")
    listed = store.fs("-ls", "-R", "-C", "s3a://results/in").stdout.replace("s3a://results/in/", "")
    parts = ["part-00000.gz", "part-00001.gz"]
    assert sorted(listed.split()) == [".invindex", ".invindex/index.json", "_SUCCESS", *parts]
    copied = (f"s3a://results/in/{name}" for name in [*parts, ".invindex/index.json", "_SUCCESS"])
    *others, success = map(int, store.fs("-stat", "%Y", *copied).stdout.split())
    assert success > max(others), "a rename is a copy here, so _SUCCESS must come last"
    done = store.run(*ask, "--snippets")
    assert done.stdout.split()[::2] == ["gas.txt"] and "only from the local disk" in done.stderr


def test_keys_with_colons(store, tmp_path):
    files = {f"day/{number}.log": f"w{number}" for number in range(30)}
    odd = {"day/app-2026-01-01T10:00:00.log": "disk full", "at=10:00/a [1]%20${x}é.log": "red"}
    upload(store, tmp_path, "logs", {**files, **odd, "day/left:out": "hen"})
    store.launch("--exclude=left:out", "s3a://corpus/logs", "s3a://results/logs")
    assert text_of(store, "s3a://results/logs") == reference.frequencies({**files, **odd})
    for number, (typed, documents) in enumerate(
        {
            "day/app*": {"app-2026-01-01T10:00:00.log": "disk full"},
            "day/left:out": {"left:out": "hen"},
            "at=10:00": {"a [1]%20${x}é.log": "red"},
        }.items()
    ):
        store.launch(NO_YARN, f"s3a://corpus/logs/{typed}", f"file://{tmp_path}/{number}")
        assert (tmp_path / f"{number}/part-00000").read_text() == reference.frequencies(documents)


def test_an_object_that_cannot_be_read_gives_hadoops_own_error(store, tmp_path):
    upload(store, tmp_path, "gone", {"a": "red", "b": "fox", "c.gz": "not gzip"})
    python = held_script(tmp_path)
    launcher = store.start(NO_YARN, "--python", python, "s3a://corpus/gone", "s3a://results/gone")
    wait_for((tmp_path / "pid").exists)
    store.fs("-rm", "s3a://corpus/gone/b")
    (tmp_path / "go").touch()
    said = launcher.communicate()[1]
    assert "cat: `s3a://corpus/gone/b': No such file" in said and "Traceback" not in said


def test_a_stream_that_reads_ahead_does_not_fill_the_tasks_heap(store, tmp_path):
    upload(store, tmp_path, "big", {"a": "inverted indexing streaming\n" * 1_100_000})
    analytics = "-Dfs.s3a.input.stream.type=analytics"
    store.launch(analytics, ONE_ATTEMPT, "s3a://corpus/big", f"file://{tmp_path}/out")
    assert "indexing\t<a,1100000>;" in (tmp_path / "out/part-00000").read_text()
