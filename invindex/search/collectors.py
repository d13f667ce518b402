"""Runs a query over all segments. Collectors take the top, count, and sort.

Memory holds the scores of only one *window* at a time, which is a range of a segment's numbers.
"""

from __future__ import annotations

import heapq
from abc import ABC, abstractmethod
from collections import Counter
from itertools import accumulate, compress
from typing import Any, Collection, Iterator, NamedTuple, Sequence, Tuple

from invindex.errors import InputError
from invindex.index.segment import Segment
from invindex.index.values import TYPES
from invindex.messages import listed
from invindex.search.query.nodes import Query
from invindex.search.rank.bm25 import Bm25, Scorer, Scores, added
from invindex.search.rank.postings import Scope

WINDOW_DOCUMENTS = 200_000
# Pruning scores the best documents twice, which pays only if this many match for each of them.
WORTH_PRUNING = 20
MOST_PRUNED_TERMS = 1000  # More terms than this can together lift any document into the top.
# Pruning does not add in the order of the query, so the last digits of its sums may differ.
SLACK = 1 - 1e-9
# Going through this many scores takes about as long as scoring one posting.
REVIEW_COST = 8
NO_VALUE = len(TYPES)  # This stands in the place of a type.

# It has minus the score, the name, the place of the segment, and the document's number there.
Found = Tuple[float, bytes, int, int]


class Collector(ABC):
    def candidates(self, query: Query, scorer: Scorer, scope: Scope) -> Scope:
        """Return the documents of a window that it needs."""
        return scope

    @abstractmethod
    def add(self, home: int, segment: Segment, scores: Scores) -> None:
        """Take in the documents of a window that match. `home` is the place of their segment."""


def collect(query: Query, segments: list[Segment], bm25: Bm25, collectors: list[Collector]) -> None:
    bm25.vocabulary.look_up(query.choices())
    most = max(1, 2 * WINDOW_DOCUMENTS // max(2, query.depth()))  # Each level holds its own scores.
    has_filter = query.has_filter()
    for home, segment in enumerate(segments):
        if not (segment.has_terms or has_filter):
            continue
        scorer = Scorer(segment, bm25)
        matches = query.most_matches(scorer)
        if not matches:
            continue
        size = most if matches > most else segment.documents
        for start in range(0, segment.documents, size):
            scope = Scope(range(start, min(start + size, segment.documents)))
            if len(collectors) == 1:
                scope = collectors[0].candidates(query, scorer, scope)
            scores = query.scores(scorer, scope)
            for collector in collectors:
                collector.add(home, segment, scores)


class Count(Collector):
    total = 0

    def add(self, home: int, segment: Segment, scores: Scores) -> None:
        self.total += len(scores)


# ---- By score ----


class Best(Collector):
    """The best `top` documents, or all if that is 0. Ties are in the order of the names."""

    def __init__(self, top: int) -> None:
        self.top = top
        self.best: list[Found] = []
        self.floor = 0.0  # A lower score cannot get into the top.

    def candidates(self, query: Query, scorer: Scorer, scope: Scope) -> Scope:
        if not self.top or not 1 < len(scorer.vocabulary.dfs) <= MOST_PRUNED_TERMS:
            return scope
        if query.most_matches(scorer) <= self.top * WORTH_PRUNING:
            return scope
        terms = query.summed_terms(scorer.vocabulary)
        if not terms:
            return scope
        return scope.narrowed(pruned(scorer, terms, scope, self.top, self.floor))

    def add(self, home: int, segment: Segment, scores: Scores) -> None:
        least = max(self.floor, least_of_best(scores.values(), self.top))
        numbers = sorted([number for number, score in scores.items() if score >= least])
        if 0 < self.top < len(numbers):
            numbers.sort(key=scores.__getitem__, reverse=True)  # Ties keep their order.
            numbers = sorted(numbers[: self.top])
        names = segment.names(numbers)
        self.best += [(-scores[number], name, home, number) for number, name in zip(numbers, names)]
        if 0 < self.top <= len(self.best):
            self.best = sorted(self.best)[: self.top]
            self.floor = -self.best[-1][0]

    def found(self) -> list[Found]:
        return sorted(self.best)


def pruned(
    scorer: Scorer, terms: Counter[bytes], scope: Scope, top: int, floor: float
) -> Collection[int]:
    """Return at least those of the best `top` documents whose scores reach `floor`.

    This is MaxScore, by Turtle and Flood. A term adds at most its idf to a score, for any k1 and b.
    The terms are read from the rarest on. Once those that are left cannot lift a new document into
    the top, they are only looked up in the documents that can still get there.
    """
    idf = scorer.idf
    most_added = {term: terms[term] * idf([term]) for term in terms if scorer.postings.has(term)}
    here = sorted(most_added, key=most_added.__getitem__)
    # Each says how much a term and all the commoner ones can add.
    bounds = list(accumulate(most_added[term] for term in here))

    sums: Scores = {}
    unreviewed = 0  # This counts the postings since the floor was last raised.
    for term, bound in zip(reversed(here), reversed(bounds)):
        unreviewed += scorer.postings.df([term])
        if unreviewed * REVIEW_COST >= len(sums):
            floor = max(floor, least_of_best(sums.values(), top))
            if bound < floor * SLACK:
                sums = at_least(sums, floor * SLACK - bound)
            unreviewed = 0
        is_open = bound >= floor * SLACK
        if not (is_open or sums):
            break
        scores = scorer.term_scores(term, scope if is_open else scope.narrowed(sums))
        if terms[term] > 1:
            scores = {number: terms[term] * score for number, score in scores.items()}
        sums = added(sums, scores)
    return at_least(sums, max(floor, least_of_best(sums.values(), top)) * SLACK)


def least_of_best(scores: Collection[float], top: int) -> float:
    """Return the lowest score of the best `top`, or 0 if there are fewer."""
    if not 0 < top <= len(scores):
        return 0.0
    if len(scores) < 30 * top:  # Sorting runs in C, and the heap does not.
        return sorted(scores)[-top]
    return heapq.nlargest(top, scores)[-1]


def at_least(scores: Scores, least: float) -> Scores:
    return {number: score for number, score in scores.items() if score >= least}


# ---- By a field ----


class Ordered(NamedTuple):
    rank_of_type: int
    key: Any
    found: Found


class FirstByField(Collector):
    """The first `top` documents in the order of --sort, or all if that is 0.

    A document with several values stands at its first in that order. Numbers come before dates,
    dates before other text, and documents without the field last. Ties go by the names.
    """

    def __init__(self, top: int, order: str, fields: Sequence[str]) -> None:
        field, _, direction = order.partition(":")
        if direction.lower() not in ("", "asc", "desc"):
            raise InputError(f"to sort, name a field, or a field and :desc; '{order}' is neither")
        if field.casefold() not in map(str.casefold, fields):
            has = f"it has {listed(fields)}" if fields else "build it again with --field"
            raise InputError(f"this index has no field '{field}' to sort by: {has}")
        self.top = top
        self.field = field
        self.is_descending = direction.lower() == "desc"
        self.first: list[Ordered] = []

    def add(self, home: int, segment: Segment, scores: Scores) -> None:
        if not scores:
            return
        keys = self.first_keys(segment, scores)
        numbers = sorted(keys)
        for number, name in zip(numbers, segment.names(numbers)):
            self.first.append(Ordered(*keys[number], (-scores[number], name, home, number)))
        if self.top:
            self.sort()
            del self.first[self.top :]

    def found(self) -> list[Found]:
        self.sort()
        return [one.found for one in self.first]

    def sort(self) -> None:
        """Each sort keeps the order of its ties."""
        self.first.sort(key=lambda one: one.found[1:])
        self.first.sort(key=lambda one: (one.rank_of_type, one.key), reverse=self.is_descending)
        self.first.sort(key=lambda one: one.rank_of_type)

    def first_keys(self, segment: Segment, scores: Scores) -> dict[int, tuple[int, Any]]:
        """Return the rank of the type and the key of at least the first `top` documents."""
        top = self.top or len(scores)
        keys: dict[int, tuple[int, Any]] = {}
        last = None
        for place, number in self.matching_values(segment, scores):
            # Going down, the lowest names of a tie come last, so all of the last tie is needed.
            if len(keys) >= top and (place != last or not self.is_descending):
                return keys
            keys.setdefault(number, place)
            last = place
        for number in sorted(scores.keys() - keys.keys())[: max(0, top - len(keys))]:
            keys[number] = (NO_VALUE, 0)
        return keys

    def matching_values(
        self, segment: Segment, scores: Scores
    ) -> Iterator[tuple[tuple[int, Any], int]]:
        step = -1 if self.is_descending else 1
        for rank, value_type in enumerate(TYPES):
            for chunk in range(segment.value_chunks(self.field, value_type))[::step]:
                keys, numbers = segment.values(self.field, value_type, chunk)
                matching = list(compress(zip(keys, numbers), map(scores.__contains__, numbers)))
                for key, number in matching[::step]:
                    yield (rank, key), number
