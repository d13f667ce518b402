"""The nodes of a query. Each finds and scores its own documents, and lists its own terms.

A new operator is a class here, or a Filter in fields.py, and a rule in the parser.

The methods that go down the tree use plain loops. A generator expression would take a second frame
at each level, and the deepest query that the parser allows would then overflow Python's stack.
"""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections import Counter
from itertools import compress
from typing import Iterable, Iterator, Sequence

from invindex.index.segment import Segment
from invindex.search.rank.bm25 import Scorer, Scores, added
from invindex.search.rank.postings import Choice, Scope, Vocabulary


class Query(ABC):
    members: Sequence[Query] = ()

    @abstractmethod
    def scores(self, scorer: Scorer, scope: Scope) -> Scores:
        """Score the documents in the scope that match. The caller may change what it gets."""

    @abstractmethod
    def most_matches(self, scorer: Scorer) -> int:
        """No more documents of the segment than this can match."""

    def narrow(self, total: Scores, scorer: Scorer, scope: Scope) -> Scores:
        """Keep those of some scored documents that match this too, and add to their scores."""
        return in_both(total, self.scores(scorer, scope.narrowed(total)))

    def phrases(self, with_negated: bool) -> Iterator[Phrase]:
        """Yield the words and phrases that it looks for in the text."""
        for member in self.members:
            yield from member.phrases(with_negated)

    def choices(self) -> Iterator[Choice]:
        for phrase in self.phrases(with_negated=True):
            for _, choice in phrase.placed:
                yield choice

    def summed_terms(self, vocabulary: Vocabulary) -> Counter[bytes] | None:
        """If its score is only a sum over terms, return how often each counts. Pruning needs it."""
        return None

    def has_filter(self) -> bool:
        return any(isinstance(node, Filter) for node, _ in self.walk())

    def depth(self) -> int:
        return max(level for _, level in self.walk())

    def walk(self) -> Iterator[tuple[Query, int]]:
        """Yield each node with its level, which is 1 for this one."""
        waiting: list[tuple[Query, int]] = [(self, 1)]
        while waiting:
            node, level = waiting.pop()
            yield node, level
            waiting += [(member, level + 1) for member in node.members]


# ---- Words of the text ----


class Phrase(Query):
    """Words at fixed distances. Each comes with its offset."""

    def __init__(self, placed: list[tuple[int, Choice]]) -> None:
        self.placed = placed

    def placed_terms(self, vocabulary: Vocabulary) -> list[tuple[int, list[bytes]]]:
        return [(offset, vocabulary.terms(choice)) for offset, choice in self.placed]

    def words(self) -> list[Word]:
        return list(map(Word, dict.fromkeys(self.choices())))

    def scores(self, scorer: Scorer, scope: Scope) -> Scores:
        return scorer.phrase_scores(self.placed_terms(scorer.vocabulary), scope)

    def most_matches(self, scorer: Scorer) -> int:
        return min(scorer.postings.df(terms) for _, terms in self.placed_terms(scorer.vocabulary))

    def phrases(self, with_negated: bool) -> Iterator[Phrase]:
        yield self


class Word(Phrase):
    """It gets the sum of the scores of its terms."""

    def __init__(self, choice: Choice) -> None:
        super().__init__([(0, choice)])
        self.choice = choice

    def scores(self, scorer: Scorer, scope: Scope) -> Scores:
        total: Scores = {}
        for term in scorer.vocabulary.terms(self.choice):
            total = added(total, scorer.term_scores(term, scope))
        return total

    def most_matches(self, scorer: Scorer) -> int:
        return scorer.postings.df(scorer.vocabulary.terms(self.choice))

    def summed_terms(self, vocabulary: Vocabulary) -> Counter[bytes]:
        return Counter(vocabulary.terms(self.choice))


class ScatteredPhrase(Phrase):
    """Without positions, a word of several terms stands for all of them, anywhere."""

    def scores(self, scorer: Scorer, scope: Scope) -> Scores:
        return And(self.words()).scores(scorer, scope)


# ---- Operators ----


class Or(Query):
    def __init__(self, members: Sequence[Query]) -> None:
        self.members = members

    def scores(self, scorer: Scorer, scope: Scope) -> Scores:
        total: Scores = {}
        for member in self.members:
            total = added(total, member.scores(scorer, scope))
        return total

    def most_matches(self, scorer: Scorer) -> int:
        total = 0
        for member in self.members:
            total += member.most_matches(scorer)
        return total

    def summed_terms(self, vocabulary: Vocabulary) -> Counter[bytes] | None:
        terms: Counter[bytes] = Counter()
        for member in self.members:
            of_member = member.summed_terms(vocabulary)
            if of_member is None:
                return None
            terms.update(of_member)
        return terms


class And(Query):
    def __init__(self, members: Sequence[Query]) -> None:
        self.members = members

    def scores(self, scorer: Scorer, scope: Scope) -> Scores:
        """The rarest member is scored first. The others are only looked up in its documents."""
        rarest = min(self.members, key=lambda member: member.most_matches(scorer))
        of_rarest = rarest.scores(scorer, scope)
        total = dict.fromkeys(of_rarest, 0.0)
        for member in self.members:
            if member is rarest:
                total = in_both(total, of_rarest)
            elif total:
                total = member.narrow(total, scorer, scope)
        return total

    def most_matches(self, scorer: Scorer) -> int:
        least = sys.maxsize
        for member in self.members:
            least = min(least, member.most_matches(scorer))
        return least


class Not(Query):
    def __init__(self, unwanted: Query) -> None:
        self.unwanted = unwanted
        self.members = [unwanted]

    def scores(self, scorer: Scorer, scope: Scope) -> Scores:
        every = scope.numbers if scope.only is None else scope.only
        return self.narrow(dict.fromkeys(every, 0.0), scorer, scope)

    def narrow(self, total: Scores, scorer: Scorer, scope: Scope) -> Scores:
        for number in self.unwanted.scores(scorer, scope.narrowed(total)):
            del total[number]
        return total

    def most_matches(self, scorer: Scorer) -> int:
        return sys.maxsize  # An And then starts with any other member, which is quicker.

    def phrases(self, with_negated: bool) -> Iterator[Phrase]:
        if with_negated:
            yield from self.unwanted.phrases(with_negated)


class Maybe(Query):
    """The first member must match, and the second only adds to its score."""

    def __init__(self, required: Query, optional: Query) -> None:
        self.required = required
        self.optional = optional
        self.members = [required, optional]

    def scores(self, scorer: Scorer, scope: Scope) -> Scores:
        total = self.required.scores(scorer, scope)
        return added(total, self.optional.scores(scorer, scope.narrowed(total)))

    def most_matches(self, scorer: Scorer) -> int:
        return self.required.most_matches(scorer)


class Filter(Query):
    """It lets some documents pass, and adds nothing to their scores."""

    @abstractmethod
    def passing(self, segment: Segment) -> Iterable[Iterable[int]]:
        """Give the numbers of the documents that pass, in groups. One may come several times."""

    def marks(self, scorer: Scorer) -> bytearray:
        """Return a byte for each document, which is 1 if it passes."""
        if self not in scorer.marks:
            marks = bytearray(scorer.segment.documents)
            for numbers in self.passing(scorer.segment):
                for number in numbers:
                    marks[number] = 1
            scorer.marks[self] = marks
        return scorer.marks[self]

    def scores(self, scorer: Scorer, scope: Scope) -> Scores:
        marks = self.marks(scorer)
        if scope.only is not None:
            return {number: 0.0 for number in scope.only if marks[number]}
        numbers = scope.numbers
        return dict.fromkeys(compress(numbers, marks[numbers.start : numbers.stop]), 0.0)

    def most_matches(self, scorer: Scorer) -> int:
        return self.marks(scorer).count(1)


def joined(operator: type[And | Or], members: Iterable[Query | None]) -> Query | None:
    """A part that has no terms, such as a stop word, is None, and drops out."""
    kept = [member for member in members if member]
    if len(kept) > 1:
        return operator(kept)
    return kept[0] if kept else None


def in_both(one: Scores, other: Scores) -> Scores:
    return {number: score + other[number] for number, score in one.items() if number in other}
