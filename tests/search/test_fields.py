"""Queries on fields and names, and --sort, against a scan of the records."""

import json
import re
from contextlib import ExitStack
from fnmatch import fnmatchcase
from random import Random
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import built, error_line, found, search

import invindex
from invindex.index import compiler, segment_writer, store_compiler
from invindex.search import collectors

WORDS = ["coal", "mine", "gas", "air"]
TAGS = ["red", "rest", "it", "fox"]
DAYS = ["1992-12-31", "1993-04-01", "1993-04-30", "1993-05-01"]
RANDOM = Random(5)


def record(number):
    """Some have no term at all, and each field is missing from some."""
    made = {"id": f"{RANDOM.choice('ab')}/{number}"}
    made["text"] = " ".join(RANDOM.choices(WORDS, k=RANDOM.randint(0, 4)))
    fields = {
        "tag": [" ".join(RANDOM.choices(TAGS, k=2)) for _ in range(RANDOM.randint(1, 2))],
        "score": RANDOM.choice([-5, 0, 2.5, 9, 10, 100, "n/a"]),
        "date": f"{RANDOM.choice(DAYS)}T{RANDOM.choice(['00:00:00', '23:59:59'])}Z",
    }
    return {**made, **{name: value for name, value in fields.items() if RANDOM.random() < 0.8}}


RECORDS = {one["id"]: one for one in map(record, range(120))}
WITH_TERMS = {name for name, one in RECORDS.items() if one["text"]}
OPTIONS = ["--input=jsonl", "--field=tag", "--field=score", "--field=date", "--store"]


def index_of(folder, records, *options):
    return built(folder, {"f": "\n".join(map(json.dumps, records))}, *options)


@pytest.fixture(scope="module")
def arrangements(tmp_path_factory):
    """One index; shards; several indexes; and a cache that is cut into many small pieces."""
    records = list(RECORDS.values())

    def index(some, *options):
        return index_of(tmp_path_factory.mktemp("fields"), some, *OPTIONS, *options)

    opened = [
        invindex.open(index(records)),
        invindex.open(index(records, "--partition=doc", "--reducers=3", "--positions")),
        invindex.open(index(records[::2], "--reducers=2"), index(records[1::2])),
    ]
    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(store_compiler, "MEMORY_BUDGET", 3000))
        stack.enter_context(mock.patch.object(segment_writer, "VALUES_IN_CHUNK", 4))
        stack.enter_context(mock.patch.object(compiler, "NAMES_BUDGET", 6000))
        stack.enter_context(mock.patch.object(store_compiler, "MOST_WITHOUT_TERMS", 7))
        opened.append(invindex.open(index(records)))
    for one in opened:
        one.on_note = lambda note: None
    return opened


def scan(field, test):
    return {name for name, one in RECORDS.items() if field in one and test(one[field])}


def with_tag(pattern):
    return scan("tag", lambda values: any(re.search(rf"\b{pattern}\b", one) for one in values))


def compared(field, operator, bound):
    def test(value):
        if field == "date":
            value = value[: len(bound)]
        elif isinstance(value, str):
            return False
        return {">": value > bound, ">=": value >= bound, "<": value < bound, "<=": value <= bound}[
            operator
        ]

    return scan(field, test)


tags = st.sampled_from(TAGS)
numbers = st.sampled_from([-5, -1, 0, 2.5, 9, 10, 1000])
dates = st.sampled_from([*DAYS, "1993", "1993-04", "1993-04-30T23", "1993-04-01T00:00:00"])
bounded = st.tuples(st.just("score"), numbers, numbers) | st.tuples(st.just("date"), dates, dates)
filters = st.one_of(
    tags.map(lambda tag: (f"Tag:{tag.upper()}", with_tag(tag))),
    st.tuples(tags, tags).map(lambda p: (f'tag:"{p[0]} {p[1]}"', with_tag(" ".join(p)))),
    st.tuples(tags, tags).map(lambda p: (f"tag:({p[0]} {p[1]})", with_tag(p[0]) | with_tag(p[1]))),
    st.tuples(tags, tags).map(lambda p: (f"tag:({p[0]} -{p[1]})", with_tag(p[0]) - with_tag(p[1]))),
    st.sampled_from(["tag", "score", "date"]).map(
        lambda field: (f"{field}:*", scan(field, lambda value: True))
    ),
    st.just(("tag:re*", with_tag(r"re\w*"))),
    st.tuples(bounded, st.sampled_from([">", ">=", "<", "<="])).map(
        lambda p: (f"{p[0][0]}{p[1]}{p[0][1]}", compared(p[0][0], p[1], p[0][1]))
    ),
    bounded.map(
        lambda p: (
            f"{p[0]}:{p[1]}..{p[2]}",
            compared(p[0], ">=", p[1]) & compared(p[0], "<=", p[2]),
        )
    ),
    st.sampled_from(["a/*", "*7", "b/1?", "[ab]/2*", "a"]).map(
        lambda glob: (f"doc:{glob}", {name for name in RECORDS if fnmatchcase(name, glob)})
    ),
)
words = st.sampled_from(WORDS).map(lambda word: (word, scan("text", lambda text: word in text)))
OPERATORS = {"AND": set.intersection, "OR": set.union, "NOT": set.difference}


def compound(inner):
    def join(left, operator, right):
        return f"({left[0]} {operator} {right[0]})", OPERATORS[operator](left[1], right[1])

    return st.one_of(
        st.builds(join, inner, st.sampled_from(list(OPERATORS)), inner | words),
        st.builds(join, words, st.sampled_from(list(OPERATORS)), inner),
        st.tuples(inner | words, filters).map(
            lambda p: (f"({p[0][0]} {p[1][0]})", p[0][1] & p[1][1])
        ),
        st.tuples(words, inner).map(lambda p: (f"({p[0][0]} -{p[1][0]})", p[0][1] - p[1][1])),
        inner.map(lambda query: (f"(NOT {query[0]})", set(RECORDS) - query[1])),
    )


queries = st.recursive(filters, compound, max_leaves=4)


@settings(max_examples=300)
@given(queries, st.sampled_from([9, 10**6]))
def test_results_equal_a_scan(arrangements, query, window):
    with mock.patch.object(collectors, "WINDOW_DOCUMENTS", window):
        answers = [[hit[:2] for hit in one.search(query[0], top=0)] for one in arrangements]
        assert {name for name, _ in answers[0]} == query[1]
        assert all(answer == answers[0] for answer in answers)
        assert {one.count(query[0]) for one in arrangements} == {len(query[1])}


@given(filters)
def test_a_field_changes_no_score(arrangements, without_fields, query):
    expected = [hit[:2] for hit in without_fields.search("coal gas", top=0) if hit.doc in query[1]]
    for index in arrangements:
        assert [hit[:2] for hit in index.search(f"coal {query[0]} gas", top=0)] == expected


@pytest.fixture(scope="module")
def without_fields(tmp_path_factory):
    return invindex.open(index_of(tmp_path_factory.mktemp("bare"), RECORDS.values(), OPTIONS[0]))


def test_without_a_field_in_the_query_no_empty_document_is_found(arrangements, without_fields):
    expected = [hit[:2] for hit in without_fields.search("NOT gas", top=0)]
    assert {name for name, _ in expected} < WITH_TERMS
    assert [hit[:2] for hit in arrangements[0].search("NOT gas", top=0)] == expected


@given(
    queries | words, st.sampled_from(["tag", "score", "date"]), st.booleans(), st.integers(0, 30)
)
def test_sorting(arrangements, query, field, is_descending, top):
    def value_of(name):
        value = RECORDS[name][field]
        return (max if is_descending else min)(value) if field == "tag" else value

    expected = []
    for is_text in (False, True):
        some = scan(field, lambda value, is_text=is_text: isinstance(value, (str, list)) == is_text)
        expected += sorted(sorted(some & query[1]), key=value_of, reverse=is_descending)
    expected += sorted(query[1] - set(expected))
    for index in arrangements:
        hits = index.search(query[0], top=top, sort=field + ":desc" * is_descending)
        assert [hit.doc for hit in hits] == expected[: top or None]


def test_every_document_is_kept(arrangements):
    for index in arrangements:
        for name, one in RECORDS.items():
            fields = {key: str(one[key]) for key in ("score", "date") if key in one}
            fields.update({"tag": "\n".join(dict.fromkeys(one["tag"]))} if "tag" in one else {})
            assert index.document(name) == (name, one["text"], fields)


EVENTS = [
    {"id": "my a.txt", "text": "sshd:session", "t": "2024-01-01T00:30:00+02:00", "n": 2**60 + 1},
    {
        "id": "b",
        "text": "sshd 索引",
        "t": "2024-01-01 00:30:00,5",
        "n": 2**60,
        "who": "Ann 倒排索引",
    },
    {"id": "c", "text": "sshd", "t": 2023, "who": "Running OR late"},
]


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    options = ["--input=jsonl", "--field=t", "--field=n", "--field=who", "--stem"]
    return index_of(tmp_path_factory.mktemp("events"), EVENTS, *options)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("t<2024", "c,my a.txt"),
        ("t:2024..", "b"),
        ("t:..2023-12-31T22:30Z", "my a.txt"),
        ("t >= 2024-01-01T01:00+01:00", "b"),
        ("t:2023-12-31T21:00-03:30..2023-12-31T21:00-03:30", "b"),
        ('t>="2024-01-01 00:30"', "b"),
        ('t:"2024-01-01 00:00".."2024-01-01 00:30"', "b"),
        ("t:>2023", "b"),
        (f"n>{2**60}", "my a.txt"),
        ("who:runs", "c"),
        ("who:OR", "c"),
        ("who:<late>", "c"),
        ("who:late..", "c"),
        ("(t<2024)AND(n>5)", "my a.txt"),
        ("who：排索", "b"),
        ("who:A..B", "b"),
        ("sshd -who:(ann OR bob)", "c,my a.txt"),
        ("索引 (who:late OR t>=2024)", "b"),
        ('doc:"my *"', "my a.txt"),
        ("doc:{b,c}", "b,c"),
        ("doc:(b OR m*)", "b,my a.txt"),
        ("sshd:session", "my a.txt"),
    ],
)
def test_how_fields_are_typed(events, query, expected):
    assert sorted(found(events, query)) == expected.split(",")


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["t>01/02/2024"], "holds numbers, such as 10 or 2.5 and dates"),
        (["n:5..2024-01"], "one end of this range is a number"),
        (["n:.."], "holds no word"),
        (["who: ann"], "right after who:"),
        (["who:+++"], "holds no word"),
        (["t:[2023 TO 2024]"], "field:first..last"),
        (["--sort=when", "sshd"], "no field 'when' to sort by: it has t, n, who"),
        (["--sort=t:down", "sshd"], ":desc"),
        (["--show=d"], "no document is named 'd'"),
    ],
)
def test_what_cannot_be_answered(events, arguments, problem):
    done = search(events, *arguments)
    assert done.returncode == 2 and problem in done.stderr and not done.stdout


def test_values_of_another_type_get_a_note(events):
    assert "some values of 't' are not dates" in search(events, "t>2023-01").stderr
    assert search(events, "t>2023 n>1").stderr == ""


def test_json_has_the_fields(events, tmp_path):
    (hit,) = map(json.loads, search(events, "--json", "who:late").stdout.splitlines())
    assert hit == {"doc": "c", "score": 0, "fields": {"t": "2023", "who": "Running OR late"}}
    bare = built(tmp_path, {"a": "sshd"}, "--stem")
    assert "fields" not in search(bare, "--json", "sshd").stdout
    assert found(events, "--also", bare, "sshd -who:ann", "--sort=t") == ["c", "my a.txt", "a"]
    assert "--field" in error_line(search(bare, "--sort=t", "sshd"))


def test_a_number_in_a_field_of_numbers_must_be_equal(tmp_path):
    rows = "".join(f"d{value}\tcoal\t{value}\n" for value in ("2", "-2", "2.5", "10.2", "2.0"))
    index = built(tmp_path, {"f": rows}, "--input=tsv", "--field=score=3")
    assert found(index, "score:2") == ["d2", "d2.0"] and found(index, "score:-2") == ["d-2"]


@pytest.mark.parametrize("options", [[], ["--store"]])
def test_a_document_without_terms_beside_a_phrase_and_with_snippets(tmp_path, options):
    records = [
        {"id": "a", "text": "coal mine", "who": "ann"},
        {"id": "b", "text": "", "who": "bob"},
    ]
    index = index_of(tmp_path, records, "--input=jsonl", "--field=who", "--positions", *options)
    assert found(index, "--snippets", '"coal mine" OR who:bob') == ["a", "b"]
