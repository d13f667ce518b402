"""search.py against a brute-force scan and the BM25 formula, and as a command."""

import json
import math
import os
import pty
import shutil
import subprocess
from collections import Counter
from random import Random
from unittest import mock

import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ENVIRONMENT, ROOT, SAMPLE, built, error_line, found, search, write

import invindex
from invindex.index import compiler
from invindex.index import parts as part_reader
from invindex.search import collectors
from invindex.search.rank import postings

WORDS = ["coal", "mine", "miner", "gas", "go", "air"]
HAN = "汉中王索"
RANDOM = Random(7)
DOCUMENTS = {
    f"d {n}": " ".join(
        RANDOM.choice([*WORDS, "the", "\n", "".join(RANDOM.choices(HAN + "，", k=4))])
        for _ in range(RANDOM.randint(0, 14))
    )
    for n in range(60)
}
SLOTS = {name: list(reference.slots(text)) for name, text in DOCUMENTS.items()}
COUNTS = reference.counts(DOCUMENTS)
LENGTHS = sum(map(Counter, COUNTS.values()), Counter())


@pytest.fixture(scope="module")
def stop_list(tmp_path_factory):
    return write(tmp_path_factory.mktemp("lists"), {"stop": "the"}) / "stop"


@pytest.fixture(scope="module")
def ask(tmp_path_factory, stop_list):
    options = ["--positions", "--stopwords", stop_list, "--reducers=3"]
    with invindex.open(built(tmp_path_factory.mktemp("random"), DOCUMENTS, *options)) as index:
        index.on_note = lambda note: None
        yield lambda text, **how: {hit.doc: hit.score for hit in index.search(text, top=0, **how)}


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return built(tmp_path_factory.mktemp("sample"), reference.read_folder(SAMPLE))


def scan_phrase(words):
    """A stop word inside a phrase stands for any one word."""
    return {
        name
        for name, slots in SLOTS.items()
        for start in range(len(slots) - len(words) + 1)
        if all(word == "the" or word in slots[start + i] for i, word in enumerate(words))
    }


def scan_phrase_prefix(first, start):
    return {
        name
        for name, slots in SLOTS.items()
        for one, following in zip(slots, slots[1:])
        if first in one and any(word.startswith(start) for word in following)
    }


def scan_prefix(start):
    return {
        name
        for name, text in DOCUMENTS.items()
        if any(word.startswith(start) for word in text.split())
    }


words = st.sampled_from(WORDS)
phrases = st.tuples(words, st.lists(st.sampled_from([*WORDS, "the"]), max_size=1), words).map(
    lambda p: [p[0], *p[1], p[2]]
)
atoms = st.one_of(
    words.map(lambda word: (word.upper(), scan_phrase([word]))),
    st.sampled_from(["g", "min", "miner", "x"]).map(
        lambda start: (start + "*", scan_prefix(start))
    ),
    phrases.map(lambda phrase: (f'"{" ".join(phrase)}"', scan_phrase(phrase))),
    st.tuples(phrases, st.sampled_from("-./_")).map(lambda p: (p[1].join(p[0]), scan_phrase(p[0]))),
    st.tuples(
        words, st.sampled_from(["g", "min"]), st.sampled_from(['"{} {}*"', "{}.{}*", "«{} {}*»"])
    ).map(lambda p: (p[2].format(*p[:2]), scan_phrase_prefix(*p[:2]))),
    st.text(HAN, min_size=1, max_size=4).map(
        lambda w: (w, {n for n, text in DOCUMENTS.items() if w in text})
    ),
)
OPERATORS = {
    "AND": set.intersection,
    "OR": set.union,
    "": set.union,
    "NOT": set.difference,
    "AND NOT": set.difference,
    "-": set.difference,
    "+": lambda left, right: right,
}


def compound(inner):
    def join(left, operator, right):
        space = "" if operator in ("+", "-") else " "
        return f"({left[0]} {operator}{space}{right[0]})", OPERATORS[operator](left[1], right[1])

    negated = inner.map(lambda query: (f"(NOT {query[0]})", set(LENGTHS) - query[1]))
    return st.builds(join, inner, st.sampled_from(list(OPERATORS)), inner) | negated


queries = st.recursive(atoms, compound, max_leaves=5)


@settings(max_examples=500)
@given(queries)
def test_results_equal_a_brute_force_scan(ask, query):
    assert set(ask(query[0])) == query[1]


@given(st.lists(atoms, min_size=1, max_size=3))
def test_all_needs_every_word(ask, parts):
    texts, hits = zip(*parts)
    assert set(ask(" ".join(texts), all_words=True)) == set.intersection(*hits)


@pytest.fixture(scope="module")
def splits(tmp_path_factory, stop_list):
    """The same documents, shared out over parts and over indexes in several ways."""
    opened = []
    for indexes, reducers in ((1, 2), (1, 7), (3, 1), (2, 3)):
        shares = [{} for _ in range(indexes)]
        for name, text in DOCUMENTS.items():
            RANDOM.choice(shares)[name] = text
        options = [
            "--positions",
            "--stopwords",
            stop_list,
            "--partition=doc",
            f"--reducers={reducers}",
        ]
        folders = [built(tmp_path_factory.mktemp("share"), share, *options) for share in shares]
        opened.append(invindex.open(*folders))
    for order in ("name", "count"):
        options = ["--positions", "--stopwords", stop_list, f"--sort-postings={order}"]
        folder = built(tmp_path_factory.mktemp("cut"), DOCUMENTS, *options, "--reducers=2")
        # The cache then has many segments, and each line is in several runs.
        small_budget = mock.patch.object(compiler, "NAMES_BUDGET", 2500)
        with small_budget, mock.patch.object(part_reader, "PIECE", 300):
            opened.append(invindex.open(folder))
    for index in opened:
        index.on_note = lambda note: None
    return opened


@settings(max_examples=200)
@given(queries, st.booleans(), st.sampled_from([0, 1, 5]), st.sampled_from([7, 10**6]))
def test_any_split_gives_the_hits_and_scores_of_one_index(ask, splits, query, plain, top, window):
    expected = list(ask(query[0], plain=plain).items())
    few_starts = mock.patch.object(postings, "STARTS_AT_ONCE", window)
    with few_starts, mock.patch.object(collectors, "WINDOW_DOCUMENTS", window):
        for index in splits:
            hits = index.search(query[0], top=top, plain=plain)
            assert [(hit.doc, hit.score) for hit in hits] == expected[: top or None]
            assert index.count(query[0], plain=plain) == len(expected)


@settings(max_examples=50)
@given(st.lists(queries, min_size=2, max_size=6), st.sampled_from([0, 2]))
def test_a_query_among_others_gets_what_it_gets_alone(splits, some, top):
    texts = [text for text, _ in some]
    for index in splits[::2]:
        assert list(index.search_each(texts, top)) == [index.search(text, top) for text in texts]


def test_any_split_has_the_terms_and_postings_of_one_index(splits):
    for index in splits:
        assert {term: index.postings(term) for term in index.terms()} == COUNTS
        assert list(index.terms("mine")) == ["mine", "miner"]
        assert index.stats()[:3] == (len(DOCUMENTS), len(COUNTS), sum(map(len, COUNTS.values())))


def idf(term):
    return math.log(1 + (len(LENGTHS) - len(COUNTS[term]) + 0.5) / (len(COUNTS[term]) + 0.5))


def saturated(tf, name):
    return tf / (tf + 1.2 * (0.25 + 0.75 * LENGTHS[name] * len(LENGTHS) / sum(LENGTHS.values())))


@given(st.lists(words, min_size=1, max_size=4))
def test_scores_equal_the_formula(ask, terms):
    expected = Counter()
    for term in terms:
        expected.update(
            {name: idf(term) * saturated(tf, name) for name, tf in COUNTS[term].items()}
        )
    scores = ask(" ".join(terms))
    assert scores == pytest.approx(dict(expected))
    assert list(scores.values()) == sorted(scores.values(), reverse=True)


@given(words, words)
def test_a_phrase_scores_by_its_own_count(ask, first, second):
    tfs = {name: list(zip(s, s[1:])).count(({first}, {second})) for name, s in SLOTS.items()}
    expected = {
        name: (idf(first) + idf(second)) * saturated(tf, name) for name, tf in tfs.items() if tf
    }
    assert ask(f'"{first} {second}"') == pytest.approx(expected)


def test_precedence(ask):
    assert ask("coal mine NOT gas OR go AND air") == ask(
        "((coal OR mine) AND (NOT gas)) OR (go AND air)"
    )
    assert ask("coal AND the") == ask("coal")


@given(
    st.text('ab *"()索-+[」「~.', max_size=12)
    | st.lists(st.sampled_from(["AND", "NOT", "OR", "(", ")", "go"])).map(" ".join)
)
def test_any_query_parses_or_points_at_a_place(sample, text):
    try:
        invindex.open(sample).search(text)
    except invindex.InputError as error:
        assert "at column" in str(error) or "--positions" in str(error)


@pytest.mark.parametrize(
    ("query", "column"),
    [
        ("coal AND", 9),
        ("(coal", 1),
        ("coal)", 5),
        ('gas "coal', 5),
        ("OR gas", 1),
        ("c*al", 1),
        ("(" * 999, 102),
    ],
)
def test_a_malformed_query_is_pointed_at(sample, query, column):
    done = search(sample, query)
    assert done.returncode == 2 and f"at column {column}\n" in done.stderr
    assert done.stderr.splitlines()[-1].index("^") == column + 1


def test_exit_statuses_and_messages(sample):
    assert found(sample, "coal", "--top=2") == found(sample, "coal", "--top=0")[:2]
    assert found(sample, "unicorn") == []
    assert found(sample, "索引") == found(sample, "排") == ["index-zh.txt"]
    assert found(sample, "the of") == [] and "only stop words" in search(sample, "the of").stderr
    assert search(sample, "unicorn").stderr == "search: no document matches\n"
    assert "--positions" in error_line(search(sample, '"coal mine"'))
    assert search(sample, "--count", "coal").stdout == "3\n"
    assert search(sample, "--count", "--all", "coal", "ships").stdout == "1\n"
    flat = search(sample, "coal", "--k1=0").stdout
    assert {line.split()[1] for line in flat.splitlines()} == {f"{math.log(1 + 1.5 / 3.5):.4f}"}
    assert "b is from 0 to 1" in error_line(search(sample, "coal", "--b=2"))


def test_a_chinese_word_needs_more_than_its_pairs(tmp_path):
    index = built(tmp_path, {"pairs": "汉中，中王，汉中，王", "word": "为汉中王也"}, "--positions")
    assert found(index, "汉中王") == ["word"]


@pytest.mark.parametrize(
    ("options", "query"),
    [
        (["--stem"], "MINING"),
        (["--stem"], "mining*"),
        (["--keep-case"], "Mines"),
        (["--preset=frequencies"], "mines"),
        (["--ngram=2"], '"deep mines"'),
        (["--token-pattern=[a-z]+-[0-9]+"], "PIT-7"),
        (["--compress", "--reducers=4", "--layout=jsonl"], "mines"),
        (["--sort-postings=count"], "mines"),
        (["--stemmer=english"], "mining"),
        (["--fold-accents"], "minés"),
        (["--delete=-"], "pit-7"),
        (["--strip-html"], "mines"),
        (["--ngram=2"], '"deep min*"'),
    ],
)
def test_queries_are_analysed_with_the_stored_settings(tmp_path, options, query):
    name = "a>;<b,1\\t"
    index = built(tmp_path, {name: "Deep Mines, pit-7", "other": "deep pit"}, *options)
    result = json.loads(search(index, query, "--json", "--snippets").stdout)
    assert (
        result["doc"] == name and result["snippet"] == "Deep Mines, pit-7" and result["highlights"]
    )


def test_snippets_are_highlighted_and_harmless(tmp_path):
    text = "coal alone\n\x1b[2J Coal \x9b mine 建立倒排索引\x07\n" + "x " * 200
    index = built(tmp_path, {"a\x1b[31m\tb": text})
    line = search(index, "coal mine 索引", "--snippets").stdout
    name, _, snippet = line.split("\t")
    assert (name, snippet) == (
        r"a\x1b[31m\tb",
        r"[Coal] \x9b [mine] 建立倒排[索引]\x07" + "\n",
    )
    assert search(index, "mine", "--snippets", "--json").stdout[:-1].isprintable()
    screen, terminal = pty.openpty()
    subprocess.run(
        [ROOT / "search.py", index, "mine", "--snippets"], stdout=terminal, env=ENVIRONMENT
    )
    assert b" \x1b[1mmine\x1b[0m " in os.read(screen, 4096)
    shutil.rmtree(tmp_path / "in")
    done = search(index, "mine", "--snippets")
    assert done.returncode == 0 and "not at hand" in done.stderr


def test_stats_and_a_trec_run(sample, tmp_path):
    counts = reference.counts(reference.read_folder(SAMPLE))
    assert json.loads(search(sample, "--stats", "--json", "--top=1").stdout) == {
        "documents": 4,
        "terms": len(counts),
        "postings": sum(map(len, counts.values())),
        "commonest": [{"term": "coal", "total": 4, "df": 3}],
    }
    assert "\ncoal\t4\t3\n" in search(sample, "--stats").stdout
    queries = write(tmp_path, {"q": '\ufeff7\tNOT (methane"\r\n\r\n8\tthe\n', "bad": "7 methane"})
    fields = search(sample, "--queries", queries / "q").stdout.split()
    assert fields[:4] + fields[5:] == ["7", "Q0", "science/gas.txt", "1", "invindex"]
    assert "line 1" in error_line(search(sample, "--queries", queries / "bad"))


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def with_settings(**settings):
    stored = f'"settings": {json.dumps(settings)}'
    return lambda index: edit(index / ".invindex/index.json", '"settings": {}', stored)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda index: (index / "_SUCCESS").unlink(), "no _SUCCESS"),
        (lambda index: (index / "part-00000").unlink(), "part-00000 is missing"),
        (lambda index: edit(index / "part-00000", "cat", "cow"), "not as the job wrote them"),
        (lambda index: (index / "part-00000").write_text(""), "not as the job wrote them"),
        (lambda index: shutil.rmtree(index / ".invindex"), "no .invindex/index.json"),
        (lambda index: (index / ".invindex/index.json").write_text("{"), "damaged"),
        (lambda index: edit(index / ".invindex/index.json", '"part-', '"../part-'), "damaged"),
        (
            lambda index: edit(index / ".invindex/index.json", '_version": 3', '_version": 4'),
            "upgrade invindex",
        ),
        (with_settings(layout="totals"), "--layout jsonl"),
        (with_settings(tokens="x"), "tokens cannot be"),
        (with_settings(ngram="x"), "damaged"),
        (with_settings(new=1), "upgrade invindex"),
        (with_settings(encoding="x"), "not a text encoding"),
        (with_settings(input="x"), "input cannot be"),
        (shutil.rmtree, "no index at"),
    ],
)
def test_an_unusable_index_says_what_is_wrong(tmp_path, damage, cause):
    index = built(tmp_path, {"a": "cat"})
    assert found(index, "cat") == ["a"]
    damage(index)
    done = search(index, "cat", "--snippets")
    assert done.returncode == 2 and cause in error_line(done)
