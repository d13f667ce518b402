"""Splits, flushes, the order of values, combiner passes and reducer counts change nothing."""

import io
import json
import re
from collections import Counter
from contextlib import redirect_stdout
from itertools import groupby
from random import Random
from unittest import mock

import reference
from hypothesis import example, given, settings
from hypothesis import strategies as st

import combiner
import mapper
import reducer
from invindex import command_line, options
from invindex.analysis import tokenizers
from invindex.analysis.analyzer import Analyzer
from invindex.analysis.word_lists import read_lists
from invindex.formats import postings as posting_lists
from invindex.formats.layouts import LAYOUTS
from invindex.inputs.documents import Document
from invindex.inputs.report import Report
from invindex.shuffle.keys import java_hash
from invindex.tasks import combine, inverter, reduce, routes
from invindex.tasks.map import as_records
from invindex.tasks.protocol import Task

FRAGMENTS = [*"ab é\n,-索引排。한글ปลกİ™\xad\u0e34", "the", "Cat", "e\u0301", "ß", "ﬁ", "हि", "Σ"]
FRAGMENTS += ["\u0301", "²", "=\u0338", "\x1b[31m", "\x1b[0;1m"]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join)
names = st.text("d1 !,-é", min_size=1, max_size=3)
corpora = st.dictionaries(names, texts, max_size=5)
budgets = st.sampled_from([0, 3000, 10**9])
PARSER = command_line.Parser("", "", "", options.ALL_GROUPS)


def settings_of(arguments):
    return PARSER.settings(PARSER.parse(arguments))


def mapped(documents, arguments=(), budget=10**9, block=10**6, sends_names=False):
    chosen = settings_of(arguments)
    tuned = inverter.Inverter(Analyzer(chosen, read_lists(chosen)), Report(), sends_names)
    in_blocks = [
        Document(name, [text[i : i + block] for i in range(0, len(text), block)])
        for name, text in documents
    ]
    with mock.patch.object(inverter, "MEMORY_BUDGET", budget):
        return list(as_records(tuned.invert(in_blocks), Task(chosen)))


def printed_lines(function, *arguments):
    with redirect_stdout(io.StringIO()) as output:
        function(*arguments)
    return output.getvalue().encode("utf-8", "surrogateescape").splitlines(True)


def mapped_by_script(documents, most_terms=10**6):
    records = []
    with mock.patch.object(mapper, "MAX_TERMS", most_terms):
        for name, text in documents:
            lines = text.split("\n")
            records += printed_lines(mapper.map_document, name, lines, mapper.read_stopwords())
    return records


def by_script(function, parse, records):
    """The output of a script's function for one term, on each term in turn."""
    lines = [record.decode("utf-8", "surrogateescape") for record in records]
    output = []
    for term, group in groupby(parse(lines), lambda record: record[0]):
        output += printed_lines(function, term, group)
    return output


def combined_by_script(records):
    return by_script(
        combiner.combine_term, lambda lines: map(combiner.parse_record, lines), records
    )


def reduced_by_script(records):
    return b"".join(by_script(reducer.reduce_term, reducer.parse_records, records))


def key(record):
    return record.split(b"\t")[0]


def shuffled(records, random):
    """As Hadoop delivers them: sorted by key, with the values in any order."""
    return sorted(random.sample(records, len(records)), key=key)


def reduced(records, arguments=(), slice_size=posting_lists.SLICE):
    with mock.patch.object(posting_lists, "SLICE", slice_size):
        return b"".join(reduce.reduce(iter(records), Task(settings_of(arguments)), Counter()))


def combined(records, passes, random, combiners=(combine.combine, combined_by_script)):
    for _ in range(passes):
        records = random.sample(records, len(records))
        cut = random.randint(0, len(records))
        combine = random.choice(combiners)
        records = [*combine(shuffled(records[:cut], random)), *records[cut:]]
    return shuffled(records, random)


@settings(max_examples=300)
@given(
    corpora,
    budgets,
    st.integers(1, 50),
    st.integers(0, 3),
    st.sampled_from([1, 2, 7]),
    st.randoms(),
)
def test_any_schedule_gives_the_naive_index(documents, budget, block, passes, reducers, random):
    mappers = [[], [], []]
    for name, text in documents.items():
        for line in text.split("\n"):
            random.choice(mappers).append((name, line))
    records = [record for splits in mappers for record in mapped(splits, (), budget, block, True)]
    lines = []
    for number in range(reducers):
        own = [record for record in records if routes.part_of_term(key(record), reducers) == number]
        slice_size = random.choice([1, 1000])
        part = reduced(combined(own, passes, random), slice_size=slice_size).splitlines(True)
        assert part == sorted(part)
        lines += part
    assert b"".join(sorted(lines)).decode() == reference.frequencies(documents)


odd_names = st.text("d1 !\t\n\r\\tn>;<é\udce9\ue000", min_size=1, max_size=4)
odd_words = st.lists(
    st.sampled_from(FRAGMENTS) | st.characters(codec="utf-8", exclude_characters="\0\r"), max_size=6
).map("".join)


@st.composite
def wordy_texts(draw):
    """Many lines, in which a few words come again and again."""
    words = st.sampled_from(draw(st.lists(odd_words, min_size=1, max_size=8)))
    lines = st.lists(words, max_size=8).map(" ".join)
    return "\n".join(draw(st.lists(lines, min_size=3, max_size=12)))


@settings(max_examples=300)
@given(
    st.dictionaries(odd_names, wordy_texts(), min_size=1, max_size=4),
    budgets,
    st.integers(1, 50),
    st.integers(0, 2),
    st.randoms(),
)
def test_the_scripts_and_the_tuned_tasks_give_the_same_bytes(
    documents, budget, block, passes, random
):
    plain = mapped_by_script(documents.items(), random.choice([0, 3, 10**6]))
    tuned = mapped(documents.items(), (), budget, block)
    expected = reduced_by_script(shuffled(plain, random))
    for records in (plain, tuned):
        records = combined(records, passes, random)
        assert reduced(records) == expected
        assert reduced_by_script(records) == expected


@given(corpora, st.integers(0, 2), st.randoms())
def test_the_scripts_give_the_naive_index(documents, passes, random):
    records = combined(mapped_by_script(documents.items()), passes, random)
    assert reduced_by_script(records).decode() == reference.frequencies(documents)


@settings(max_examples=200)
@given(corpora, budgets, st.integers(1, 50), st.integers(0, 2), st.randoms())
@example({"d": "索索\u0301"}, 0, 1, 0, Random(0))
def test_positions_survive_blocks_and_flushes(documents, budget, block, passes, random):
    records = mapped(documents.items(), ["--positions"], budget, block)
    records = combined(records, passes, random, [combine.combine])
    lines = map(
        json.loads, reduced(records, ["--positions"], random.choice([1, 20, 1000])).splitlines()
    )
    found = {line["term"]: {p["doc"]: p["positions"] for p in line["postings"]} for line in lines}
    assert found == reference.positions(documents, set())


@given(st.lists(st.tuples(names, st.integers(0, 3)), max_size=8), budgets, st.randoms())
def test_the_records_of_a_document_are_100_positions_apart(records, budget, random):
    expected = {}
    ends = {}
    for name, count in records:
        start = ends[name] + 100 if name in ends else 0
        ends[name] = start + count
        if count:
            expected.setdefault(name, []).extend(range(start, ends[name]))
    documents = [(name, "cat " * count) for name, count in records]
    output = mapped(documents, ["--positions"], budget, sends_names=True)
    lines = map(json.loads, reduced(shuffled(output, random), ["--positions"]).splitlines())
    assert {p["doc"]: p["positions"] for line in lines for p in line["postings"]} == expected


@given(st.text("ab c\n,", max_size=60), st.integers(2, 3), budgets, st.integers(1, 9), st.randoms())
def test_ngrams_cross_lines_blocks_and_flushes(text, size, budget, block, random):
    words = [word for word in re.findall("[abc]+", text) if word != "a"]
    ngrams = [" ".join(words[i : i + size]) for i in range(len(words) - size + 1)]
    records = shuffled(mapped([("d", text)], [f"--ngram={size}"], budget, block), random)
    expected = "".join(f"{ngram}\t{ngrams.count(ngram)}\n" for ngram in sorted(set(ngrams)))
    assert reduced(records, ["--layout=counts"]).decode() == expected


@given(
    st.text(max_size=60).filter(lambda text: "\0" not in text),
    st.sampled_from(tokenizers.CHOICES),
    st.integers(1, 9),
)
def test_where_blocks_end_changes_no_token(text, tokenizer, block):
    arguments = [f"--tokens={tokenizer}"]
    assert sorted(mapped([("d", text)], arguments, block=block)) == sorted(
        mapped([("d", text)], arguments)
    )


@settings(max_examples=300)
@given(
    st.sets(
        st.lists(st.sampled_from([*'\\\t\n\r<>;,"tn1! é\udce9', ">;<", "total"]), min_size=1).map(
            "".join
        ),
        min_size=1,
    ),
    st.sampled_from(["frequencies", "jsonl"]),
    st.integers(1, 200),
)
def test_any_name_parses_back_in_byte_order(documents, layout, piece):
    line = reduced(mapped([(name, "cat") for name in documents]), [f"--layout={layout}"])
    assert line.count(b"\n") == 1 and b"\r" not in line
    in_order = sorted(documents, key=lambda name: name.encode("utf-8", "surrogateescape"))
    reader = LAYOUTS[layout].reader
    term, start = reader.head(line)
    read = reader.postings(line[at : at + piece] for at in range(start, len(line), piece))
    postings = [posting for names, counts, _ in read for posting in zip(names, counts)]
    assert term == b"cat"
    assert postings == [(name.encode("utf-8", "surrogateescape"), b"1") for name in in_order]


@given(
    st.dictionaries(st.integers(0, 200), st.integers(1, 12), min_size=1),
    st.sampled_from([1, 20, 10**6]),
)
def test_orders_of_postings(counts, slice_size):
    records = mapped([(str(number), "cat " * count) for number, count in counts.items()])
    orders = {"name": str, "number": int, "count": lambda number: (-counts[number], str(number))}
    orders.update(
        {"name:desc": lambda n: [-ord(c) for c in str(n)] + [0], "number:desc": int.__neg__}
    )
    for order, sort_key in orders.items():
        arguments = [
            "--line={postings}",
            "--posting={doc}",
            "--separator= ",
            f"--sort-postings={order}",
        ]
        line = reduced(records, arguments, slice_size=slice_size)
        assert list(map(int, line.split())) == sorted(counts, key=sort_key)


@given(st.lists(texts, min_size=1, max_size=3), st.lists(st.integers(0, 2), max_size=12))
@example(["索引", "café—bar"], [0, 0, 0, 1, 1])
def test_a_chunk_that_comes_again_is_counted_again(chunks, order):
    text = " ".join(chunks[number % len(chunks)] for number in order)
    assert reduced(sorted(mapped([("d", text)]))).decode() == reference.frequencies({"d": text})


@given(st.lists(st.integers(1, 12), min_size=2, max_size=5), st.randoms())
def test_stretches_of_positions_are_joined_in_their_order(counts, random):
    """As text they sort by their counts, and 10 before 9."""
    positions = iter(range(sum(counts)))
    stretches = [",".join(str(next(positions)) for _ in range(count)) for count in counts]
    records = [f"cat\td {count} {at}\n".encode() for count, at in zip(counts, stretches)]
    (posting,) = json.loads(reduced(shuffled(records, random), ["--positions"]))["postings"]
    assert posting["positions"] == list(range(sum(counts)))


@given(
    st.lists(
        st.dictionaries(st.text("a1!", min_size=1, max_size=3), st.integers(1, 12), min_size=1)
    ),
    st.integers(1, 80),
)
def test_lists_are_merged_whatever_the_size_of_a_slice(lists, slice_size):
    def as_list(counts):
        return "\t".join(f"{name} {count}" for name, count in sorted(counts.items())).encode()

    with mock.patch.object(posting_lists, "SLICE", slice_size):
        merged = posting_lists.merge(list(map(as_list, lists)))
    assert merged == as_list(sum(map(Counter, lists), Counter()))


def test_the_partition_hash_is_hadoops():
    """The values come from Hadoop's HashPartitioner."""
    assert routes.part_of_term(b"hadoop", 2**31) == 1810122598
    assert routes.part_of_term("é日".encode(), 2**31) == 2117157869
    assert java_hash(b"hadoop", 0) == 922618917  # This value comes from KeyFieldBasedPartitioner.


@given(st.integers(1, 10_000), st.integers(0, 9999))
def test_a_route_leads_to_its_part(reducers, part):
    assert java_hash(routes.route(part % reducers, reducers)[:-1], 0) % reducers == part % reducers


def test_the_combiner_combines():
    records = [b"a\td2 1\n", b"a\td1 2\td2 5\n", b"b\td3 1\n", b"b\td1 1\n", b"c\td1 1\n"]
    expected = [b"a\td1 2\td2 6\n", b"b\td1 1\td3 1\n", b"c\td1 1\n"]
    assert list(combine.combine(records)) == expected
    assert combined_by_script(records) == expected
