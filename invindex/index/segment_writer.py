"""Writes one segment of the cache, from postings that are in numbers. segment.py has the format."""

from __future__ import annotations

import marshal
import pickle
import sqlite3
from array import array
from itertools import chain, groupby, islice
from operator import itemgetter, mul
from typing import IO, Callable, Generic, Iterable, Iterator, NamedTuple, Sequence, TypeVar

from invindex.index.database import CHUNK, sealed
from invindex.index.manifest import NotInLayout
from invindex.index.segment import FINGERPRINT_MODULUS, DictionaryShape, Shape, fingerprint_of

MOST_NAMES_IN_CHUNK = 512
VALUES_IN_CHUNK = 512
ALL_64_BITS = (1 << 64) - 1
LENGTH_LIMIT = (1 << 64) // FINGERPRINT_MODULUS

Item = TypeVar("Item")


class Runs(NamedTuple):
    """The first two lists have an item for each run, and the next two one for each posting."""

    terms: list[bytes]
    sizes: list[int]
    numbers: Sequence[int]
    counts: Sequence[int]
    positions: Sequence[int]  # It has an item for each occurrence, or none at all.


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


class Draft:
    """The runs of a dictionary wait here, since its arrays need its largest numbers first."""

    def __init__(self, file: IO[bytes]) -> None:
        self.spool: Spool[Runs] = Spool(file)
        self.largest_count = 0
        self.largest_position = 0


def typecode_for(largest: int) -> str:
    for typecode in "BHIQ":
        if largest < 256 ** array(typecode).itemsize:
            return typecode
    raise NotInLayout("a number is too large")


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
    def __init__(self, connection: sqlite3.Connection, number: int, names: list[bytes]) -> None:
        """The names are in order, which gives each document its number."""
        self.connection = connection
        self.number = number
        self.documents = len(names)
        self.names_in_chunk = self.write_names(names)
        self.columns: dict[str, Column] = {}
        self.value_chunks: dict[str, int] = {}
        self.length = 0
        self.terms = DictionaryShape(2 * number, stride=1, first_row=0, rows=0)
        self.field_terms = self.terms._replace(number=2 * number + 1)

    def column(self, name: str, largest: int) -> Column:
        self.columns[name] = Column(self.connection, self.number, name, typecode_for(largest))
        return self.columns[name]

    def write_array(self, name: str, items: Sequence[int]) -> None:
        self.column(name, max(items, default=0)).extend(list(items))

    def write_names(self, names: list[bytes]) -> int:
        """Return how many a chunk has."""
        longest = max(map(len, names), default=0)
        size = max(1, min(CHUNK // (longest + 1), MOST_NAMES_IN_CHUNK))
        for number, start in enumerate(range(0, len(names), size)):
            some = names[start : start + size]
            data = b"\0".join(some)
            if data.count(b"\0") >= len(some):
                raise NotInLayout("a name has a NUL")
            write_chunk(self.connection, self.number, "names", number, data)
        return size

    def names(self) -> Iterator[bytes]:
        """They are read back, so that they need not stay in memory."""
        query = "SELECT data FROM chunks WHERE segment = ? AND name = 'names' ORDER BY number"
        for (data,) in self.connection.execute(query, [self.number]):
            yield from data.split(b"\0")

    def write_terms(self, draft: Draft, all_runs: Iterable[Runs]) -> None:
        """`all_runs` are those of the draft. They also give each document its length."""
        # A sum is fingerprint * LENGTH_LIMIT + length. It is a fifth quicker than two arrays.
        sums = array("Q", [0]) * self.documents

        def add_up(term: bytes, numbers: Sequence[int], counts: Sequence[int]) -> None:
            occurrence = fingerprint_of(term) % FINGERPRINT_MODULUS * LENGTH_LIMIT + 1
            for number, count in zip(numbers, counts):
                sums[number] = (sums[number] + count * occurrence) & ALL_64_BITS

        writer = DictionaryWriter(self, self.terms.number, draft)
        for runs in all_runs:
            writer.add(runs, add_up)
        self.terms = writer.finish()
        self.length = writer.occurrences
        lengths = array("Q", (both % LENGTH_LIMIT for both in sums))
        if sum(lengths) != self.length:
            raise NotInLayout(f"a document has over {LENGTH_LIMIT:,} words")
        self.write_array("lengths", lengths)
        self.write_array("fingerprints", [both // LENGTH_LIMIT for both in sums])

    def write_field_terms(self, draft: Draft) -> None:
        writer = DictionaryWriter(self, self.field_terms.number, draft)
        for runs in draft.spool:
            writer.add(runs)
        self.field_terms = writer.finish()

    def write_values(self, rows: Iterable[tuple[str, object, int]]) -> None:
        """A row has a column, a value and its document's number. The rows are in order."""
        for column, of_column in groupby(rows, itemgetter(0)):
            chunks = 0
            while some := list(islice(of_column, VALUES_IN_CHUNK)):
                _, keys, numbers = map(list, zip(*some))
                data = marshal.dumps((keys, numbers))
                write_chunk(self.connection, self.number, column, chunks, data)
                chunks += 1
            self.value_chunks[column] = chunks

    def finish(self) -> Shape:
        for column in self.columns.values():
            column.write_next()
        return Shape(
            number=self.number,
            documents=self.documents,
            length=self.length,
            names_in_chunk=self.names_in_chunk,
            typecodes={name: column.waiting.typecode for name, column in self.columns.items()},
            value_chunks=self.value_chunks,
            terms=self.terms,
            field_terms=self.field_terms,
        )


class DictionaryWriter:
    def __init__(self, segment: SegmentWriter, number: int, draft: Draft) -> None:
        self.connection = segment.connection
        self.number = number
        self.stride = (draft.largest_position + 1) | 1  # An even one would crowd the keys of a set.
        self.numbers = segment.column(f"numbers {number}", segment.documents)
        self.counts = segment.column(f"counts {number}", draft.largest_count)
        self.keys = segment.column(f"keys {number}", segment.documents * self.stride)
        self.occurrences = 0
        self.connection.execute("CREATE TEMP TABLE unsorted AS SELECT * FROM runs LIMIT 0")

    def add(
        self, runs: Runs, on_run: Callable[[bytes, list[int], list[int]], None] | None = None
    ) -> None:
        """`on_run` gets the term, the numbers and the counts of each run."""
        all_numbers = list(runs.numbers)
        all_counts = list(runs.counts)
        base = len(self.numbers)
        key_start = len(self.keys)
        rows = []
        start = 0
        for term, df in zip(runs.terms, runs.sizes):
            numbers = all_numbers[start : start + df]
            counts = all_counts[start : start + df]
            if on_run:
                on_run(term, numbers, counts)
            total = sum(counts)
            run = (base + start, df, key_start, total, numbers[0], numbers[-1])
            rows.append(sealed((self.number, term, *run)))
            start += df
            key_start += total
            self.occurrences += total
        self.connection.executemany("INSERT INTO unsorted VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self.numbers.extend(all_numbers)
        self.counts.extend(all_counts)
        if runs.positions:
            self.add_keys(all_numbers, all_counts, runs.positions)

    def add_keys(self, numbers: list[int], counts: list[int], positions: Iterable[int]) -> None:
        stride = self.stride
        # Each number is repeated as often as its count says, by multiplying a tuple of one.
        of_occurrences = chain.from_iterable(map(mul, zip(numbers), counts))
        occurrences = zip(of_occurrences, positions)
        while keys := [number * stride + at for number, at in islice(occurrences, CHUNK)]:
            self.keys.extend(keys)

    def finish(self) -> DictionaryShape:
        execute = self.connection.execute
        (earlier_rows,) = execute("SELECT coalesce(max(rowid), 0) FROM runs").fetchone()
        rows = execute("INSERT INTO runs SELECT * FROM unsorted ORDER BY term, start").rowcount
        execute("DROP TABLE unsorted")
        return DictionaryShape(self.number, self.stride, earlier_rows + 1, rows)
