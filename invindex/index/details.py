"""Reads what the cache has of a segment's documents beside their postings: fields and text."""

from __future__ import annotations

import marshal
from bisect import bisect_left
from functools import lru_cache
from typing import Any, Iterator, NamedTuple

from invindex.index.segments import Database, Segment, read_chunk
from invindex.index.store import StoredLine, as_stored_line, unpack_block

STORE = -1  # The blocks of the store belong to no segment, and have this in its place.
BLOCKS = "blocks"
LINES_IN_BLOCK = 1 << 16  # A block has fewer.


class Place(NamedTuple):
    """Where a line of the store is."""

    block: int
    line: int
    has_fields: bool

    def packed(self) -> int:
        return (self.block * LINES_IN_BLOCK + self.line) * 2 + self.has_fields


def as_place(packed: int) -> Place:
    block, line = divmod(packed // 2, LINES_IN_BLOCK)
    return Place(block, line, bool(packed % 2))


def term_prefix(field: str) -> bytes:
    """A query may spell a field in any case, and so may two indexes."""
    return field.casefold().encode() + b":"


def column_of(field: str, value_type: str) -> str:
    return f"{field.casefold()}:{value_type}"


@lru_cache(8)
def lines_of(database: Database, block: int) -> list[bytes]:
    return unpack_block(read_chunk(database, STORE, BLOCKS, block))


class Details:
    def __init__(self, segment: Segment) -> None:
        self.segment = segment  # Its terms are those of the fields.

    # ---- Values ----

    def chunks(self, field: str, value_type: str) -> int:
        return self.segment.shape.value_chunks.get(column_of(field, value_type), 0)

    def values(self, field: str, value_type: str, chunk: int) -> tuple[list[Any], list[int]]:
        """Return some values in their order, and the number of the document of each."""
        segment = self.segment
        data = read_chunk(
            segment.database, segment.shape.number, column_of(field, value_type), chunk
        )
        keys, numbers = marshal.loads(data)
        return keys, numbers

    def between(self, field: str, value_type: str, start: Any, stop: Any) -> Iterator[list[int]]:
        """Yield the numbers of the documents with a value from `start` on, and before `stop`."""
        chunks = self.chunks(field, value_type)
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

    def places(self, number: int) -> Iterator[Place]:
        start, end = self.segment.column("first_places", number, 2)
        return map(as_place, self.segment.column("places", start, end - start))

    def entry(self, place: Place) -> StoredLine:
        return as_stored_line(lines_of(self.segment.database, place.block)[place.line])

    def fields(self, number: int) -> dict[str, list[str]]:
        """A value that several of the document's records have is given once."""
        found: dict[str, dict[str, None]] = {}
        for place in self.places(number):
            if place.has_fields:
                for name, values in (self.entry(place).fields or {}).items():
                    found.setdefault(name, {}).update(dict.fromkeys(values))
        return {name: list(values) for name, values in found.items()}

    def text(self, number: int) -> Iterator[str]:
        """Each of the document's records starts on a new line."""
        needs_line_end = False
        for place in self.places(number):
            entry = self.entry(place)
            if entry.text:
                if needs_line_end:
                    yield "\n"
                yield entry.text
                needs_line_end = entry.fields is not None and not entry.text.endswith("\n")
