"""Scores the terms and phrases of a query in one segment, by BM25 as Lucene does.

    score = idf * tf / (tf + k1 * (1 - b + b * length / mean length))
    idf   = ln(1 + (documents - df + 0.5) / (df + 0.5))

A document's score is the sum over the parts of the query that it matches. For a phrase, tf is how
often it occurs and idf is the sum over its terms. The numbers are those of all segments together,
and a sum is always made in the order of the query. So neither the way in which the documents are
shared out, nor the order in which terms are read, changes the last digit of a score.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import Dict, Iterable, Sequence, Tuple

from invindex.index.segment import Segment
from invindex.search.rank.postings import Postings, Scope, Vocabulary

MOST_REMEMBERED_SCORES = 300_000
EMPTY_SIZE = 8  # A dictionary itself takes as much memory as this many scores.

Scores = Dict[int, float]  # It is by the number of each document.


class Norms(Dict[int, float]):
    """The part of BM25's divisor that each length makes."""

    def __init__(self, k1: float, b: float, mean_length: float) -> None:
        self.k1 = k1
        self.b = b
        self.mean_length = mean_length

    def __missing__(self, length: int) -> float:
        self[length] = self.k1 * (1 - self.b + self.b * length / self.mean_length)
        return self[length]


class Remembered(Dict[Tuple[Segment, bytes], Scores]):
    """The scores of terms in whole segments. The questions of a run have many words in common."""

    room = MOST_REMEMBERED_SCORES

    def offer(self, segment: Segment, term: bytes, scores: Scores) -> None:
        if len(scores) <= self.room:
            self[segment, term] = scores.copy()
            self.room -= len(scores) + EMPTY_SIZE


class Bm25:
    """What the scorers of all segments share. It serves one thread, and any number of queries."""

    def __init__(self, segments: list[Segment], k1: float, b: float) -> None:
        self.vocabulary = Vocabulary([segment.terms for segment in segments])
        self.documents = sum(segment.documents for segment in segments if segment.has_terms)
        length = sum(segment.shape.length for segment in segments)
        self.norms = Norms(k1, b, length / max(self.documents, 1))
        self.remembered = Remembered()


class Scorer:
    """It works on one segment, for the query that the vocabulary has looked up."""

    def __init__(self, segment: Segment, bm25: Bm25) -> None:
        self.segment = segment
        self.vocabulary = bm25.vocabulary
        self.documents = bm25.documents
        self.norms = bm25.norms
        self.remembered = bm25.remembered
        self.postings = Postings(segment.terms, self.vocabulary.runs_in(segment.terms))
        self.marks: dict[object, bytearray] = {}  # Each filter keeps its result here.

    @cached_property
    def lengths(self) -> Sequence[int]:
        return self.segment.lengths()

    def idf(self, terms: Iterable[bytes]) -> float:
        df = min(self.documents, sum(map(self.vocabulary.dfs.__getitem__, terms)))
        return math.log(1 + (self.documents - df + 0.5) / (df + 0.5))

    def term_scores(self, term: bytes, scope: Scope) -> Scores:
        segment = self.segment
        is_whole = scope.only is None and len(scope.numbers) == segment.documents
        if is_whole and (segment, term) in self.remembered:
            return self.remembered[segment, term].copy()
        idf = self.idf([term])
        scores: Scores = {}
        for numbers, counts in self.postings.of_term(term, scope):
            scores = added(scores, self.bm25(numbers, counts, idf))
        if is_whole and segment.documents <= MOST_REMEMBERED_SCORES:
            self.remembered.offer(segment, term, scores)
        return scores

    def phrase_scores(self, placed: list[tuple[int, list[bytes]]], scope: Scope) -> Scores:
        idf = sum(self.idf(terms) for _, terms in placed)
        counts = self.postings.of_phrase(placed, scope)
        return self.bm25(counts, counts.values(), idf)

    def bm25(self, numbers: Iterable[int], counts: Iterable[int], idf: float) -> Scores:
        lengths = self.lengths
        norms = self.norms
        return {
            number: idf * tf / (tf + norms[lengths[number]]) for number, tf in zip(numbers, counts)
        }


def added(one: Scores, other: Scores) -> Scores:
    """Add the smaller into the larger, and return that."""
    if len(one) < len(other):
        one, other = other, one
    for number in one.keys() & other.keys():
        other[number] += one[number]
    one.update(other)
    return one
