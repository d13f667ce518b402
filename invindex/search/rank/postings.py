"""Looks the terms of a query up in all segments, and reads their postings and phrases in one."""

from __future__ import annotations

import struct
from bisect import bisect_left, bisect_right
from collections import Counter
from functools import lru_cache
from itertools import compress, starmap
from typing import Collection, Iterable, Iterator, NamedTuple, Sequence

from invindex.errors import InputError
from invindex.index.segment import Dictionary, Run

MOST_EXPANSIONS = 300_000  # A query's prefixes may stand for this many terms.
REMEMBERED = 4096  # The runs of this many terms are kept, since questions have words in common.

# Finding one number by bisection takes about as long as going through this many of a list.
BISECTION_COST = 12
PACKED_RUN = struct.Struct("4Q2I")
STARTS_AT_ONCE = 100_000  # This many possible starts of a phrase are held.


class Choice(NamedTuple):
    """The terms that one typed word stands for."""

    terms: tuple[bytes, ...]
    starts: tuple[bytes, ...] = ()  # Each term that starts with one of these counts too.
    own: bytes | None = None  # This is the word's own term. A prefix has none.


def one_term(term: bytes) -> Choice:
    return Choice((term,), own=term)


class Vocabulary:
    """It knows the choices that it has last looked up."""

    def __init__(self, dictionaries: list[Dictionary]) -> None:
        self.dictionaries = dictionaries
        self.runs = lru_cache(REMEMBERED)(Dictionary.runs)
        self.expansions: dict[Choice, list[bytes]] = {}
        self.dfs: dict[bytes, int] = {}

    def look_up(self, choices: Iterable[Choice]) -> None:
        self.expansions = {}
        self.dfs = {}
        for choice in choices:
            if choice not in self.expansions:
                self.expansions[choice] = self.expand(choice)

    def expand(self, choice: Choice) -> list[bytes]:
        terms = []
        for start in choice.starts:
            terms += self.starting_with(start)
        for term in choice.terms:
            if not term.startswith(choice.starts) and (df := self.df(term)):
                self.dfs[term] = df
                terms.append(term)
        return terms

    def df(self, term: bytes) -> int:
        return sum(
            run.df for dictionary in self.dictionaries for run in self.runs(dictionary, term)
        )

    def starting_with(self, start: bytes) -> list[bytes]:
        dfs: dict[bytes, int] = {}
        for dictionary in self.dictionaries:
            for term, runs in dictionary.starting_with(start):
                dfs[term] = dfs.get(term, 0) + sum(run.df for run in runs)
                if len(self.dfs) + len(dfs) > MOST_EXPANSIONS:
                    raise InputError(
                        f"{start.decode(errors='replace')}* stands for over {MOST_EXPANSIONS:,}"
                        " terms of the index, the limit: type more of the word"
                    )
        self.dfs.update(dfs)
        return sorted(dfs)

    def terms(self, choice: Choice) -> list[bytes]:
        """Return those of a choice's terms that the index has."""
        return self.expansions[choice]

    def missing(self) -> list[Choice]:
        return [choice for choice, terms in self.expansions.items() if not terms]

    def runs_in(self, dictionary: Dictionary) -> Iterator[tuple[bytes, list[Run]]]:
        """Yield those of the query's terms that a dictionary has, with their runs."""
        for choice in self.expansions:
            for start in choice.starts:
                yield from dictionary.starting_with(start)
            for term in choice.terms:
                if runs := self.runs(dictionary, term):
                    yield term, runs


class Scope(NamedTuple):
    """The documents that are being scored: those in a range of numbers, or only some of them."""

    numbers: range
    only: Collection[int] | None = None

    def narrowed(self, only: Collection[int]) -> Scope:
        return Scope(self.numbers, only)


class Postings:
    def __init__(self, dictionary: Dictionary, runs: Iterable[tuple[bytes, list[Run]]]) -> None:
        self.dictionary = dictionary
        # A prefix may have 300,000 terms, whose runs would take 60 MB more as objects.
        self.packed = {term: b"".join(starmap(PACKED_RUN.pack, some)) for term, some in runs}

    def has(self, term: bytes) -> bool:
        return term in self.packed

    def runs(self, terms: list[bytes]) -> Iterator[Run]:
        for term in terms:
            if term in self.packed:
                yield from map(Run._make, PACKED_RUN.iter_unpack(self.packed[term]))

    def df(self, terms: list[bytes]) -> int:
        return sum(run.df for run in self.runs(terms))

    def total(self, terms: list[bytes]) -> int:
        return sum(run.total for run in self.runs(terms))

    def runs_between(self, terms: list[bytes], first: int, last: int) -> Iterator[Run]:
        for run in self.runs(terms):
            if run.first <= last and first <= run.last:
                yield run

    def of_term(self, term: bytes, scope: Scope) -> Iterator[tuple[Sequence[int], Sequence[int]]]:
        """Yield the numbers of some documents that have the term, and their counts."""
        start = scope.numbers.start
        stop = scope.numbers.stop
        for run in self.runs_between([term], start, stop - 1):
            numbers = self.dictionary.numbers(run)
            counts = self.dictionary.counts(run)
            low = bisect_left(numbers, start)
            high = bisect_left(numbers, stop)
            if scope.only is None:
                yield numbers[low:high], counts[low:high]
            else:
                places = places_of(scope.only, numbers, low, high)
                yield [numbers[at] for at in places], [counts[at] for at in places]

    def of_phrase(self, placed: list[tuple[int, list[bytes]]], scope: Scope) -> Counter[int]:
        """Count a phrase in each document. Each of its words has an offset and some terms."""
        stride = self.dictionary.shape.stride
        offsets = [offset for offset, _ in placed]
        (lead, lead_terms), *others = sorted(placed, key=lambda word: self.total(word[1]))
        # Otherwise the keys of a phrase could go on from one document into the next.
        positions = range(lead - min(offsets), stride - (max(offsets) - lead))
        counts: Counter[int] = Counter()
        for keys in self.keys_of(lead_terms, scope):
            at = lead
            for offset, terms in others:
                if keys:
                    keys = self.present(keys, offset - at, terms)
                    at = offset
            leads = [key - at + lead for key in keys]
            counts.update([key // stride for key in leads if key % stride in positions])
        return counts

    def keys_of(self, terms: list[bytes], scope: Scope) -> Iterator[Collection[int]]:
        """Yield where some terms occur, a limited number of keys at a time."""
        stride = self.dictionary.shape.stride
        start = scope.numbers.start
        stop = scope.numbers.stop
        only = scope.only
        held: list[int] = []
        for run in self.runs_between(terms, start, stop - 1):
            keys = self.dictionary.keys(run)
            keys = keys[bisect_left(keys, start * stride) : bisect_left(keys, stop * stride)]
            for at in range(0, len(keys), STARTS_AT_ONCE):
                some = keys[at : at + STARTS_AT_ONCE]
                held += some if only is None else [key for key in some if key // stride in only]
                if len(held) >= STARTS_AT_ONCE:
                    yield held
                    held = []
        yield held

    def present(self, keys: Collection[int], distance: int, terms: list[bytes]) -> set[int]:
        """Move keys by some words, and return those at which one of the terms then stands."""
        stride = self.dictionary.shape.stride
        wanted = {key + distance for key in keys}
        in_order = sorted(wanted)
        found: set[int] = set()
        for run in self.runs_between(terms, in_order[0] // stride, in_order[-1] // stride):
            low = bisect_left(in_order, run.first * stride)
            high = bisect_left(in_order, (run.last + 1) * stride)
            if low == high:
                continue
            here = self.dictionary.keys(run)
            start = bisect_left(here, in_order[low])
            stop = bisect_right(here, in_order[high - 1])
            if (high - low) * BISECTION_COST < stop - start:
                found.update([here[at] for at in bisected(in_order[low:high], here, start, stop)])
            else:
                found.update(wanted.intersection(here[start:stop]))
        return found


def places_of(wanted: Collection[int], numbers: Sequence[int], low: int, high: int) -> list[int]:
    """Return where numbers[low:high], which is sorted, has any of the wanted ones."""
    if len(wanted) * BISECTION_COST < high - low:
        return bisected(wanted, numbers, low, high)
    return list(compress(range(low, high), map(wanted.__contains__, numbers[low:high])))


def bisected(wanted: Collection[int], numbers: Sequence[int], low: int, high: int) -> list[int]:
    places = []
    for number in wanted:
        at = bisect_left(numbers, number, low, high)
        if at < high and numbers[at] == number:
            places.append(at)
    return places
