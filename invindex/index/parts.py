"""Reads the text of the parts in batches, and turns those into the numbers of a segment."""

from __future__ import annotations

import gzip
import json
import os
import zlib
from array import array
from collections import Counter, defaultdict
from itertools import accumulate, chain, count, groupby, islice, repeat
from operator import ge
from typing import IO, Callable, Iterator, NamedTuple, Sequence

from invindex.analysis.analyzer import Memory
from invindex.formats.postings import SMALL_COUNTS
from invindex.formats.readers import LineReader
from invindex.index.manifest import Damaged, NotInLayout
from invindex.index.segment_writer import Draft, Runs, typecode_for

PIECE = 1 << 18  # A long line is read in pieces of this many bytes.
BATCH = 1 << 13  # A batch ends once it has this many postings, or PIECE bytes of text.
HASHES = 1 << 32

VALUES_OF_DIGITS = bytes.maketrans(b"0123456789", bytes(range(10)))


class Batch(NamedTuple):
    """Some runs. The first two lists have an item for each run, and the others for each posting."""

    terms: list[bytes]
    sizes: list[int]
    names: list[bytes]
    counts: list[bytes]
    positions: list[bytes]  # It is empty if the index has none.


class PartReader:
    def __init__(self, path: str, reader: LineReader) -> None:
        self.path = path
        self.reader = reader
        self.size = os.path.getsize(path)
        self.bytes_read = 0
        self.checksum = 0  # This is that of its text, once all has been read.
        self.unbatched = 0

    def batches(self) -> Iterator[Batch]:
        self.checksum = 0
        try:
            with open(self.path, "rb") as file:
                text = gzip.GzipFile(fileobj=file) if self.path.endswith(".gz") else file
                for batch in self.batches_in(text):
                    self.bytes_read = file.tell()
                    yield batch
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise Damaged("a part is not whole gzip") from None
        except ValueError:
            raise NotInLayout from None

    def batches_in(self, text: IO[bytes] | gzip.GzipFile) -> Iterator[Batch]:
        batch = Batch([], [], [], [], [])
        previous = b""
        pieces = self.pieces(text)
        for first in pieces:
            term, skipped = self.reader.head(first)
            if term <= previous:
                raise NotInLayout("its terms are out of order")
            previous = term
            for names, counts, positions in self.reader.postings(line(first[skipped:], pieces)):
                if len(counts) != len(names):
                    raise NotInLayout
                batch.terms.append(term)
                batch.sizes.append(len(names))
                batch.names.extend(names)
                batch.counts.extend(counts)
                batch.positions.extend(positions)
                if len(batch.names) >= BATCH or self.unbatched >= PIECE:
                    yield batch
                    batch = Batch([], [], [], [], [])
                    self.unbatched = 0
        yield batch

    def pieces(self, text: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
        while piece := text.readline(PIECE):
            self.checksum = zlib.crc32(piece, self.checksum)
            self.unbatched += len(piece)
            yield piece


def line(first: bytes, pieces: Iterator[bytes]) -> Iterator[bytes]:
    piece = first
    while piece:
        yield piece
        piece = b"" if piece.endswith(b"\n") else next(pieces, b"")


def shared_out(batch: Batch, shares: int, divisor: int) -> list[Batch]:
    """A hash of its name gives a document its share. Earlier sharings have used `divisor` of it."""
    picks: list[list[int]] = [[] for _ in range(shares)]
    for at, hashed in enumerate(map(zlib.crc32, batch.names)):
        picks[hashed // divisor % shares].append(at)
    run_of_posting = list(chain.from_iterable(map(repeat, range(len(batch.sizes)), batch.sizes)))
    batches = []
    for picked in picks:
        sizes = Counter(map(run_of_posting.__getitem__, picked))
        batches.append(
            Batch(
                terms=[batch.terms[run] for run in sizes],
                sizes=list(sizes.values()),
                names=[batch.names[at] for at in picked],
                counts=[batch.counts[at] for at in picked],
                positions=[batch.positions[at] for at in picked] if batch.positions else [],
            )
        )
    return batches


class NamedDraft(Draft):
    """Turns batches into runs. Their documents are numbered as they arrive, until all have come."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.arrivals: dict[bytes, int] = defaultdict(count().__next__)
        self.number_of_arrival = array("I")
        self.memory = Memory()
        self.largest_count = 9

    def add(self, batch: Batch) -> None:
        known = len(self.arrivals)
        arrivals = array("I", list(map(self.arrivals.__getitem__, batch.names)))
        new = len(self.arrivals) - known
        self.memory.hold(new, sum(map(len, islice(reversed(self.arrivals.keys()), new))))
        try:
            counts = self.counts(batch.counts)
            positions = self.positions(batch.positions)
        except (ValueError, TypeError, OverflowError, RecursionError):
            raise NotInLayout from None
        if batch.positions and len(positions) != sum(counts):
            raise NotInLayout
        runs = Runs(batch.terms, batch.sizes, arrivals, counts, positions)
        if not is_in_order(batch):
            runs = in_order(runs, batch.names)
            self.largest_count = max(self.largest_count, *runs.counts)
        self.spool.append(runs)

    def take_names(self) -> list[bytes]:
        """Return the names in order, which gives the documents their final numbers."""
        names = sorted(self.arrivals)
        self.number_of_arrival = array("I", [0]) * len(names)
        for number, name in enumerate(names):
            self.number_of_arrival[self.arrivals[name]] = number
        self.arrivals.clear()
        return names

    def renumbered(self, show: Callable[[str], None]) -> Iterator[Runs]:
        number_of_arrival = self.number_of_arrival
        for done, runs in enumerate(self.spool):
            show(f"writing, {done / self.spool.size:.0%}")
            yield runs._replace(numbers=[number_of_arrival[arrival] for arrival in runs.numbers])

    def counts(self, texts: list[bytes]) -> Sequence[int]:
        digits = b"".join(texts)
        # In short records a count is nearly always one digit. Then no int is needed.
        if len(digits) == len(texts) and digits.isdigit() and all(texts):
            return digits.translate(VALUES_OF_DIGITS)
        try:
            counts = list(map(SMALL_COUNTS.__getitem__, texts))
        except KeyError:
            counts = list(map(int, texts))
        self.largest_count = max([self.largest_count, *counts])
        return array(typecode_for(self.largest_count), counts)

    def positions(self, lists: list[bytes]) -> Sequence[int]:
        """One document may have millions, so only a piece of the text is parsed at a time."""
        text = b",".join(lists)
        positions = array("B")
        start = 0
        while start < len(text):
            end = text.find(b",", start + PIECE)
            if end < 0:
                end = len(text)
            some = json.loads(b"[%s]" % text[start:end])
            self.largest_position = max(self.largest_position, max(some))
            typecode = typecode_for(self.largest_position)
            if typecode != positions.typecode:
                positions = array(typecode, positions)
            positions.fromlist(some)
            start = end + 1
        return positions


def is_in_order(batch: Batch) -> bool:
    """Whether the names fail to rise only where a new run starts."""
    names = batch.names
    between_runs = sum(names[start - 1] >= names[start] for start in accumulate(batch.sizes[:-1]))
    return sum(map(ge, names, names[1:])) == between_runs


def in_order(runs: Runs, names: list[bytes]) -> Runs:
    """Put the documents of each run in the order of their names, and each once.

    --sort-postings writes another order. In a stored index, --line-id may also have given two lines
    one name and a posting each.
    """
    position_starts = [0, *accumulate(runs.counts)]
    name_at = names.__getitem__
    sizes = []
    arrivals: list[int] = []
    counts = []
    positions = array("Q")
    start = 0
    for size in runs.sizes:
        before = len(arrivals)
        for _, some in groupby(sorted(range(start, start + size), key=name_at), name_at):
            places = list(some)
            arrivals.append(runs.numbers[places[0]])
            counts.append(sum(runs.counts[at] for at in places))
            first = len(positions)
            for at in places:
                own = runs.positions[position_starts[at] : position_starts[at + 1]]
                positions.extend(iter(own))  # An array takes no array of another type.
            if len(places) > 1:
                positions[first:] = array("Q", sorted(positions[first:]))
        sizes.append(len(arrivals) - before)
        start += size
    return Runs(runs.terms, sizes, arrivals, counts, positions)
