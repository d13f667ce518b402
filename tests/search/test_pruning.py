"""The best few documents are the first of an exhaustive ranking, which is that of the formula."""

import math
from collections import Counter
from contextlib import ExitStack
from random import Random
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import built

import invindex
from invindex.search import collectors

WORDS = [f"w{rank}" for rank in range(1, 61)]
RANDOM = Random(3)
ZIPF = [1 / rank for rank in range(1, 61)]
# Short documents of few words give many ties.
DOCUMENTS = {f"d{n}": RANDOM.choices(WORDS, ZIPF, k=RANDOM.randint(1, 9)) for n in range(700)}
DFS = Counter(word for words in DOCUMENTS.values() for word in set(words))
MEAN_LENGTH = sum(map(len, DOCUMENTS.values())) / len(DOCUMENTS)


@pytest.fixture(scope="module")
def arrangements(tmp_path_factory):
    def index(names, *options):
        rows = "".join(f"{name}\t{' '.join(DOCUMENTS[name])}\n" for name in names)
        return built(tmp_path_factory.mktemp("zipf"), {"rows": rows}, "--input=tsv", *options)

    names = list(DOCUMENTS)
    return [
        [index(names)],
        [index(names, "--partition=doc", "--reducers=3")],
        [index(names[1::2]), index(names[::2], "--reducers=2")],
    ]


def by_formula(typed, k1, b):
    def weight(term, words):
        idf = math.log(1 + (len(DOCUMENTS) - DFS[term] + 0.5) / (DFS[term] + 0.5))
        tf = words.count(term)
        return idf * tf / (tf + k1 * (1 - b + b * len(words) / MEAN_LENGTH))

    scores = {}
    for name, words in DOCUMENTS.items():
        for word in typed:
            terms = {one for one in words if word == one or word == f"{one[:2]}*"}
            of_word = 0.0
            for term in sorted(terms):
                of_word += weight(term, words)
            if terms:
                scores[name] = scores.get(name, 0.0) + of_word
    return sorted(scores.items(), key=lambda hit: (-hit[1], hit[0]))


@settings(max_examples=300)
@given(
    typed=st.lists(
        st.sampled_from([*WORDS[:8], *WORDS, "w1*", "w5*", "w0"]), min_size=1, max_size=8
    ),
    top=st.sampled_from([1, 2, 10, 40]),
    k1=st.sampled_from([0, 1.2]) | st.floats(0, 1000),
    b=st.sampled_from([0, 0.75, 1]) | st.floats(0, 1),
    window=st.sampled_from([150, 10**6]),
)
def test_pruned_ranking_equals_exhaustive_ranking(arrangements, typed, top, k1, b, window):
    expected = by_formula(typed, k1, b)
    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(collectors, "WORTH_PRUNING", 1))
        stack.enter_context(mock.patch.object(collectors, "WINDOW_DOCUMENTS", window))
        for folders in arrangements:
            index = stack.enter_context(invindex.open(*folders, k1=k1, b=b))
            for count in (top, 0):
                hits = index.search(" ".join(typed), top=count)
                assert [hit[:2] for hit in hits] == expected[: count or None]


def test_a_common_word_is_only_looked_up_beside_a_rare_one(arrangements):
    scored = []
    add = collectors.added

    def counting(sums, scores):
        scored.append(len(scores))
        return add(sums, scores)

    with mock.patch.object(collectors, "added", counting), invindex.open(*arrangements[0]) as index:
        index.search("w1 w50", top=2)
    assert scored and sum(scored) <= 2 * DFS["w50"] < DFS["w1"] / 4
