"""The first half of compiling a segment: it turns the text of postings into numbers."""

from __future__ import annotations

import json
import pickle
from array import array
from collections import defaultdict
from itertools import count, islice
from typing import IO, Generic, Iterable, Iterator, Sequence, TypeVar

from invindex.analysis.memory import Memory
from invindex.formats.postings import SMALL_COUNTS
from invindex.index.batches import PIECE, Batch
from invindex.index.manifest import NotInLayout
from invindex.index.parsed import Parsed, in_order, is_in_order

Item = TypeVar("Item")
VALUES_OF_DIGITS = bytes.maketrans(b"0123456789", bytes(range(10)))


class Spool(Generic[Item]):
    """A list that waits in a temporary file."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.size = 0

    def append(self, item: Item) -> None:
        pickle.dump(item, self.file, pickle.HIGHEST_PROTOCOL)
        self.size += 1

    def __iter__(self) -> Iterator[Item]:
        self.file.seek(0)
        for _ in range(self.size):
            yield pickle.load(self.file)


def typecode_for(largest: int) -> str:
    for typecode in "BHIQ":
        if largest < 256 ** array(typecode).itemsize:
            return typecode
    raise NotInLayout("a number is too large")


class Draft:
    """It holds the names of a segment in memory, and its postings in a temporary file."""

    def __init__(self, file: IO[bytes]) -> None:
        self.parsed: Spool[Parsed] = Spool(file)
        self.arrivals: dict[bytes, int] = defaultdict(count().__next__)
        self.memory = Memory()
        self.largest_count = 9
        self.largest_position = 0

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
        parsed = Parsed(batch.terms, batch.sizes, arrivals, counts, positions)
        if not is_in_order(batch):
            parsed = in_order(parsed, batch.names)
            self.largest_count = max(self.largest_count, *parsed.counts)
        self.parsed.append(parsed)

    def add_parsed(self, parsed: Parsed) -> None:
        """Add runs that are in numbers and in order already."""
        self.largest_count = max(self.largest_count, max(parsed.counts))
        self.largest_position = max(self.largest_position, max(parsed.positions))
        self.parsed.append(parsed)

    def add_names(self, names: Iterable[bytes]) -> None:
        """Give them, in their order, the numbers that such runs have used."""
        self.arrivals.update(zip(names, count()))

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
