"""Finds the documents that match a query, and scores them by BM25 as Lucene does.

    score = idf * tf / (tf + k1 * (1 - b + b * length / mean length))
    idf   = ln(1 + (documents - df + 0.5) / (df + 0.5))

A document's score is the sum over the parts of the query that it matches. For a phrase, tf is how
often it occurs and idf is the sum over its terms. The numbers are those of all segments together,
so how the documents are shared among them changes no score.

Memory holds one window of one segment at a time: the documents whose names hash alike.
"""

from __future__ import annotations

import math
from itertools import compress
from typing import Callable, Dict, Iterable, Iterator, Tuple

from invindex.errors import InputError
from invindex.formats.readers import Columns
from invindex.search.cache import Line, Segment
from invindex.search.cache_tables import Stale, Table
from invindex.search.clauses import (
    Choice,
    Group,
    Phrase,
    Prefix,
    Query,
    Wanted,
    is_negation,
    phrases,
)

WINDOW_DOCUMENTS = 200_000
WINDOW_BYTES = 20_000_000  # The lines of one phrase may have so many bytes in a window.
MOST_EXPANSIONS = 300_000  # A query's prefixes may stand for so many lines.
REMEMBERED = 400_000  # So many scores of single terms are kept.

Scores = Dict[bytes, float]
Found = Tuple[float, bytes, int]  # It has minus the score, the name, and the segment's number.


class Norms(Dict[bytes, float]):
    """The part of BM25's divisor that each document's length makes. A miss loads a whole block."""

    def __init__(self, table: Table, of_length: Callable[[int], float]) -> None:
        self.table = table
        self.of_length = of_length

    def __missing__(self, name: bytes) -> float:
        if len(self) > WINDOW_DOCUMENTS:
            self.clear()
        names, numbers = self.table.block(self.table.block_of(name))
        lengths = numbers[::2]
        norms = {length: self.of_length(length) for length in set(lengths)}
        self.update(zip(names, map(norms.__getitem__, lengths)))
        if name not in self:
            raise Stale
        return self[name]


class Numbers(Dict[bytes, float]):
    """Looking a count up is quicker than parsing it, and arithmetic on floats alone is too."""

    def __missing__(self, digits: bytes) -> float:
        self[digits] = float(digits)
        return self[digits]


class Ranker:
    """A ranker serves one thread, and may answer many queries."""

    def __init__(self, segments: list[Segment], has_positions: bool, k1: float, b: float) -> None:
        self.segments = segments
        self.has_positions = has_positions
        self.documents = sum(segment.documents for segment in segments)
        mean_length = sum(segment.length for segment in segments) / max(self.documents, 1)
        self.norm = lambda length: k1 * (1 - b + b * length / mean_length)
        self.norms = Norms(segments[0].lengths, self.norm)
        # Each line comes with its segment's number.
        self.lines: dict[bytes, list[tuple[int, Line]]] = {}
        self.expansions: dict[Prefix | Choice, list[bytes]] = {}
        self.numbers = Numbers()
        self.remembered: dict[bytes, Scores] = {}  # Questions have many words in common.
        self.room = REMEMBERED
        self.segment = 0
        self.window = 0
        self.windows = 1

    def best(self, query: Query, count: int) -> list[Found]:
        """The best `count` documents, or all if that is 0. Ties are in the order of the names."""
        best: list[Found] = []
        for scores in self.each_window(query):
            least = -math.inf
            if 0 < count < len(scores):
                least = sorted(scores.values())[-count]
            segment = self.segment
            best += [(-score, name, segment) for name, score in scores.items() if score >= least]
            if count:
                best = sorted(best)[:count]
        return best if count else sorted(best)

    def count(self, query: Query) -> int:
        return sum(map(len, self.each_window(query)))

    def each_window(self, query: Query) -> Iterator[Scores]:
        self.look_up(query)
        for number, segment in enumerate(self.segments):
            self.segment = number
            if self.norms.table is not segment.lengths:
                self.norms = Norms(segment.lengths, self.norm)
            self.windows = self.count_windows(query)
            for window in range(self.windows):
                self.window = window
                yield self.scores(query)

    # ---- The query's terms ----

    def look_up(self, query: Query) -> None:
        self.lines = {}
        self.expansions = {}
        for phrase in phrases(query, with_negated=True):
            for _, wanted in phrase.placed:
                if isinstance(wanted, bytes):
                    self.find(wanted)
                elif wanted not in self.expansions:
                    self.expansions[wanted] = self.expand(wanted)

    def expand(self, wanted: Prefix | Choice) -> list[bytes]:
        if isinstance(wanted, Prefix):
            wanted = Choice((wanted.stem,), (wanted.start,))
        terms = []
        for start in wanted.starts:
            terms += self.find(start, is_prefix=True)
        for term in wanted.terms:
            if not term.startswith(wanted.starts):
                terms += self.find(term)
        return terms

    def find(self, start: bytes, is_prefix: bool = False) -> list[bytes]:
        found: dict[bytes, list[tuple[int, Line]]] = {}
        count = len(self.lines)
        for number, segment in enumerate(self.segments):
            for term, line in segment.lines(start, is_prefix):
                found.setdefault(term, []).append((number, line))
                count += 1
                if count > MOST_EXPANSIONS:
                    raise InputError(
                        f"{start.decode(errors='replace')}* stands for over {MOST_EXPANSIONS:,}"
                        " lines of the index, the limit: type more of the word"
                    )
        self.lines.update(found)
        return sorted(found)

    def terms(self, wanted: Wanted) -> list[bytes]:
        return [wanted] if isinstance(wanted, bytes) else self.expansions[wanted]

    def idf(self, terms: Iterable[bytes]) -> float:
        df = min(self.documents, sum(line.df for t in terms for _, line in self.lines.get(t, ())))
        return math.log(1 + (self.documents - df + 0.5) / (df + 0.5))

    def lines_here(self, terms: Iterable[bytes]) -> list[Line]:
        found = (one for term in terms for one in self.lines.get(term, ()))
        return [line for segment, line in found if segment == self.segment]

    def count_windows(self, query: Query) -> int:
        documents = self.segments[self.segment].documents
        if not needs_every_name(query):
            documents = min(documents, sum(line.df for line in self.lines_here(self.lines)))
        size = 0
        for phrase in phrases(query, with_negated=True):
            if self.has_positions and len(phrase.placed) > 1:
                terms = (term for _, wanted in phrase.placed for term in self.terms(wanted))
                size = max(size, sum(line.size for line in self.lines_here(terms)))
        held = documents * max(2, depth(query)) / 2  # Each level holds scores of its own.
        return max(1, math.ceil(held / WINDOW_DOCUMENTS), math.ceil(size / WINDOW_BYTES))

    # ---- One window ----

    def in_window(self, names: list[bytes]) -> list[bool]:
        windows = self.windows
        window = self.window
        return [hashed % windows == window for hashed in map(hash, names)]

    def postings(self, terms: list[bytes]) -> Iterator[Columns]:
        for line in self.lines_here(terms):
            for columns in line.postings():
                if self.windows > 1:
                    chosen = self.in_window(columns.names)
                    columns = Columns(*(list(compress(column, chosen)) for column in columns))
                yield columns

    def scores(self, query: Query) -> Scores:
        """The caller may change what it gets."""
        if isinstance(query, Phrase):
            if len(query.placed) > 1 and self.has_positions:
                return self.phrase_scores(query)
            if len(query.placed) == 1:
                return summed(map(self.term_scores, self.terms(query.placed[0][1])))
            distinct = dict.fromkeys(wanted for _, wanted in query.placed)
            query = Group("AND", [Phrase([(0, wanted)]) for wanted in distinct])
        if query.operator == "OR":
            return summed(map(self.scores, query.members))
        if query.operator == "MAYBE":
            total, optional = map(self.scores, query.members)
            return {name: score + optional.get(name, 0.0) for name, score in total.items()}
        members = query.members if query.operator == "AND" else [query]
        required = [member for member in members if not is_negation(member)]
        total = self.scores(required[0]) if required else self.every_document()
        for member in required[1:]:
            scores = self.scores(member) if total else {}
            total = {name: score + scores[name] for name, score in total.items() if name in scores}
        for member in members:
            if total and isinstance(member, Group) and is_negation(member):
                for name in self.scores(member.members[0]):
                    total.pop(name, None)
        return total

    def every_document(self) -> Scores:
        table = self.segments[self.segment].lengths
        scores: Scores = {}
        for number in range(len(table.blocks)):
            names, _ = table.block(number)
            scores.update(dict.fromkeys(compress(names, self.in_window(names)), 0.0))
        return scores

    def term_scores(self, term: bytes) -> Scores:
        if term in self.remembered and self.windows == 1:
            return self.remembered[term].copy()
        idf = self.idf([term])
        scores: Scores = {}
        for names, counts, _ in self.postings([term]):
            scores.update(self.bm25(names, map(self.numbers.__getitem__, counts), idf))
        if self.documents <= self.room and len(self.segments) == self.windows == 1:
            self.remembered[term] = scores.copy()
            self.room -= len(scores)
        return scores

    def bm25(
        self, names: list[bytes], counts: Iterable[float], idf: float
    ) -> Iterator[tuple[bytes, float]]:
        norms = map(self.norms.__getitem__, names)
        return zip(names, [idf * tf / (tf + norm) for tf, norm in zip(counts, norms)])

    def phrase_scores(self, phrase: Phrase) -> Scores:
        placed = [(offset, self.terms(wanted)) for offset, wanted in phrase.placed]
        idfs = [self.idf(terms) for _, terms in placed]
        found: list[tuple[int, dict[bytes, bytes]]] = []
        # The rarest term comes first.
        for _, (offset, terms) in sorted(zip(idfs, placed), reverse=True):
            positions: dict[bytes, bytes] = {}
            for names, _, lists in self.postings(terms):
                for name, listed in zip(names, lists):
                    if name in positions:  # A prefix has several terms.
                        positions[name] += b"," + listed
                    elif not found or name in found[-1][1]:
                        positions[name] = listed
            if not positions:
                return {}
            found.append((offset, positions))
        counts = {}
        for name in found[-1][1]:
            starts = None
            for offset, positions in found:
                here = (int(at) - offset for at in positions[name].split(b","))
                starts = set(here) if starts is None else starts.intersection(here)
            if starts:
                counts[name] = len(starts)
        return dict(self.bm25(list(counts), counts.values(), sum(idfs)))


def depth(query: Query) -> int:
    return 1 if isinstance(query, Phrase) else 1 + max(map(depth, query.members))


def needs_every_name(query: Query) -> bool:
    """Whether it has a NOT that nothing beside it narrows."""
    if isinstance(query, Phrase):
        return False
    if query.operator == "AND" and not all(map(is_negation, query.members)):
        return any(needs_every_name(without_not(member)) for member in query.members)
    return is_negation(query) or any(map(needs_every_name, query.members))


def without_not(query: Query) -> Query:
    if isinstance(query, Group) and is_negation(query):
        return query.members[0]
    return query


def summed(all_scores: Iterable[Scores]) -> Scores:
    total: Scores = {}
    for scores in all_scores:
        for name in total.keys() & scores.keys():
            scores[name] += total[name]
        if total:
            total.update(scores)
        else:
            total = scores
    return total
