"""What the library gives a page: results(), some_postings(), excerpt() and overview()."""

import random
import re
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import reference
from support import SAMPLE, built, wait_for

import invindex
from invindex.search import searcher, stats
from invindex.search.snippets import finder


@pytest.fixture(scope="module")
def texts():
    """Some have short lines, and some are one long line."""
    chance = random.Random(1)
    texts = {}
    for number in range(12):
        gaps = [" ", " ", ", ", "\n"] if number % 2 else [" "]
        words = chance.choices(["red", "Fox", "hen", "sleeps", "reddish"], [9, 1, 9, 20, 5], k=400)
        texts[f"d{number:02}"] = "".join(word + chance.choice(gaps) for word in words)
    return texts


@pytest.fixture(scope="module")
def index(texts, tmp_path_factory):
    options = ["--store", "--positions", "--partition=doc", "--reducers=3"]
    with invindex.open(built(tmp_path_factory.mktemp("paging"), texts, *options)) as opened:
        yield opened


@pytest.mark.parametrize(
    ("query", "pattern"),
    [("fox", r"(Fox)"), ("red*", r"(red\w*)"), ('"red fox" -wolf', r"\b(red)\W+(Fox)")],
)
def test_the_pages_of_a_text_have_all_of_it_and_all_its_matches(
    index, texts, monkeypatch, query, pattern
):
    monkeypatch.setattr(finder, "PAGE", 50)
    monkeypatch.setattr(finder, "OVERRUN", 20)
    for name, text in texts.items():
        pages = [index.excerpt(name, query)]
        while not pages[-1].is_last:
            pages.append(index.excerpt(name, query, page=len(pages) + 1))
        whole = ""
        marks = []
        for page in pages:
            marks += [(len(whole) + start, len(whole) + end) for start, end in page.highlights]
            whole += page.text
        expected = []
        for match in re.finditer(pattern, text):
            expected += match.regs[1:]
        assert whole == text and marks == expected
        with_match = [page for page in pages if page.highlights]
        assert index.excerpt(name, query, seek=True) == (with_match or pages)[0]


def test_pages_of_results(index):
    everything = index.search("fox AND hen", top=0, snippets=True)
    page = index.results("fox AND hen", top=5, skip=4)
    assert page.hits == [(hit, {}) for hit in everything[4:9]]
    assert (page.total, page.terms, page.fields) == (12, {"fox": 12, "hen": 12}, [])
    assert len(index.results("fox", top=0, skip=4).hits) == 8
    with pytest.raises(invindex.InputError, match="0 or more"):
        index.results("fox", skip=-1)


def test_pages_of_postings(index, texts, monkeypatch):
    monkeypatch.setattr(stats, "NAMED_AT_ONCE", 3)
    expected = sorted(reference.counts(texts)["fox"].items())
    df, total, counts = index.some_postings("fox", top=7, skip=4)
    assert (df, total) == (12, sum(tf for _, tf in expected))
    assert list(counts.items()) == expected[4:11]


def test_the_overview(index, texts):
    totals = Counter(sum(tfs.values()) for tfs in reference.counts(texts).values())
    overview = index.overview()
    assert list(overview.totals.items()) == sorted(totals.items(), reverse=True)
    assert overview.stats == index.stats() and len(overview.builds[0].parts) == 3


def test_snippets_that_take_too_long_are_left_out_with_a_note(tmp_path, monkeypatch):
    notes = []
    with invindex.open(built(tmp_path, reference.read_folder(SAMPLE))) as index:
        index.on_note = notes.append
        monkeypatch.setattr(searcher, "PATIENCE", 0)
        assert [hit.snippet for hit, _ in index.results("coal").hits] == [None] * 3
        assert all(hit.snippet for hit in index.search("coal", snippets=True))
    assert re.fullmatch("3 without a snippet: .* takes too long; --store .*", *notes)


def test_a_long_stored_text_gives_the_best_snippet_so_far(tmp_path, monkeypatch):
    filler = "nothing here\n" * 30_000
    files = {"early": f"red\n{filler}red fox", "late": f"{filler}red fox"}
    notes = []
    with invindex.open(built(tmp_path, files, "--store")) as index:
        index.on_note = notes.append
        assert [hit.snippet for hit, _ in index.results("red fox").hits] == ["red fox"] * 2
        monkeypatch.setattr(searcher, "PATIENCE", 0)
        assert [hit.snippet for hit, _ in index.results("red fox").hits] == ["red", None]
    assert notes == ["1 without a snippet: looking through their text takes too long"]


def test_slow_snippets_are_explained_only_where_there_is_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(finder, "SLOW_SHARE", 0)
    notes = []
    with invindex.open(built(tmp_path, {"a": "coal"})) as index:
        index.on_note = notes.append
        assert index.search("coal", snippets=True)[0].snippet == "coal" and not notes
        assert index.results("coal").hits[0][0].snippet == "coal"
    assert re.fullmatch("snippets are slow, .* --store .*", *notes)


def test_closing_gives_up_a_cache_that_another_thread_is_building(tmp_path):
    folder = built(tmp_path, {"a": "coal"})
    building = threading.Event()
    armed = threading.Event()

    def hold_until_closed(step):
        if armed.is_set():
            building.set()
            wait_for(lambda: index.__getstate__().is_closed)

    index = invindex.Searcher([str(folder)], 1.2, 0.75, hold_until_closed)
    built(tmp_path, {"a": "gas"}, "--overwrite")
    armed.set()
    with ThreadPoolExecutor(1) as other:
        asking = other.submit(index.count, "gas")
        assert building.wait(60)
        index.close()
    assert str(asking.exception()) == "the index is closed"
    assert not list(folder.glob(".invindex/cache-*"))
