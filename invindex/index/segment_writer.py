"""The second half of compiling a segment: it numbers the documents, and writes the tables."""

from __future__ import annotations

import sqlite3
from array import array
from itertools import chain, islice
from operator import mul
from typing import Iterable

from invindex.index import fingerprints
from invindex.index.database import CHUNK, sealed
from invindex.index.drafts import Draft, typecode_for
from invindex.index.manifest import NotInLayout
from invindex.index.parsed import Parsed
from invindex.index.segments import Shape

MOST_NAMES_IN_CHUNK = 512
ALL_64_BITS = (1 << 64) - 1
LENGTH_LIMIT = (1 << 64) // fingerprints.MODULUS


class Column:
    def __init__(self, connection: sqlite3.Connection, segment: int, name: str, typecode: str):
        self.connection = connection
        self.segment = segment
        self.name = name
        self.waiting = array(typecode)
        self.in_chunk = CHUNK // self.waiting.itemsize
        self.chunks = 0

    def __len__(self) -> int:
        return self.chunks * self.in_chunk + len(self.waiting)

    def extend(self, items: list[int]) -> None:
        self.waiting.fromlist(items)
        while len(self.waiting) >= self.in_chunk:
            self.write_next()

    def write_next(self) -> None:
        data = self.waiting[: self.in_chunk].tobytes()
        write_chunk(self.connection, self.segment, self.name, self.chunks, data)
        del self.waiting[: self.in_chunk]
        self.chunks += 1


def write_chunk(
    connection: sqlite3.Connection, segment: int, column: str, number: int, data: bytes
) -> None:
    row = sealed((segment, column, number, data))
    connection.execute("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)", row)


class SegmentWriter:
    def __init__(self, connection: sqlite3.Connection, segment: int, draft: Draft) -> None:
        self.connection = connection
        self.segment = segment
        self.documents = len(draft.arrivals)
        self.stride = (draft.largest_position + 1) | 1  # An even one would crowd the keys of a set.
        self.columns: dict[str, Column] = {}
        self.numbers = self.column("numbers", self.documents)
        self.counts = self.column("counts", draft.largest_count)
        self.keys = self.column("keys", self.documents * self.stride)
        self.sums = array("Q", [0]) * self.documents  # See add_to_documents().
        self.length = 0

        names = sorted(draft.arrivals)
        self.number_of_arrival = array("I", [0]) * self.documents
        for number, name in enumerate(names):
            self.number_of_arrival[draft.arrivals[name]] = number
        draft.arrivals.clear()
        self.names_in_chunk = self.write_names(names)
        connection.execute("CREATE TEMP TABLE unsorted AS SELECT * FROM runs LIMIT 0")

    def column(self, name: str, largest: int) -> Column:
        self.columns[name] = Column(self.connection, self.segment, name, typecode_for(largest))
        return self.columns[name]

    def write_names(self, names: list[bytes]) -> int:
        """Return how many a chunk has."""
        longest = max(map(len, names), default=0)
        size = max(1, min(CHUNK // (longest + 1), MOST_NAMES_IN_CHUNK))
        for number, start in enumerate(range(0, len(names), size)):
            some = names[start : start + size]
            data = b"\0".join(some)
            if data.count(b"\0") >= len(some):
                raise NotInLayout("a name has a NUL")
            write_chunk(self.connection, self.segment, "names", number, data)
        return size

    def add(self, parsed: Parsed) -> None:
        number_of_arrival = self.number_of_arrival
        all_numbers = [number_of_arrival[arrival] for arrival in parsed.arrivals]
        all_counts = list(parsed.counts)
        base = len(self.numbers)
        key_start = len(self.keys)
        rows = []
        start = 0
        for term, df in zip(parsed.terms, parsed.sizes):
            numbers = all_numbers[start : start + df]
            counts = all_counts[start : start + df]
            self.add_to_documents(term, numbers, counts)
            total = sum(counts)
            places = (base + start, df, key_start, total, numbers[0], numbers[-1])
            rows.append(sealed((self.segment, term, *places)))
            start += df
            key_start += total
            self.length += total
        self.connection.executemany("INSERT INTO unsorted VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self.numbers.extend(all_numbers)
        self.counts.extend(all_counts)
        if parsed.positions:
            self.add_keys(all_numbers, all_counts, parsed.positions)

    def add_keys(self, numbers: list[int], counts: list[int], positions: Iterable[int]) -> None:
        stride = self.stride
        # Each number is repeated as often as its count says, by multiplying a tuple of one.
        of_occurrences = chain.from_iterable(map(mul, zip(numbers), counts))
        occurrences = zip(of_occurrences, positions)
        while keys := [number * stride + at for number, at in islice(occurrences, CHUNK)]:
            self.keys.extend(keys)

    def add_to_documents(self, term: bytes, numbers: list[int], counts: list[int]) -> None:
        """A sum is fingerprint * LENGTH_LIMIT + length. It is a fifth quicker than two arrays."""
        sums = self.sums
        occurrence = fingerprints.of_term(term) % fingerprints.MODULUS * LENGTH_LIMIT + 1
        for number, count in zip(numbers, counts):
            sums[number] = (sums[number] + count * occurrence) & ALL_64_BITS

    def finish(self) -> Shape:
        lengths = array("Q", (both % LENGTH_LIMIT for both in self.sums))
        if sum(lengths) != self.length:
            raise NotInLayout(f"a document has over {LENGTH_LIMIT:,} words")
        self.column("lengths", max(lengths, default=0)).extend(lengths.tolist())
        of_documents = [both // LENGTH_LIMIT for both in self.sums]
        self.column("fingerprints", fingerprints.MODULUS).extend(of_documents)
        for column in self.columns.values():
            column.write_next()
        execute = self.connection.execute
        (earlier_rows,) = execute("SELECT coalesce(max(rowid), 0) FROM runs").fetchone()
        rows = execute("INSERT INTO runs SELECT * FROM unsorted ORDER BY term, start").rowcount
        execute("DROP TABLE unsorted")
        return Shape(
            number=self.segment,
            documents=self.documents,
            length=self.length,
            stride=self.stride,
            names_in_chunk=self.names_in_chunk,
            typecodes={name: column.waiting.typecode for name, column in self.columns.items()},
            first_row=earlier_rows + 1,
            rows=rows,
        )
