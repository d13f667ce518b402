"""Finds the documents of one segment that match a query, and scores them by BM25 as Lucene does.

    score = idf * tf / (tf + k1 * (1 - b + b * length / mean length))
    idf   = ln(1 + (documents - df + 0.5) / (df + 0.5))

A document's score is the sum over the parts of the query that it matches. For a phrase, tf is how
often it occurs and idf is the sum over its terms. The numbers are those of all segments together,
and a sum is always made in the order of the query. So neither the way in which the documents are
shared out, nor the order in which terms are read, changes the last digit of a score.
"""

from __future__ import annotations

from functools import cached_property
from itertools import compress
from typing import Dict, Iterable, Sequence, Tuple

from invindex.index.segment import Segment
from invindex.search.clauses import Filter, Group, Phrase, Query, is_negation
from invindex.search.postings import Postings, Scope
from invindex.search.vocabulary import Vocabulary

REMEMBERED = 300_000  # So many scores are kept.
EMPTY_SIZE = 8  # A dictionary itself takes as much memory as so many scores.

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

    room = REMEMBERED

    def offer(self, segment: Segment, term: bytes, scores: Scores) -> None:
        if len(scores) <= self.room:
            self[segment, term] = scores.copy()
            self.room -= len(scores) + EMPTY_SIZE


class Scorer:
    def __init__(
        self,
        segment: Segment,
        postings: Postings,
        vocabulary: Vocabulary,
        norms: Norms,
        remembered: Remembered,
    ) -> None:
        self.segment = segment
        self.postings = postings
        self.vocabulary = vocabulary
        self.norms = norms
        self.remembered = remembered
        self.marks: dict[Filter, bytearray] = {}

    @cached_property
    def lengths(self) -> Sequence[int]:
        return self.segment.lengths()

    def scores(self, query: Query, scope: Scope) -> Scores:
        """The caller may change what it gets."""
        if isinstance(query, Phrase):
            if len(query.placed) > 1:
                return self.phrase_scores(query, scope)
            terms = self.vocabulary.terms(query.placed[0][1])
            return summed(self.term_scores(term, scope) for term in terms)
        if not isinstance(query, Group):
            return self.filtered(query, scope)
        if query.operator == "OR":
            return summed(self.scores(member, scope) for member in query.members)
        if query.operator == "MAYBE":
            required, optional = query.members
            total = self.scores(required, scope)
            return summed([total, self.scores(optional, scope.narrowed(total))])
        members = query.members if query.operator == "AND" else [query]
        total = self.scores_of_all([one for one in members if not is_negation(one)], scope)
        for member in members:
            if total and isinstance(member, Group) and is_negation(member):
                for number in self.scores(member.members[0], scope.narrowed(total)):
                    del total[number]
        return total

    def passing(self, clause: Filter) -> bytearray:
        if clause not in self.marks:
            from invindex.search.filtering import passing

            self.marks[clause] = passing(clause, self.segment)
        return self.marks[clause]

    def filtered(self, clause: Filter, scope: Scope) -> Scores:
        marks = self.passing(clause)
        if scope.only is not None:
            return {number: 0.0 for number in scope.only if marks[number]}
        numbers = scope.numbers
        return dict.fromkeys(compress(numbers, marks[numbers.start : numbers.stop]), 0.0)

    def scores_of_all(self, members: list[Query], scope: Scope) -> Scores:
        if not members:
            return dict.fromkeys(scope.numbers if scope.only is None else scope.only, 0.0)
        rarest = min(members, key=self.most_matches)
        of_rarest = self.scores(rarest, scope)
        total = dict.fromkeys(of_rarest, 0.0)
        for member in members:
            if not total:
                break
            scores = of_rarest if member is rarest else self.scores(member, scope.narrowed(total))
            total = {
                number: score + scores[number]
                for number, score in total.items()
                if number in scores
            }
        return total

    def most_matches(self, query: Query) -> int:
        """No more documents of the segment than this can match."""
        if isinstance(query, Phrase):
            terms = self.vocabulary.terms
            return min(self.postings.df(terms(wanted)) for _, wanted in query.placed)
        if not isinstance(query, Group):
            return self.passing(query).count(1)
        if query.operator == "NOT":
            return self.segment.documents
        if query.operator == "MAYBE":
            return self.most_matches(query.members[0])
        of_members = map(self.most_matches, query.members)
        return sum(of_members) if query.operator == "OR" else min(of_members)

    def term_scores(self, term: bytes, scope: Scope) -> Scores:
        segment = self.segment
        is_whole = scope.only is None and len(scope.numbers) == segment.documents
        if is_whole and (segment, term) in self.remembered:
            return self.remembered[segment, term].copy()
        idf = self.vocabulary.idf([term])
        scores: Scores = {}
        for numbers, counts in self.postings.of_term(term, scope):
            scores = added(scores, self.bm25(numbers, counts, idf))
        if is_whole and segment.documents <= REMEMBERED:
            self.remembered.offer(segment, term, scores)
        return scores

    def phrase_scores(self, phrase: Phrase, scope: Scope) -> Scores:
        placed = [(offset, self.vocabulary.terms(wanted)) for offset, wanted in phrase.placed]
        idf = sum(self.vocabulary.idf(terms) for _, terms in placed)
        counts = self.postings.of_phrase(placed, scope)
        return self.bm25(counts, counts.values(), idf)

    def bm25(self, numbers: Iterable[int], counts: Iterable[int], idf: float) -> Scores:
        lengths = self.lengths
        norms = self.norms
        return {
            number: idf * tf / (tf + norms[lengths[number]]) for number, tf in zip(numbers, counts)
        }


def summed(all_scores: Iterable[Scores]) -> Scores:
    """It may change what it gets."""
    total: Scores = {}
    for scores in all_scores:
        total = added(total, scores)
    return total


def added(one: Scores, other: Scores) -> Scores:
    """Add the smaller into the larger, and return that."""
    if len(one) < len(other):
        one, other = other, one
    for number in one.keys() & other.keys():
        other[number] += one[number]
    one.update(other)
    return one
