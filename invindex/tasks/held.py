"""What the map of mapper.py holds between flushes, for each kind of job.

Two things are added to its records. With --positions a posting also says where the term stands:

    coal<TAB>a.txt 2 17,40

Where names can repeat, or the reducer must count the documents, each name is also a term, after
a space. Its count is that of the records with that name.
"""

from __future__ import annotations

from collections import defaultdict, deque
from functools import lru_cache, partial
from itertools import islice
from typing import TYPE_CHECKING, Iterator, Sequence

from invindex.analysis.analyzer import DROPPED, UNREADABLE_WORD, Analyzer
from invindex.analysis.sequence import Numbering
from invindex.inputs.report import Note, Report
from invindex.scripts import mapper
from invindex.tasks import keys
from invindex.tasks.merging import one_for_each_document

if TYPE_CHECKING:
    from mapper import Postings

GAP = 100  # positions between two records or files of one document, so that no phrase spans them
MOST_DIGITS = 1 << 18  # positions that are kept ready as text


class Counts(mapper.Held):
    """`parts` is the number of reducers if each gets its own documents, and else 1."""

    def __init__(self, analyzer: Analyzer, report: Report, sends_names: bool, parts: int) -> None:
        super().__init__(analyzer, self)  # type: ignore[arg-type]
        self.notes = report
        self.sends_names, self.parts = sends_names, parts
        self.names: set[str] = set()  # since the last flush
        self.has_repeats = False

    def begin(self, name: str) -> None:
        if name != self.name:
            self.invert()
            self.name = name
            self.has_repeats |= name in self.names
            self.names.add(name)
            self.size += 100 + len(name)
        if self.sends_names:
            term = b" " + mapper.escape(name)
            self.size += 230 + len(term)
            self.send_name(self.postings[term])

    def skip(self, counter: str, name: str, count: int) -> None:
        if count:
            self.notes.skip(Note(counter, file=name), count)

    def send_name(self, postings: Postings) -> None:
        self.counts[postings] = self.counts.get(postings, 0) + 1

    def flush(self) -> Iterator[bytes]:
        self.invert()
        for posting in self.postings.pop(UNREADABLE_WORD, ()):  # the reader has located them
            self.notes.counters[DROPPED[UNREADABLE_WORD]] += int(posting.split(b" ")[1])
        for postings in self.postings.values() if self.has_repeats else ():
            if len(postings) > 1:
                postings[:] = one_for_each_document(sorted(postings)).split(b"\t")
        self.names = {self.name}
        self.has_repeats = False
        return self.routed_records() if self.parts > 1 else super().flush()

    def routed_records(self) -> Iterator[bytes]:
        part_of = lru_cache(1 << 16)(partial(keys.part_of_document, reducers=self.parts))
        for term, postings in self.postings.items():
            shares = defaultdict(list)
            for posting in sorted(postings):
                shares[part_of(posting[: posting.find(b" ")])].append(posting)
            for part, share in shares.items():
                yield b"%s%s\t%s\n" % (keys.route(part, self.parts), term, b"\t".join(share))


class InOrder(Counts):
    """Takes the terms in the order of the text."""

    def __init__(self, analyzer: Analyzer, report: Report, sends_names: bool, parts: int) -> None:
        super().__init__(analyzer, report, sends_names, parts)
        self.numbering = Numbering(analyzer, self.postings.__getitem__)

    def place(self, chunks: list[bytes]) -> list[tuple[list[Postings], Sequence[int]]]:
        known = len(self.postings)
        placed = self.numbering.place(chunks)
        if self.numbering.has_ngrams:  # the analyzer has counted only their words
            newest = islice(reversed(self.postings.keys()), len(self.postings) - known)
            self.size += sum(260 + len(term) for term in newest)
        return placed

    def forget(self) -> None:
        self.numbering.forget()
        super().forget()


class Ngrams(InOrder):
    def begin(self, name: str) -> None:
        super().begin(name)
        self.numbering.begin(0)

    def add(self, chunks: list[bytes]) -> None:
        for terms, _ in self.place(chunks):
            self.counts.update(terms)


class Positions(InOrder):
    def __init__(self, analyzer: Analyzer, report: Report, sends_names: bool, parts: int) -> None:
        super().__init__(analyzer, report, sends_names, parts)
        self.found: dict[Postings, list[bytes]] = defaultdict(list)  # each term's positions
        self.digits: list[bytes] = []
        self.ends = Ends() if sends_names else None

    def begin(self, name: str) -> None:
        start = 0
        if self.ends:
            if self.name:
                self.ends.store(self.name, self.numbering.position)
            start = self.ends.next_start(name)
        self.numbering.begin(start)
        self.size += 80
        super().begin(name)

    def send_name(self, postings: Postings) -> None:
        """The reducer makes sure that only one mapper began at 0."""
        self.found[postings].append(b"%d" % self.numbering.position)

    def add(self, chunks: list[bytes]) -> None:
        found = self.found
        known = len(found)
        for terms, positions in self.place(chunks):
            deque(map(list.append, map(found.__getitem__, terms), self.as_text(positions)), 0)
            self.size += 12 * len(terms)
        self.size += (len(found) - known) * (50 + len(self.name))

    def as_text(self, positions: Sequence[int]) -> list[bytes]:
        digits = self.digits
        if isinstance(positions, range) and positions.stop <= MOST_DIGITS:
            digits += [b"%d" % number for number in range(len(digits), positions.stop)]
            return digits[positions.start : positions.stop]
        self.size += 130 * len(positions)  # join() takes 80 of them
        return [b"%d" % number for number in positions]

    def invert(self) -> None:
        found = self.found
        found.pop(self.postings[b""], None)
        too_long = found.pop(self.postings[mapper.TOO_LONG], ())
        self.report.skip(DROPPED[mapper.TOO_LONG], self.name, len(too_long))
        posting, join = mapper.escape(self.name).replace(b"%", b"%%") + b" %d %s", b",".join
        for postings, positions in found.items():
            postings.append(posting % (len(positions), join(positions)))
        found.clear()


class Ends:
    """Where each document has got to. It is on disk, since there may be any number of them."""

    def __init__(self) -> None:
        import sqlite3

        self.database = sqlite3.connect("")
        self.database.execute("CREATE TABLE ends (name PRIMARY KEY, position) WITHOUT ROWID")

    def next_start(self, name: str) -> int:
        key = name.encode("utf-8", "surrogatepass")
        row = self.database.execute("SELECT position FROM ends WHERE name = ?", [key]).fetchone()
        return row[0] + GAP if row else 0

    def store(self, name: str, position: int) -> None:
        key = name.encode("utf-8", "surrogatepass")
        self.database.execute("REPLACE INTO ends VALUES (?, ?)", [key, position])


def make_held(analyzer: Analyzer, report: Report, sends_names: bool, parts: int = 1) -> Counts:
    settings = analyzer.settings
    kind = Positions if settings.positions else Ngrams if settings.ngram > 1 else Counts
    return kind(analyzer, report, sends_names, parts)
