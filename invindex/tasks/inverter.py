"""The heart of our mapper: it inverts many documents in memory, so that a term takes few records.

Two things can be added to the records of mapper.py. With --positions, a posting also says where
its term stands:

    coal<TAB>a.txt 2 17,40

Where names can repeat, or the reducer must count the documents, each name is also a term, after a
space. Its count is that of the records with that name, and its positions are where they start.
"""

from __future__ import annotations

import os
from collections import Counter, defaultdict, deque
from itertools import islice
from typing import TYPE_CHECKING, DefaultDict, Dict, Iterable, Iterator, List, Protocol, Sequence

from invindex.analysis.analyzer import Analyzer, Dropped, Memory, Outcome
from invindex.analysis.cutters import as_chunk
from invindex.analysis.sequence import Numbering
from invindex.formats.postings import from_record, merge_postings, to_record
from invindex.inputs.documents import Document
from invindex.inputs.kinds.kind import input_kind
from invindex.inputs.report import Note, Report
from invindex.tasks.routes import NAME_MARK

if TYPE_CHECKING:
    import sqlite3

MEMORY_BUDGET = 110_000_000  # Past this many bytes, what is held is written out.

POSITIONS_KEPT_AS_TEXT = 1 << 18

GAP = 100  # This many positions lie between two records, so that no phrase spans them.
MARKS = 1 << 22


class Inverter:
    def __init__(self, analyzer: Analyzer, report: Report, sends_names: bool) -> None:
        self.analyzer = analyzer
        analyzer.lower_chunks()
        self.report = report
        self.sends_names = sends_names
        self.by_term: PostingsByTerm = defaultdict(PostingList)
        self.accumulator = make_accumulator(analyzer, self.by_term, sends_names)
        self.name = ""
        self.document = b""  # This is that name as a record has it.
        # It has the documents since the last flush, and where each of their records starts.
        self.starts: dict[bytes, list[int]] = {self.document: []}
        self.has_repeats = False
        self.is_in_order = True

    def invert(self, documents: Iterable[Document]) -> Iterator[tuple[bytes, bytes]]:
        """Yield each term with its postings. It comes again each time that memory has filled."""
        analyzer = self.analyzer
        budget = MEMORY_BUDGET - input_kind(analyzer.settings).parser_memory
        for name, text, _ in documents:
            self.begin(name)
            for chunks in analyzer.chunks(analyzer.without_deleted(text)):
                self.accumulator.add(chunks)
                if analyzer.memory.used > budget:
                    yield from self.flush()
                    self.forget()
        yield from self.flush()

    def begin(self, name: str) -> None:
        if name != self.name:
            self.accumulator.post(self.document)
            previous = self.document
            self.name = name
            self.document = to_record(name)
            if self.document < previous:
                self.is_in_order = False
            if self.document in self.starts:
                self.has_repeats = True
            else:
                self.starts[self.document] = []
                self.analyzer.memory.hold(2, len(name))
        start = self.accumulator.begin(name)
        if self.sends_names:
            self.starts[self.document].append(start)
            self.analyzer.memory.hold(0, references=4)

    def flush(self) -> Iterator[tuple[bytes, bytes]]:
        self.accumulator.post(self.document)
        yield from self.name_terms()
        for term, postings in self.by_term.items():
            if not postings:
                continue
            if not isinstance(term, bytes):
                self.count_dropped(term, postings)
            elif self.has_repeats:
                yield term, merge_postings(postings)
            else:
                if not self.is_in_order:
                    postings.sort()
                yield term, b"\t".join(postings)

    def name_terms(self) -> Iterator[tuple[bytes, bytes]]:
        has_positions = self.analyzer.settings.positions
        for document, starts in self.starts.items():
            if starts:
                posting = b"%s %d" % (document, len(starts))
                if has_positions:
                    posting += b" " + b",".join([b"%d" % start for start in starts])
                yield NAME_MARK + document, posting

    def count_dropped(self, reason: Dropped, postings: list[bytes]) -> None:
        for posting in postings:
            document, count, *_ = posting.split(b" ")
            self.report.counters[reason.name] += int(count)
            if reason is Dropped.LONG_TOKENS:  # The reader has located the other kind by its line.
                name = os.fsdecode(from_record(document))
                self.report.locate(Note(reason.name, file=name))

    def forget(self) -> None:
        self.by_term.clear()
        self.accumulator.forget()
        self.analyzer.forget()
        self.starts = {self.document: []}
        self.has_repeats = False
        self.is_in_order = True


# ---- Three ways to gather a document's terms: counts of words, counts of n-grams, positions ----
#
# These are the hot loops of the map. Each leads from a chunk straight to its term's postings, so
# that looking up and counting run in C, with no Python code for a word that has been seen before.


class PostingList(List[bytes]):
    """The postings of one term. It is hashed by its identity, so it can stand for the term."""

    __slots__ = ()
    __hash__ = object.__hash__  # type: ignore[assignment]


PostingsByTerm = DefaultDict[Outcome, PostingList]


class StandIn(PostingList):
    """It is counted in the place of a chunk with several terms, such as "索引"."""

    __slots__ = ("terms",)
    terms: list[PostingList]


class Accumulator(Protocol):
    def begin(self, name: str) -> int:
        """Start a file or a record of a document. Return the position of its first word."""

    def add(self, chunks: list[bytes]) -> None:
        """Take in some of its text."""

    def post(self, document: bytes) -> None:
        """Add a posting to the list of each term that was taken in, and start again."""

    def forget(self) -> None:
        """Drop all that leads to the lists, which are being dropped."""


def make_accumulator(
    analyzer: Analyzer, by_term: PostingsByTerm, names_repeat: bool
) -> Accumulator:
    if analyzer.settings.positions:
        return Positions(analyzer, by_term, names_repeat)
    if analyzer.settings.ngram > 1:
        return NgramCounts(analyzer, by_term)
    return WordCounts(analyzer, by_term)


class ChunkPostings(Dict[bytes, PostingList]):
    """Leads from a chunk to the postings of its term."""

    def __init__(self, analyzer: Analyzer, by_term: PostingsByTerm) -> None:
        self.analyzer = analyzer
        self.by_term = by_term

    def __missing__(self, chunk: bytes) -> PostingList:
        terms = self.analyzer.outcomes(chunk)
        if len(terms) == 1:
            postings = self.by_term[terms[0]]
        else:
            postings = StandIn()
            postings.terms = [self.by_term[term] for term in terms]
        self[chunk] = postings
        return postings


class WordCounts:
    def __init__(self, analyzer: Analyzer, by_term: PostingsByTerm) -> None:
        self.memory = analyzer.memory
        self.by_term = by_term
        self.by_chunk = ChunkPostings(analyzer, by_term)
        self.counts: Counter[PostingList] = Counter()

    def begin(self, name: str) -> int:
        return 0

    def add(self, chunks: list[bytes]) -> None:
        self.counts.update(map(self.by_chunk.__getitem__, chunks))

    def post(self, document: bytes) -> None:
        counts = self.counts
        for stand_in in [postings for postings in counts if type(postings) is StandIn]:
            count = counts.pop(stand_in)
            for postings in stand_in.terms:
                counts[postings] = counts.get(postings, 0) + count
        counts.pop(self.by_term[b""], 0)
        post_counts(counts, document, self.memory)

    def forget(self) -> None:
        self.by_chunk.clear()


class NgramCounts:
    def __init__(self, analyzer: Analyzer, by_term: PostingsByTerm) -> None:
        self.memory = analyzer.memory
        self.by_term = by_term
        self.numbering = Numbering(analyzer, by_term.__getitem__)
        self.counts: Counter[PostingList] = Counter()

    def begin(self, name: str) -> int:
        self.numbering.begin(0)
        return 0

    def add(self, chunks: list[bytes]) -> None:
        for terms, _ in place(chunks, self.numbering, self.by_term):
            self.counts.update(terms)

    def post(self, document: bytes) -> None:
        post_counts(self.counts, document, self.memory)

    def forget(self) -> None:
        self.numbering.forget()


class Positions:
    def __init__(self, analyzer: Analyzer, by_term: PostingsByTerm, names_repeat: bool) -> None:
        self.memory = analyzer.memory
        self.by_term = by_term
        self.numbering = Numbering(analyzer, by_term.__getitem__)
        self.found: dict[PostingList, list[bytes]] = defaultdict(list)  # These are the positions.
        self.digits: list[bytes] = []
        self.name = ""
        self.ends = Ends(self.memory) if names_repeat else None

    def begin(self, name: str) -> int:
        start = 0
        if self.ends:
            self.ends.store(self.name, self.numbering.position)
            start = self.ends.next_start(name)
        self.name = name
        self.numbering.begin(start)
        return start

    def add(self, chunks: list[bytes]) -> None:
        found = self.found
        known = len(found)
        for terms, positions in place(chunks, self.numbering, self.by_term):
            # This appends each position to its term's list, in a loop that runs in C.
            deque(map(list.append, map(found.__getitem__, terms), self.as_text(positions)), 0)
            self.memory.hold(0, references=len(terms))
        new = len(found) - known
        self.memory.hold(0, new * len(self.name), references=5 * new)

    def as_text(self, positions: Sequence[int]) -> list[bytes]:
        digits = self.digits
        if isinstance(positions, range) and positions.stop <= POSITIONS_KEPT_AS_TEXT:
            digits += [b"%d" % number for number in range(len(digits), positions.stop)]
            return digits[positions.start : positions.stop]
        self.memory.hold(len(positions))
        return [b"%d" % number for number in positions]

    def post(self, document: bytes) -> None:
        self.found.pop(self.by_term[b""], None)
        template = document.replace(b"%", b"%%") + b" %d %s"
        once = document + b" 1 "  # In a short record, most terms need only this.
        join = b",".join
        for postings, positions in self.found.items():
            if len(positions) == 1:
                postings.append(once + positions[0])
            else:
                postings.append(template % (len(positions), join(positions)))
        self.found.clear()

    def forget(self) -> None:
        self.numbering.forget()
        if self.ends:
            self.ends.move_to_disk()


def post_counts(counts: Counter[PostingList], document: bytes, memory: Memory) -> None:
    """The terms with one count share one bytes object. `counts` is emptied."""
    once = document + b" 1"  # In a short record, nearly all terms have this one.
    posting = {1: once}
    for postings, count in counts.items():
        if count == 1:
            postings.append(once)
            continue
        if count not in posting:
            posting[count] = b"%s %d" % (document, count)
        postings.append(posting[count])
    memory.hold(len(posting), len(posting) * len(document), len(counts))
    counts.clear()


def place(
    chunks: list[bytes], numbering: Numbering[PostingList], by_term: PostingsByTerm
) -> list[tuple[list[PostingList], Sequence[int]]]:
    known = len(by_term)
    placed = numbering.place(chunks)
    if numbering.has_ngrams:  # The analyzer has counted the memory of their words only.
        newest = list(islice(reversed(by_term.keys()), len(by_term) - known))
        size = sum(len(term) for term in newest if isinstance(term, bytes))
        numbering.analyzer.memory.hold(2 * len(newest), size)
    return placed


# ---- The positions of a document go on when another record of it comes ----


class Ends:
    """Where each document has got to. There may be any number of them, so most are on disk."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.recent: dict[str, int] = {}
        self.database: sqlite3.Connection | None = None
        # A name is marked here when it goes to disk, so a new name is seldom looked for there.
        self.may_be_stored = bytearray(MARKS)

    def next_start(self, name: str) -> int:
        if name in self.recent:
            return self.recent[name] + GAP
        if self.database and self.may_be_stored[hash(name) % MARKS]:
            query = "SELECT position FROM ends WHERE name = ?"
            if row := self.database.execute(query, [as_chunk(name)]).fetchone():
                return int(row[0]) + GAP
        return 0

    def store(self, name: str, position: int) -> None:
        self.recent[name] = position
        self.memory.hold(1, len(name))

    def move_to_disk(self) -> None:
        if not self.database:
            import sqlite3

            self.database = sqlite3.connect("")
            self.database.execute("CREATE TABLE ends (name PRIMARY KEY, position)")
        rows = zip(map(as_chunk, self.recent), self.recent.values())
        self.database.executemany("REPLACE INTO ends VALUES (?, ?)", rows)
        for name in self.recent:
            self.may_be_stored[hash(name) % MARKS] = 1
        self.recent.clear()
