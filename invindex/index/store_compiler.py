"""Compiles the files of fields and text: it verifies them, and gives each segment its share.

A file has its documents in the order in which they were read. SQLite's temporary tables bring them
into the order of each segment, so that memory stays small.
"""

from __future__ import annotations

import marshal
import sqlite3
import zlib
from array import array
from collections import Counter, defaultdict
from itertools import groupby
from operator import itemgetter
from typing import IO, Callable, Iterable, Iterator

from invindex.analysis.analyzer import Analyzer, as_term, field_analyzer
from invindex.analysis.sequence import Numbering
from invindex.index.manifest import FOLDER, Damaged, Manifest
from invindex.index.segment import (
    BLOCKS,
    MOST_LINES_IN_BLOCK,
    STORE,
    Address,
    column_of,
    term_prefix,
)
from invindex.index.segment_writer import Draft, Runs, SegmentWriter, write_chunk
from invindex.index.store import as_stored_line, read_blocks
from invindex.index.values import as_key
from invindex.inputs.bytes.streams import in_blocks

MOST_WITHOUT_TERMS = 100_000  # A segment of documents that have no term is no larger.
MEMORY_BUDGET = 40_000_000  # Past this many bytes, the terms that are held are written out.
GAP = 100  # This many positions lie between two values, so that no phrase spans them.
TABLES = """
CREATE TEMP TABLE entries (name, file, start, address, fields);
CREATE TEMP TABLE numbered (segment, number, name, PRIMARY KEY (segment, number));
CREATE TEMP TABLE unsorted_values (name, value, number);
"""
OF_SEGMENT = """
SELECT number, address, fields FROM numbered LEFT JOIN entries USING (name)
WHERE segment = ? ORDER BY number, file, start, address
"""


class StoreCompiler:
    def __init__(self, connection: sqlite3.Connection, manifest: Manifest) -> None:
        self.connection = connection
        self.manifest = manifest
        self.analyzer = field_analyzer(manifest.settings)
        self.blocks = 0

    def read_files(self, folder: str, show: Callable[[str], None]) -> None:
        names = self.manifest.store_files
        self.connection.executescript(TABLES)
        checksum = 0
        for at, name in enumerate(names):
            show(f"reading fields and text, {at / len(names):.0%}")
            try:
                checksum += self.add_file(f"{folder}/{FOLDER}/{name}")
            except (ValueError, OverflowError):
                raise Damaged(f"{FOLDER}/{name} is not as the job wrote it") from None
        if checksum != self.manifest.counters.get("STORE_CHECKSUM"):
            raise Damaged(f"the files {FOLDER}/documents-* are not as the job wrote them")
        self.connection.execute("CREATE INDEX temp.entries_by_name ON entries (name)")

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
                    address = Address(self.blocks, line, bool(entry.fields))
                    fields = marshal.dumps(entry.fields) if entry.fields else None
                    rows.append((as_bytes(entry.doc), *source, address.packed(), fields))
                if len(rows) > MOST_LINES_IN_BLOCK:
                    raise ValueError("a block has too many lines")
                self.connection.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", rows)
                write_chunk(self.connection, STORE, BLOCKS, self.blocks, packed)
                self.blocks += 1
        return checksum

    def names_without_terms(self) -> Iterator[list[bytes]]:
        """Yield the documents that no segment has, a segment's worth at a time.

        The parts do not know a message with no text, but it still has a sender and a date.
        """
        self.connection.execute(
            "CREATE TEMP TABLE unnumbered AS SELECT name FROM entries EXCEPT"
            " SELECT name FROM numbered"
        )
        query = "SELECT name FROM unnumbered WHERE rowid > ? LIMIT ?"
        done = 0
        while rows := self.connection.execute(query, [done, MOST_WITHOUT_TERMS]).fetchall():
            yield sorted(name for (name,) in rows)
            done += len(rows)

    def add_to(self, writer: SegmentWriter, scratch: IO[bytes]) -> None:
        """Give a segment the fields of its documents, and the addresses of their lines."""
        execute = self.connection.execute
        named = ((writer.number, number, name) for number, name in enumerate(writer.names()))
        self.connection.executemany("INSERT INTO numbered VALUES (?, ?, ?)", named)
        inverter = FieldInverter(self.connection, self.analyzer, Draft(scratch))
        addresses = array("Q")
        first_addresses = array("Q", [0])
        for number, rows in groupby(execute(OF_SEGMENT, [writer.number]), itemgetter(0)):
            fields: dict[str, dict[str, None]] = defaultdict(dict)
            for _, address, marshalled in rows:
                if address is not None:
                    addresses.append(address)
                if marshalled:
                    for name, values in marshal.loads(marshalled).items():
                        fields[name].update(dict.fromkeys(values))
            first_addresses.append(len(addresses))
            for name, values in fields.items():
                inverter.add_field(number, name, values)
            if self.analyzer.memory.used > MEMORY_BUDGET:
                inverter.flush()
        inverter.flush()
        writer.write_field_terms(inverter.draft)
        writer.write_array("addresses", addresses)
        writer.write_array("first_addresses", first_addresses)
        writer.write_values(execute("SELECT * FROM unsorted_values ORDER BY 1, 2, 3"))
        execute("DELETE FROM unsorted_values")


class FieldInverter:
    """Puts the terms of the fields into a draft, and their values into a table."""

    def __init__(self, connection: sqlite3.Connection, analyzer: Analyzer, draft: Draft) -> None:
        self.connection = connection
        self.analyzer = analyzer
        self.numbering = Numbering(analyzer, as_term)
        self.draft = draft
        # Each field has its terms here, each with a number and a position for every occurrence.
        self.occurrences: dict[str, dict[bytes, list[int]]] = defaultdict(lambda: defaultdict(list))
        self.values: list[tuple[str, object, int]] = []

    def add_field(self, number: int, name: str, values: Iterable[str]) -> None:
        analyzer = self.analyzer
        occurrences = self.occurrences[name]
        known = len(occurrences)
        self.numbering.begin(0)
        for value in values:
            value_type, key = as_key(value)
            self.values.append((column_of(name, value_type), key, number))
            for chunks in analyzer.chunks(analyzer.without_deleted(in_blocks(value))):
                for terms, positions in self.numbering.place(chunks):
                    for term, position in zip(terms, positions):
                        occurrences[term] += (number, position)
                    analyzer.memory.hold(0, references=3 * len(terms))
            self.numbering.advance(GAP)
            analyzer.memory.hold(2, len(value))
        analyzer.memory.hold(len(occurrences) - known)

    def flush(self) -> None:
        self.connection.executemany("INSERT INTO unsorted_values VALUES (?, ?, ?)", self.values)
        self.values.clear()
        while self.occurrences:
            name, by_term = self.occurrences.popitem()
            by_term.pop(b"", None)
            if by_term:
                self.add_runs(term_prefix(name), by_term)
        self.numbering.forget()
        self.analyzer.forget()

    def add_runs(self, prefix: bytes, by_term: dict[bytes, list[int]]) -> None:
        sizes = []
        numbers = array("I")
        counts = array("I")
        positions = array("I")
        for occurrences in by_term.values():
            in_documents = Counter(occurrences[::2])
            sizes.append(len(in_documents))
            numbers.extend(in_documents)
            counts.extend(in_documents.values())
            positions.extend(occurrences[1::2])
        draft = self.draft
        draft.largest_count = max(draft.largest_count, max(counts))
        draft.largest_position = max(draft.largest_position, max(positions))
        terms = [prefix + term for term in by_term]
        draft.spool.append(Runs(terms, sizes, numbers, counts, positions))


def as_bytes(name: str) -> bytes:
    return name.encode("utf-8", "surrogateescape")
