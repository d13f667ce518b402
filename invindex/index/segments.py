"""Reads the segments of a cache. Whatever is damaged or missing raises Stale."""

from __future__ import annotations

import json
from array import array
from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import groupby, takewhile
from operator import itemgetter
from typing import Iterator, Mapping, NamedTuple, Sequence, Union

from invindex.index.database import CHUNK, NamedDatabase, Row, Stale, UnnamedDatabase, verified

Database = Union[NamedDatabase, UnnamedDatabase]

REMEMBERED_CHUNKS = 512  # So many are kept, of all open indexes together.
FIRST_PAGE = 4  # So many runs are read at first, which is enough for most terms.
LARGEST_PAGE = 2048
SCANNED_AT_ONCE = 50_000


class Run(NamedTuple):
    """Where some of a term's postings are in the columns."""

    start: int
    df: int
    key_start: int
    total: int
    first: int  # These are the lowest and the highest number of its documents.
    last: int


class Shape(NamedTuple):
    """What the directory says about a segment."""

    number: int
    documents: int
    length: int  # This is the sum of the documents' lengths.
    stride: int
    names_in_chunk: int
    typecodes: dict[str, str]  # Each column has the narrowest type that holds its items.
    first_row: int  # Its rows in the table of runs start here.
    rows: int
    # Only a segment of details has these.
    details_of: int | None = None
    value_chunks: Mapping[str, int] = {}  # Each column of values has so many.


@lru_cache(REMEMBERED_CHUNKS)
def read_chunk(database: Database, segment: int, column: str, number: int) -> bytes:
    key = (segment, column, number)
    rows = database.rows("SELECT * FROM chunks WHERE segment = ? AND name = ? AND number = ?", *key)
    if not rows or verified(rows[0])[:-1] != key:
        raise Stale
    data: bytes = rows[0][len(key)]
    return data


def load_segments(database: Database) -> list[Segment]:
    rows = database.rows("SELECT * FROM directory")
    if not rows:
        raise Stale
    (text,) = verified(rows[0])
    segments = [Segment(database, Shape(*shape)) for shape in json.loads(text)]
    for segment in segments:
        if segment.shape.details_of is not None:
            segments[segment.shape.details_of].details = segment
    return [segment for segment in segments if segment.shape.details_of is None]


class Segment:
    """Some documents, with all their postings."""

    def __init__(self, database: Database, shape: Shape) -> None:
        self.database = database
        self.shape = shape
        self.documents = shape.documents
        self.has_terms = bool(shape.length)  # Otherwise only its fields or names can match.
        self.details: Segment | None = None

    # ---- Terms ----

    def runs(self, term: bytes) -> list[Run]:
        for found, runs in self.terms(term, term + b"\0"):
            if found == term:
                return runs
        return []

    def starting_with(self, prefix: bytes) -> Iterator[tuple[bytes, list[Run]]]:
        return takewhile(lambda entry: entry[0].startswith(prefix), self.terms(prefix))

    def terms(self, start: bytes, stop: bytes | None = None) -> Iterator[tuple[bytes, list[Run]]]:
        """Yield each term from `start` on, with its runs."""
        for term, rows in groupby(self.rows_around(start), itemgetter(1)):
            if stop is not None and term >= stop:
                return
            if term >= start:
                yield term, [Run._make(row[2:]) for row in rows]

    def totals(self, start: bytes) -> Iterator[tuple[bytes, int, int]]:
        """Yield the term, df and total of each run from `start` on. It is quicker than terms()."""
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
        before = "SELECT rowid FROM runs WHERE segment = ? AND term < ? ORDER BY term DESC LIMIT 1"
        page = self.database.rows(
            f"SELECT rowid, * FROM runs WHERE rowid >= coalesce(({before}), ?) LIMIT ?",
            *(shape.number, start, shape.first_row, FIRST_PAGE),
        )
        if not page:
            raise Stale
        row_number = page[0][0]
        segment, term, *_ = verified(page[0][1:])
        if segment != shape.number or (term >= start and row_number != shape.first_row):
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

    # ---- Columns ----

    def column(self, name: str, start: int, count: int) -> Sequence[int]:
        items = array(self.shape.typecodes[name])
        at = start * items.itemsize
        end = at + count * items.itemsize
        while at < end:
            number, offset = divmod(at, CHUNK)
            chunk = read_chunk(self.database, self.shape.number, name, number)
            items.frombytes(memoryview(chunk)[offset : offset + end - at])
            at += CHUNK - offset
        return items

    def numbers(self, run: Run) -> Sequence[int]:
        return self.column("numbers", run.start, run.df)

    def counts(self, run: Run) -> Sequence[int]:
        return self.column("counts", run.start, run.df)

    def keys(self, run: Run) -> Sequence[int]:
        return self.column("keys", run.key_start, run.total)

    def lengths(self) -> Sequence[int]:
        return self.column("lengths", 0, self.documents)

    def fingerprint(self, number: int) -> int:
        return self.column("fingerprints", number, 1)[0]

    # ---- Names ----

    def names_in(self, chunk: int) -> list[bytes]:
        return read_chunk(self.database, self.shape.number, "names", chunk).split(b"\0")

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
