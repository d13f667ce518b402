"""Reads and verifies the files of fields and text, and adds them to a cache that has its segments.

A file has its documents in the order in which they were read. SQLite's temporary tables bring them
into the order of each segment, so that memory stays small.
"""

from __future__ import annotations

import marshal
import sqlite3
import zlib
from typing import IO, Callable, Iterator

from invindex.analysis.analyzer import Analyzer, field_analyzer
from invindex.index.details import BLOCKS, LINES_IN_BLOCK, STORE, Place
from invindex.index.details_writer import DetailsWriter
from invindex.index.drafts import Draft
from invindex.index.manifest import FOLDER, Damaged, Manifest
from invindex.index.segment_writer import SegmentWriter, write_chunk
from invindex.index.segments import Shape
from invindex.index.store import as_stored_line, read_blocks

MOST_WITHOUT_TERMS = 100_000  # So many documents without any term share a segment.
TABLES = """
CREATE TEMP TABLE entries (name, file, start, place, fields);
CREATE TEMP TABLE numbered (segment, number, name, PRIMARY KEY (segment, number));
"""
OF_SEGMENT = """
SELECT number, place, fields FROM numbered LEFT JOIN entries USING (name)
WHERE segment = ? ORDER BY number, file, start, place
"""


class StoreCompiler:
    def __init__(
        self,
        connection: sqlite3.Connection,
        scratch: Callable[[], IO[bytes]],
        show: Callable[[str], None],
    ) -> None:
        self.connection = connection
        self.scratch = scratch
        self.show = show
        self.blocks = 0

    def compile(self, manifest: Manifest, folder: str, shapes: list[Shape]) -> list[Shape]:
        """Return all the segments: those with terms, those without, and the details of each."""
        analyzer = field_analyzer(manifest.settings)
        self.connection.executescript(TABLES)
        checksum = 0
        for at, name in enumerate(manifest.store_files):
            self.show(f"reading fields and text, {at / len(manifest.store_files):.0%}")
            try:
                checksum += self.add_file(f"{folder}/{FOLDER}/{name}")
            except (ValueError, OverflowError):
                raise Damaged(f"{FOLDER}/{name} is not as the job wrote it") from None
        if checksum != manifest.counters.get("STORE_CHECKSUM"):
            raise Damaged(f"the files {FOLDER}/documents-* are not as the job wrote them")
        self.connection.execute("CREATE INDEX temp.entries_by_name ON entries (name)")
        for shape in shapes:
            self.add_names(shape)
        shapes = shapes + self.add_documents_without_terms(len(shapes))
        details: list[Shape] = []
        for shape in shapes:
            self.show(f"indexing fields, {len(details) / len(shapes):.0%}")
            details.append(self.add_details(shape, len(shapes) + shape.number, analyzer))
        return shapes + details

    def add_file(self, path: str) -> int:
        """Return its checksum."""
        checksum = 0
        source = (b"", 0)
        with open(path, "rb") as file:
            for packed, text in read_blocks(file):
                checksum = zlib.crc32(text, checksum)
                rows = []
                for line, entry in enumerate(map(as_stored_line, text.splitlines())):
                    if entry.source:
                        source = (as_bytes(entry.source[0]), entry.source[1])
                    place = Place(self.blocks, line, bool(entry.fields))
                    fields = marshal.dumps(entry.fields) if entry.fields else None
                    rows.append((as_bytes(entry.doc), *source, place.packed(), fields))
                if len(rows) > LINES_IN_BLOCK:
                    raise ValueError("a block has too many lines")
                self.connection.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", rows)
                write_chunk(self.connection, STORE, BLOCKS, self.blocks, packed)
                self.blocks += 1
        return checksum

    def names_of(self, shape: Shape) -> Iterator[bytes]:
        query = "SELECT data FROM chunks WHERE segment = ? AND name = 'names' ORDER BY number"
        for (data,) in self.connection.execute(query, [shape.number]):
            yield from data.split(b"\0")

    def add_names(self, shape: Shape) -> None:
        rows = ((shape.number, number, name) for number, name in enumerate(self.names_of(shape)))
        self.connection.executemany("INSERT INTO numbered VALUES (?, ?, ?)", rows)

    def add_documents_without_terms(self, first_segment: int) -> list[Shape]:
        """The parts do not know a message with no text, but it still has a sender and a date."""
        self.connection.execute(
            "CREATE TEMP TABLE unnumbered AS SELECT name FROM entries EXCEPT"
            " SELECT name FROM numbered"
        )
        shapes: list[Shape] = []
        query = "SELECT name FROM unnumbered WHERE rowid > ? LIMIT ?"
        while True:
            done = len(shapes) * MOST_WITHOUT_TERMS
            rows = self.connection.execute(query, [done, MOST_WITHOUT_TERMS]).fetchall()
            if not rows:
                return shapes
            with self.scratch() as file:
                draft = Draft(file)
                draft.add_names(name for (name,) in rows)
                writer = SegmentWriter(self.connection, first_segment + len(shapes), draft)
                shapes.append(writer.finish())
            self.add_names(shapes[-1])

    def add_details(self, shape: Shape, segment: int, analyzer: Analyzer) -> Shape:
        with self.scratch() as file:
            writer = DetailsWriter(self.connection, segment, analyzer, file)
            rows = self.connection.execute(OF_SEGMENT, [shape.number])
            return writer.write(rows, self.names_of(shape))._replace(details_of=shape.number)


def as_bytes(name: str) -> bytes:
    return name.encode("utf-8", "surrogateescape")
