"""Accents, stemmers and lists of words: none of them loses a match without saying so."""

import re

import pytest
from support import LOCAL, built, found, pipe, write

import invindex

FORMS = {
    "russian": "новый новая новой новыи ёлка елки мой музей музея",
    "french": "université universite universités générées generees cœur coeur première premiere",
    "portuguese": "informação informacao informações informar mão",
    "spanish": "comió comio comer educación educacion",
    "turkish": "IŞIK ışıklar isik kitaplığı kitapligi",
    "arabic": "مدرسة مدرسه المدرسة على علي",
    "english": "résumé resume résumés cafés cafe",
}


def hits(folder, words, *options):
    with invindex.open(built(folder, {"w": "\n".join(words)}, "--input=lines", *options)) as index:
        return {
            (word, plain): {hit.doc for hit in index.search(word, top=0, plain=plain)}
            for word in words
            for plain in (False, True)
        }


@pytest.mark.parametrize("language", FORMS)
def test_folding_and_stemming_find_what_each_finds_alone(tmp_path, language):
    words, stemmer = FORMS[language].split(), f"--stemmer={language}"
    stemmed = hits(tmp_path / "stemmed", words, stemmer)
    folded = hits(tmp_path / "folded", words, "--fold-accents")
    for query, both in hits(tmp_path / "both", words, stemmer, "--fold-accents").items():
        assert stemmed[query] | folded[query] <= both, query
        assert len(both) < len(words)


@pytest.mark.parametrize("positions", [[], ["--positions"]])
@pytest.mark.parametrize(
    ("options", "query"),
    [
        (["--fold-accents"], "thé"),
        (["--fold-accents", "--keep-case"], "thé"),
        (["--stemmer=French"], "or"),
        (["--stemmer=french", "--preset=stems", "--layout=jsonl"], "or"),
    ],
)
def test_the_english_stop_list_takes_only_english_words(tmp_path, options, positions, query):
    index = built(tmp_path, {"a": "le thé vert, or", "b": "vert"}, *options, *positions)
    assert found(index, f"vert AND {query}") == ["a"]


def test_a_named_stop_list_holds_under_any_stemmer(tmp_path):
    write(tmp_path, {"stop": "à", "text": "À a or"})
    options = ["--stemmer=french", "--fold-accents", "--stopwords", tmp_path / "stop"]
    counts = pipe(tmp_path / "text", *options, reducer=["--layout=counts"]).stdout
    assert counts == "a\t1\nor\t1\n"


@pytest.mark.parametrize("options", [[], ["--tokens=whitespace", "--keep-case"]])
def test_letters_and_digits_fold_as_in_lucene(tmp_path, options):
    """The values are those of its ASCIIFolding, ArabicNormalization and DecimalDigit filters."""
    expected = {
        "cœur": "coeur",
        "ÆSIR": "AESIR",
        "þorð": "thord",
        "straße": "strasse",
        "ǅep": "Dzep",
        "ﬁŋɛr": "finer",
        "Ｘ❷⓫": "X211",
        "٢٠٢٤": "2024",
        "۱۹۹۹": "1999",
        "२०२५": "2025",
        "๒๕๖๗": "2567",
        "أَمْرَأة": "امراه",
        "على": "علي",
    }
    source = write(tmp_path, {"a": " ".join(expected)})
    counts = pipe(source, "--fold-accents", *options, reducer=["--layout=counts"]).stdout
    terms = expected.values() if options else map(str.lower, expected.values())
    assert counts.split()[::2] == sorted(terms)


def test_entries_of_only_terms_that_are_no_term_are_named(tmp_path, out):
    entries = ["New York", "F-16", "C++", "the", "倒排索引", "Coal", "Straße", "cafe\u0301", "索引"]
    write(tmp_path, {"terms": "\n".join(entries), "text": "coal"})
    options = ["--only-terms", tmp_path / "terms"]
    said = LOCAL.launch(*options, tmp_path / "text", out).stderr
    assert sorted(re.findall(r"'([^']+)' \(", said)) == sorted(entries[:5])
    assert "'C++' (read as 'C')" in said and "'the' (left out)" in said
    assert "'F-16' (2 words)" in pipe(tmp_path / "text", *options).stderr
    fitting = ["--token-pattern=New York|[^ ]+", "--no-stopwords"]
    assert "only-terms" not in pipe(tmp_path / "text", *options, *fitting).stderr
