"""Finds the best documents of all segments. Memory holds the scores of one window at a time."""

from __future__ import annotations

from typing import Iterator, Tuple

from invindex.index.segment import Segment
from invindex.search import pruning
from invindex.search.clauses import Group, Phrase, Query, has_filter
from invindex.search.postings import Postings, Scope
from invindex.search.scoring import Norms, Remembered, Scorer, Scores
from invindex.search.vocabulary import Vocabulary

WINDOW_DOCUMENTS = 200_000
# Pruning scores the best documents twice, which pays only if so many match for each of them.
WORTH_PRUNING = 20
MOST_PRUNED_TERMS = 1000  # So many terms together can lift any document into the top.

# It has minus the score, the name, the place of the segment, and the document's number there.
Found = Tuple[float, bytes, int, int]


class Ranker:
    """A ranker serves one thread, and may answer many queries."""

    def __init__(self, segments: list[Segment], has_positions: bool, k1: float, b: float) -> None:
        self.segments = segments
        self.has_positions = has_positions
        self.vocabulary = Vocabulary(
            [segment.terms for segment in segments],
            sum(segment.documents for segment in segments if segment.has_terms),
        )
        self.remembered = Remembered()
        length = sum(segment.shape.length for segment in segments)
        self.norms = Norms(k1, b, length / max(self.vocabulary.documents, 1))

    def best(self, query: Query, top: int) -> list[Found]:
        """The best `top` documents, or all if that is 0. Ties are in the order of the names."""
        query = self.looked_up(query)
        terms = None
        if 1 < len(self.vocabulary.dfs) <= MOST_PRUNED_TERMS:
            terms = pruning.summed_terms(query, self.vocabulary)
        best: list[Found] = []
        for home, scorer, scope in self.windows(query):
            floor = -best[-1][0] if 0 < top == len(best) else 0.0
            if terms and 0 < top * WORTH_PRUNING < scorer.most_matches(query):
                scope = scope.narrowed(pruning.candidates(scorer, terms, scope, top, floor))
            scores = scorer.scores(query, scope)
            numbers = best_numbers(scores, top, floor)
            names = self.segments[home].names(numbers)
            best += [(-scores[number], name, home, number) for number, name in zip(numbers, names)]
            if top:
                best = sorted(best)[:top]
        return best if top else sorted(best)

    def count(self, query: Query) -> int:
        query = self.looked_up(query)
        return sum(len(scorer.scores(query, scope)) for _, scorer, scope in self.windows(query))

    def looked_up(self, query: Query) -> Query:
        self.vocabulary.look_up(query)
        return query if self.has_positions else without_phrases(query)

    def windows(self, query: Query) -> Iterator[tuple[int, Scorer, Scope]]:
        """Yield ranges of each segment's numbers, in which the query holds few enough scores."""
        most = max(1, 2 * WINDOW_DOCUMENTS // max(2, depth(query)))  # Each level holds its own.
        has_filters = has_filter(query)
        for home, segment in enumerate(self.segments):
            if not (segment.has_terms or has_filters):
                continue
            postings = Postings(segment.terms, self.vocabulary.runs_in(segment.terms))
            scorer = Scorer(segment, postings, self.vocabulary, self.norms, self.remembered)
            matches = scorer.most_matches(query)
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


def without_phrases(query: Query) -> Query:
    """Without positions, a word of several terms stands for all of them, anywhere."""
    if isinstance(query, Group):
        return Group(query.operator, list(map(without_phrases, query.members)))
    if not isinstance(query, Phrase) or len(query.placed) == 1:
        return query
    distinct = dict.fromkeys(wanted for _, wanted in query.placed)
    return Group("AND", [Phrase([(0, wanted)]) for wanted in distinct])


def depth(query: Query) -> int:
    return 1 + max(map(depth, query.members)) if isinstance(query, Group) else 1
