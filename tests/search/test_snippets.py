"""A snippet comes from the text that was indexed, or else a note says why there is none."""

import json
import re

import pytest
from support import LOCAL, built, search, write

import invindex


def snippets(index, query):
    done = search(index, query, "--json", "--snippets")
    hits = map(json.loads, done.stdout.splitlines())
    return {hit["doc"]: hit.get("snippet") for hit in hits}, done.stderr


@pytest.mark.parametrize(
    "rotated", ["network error on eth0\n", "error disk slow\n", "error error full\n", ""]
)
def test_a_rotated_log_gives_no_snippet_from_another_line(tmp_path, rotated):
    index = built(tmp_path, {"app.log": "error disk full\n"}, "--input=lines")
    write(tmp_path / "in", {"app.log": rotated})
    shown, said = snippets(index, "error NOT network")
    assert shown == {"app.log:1": None}
    assert ("has changed since it was indexed" if rotated else "no longer has them") in said


def test_a_log_that_has_only_grown_keeps_its_snippets(tmp_path):
    index = built(tmp_path, {"app.log": "error disk full\n"}, "--input=lines")
    write(tmp_path / "in", {"app.log": "error disk full\nerror again\n"})
    assert snippets(index, "error") == ({"app.log:1": "error disk full"}, "")


TEXT = "1\tThe red foxes\n2\tred hen 索引\n1\tcafé <b>run</b> 7\n"


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--input=tsv"],
        ["--input=tsv", "--positions", "--partition=doc", "--reducers=3"],
        ["--input=tsv", "--ngram=2"],
        ["--ngram=2", "--stem", "--strip-html", "--fold-accents"],
        [r"--delete=^\d", r"--token-pattern=\w+", "--doc-pattern=(.)"],
    ],
)
def test_only_the_document_that_changed_loses_its_snippet(tmp_path, options):
    index = built(tmp_path, {"a": TEXT, "b": "3\tred foxes hide"}, *options)
    query = '"red foxes"' if "--ngram=2" in options else "foxes"
    shown, said = snippets(index, query)
    assert len(shown) == 2 and all(shown.values()) and not said
    write(tmp_path / "in", {"a": TEXT.replace("run", "ran")})
    shown, said = snippets(index, query)
    assert [name for name in shown if not shown[name]] in (["a"], ["1"])
    assert "1 without a snippet" in said


def test_every_hit_in_real_text_has_its_snippet(corpus, tmp_path):
    for name, query, options in (
        ("20news", "the*", ["--skip-unreadable"]),
        ("chinese", "之", ["--include=utf8", "--positions"]),
    ):
        LOCAL.launch(*options, corpus(name), tmp_path / name)
        with invindex.open(tmp_path / name) as index:
            hits = index.search(query, top=0, snippets=True)
        assert hits and [hit.doc for hit in hits if not hit.highlights] == []


def test_a_source_on_hadoop_is_named_as_the_reason(tmp_path):
    description = built(tmp_path, {"a": "cat"}) / ".invindex/index.json"
    description.write_text(re.sub(f'"{tmp_path}', '"hdfs://host', description.read_text()))
    assert (
        "only from the local disk, and this one is hdfs://host/in"
        in snippets(tmp_path / "out", "cat")[1]
    )


def test_a_snippet_starts_and_ends_with_a_whole_word(tmp_path):
    files = {
        str(length): f"{'elephants ' * 30}coal {'x' * length} {'elephants ' * 30}"
        for length in range(1, 11)
    }
    files["shifted"] = f"{'elephants ' * 30}and coal {'elephants ' * 30}"
    lines = search("--snippets", "--top=0", built(tmp_path, files), "coal").stdout.splitlines()
    assert len(lines) == len(files)
    for line in lines:
        words = line.split("\t")[2].split(" ")
        assert words[0] == words[-1] == "elephants" and "[coal]" in words
