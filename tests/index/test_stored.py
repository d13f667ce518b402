"""Indexes that releases stored. Never build them again: version 1 is by commit e8e3f7f."""

import gzip
import json
import re
import shutil
import time

import pytest
import reference
from support import ROOT, built, error_line, found, fresh_copy, run, search, write

import invindex


def stored(name, folder):
    return shutil.copytree(ROOT / "tests/stored" / name, folder / "index")


def lines_of(index):
    for part in sorted(index.glob("part-*")):
        data = part.read_bytes()
        yield from (gzip.decompress(data) if part.suffix == ".gz" else data).decode().splitlines()


@pytest.mark.parametrize("layout", ["frequencies", "jsonl"])
def test_an_index_of_format_version_1_opens_whole(tmp_path, layout):
    index = stored(f"version-1/{layout}", tmp_path)
    documents = {"a.txt": "The coal mine.", "sub/b c.txt": "Coal, coal and 倒排索引."}
    with invindex.open(index) as opened:
        terms = {term: opened.postings(term) for term in opened.terms()}
    assert terms == reference.counts(documents, {"the", "and"})
    assert found(index, "coal AND 索引") == ["sub/b c.txt"]
    if layout == "jsonl":
        assert found(index, '"coal mine"') == ["a.txt"]


@pytest.mark.parametrize("version", [1, 2])
def test_every_stored_term_is_found_by_typing_it(tmp_path, version):
    index = stored(f"version-{version}/languages", tmp_path)
    lines = list(map(json.loads, lines_of(index)))
    assert len(lines) > 12
    with invindex.open(index) as opened:
        for line in lines:
            hits = {hit.doc for hit in opened.search(line["term"])}
            assert hits == {posting["doc"] for posting in line["postings"]}, line


@pytest.mark.parametrize(
    ("query", "in_1", "in_2"),
    [
        ("แมวกินปลาทุกวัน", ["a.txt"], ["a.txt"]),
        ("ปลา", [], ["a.txt"]),
        ("Berg\xadwerk", ["a.txt"], ["a.txt"]),
        ("werk", ["a.txt"], []),
        ("bergwerk", [], ["a.txt"]),
        ("İzmir", ["b.txt"], ["b.txt"]),
        ("izmir", [], ["b.txt"]),
        ("Acme™", ["b.txt"], ["b.txt"]),
        ("31merror", ["b.txt"], []),
        ('"the"', [], ["b.txt"]),
    ],
)
def test_a_query_is_analysed_as_the_text_of_its_index_was(tmp_path, query, in_1, in_2):
    assert found(stored("version-1/languages", tmp_path / "1"), query) == in_1
    assert found(stored("version-2/languages", tmp_path / "2"), query) == in_2


def test_the_other_index_of_format_version_2(tmp_path):
    index = stored("version-2/frequencies", tmp_path)
    assert found(index, "érrors") == ["b.txt"]
    with invindex.open(index) as opened:
        assert list(opened.terms()) == [line.split("\t")[0] for line in lines_of(index)]


def test_an_index_keeps_the_folding_and_the_stop_list_that_it_was_built_with(tmp_path):
    index = stored("version-2/folded", tmp_path)
    for query in ("cœur", "générées", "generees", "vert AND thé", "vert AND or", "2025-06-09"):
        assert found(index, query) == ["a.txt"], query
    assert found(index, "٢٠٢٤") == found(index, "новый") == ["b.txt"]
    assert found(index, "coeur") == found(index, "2024") == []
    new = built(tmp_path, {"a": "coal"}, "--fold-accents", "--stemmer=french")
    assert "rules for --fold-accents" in error_line(search(index, "--also", new, "coal"))


def test_two_postings_of_one_name_are_added_up(tmp_path):
    """Two lines are doc111 there: "one two red fox fox" and "red fox hen"."""
    with invindex.open(stored("version-2/repeated", tmp_path)) as index:
        assert index.postings("fox") == {"doc111": 3}
        assert index.search("hen AND fox") == index.search("hen fox")
        for phrase in ('"red fox hen"', '"red fox fox"'):
            assert [hit.doc for hit in index.search(phrase)] == ["doc111"]


def test_a_stored_index_is_searched_together_with_a_new_one(tmp_path):
    old = stored("version-2/languages", tmp_path)
    new = built(tmp_path, {"c.txt": "Izmir"}, "--positions")
    assert sorted(found(old, "--also", new, "izmir")) == ["b.txt", "c.txt"]


def test_versions_whose_words_differ_are_not_searched_as_one(tmp_path):
    old, new = stored("version-1/frequencies", tmp_path), built(tmp_path, {"a": "coal"})
    assert "differ in their --tokens" in error_line(search(old, "--also", new, "coal"))


@pytest.mark.parametrize(
    ("options", "settings"), [([], {}), (["--stem", "--min-length=1"], {"stem": True})]
)
def test_a_setting_that_has_its_default_is_not_stored(tmp_path, options, settings):
    index = built(tmp_path, {"a": "cat"}, *options)
    assert json.loads((index / ".invindex/index.json").read_text())["settings"] == settings
    assert found(index, "cat") == ["a"]


def test_an_index_of_format_version_3_opens_whole(tmp_path):
    with invindex.open(stored("version-3/mail", tmp_path)) as index:
        assert [hit.doc for hit in index.search("date>1993", sort="date")] == ["long.eml"]
        assert [hit.doc for hit in index.search("from:bob type:plain")] == ["list.mbox#2"]
        assert index.search("索引 subject:coal", snippets=True)[0].snippet == "倒排索引"
        assert index.document("list.mbox#1").fields["date"] == "1993-04-16T03:30:00Z"
        text = index.document("long.eml").text
        assert bool(text.strip() == "Long\n" + "word word word word\n" * 5000 + "last line")


@pytest.mark.parametrize("version", [1, 2])
def test_names_are_matched_in_an_index_without_fields(tmp_path, version):
    assert found(stored(f"version-{version}/languages", tmp_path), "doc:b*") == ["b.txt"]


@pytest.mark.parametrize(
    ("name", "hit"), [("wikipedia", "Pit"), ("xml", "7"), ("jsonl", "source:1")]
)
def test_snippets_from_a_source_that_is_read_in_another_way_today(tmp_path, name, hit):
    index = stored(f"version-3/{name}", tmp_path)
    source = (index / "source").rename(tmp_path / "source")
    description = json.loads((index / ".invindex/index.json").read_text())
    description["source"] = {"inputs": [str(source)], "root": str(tmp_path)}
    time.sleep(0.05)  # A file's times are only so exact.
    (index / ".invindex/index.json").write_text(json.dumps(description))
    assert re.fullmatch(rf"{hit}\t.*\[coal\].*\n", search(index, "--snippets", "coal").stdout)
    source.write_text(source.read_text().replace("coal", "coal gas"))
    assert "has changed" in search(index, "--snippets", "coal").stderr


ITS_MAPPER = r"""import os
import re
import sys

SYNONYMS: dict = {"colliery": "mine"}


def words(line):
    return re.findall(r"\w+", line)[0:]


def to_term(word):
    return SYNONYMS.get(word.lower(), f"{word.lower()}")


if __name__ == "__main__":
    name = os.path.basename(os.environ["mapreduce_map_input_file"])
    for line in sys.stdin:
        for word in words(line):
            print(f"{to_term(word)}\t{name} 1")
"""


def test_an_index_with_edited_rules_opens_beside_its_mapper(tmp_path, python):
    index = stored("version-3/edited", tmp_path)
    project = write(fresh_copy(tmp_path), {"mapper.py": ITS_MAPPER})
    done = run(python, project / "search.py", index, "Colliery")
    assert sorted(line.split("\t")[0] for line in done.stdout.splitlines()) == ["a.txt", "b.txt"]
    assert "restore them" in error_line(search(index, "coal"))
