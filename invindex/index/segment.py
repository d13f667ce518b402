"""Reads a segment of the cache: some of an index's documents, with all that search needs of them.

A segment is small enough to be compiled in memory. Its documents are numbered from 0, in the order
of their names. It has these *columns*, which are cut into the rows of the table `chunks`:

    names                        a chunk has some names, with a NUL between two
    lengths, fingerprints        packed arrays, with an item for each document
    addresses, first_addresses   packed arrays that say where each document is in the store
    FIELD:TYPE                   a chunk has some values of a field in order, and their documents

It also has two *dictionaries*: one of the terms of the text, and one of the terms of the fields, as
in `subject:coal`. A *run* is some of one term's postings, in the order of their numbers: a whole
line of a part, or a piece of a long one. The table `runs` has a row for each, in the order of the
dictionaries and their terms. The row says where the run is in these arrays of its dictionary:

    numbers, counts              an item for each posting: its document's number, and its tf
    keys                         an item for each occurrence, if the terms have positions

A key is `number * stride + position`, where the stride is larger than any position. So the words
of a phrase have keys in a row, and a phrase is found by intersecting sets of numbers.

The blocks of the store are copied as they are, one to a chunk, so that no query has to fetch
anything from HDFS. The table `directory` has the Shape of each segment.

SQLite does not notice most damage, so every row has a checksum. Whatever is damaged or missing
raises Stale.
"""

from __future__ import annotations

import json
import marshal
import zlib
from array import array
from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import groupby, takewhile
from operator import itemgetter
from typing import Any, Iterable, Iterator, NamedTuple, Sequence

from invindex.index.database import CHUNK, Database, Row, Stale, verified
from invindex.index.store import StoredLine, as_stored_line, unpack_block

REMEMBERED_CHUNKS = 512  # This is for all open indexes together.
FIRST_PAGE = 4  # The first read of runs takes this many, which is enough for most terms.
LARGEST_PAGE = 2048
SCANNED_AT_ONCE = 50_000
STORE = -1  # The blocks of the store belong to no segment, and have this in its place.
BLOCKS = "blocks"  # This is the name of their column.
MOST_LINES_IN_BLOCK = 1 << 16
FINGERPRINT_MODULUS = 1 << 28  # The writer adds up a fingerprint and a length in the same 64 bits.


class Run(NamedTuple):
    """Where some of a term's postings are in the columns."""

    start: int
    df: int
    key_start: int
    total: int
    first: int  # These are the lowest and the highest number of its documents.
    last: int


class Address(NamedTuple):
    """Where a line of the store is."""

    block: int
    line: int
    has_fields: bool

    def packed(self) -> int:
        return (self.block * MOST_LINES_IN_BLOCK + self.line) * 2 + self.has_fields


class DictionaryShape(NamedTuple):
    number: int  # No other dictionary of the cache has it.
    stride: int
    first_row: int  # Its rows in the table of runs start here.
    rows: int


class Shape(NamedTuple):
    """What the directory says about a segment."""

    number: int
    documents: int
    length: int  # This is the sum of the documents' lengths.
    names_in_chunk: int
    typecodes: dict[str, str]  # Each array has the narrowest type that holds its items.
    value_chunks: dict[str, int]  # This has the size of each column of values.
    terms: DictionaryShape
    field_terms: DictionaryShape


def as_address(packed: int) -> Address:
    block, line = divmod(packed // 2, MOST_LINES_IN_BLOCK)
    return Address(block, line, bool(packed % 2))


def term_prefix(field: str) -> bytes:
    """A query may spell a field in any case, and so may two indexes."""
    return field.casefold().encode() + b":"


def column_of(field: str, value_type: str) -> str:
    return f"{field.casefold()}:{value_type}"


def fingerprint_of(term: bytes) -> int:
    """A document's fingerprint is the sum of this over the occurrences of all its terms.

    It can be added up from the parts, term by term, and from the text, word by word. So it shows
    whether a source is still what was indexed, and the index has to store nothing for that.
    """
    return zlib.crc32(term)


@lru_cache(REMEMBERED_CHUNKS)
def read_chunk(database: Database, segment: int, column: str, number: int) -> bytes:
    key = (segment, column, number)
    rows = database.rows("SELECT * FROM chunks WHERE segment = ? AND name = ? AND number = ?", *key)
    if not rows or verified(rows[0])[:-1] != key:
        raise Stale
    data: bytes = rows[0][len(key)]
    return data


@lru_cache(8)
def lines_of(database: Database, block: int) -> list[bytes]:
    return unpack_block(read_chunk(database, STORE, BLOCKS, block))


def load_segments(database: Database) -> list[Segment]:
    rows = database.rows("SELECT * FROM directory")
    if not rows:
        raise Stale
    (text,) = verified(rows[0])
    segments = []
    for *shape, terms, field_terms in json.loads(text):
        shape += [DictionaryShape(*terms), DictionaryShape(*field_terms)]
        segments.append(Segment(database, Shape(*shape)))
    return segments


class Chunks:
    """The columns of one segment."""

    def __init__(self, database: Database, shape: Shape) -> None:
        self.database = database
        self.shape = shape

    def read(self, column: str, number: int) -> bytes:
        return read_chunk(self.database, self.shape.number, column, number)

    def items(self, column: str, start: int, count: int) -> Sequence[int]:
        items = array(self.shape.typecodes[column])
        at = start * items.itemsize
        end = at + count * items.itemsize
        while at < end:
            number, offset = divmod(at, CHUNK)
            chunk = read_chunk(self.database, self.shape.number, column, number)
            items.frombytes(memoryview(chunk)[offset : offset + end - at])
            at += CHUNK - offset
        return items


class Dictionary:
    """Some terms of a segment in order, with their postings."""

    def __init__(self, chunks: Chunks, shape: DictionaryShape) -> None:
        self.chunks = chunks
        self.database = chunks.database
        self.shape = shape

    def runs(self, term: bytes) -> list[Run]:
        for found, runs in self.entries(term, term + b"\0"):
            if found == term:
                return runs
        return []

    def starting_with(self, prefix: bytes) -> Iterator[tuple[bytes, list[Run]]]:
        return takewhile(lambda entry: entry[0].startswith(prefix), self.entries(prefix))

    def entries(self, start: bytes, stop: bytes | None = None) -> Iterator[tuple[bytes, list[Run]]]:
        """Yield each term from `start` on, with its runs."""
        for term, rows in groupby(self.rows_around(start), itemgetter(1)):
            if stop is not None and term >= stop:
                return
            if term >= start:
                yield term, [Run._make(row[2:]) for row in rows]

    def totals(self, start: bytes) -> Iterator[tuple[bytes, int, int]]:
        """Yield each run's term, df and total from `start` on. It is quicker than entries()."""
        for _, term, _, df, _, total, _, _ in self.rows_around(start):
            if term >= start:
                yield term, df, total

    def containing(self, pieces: list[bytes], sizes: range) -> Iterator[tuple[bytes, int]]:
        """Yield the term and df of the runs whose term has any of the pieces, and such a size."""
        has_piece = " OR ".join(["instr(term, ?)"] * len(pieces))
        query = (
            "SELECT * FROM runs WHERE rowid BETWEEN ? AND ?"
            f" AND length(term) BETWEEN ? AND ? AND ({has_piece})"
        )
        end = self.shape.first_row + self.shape.rows
        for first in range(self.shape.first_row, end, SCANNED_AT_ONCE):
            last = min(first + SCANNED_AT_ONCE, end) - 1
            for row in self.database.rows(query, first, last, sizes[0], sizes[-1], *pieces):
                _, term, _, df, *_ = verified(row)
                yield term, df

    def rows_around(self, start: bytes) -> Iterator[Row]:
        """Begin with the row before the term, and skip none. So damage cannot hide a term."""
        shape = self.shape
        if not shape.rows:
            return
        before = (
            "SELECT rowid FROM runs WHERE dictionary = ? AND term < ? ORDER BY term DESC LIMIT 1"
        )
        page = self.database.rows(
            f"SELECT rowid, * FROM runs WHERE rowid >= coalesce(({before}), ?) LIMIT ?",
            *(shape.number, start, shape.first_row, FIRST_PAGE),
        )
        if not page:
            raise Stale
        row_number = page[0][0]
        dictionary, term, *_ = verified(page[0][1:])
        if dictionary != shape.number or (term >= start and row_number != shape.first_row):
            raise Stale
        while page:
            for row in page:
                if row[0] != row_number:
                    raise Stale
                yield verified(row[1:])
                row_number += 1
                if row_number == shape.first_row + shape.rows:
                    return
            size = min(8 * len(page), LARGEST_PAGE)
            query = "SELECT rowid, * FROM runs WHERE rowid >= ? LIMIT ?"
            page = self.database.rows(query, row_number, size)
        raise Stale

    def numbers(self, run: Run) -> Sequence[int]:
        return self.chunks.items(f"numbers {self.shape.number}", run.start, run.df)

    def counts(self, run: Run) -> Sequence[int]:
        return self.chunks.items(f"counts {self.shape.number}", run.start, run.df)

    def keys(self, run: Run) -> Sequence[int]:
        return self.chunks.items(f"keys {self.shape.number}", run.key_start, run.total)


class Segment:
    def __init__(self, database: Database, shape: Shape) -> None:
        self.shape = shape
        self.documents = shape.documents
        # The documents that only the store knows come last, in segments whose length is 0.
        self.has_terms = bool(shape.length)
        self.chunks = Chunks(database, shape)
        self.terms = Dictionary(self.chunks, shape.terms)
        self.field_terms = Dictionary(self.chunks, shape.field_terms)

    def lengths(self) -> Sequence[int]:
        return self.chunks.items("lengths", 0, self.documents)

    def fingerprint(self, number: int) -> int:
        return self.chunks.items("fingerprints", number, 1)[0]

    # ---- Names ----

    def names_in(self, chunk: int) -> list[bytes]:
        return self.chunks.read("names", chunk).split(b"\0")

    def names(self, numbers: Sequence[int]) -> list[bytes]:
        """The numbers must be in order."""
        size = self.shape.names_in_chunk
        found: list[bytes] = []
        while len(found) < len(numbers):
            chunk = numbers[len(found)] // size
            first = chunk * size
            names = self.names_in(chunk)
            here = numbers[len(found) : bisect_left(numbers, first + size)]
            found += [names[number - first] for number in here]
        return found

    def number_of(self, name: bytes) -> int | None:
        if not self.documents:
            return None
        chunk = self.chunk_of(name)
        names = self.names_in(chunk)
        return chunk * self.shape.names_in_chunk + names.index(name) if name in names else None

    def all_names(self) -> Iterator[bytes]:
        for start in range(0, self.documents, self.shape.names_in_chunk):
            yield from self.names_in(start // self.shape.names_in_chunk)

    def among(self, names: list[bytes]) -> set[bytes]:
        """Return those of some sorted names that are here."""
        found: set[bytes] = set()
        at = 0
        while self.documents and at < len(names):
            here = self.names_in(self.chunk_of(names[at]))
            end = max(at + 1, bisect_right(names, here[-1]))
            found.update(set(names[at:end]).intersection(here))
            at = end
        return found

    def chunk_of(self, name: bytes) -> int:
        """Return the only chunk that could have a name."""
        low = 0
        high = (self.documents - 1) // self.shape.names_in_chunk
        while low < high:
            middle = (low + high) // 2
            if self.names_in(middle)[-1] < name:
                low = middle + 1
            else:
                high = middle
        return low

    # ---- The values of fields ----

    def value_chunks(self, field: str, value_type: str) -> int:
        return self.shape.value_chunks.get(column_of(field, value_type), 0)

    def values(self, field: str, value_type: str, chunk: int) -> tuple[list[Any], list[int]]:
        """Return some values in their order, and the number of the document of each."""
        keys, numbers = marshal.loads(self.chunks.read(column_of(field, value_type), chunk))
        return keys, numbers

    def between(self, field: str, value_type: str, start: Any, stop: Any) -> Iterator[list[int]]:
        """Yield the numbers of the documents with a value from `start` on, and before `stop`."""
        chunks = self.value_chunks(field, value_type)
        low = 0
        high = chunks
        while low < high:
            middle = (low + high) // 2
            if self.values(field, value_type, middle)[0][-1] < start:
                low = middle + 1
            else:
                high = middle
        for chunk in range(low, chunks):
            keys, numbers = self.values(field, value_type, chunk)
            end = bisect_left(keys, stop)
            yield numbers[bisect_left(keys, start) : end]
            if end < len(keys):
                return

    # ---- The store ----

    def addresses(self, number: int) -> Iterable[Address]:
        if "addresses" not in self.shape.typecodes:
            return ()
        start, end = self.chunks.items("first_addresses", number, 2)
        return map(as_address, self.chunks.items("addresses", start, end - start))

    def stored_line(self, address: Address) -> StoredLine:
        return as_stored_line(lines_of(self.chunks.database, address.block)[address.line])

    def stored_fields(self, number: int) -> dict[str, list[str]]:
        """A value that several of the document's records have is given once."""
        found: dict[str, dict[str, None]] = {}
        for address in self.addresses(number):
            if address.has_fields:
                for name, values in (self.stored_line(address).fields or {}).items():
                    found.setdefault(name, {}).update(dict.fromkeys(values))
        return {name: list(values) for name, values in found.items()}

    def stored_text(self, number: int) -> Iterator[str]:
        """Each of the document's records starts on a new line."""
        needs_line_end = False
        for address in self.addresses(number):
            line = self.stored_line(address)
            if line.text:
                if needs_line_end:
                    yield "\n"
                yield line.text
                needs_line_end = line.fields is not None and not line.text.endswith("\n")
