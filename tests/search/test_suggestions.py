"""A word that no document has gets the term that was probably meant, and typing that finds it."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import LOCAL, built, found, search, write

import invindex

DOCUMENTS = {
    "a": "the whale and the harpoon café москва navigation agreed 索引 12345 université",
    "b": "a whale for a while",
    "c": "deep mines",
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return built(tmp_path_factory.mktemp("words"), DOCUMENTS, "--positions")


@pytest.mark.parametrize(
    ("query", "typed", "meant"),
    [
        ("Whael", "Whael", "whale"),
        ("whole", "whole", "whale"),
        ("hale", "hale", "whale"),
        ("hrapon", None, None),
        ("hrapoom", "hrapoom", "harpoon"),
        ("cafe", "cafe", "café"),
        ("масква", "масква", "москва"),
        ('"deep minse"', "minse", "mines"),
        ("whale -harpon", "harpon", "harpoon"),
        ("12346", None, None),
        ("索弓", None, None),
        ("whael*", None, None),
    ],
)
def test_one_line_on_stderr_names_the_closest_and_commonest_term(index, query, typed, meant):
    for options in ([], ["--count"]):
        done = search(index, *options, query)
        assert "did you mean" not in done.stdout and done.stderr.count("\n") <= 1
        if meant:
            assert f"'{typed}' is not in the index: did you mean '{meant}'?" in done.stderr
        else:
            assert "did you mean" not in done.stderr


def test_a_suggestion_changes_no_result(index):
    assert found(index, "whael") == []
    assert search(index, "whael deep").stdout == search(index, "deep").stdout


@pytest.mark.parametrize(
    ("options", "query"),
    [
        (["--stem"], "navigaton"),
        (["--stem"], "harpons"),
        (["--stem"], "agrex"),
        (["--stemmer=french", "--fold-accents"], "univresité"),
        (["--keep-case"], "Harpoon"),
        (["--ngram=2"], '"whale harpon"'),
        (["--partition=doc", "--reducers=3"], "harpon"),
    ],
)
def test_typing_the_suggestion_finds_the_document(tmp_path, options, query):
    index = built(tmp_path, DOCUMENTS, *options)
    suggested = search(index, query).stderr.partition("did you mean ")[2].rstrip("?\n")
    assert found(index, suggested) == ["a"]


def test_in_a_file_of_questions_only_one_without_hits_gets_it(index, tmp_path):
    questions = write(tmp_path, {"q": "1\twhael deep\n2\tharpon\n"}) / "q"
    said = search(index, "--queries", questions).stderr
    assert said == "search: query 2: 'harpon' is not in the index: did you mean 'harpoon'?\n"


TERMS = ["".join(letters) for size in (3, 5, 8) for letters in product("xy", repeat=size)][::7]


def one_error_away(word):
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    added = {left + new + right for left, right in cuts for new in "xyé"}
    wrong = {left + new + right[1:] for left, right in cuts for new in ["", *"xyé"]}
    return added | wrong | {left + right[1::-1] + right[2:] for left, right in cuts}


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    folder = tmp_path_factory.mktemp("terms")
    LOCAL.launch(write(folder / "in", {"a": " ".join(TERMS)}), folder / "out")
    with invindex.open(folder / "out") as index:
        yield index


@given(st.text("xyé", min_size=3, max_size=9).filter(lambda word: word not in TERMS))
def test_no_term_that_is_one_error_away_is_missed(opened, word):
    notes = []
    opened.on_note = notes.append
    opened.search(word)
    close = one_error_away(word).intersection(TERMS)
    if close:
        assert notes == [f"'{word}' is not in the index: did you mean '{min(close)}'?"]
    elif len(word) < 7:
        assert not notes
