"""Finds the best documents of all segments. Memory holds the scores of one window at a time."""

from __future__ import annotations

from typing import Iterator, Tuple

from invindex.index.segment import Segment
from invindex.search import pruning
from invindex.search.query.nodes import Query
from invindex.search.rank.bm25 import Bm25, Scorer, Scores
from invindex.search.rank.postings import Scope

WINDOW_DOCUMENTS = 200_000
# Pruning scores the best documents twice, which pays only if so many match for each of them.
WORTH_PRUNING = 20
MOST_PRUNED_TERMS = 1000  # So many terms together can lift any document into the top.

# It has minus the score, the name, the place of the segment, and the document's number there.
Found = Tuple[float, bytes, int, int]


class Ranker:
    """A ranker serves one thread, and may answer many queries."""

    def __init__(self, segments: list[Segment], k1: float, b: float) -> None:
        self.segments = segments
        self.bm25 = Bm25(segments, k1, b)
        self.vocabulary = self.bm25.vocabulary

    def best(self, query: Query, top: int) -> list[Found]:
        """The best `top` documents, or all if that is 0. Ties are in the order of the names."""
        self.vocabulary.look_up(query.choices())
        terms = None
        if 1 < len(self.vocabulary.dfs) <= MOST_PRUNED_TERMS:
            terms = query.summed_terms(self.vocabulary)
        best: list[Found] = []
        for home, scorer, scope in self.windows(query):
            floor = -best[-1][0] if 0 < top == len(best) else 0.0
            if terms and 0 < top * WORTH_PRUNING < query.most_matches(scorer):
                scope = scope.narrowed(pruning.candidates(scorer, terms, scope, top, floor))
            scores = query.scores(scorer, scope)
            numbers = best_numbers(scores, top, floor)
            names = self.segments[home].names(numbers)
            best += [(-scores[number], name, home, number) for number, name in zip(numbers, names)]
            if top:
                best = sorted(best)[:top]
        return best if top else sorted(best)

    def count(self, query: Query) -> int:
        self.vocabulary.look_up(query.choices())
        return sum(len(query.scores(scorer, scope)) for _, scorer, scope in self.windows(query))

    def windows(self, query: Query) -> Iterator[tuple[int, Scorer, Scope]]:
        """Yield ranges of each segment's numbers, in which the query holds few enough scores."""
        most = max(1, 2 * WINDOW_DOCUMENTS // max(2, query.depth()))  # Each level holds its own.
        has_filters = query.has_filter()
        for home, segment in enumerate(self.segments):
            if not (segment.has_terms or has_filters):
                continue
            scorer = Scorer(segment, self.bm25)
            matches = query.most_matches(scorer)
            if not matches:
                continue
            size = most if matches > most else segment.documents
            for start in range(0, segment.documents, size):
                yield home, scorer, Scope(range(start, min(start + size, segment.documents)))


def best_numbers(scores: Scores, top: int, floor: float) -> list[int]:
    """Return the best documents in the order of their numbers, which is that of their names."""
    least = max(floor, pruning.least_of_best(scores.values(), top))
    numbers = sorted([number for number, score in scores.items() if score >= least])
    if 0 < top < len(numbers):
        numbers.sort(key=scores.__getitem__, reverse=True)  # Ties keep their order.
        numbers = sorted(numbers[:top])
    return numbers
