"""Compiles the fields and the stored text of one segment's documents."""

from __future__ import annotations

import marshal
import sqlite3
from array import array
from collections import Counter, defaultdict
from itertools import groupby, islice
from operator import itemgetter
from typing import IO, Iterable

from invindex.analysis.analyzer import Analyzer, as_term
from invindex.analysis.sequence import Numbering
from invindex.index.details import column_of, term_prefix
from invindex.index.drafts import Draft
from invindex.index.parsed import Parsed
from invindex.index.segment_writer import SegmentWriter, write_chunk
from invindex.index.segments import Shape
from invindex.index.values import as_key
from invindex.inputs.streams import in_blocks

MEMORY_BUDGET = 40_000_000  # Past so many bytes, the terms that are held are written out.
VALUES_IN_CHUNK = 512
GAP = 100  # So many positions lie between two values, so no phrase spans them.


class DetailsWriter:
    def __init__(
        self,
        connection: sqlite3.Connection,
        segment: int,
        analyzer: Analyzer,
        scratch: IO[bytes],
    ) -> None:
        self.connection = connection
        self.segment = segment
        self.analyzer = analyzer
        self.numbering = Numbering(analyzer, as_term)
        self.draft = Draft(scratch)
        self.places = array("Q")
        self.first_places = array("Q", [0])
        # Each field has its terms here, each with a number and a position for every occurrence.
        self.occurrences: dict[str, dict[bytes, list[int]]] = defaultdict(lambda: defaultdict(list))
        self.values: list[tuple[str, object, int]] = []
        connection.execute("CREATE TEMP TABLE IF NOT EXISTS unsorted_values (name, value, number)")

    def write(
        self, rows: Iterable[tuple[int, int | None, bytes | None]], names: Iterable[bytes]
    ) -> Shape:
        """A row has a document's number, a place in the store, and the fields there, marshalled."""
        for number, of_document in groupby(rows, itemgetter(0)):
            fields: dict[str, dict[str, None]] = defaultdict(dict)
            for _, place, marshalled in of_document:
                if place is not None:
                    self.places.append(place)
                if marshalled:
                    for name, values in marshal.loads(marshalled).items():
                        fields[name].update(dict.fromkeys(values))
            self.first_places.append(len(self.places))
            for name, values in fields.items():
                self.add_field(number, name, values)
            if self.analyzer.memory.used > MEMORY_BUDGET:
                self.flush()
        self.flush()
        self.draft.add_names(names)
        return self.finish()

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
                self.draft.add_parsed(as_parsed(term_prefix(name), by_term))
        self.numbering.forget()
        self.analyzer.forget()

    def finish(self) -> Shape:
        writer = SegmentWriter(self.connection, self.segment, self.draft)
        for parsed in self.draft.parsed:
            writer.add(parsed)
        for name, items in (("places", self.places), ("first_places", self.first_places)):
            writer.column(name, max(items, default=0)).extend(items.tolist())
        return writer.finish()._replace(value_chunks=self.write_values())

    def write_values(self) -> dict[str, int]:
        """Return how many chunks each column has."""
        chunks: dict[str, int] = {}
        rows = self.connection.execute("SELECT * FROM unsorted_values ORDER BY 1, 2, 3")
        for column, of_column in groupby(rows, itemgetter(0)):
            chunks[column] = 0
            while some := list(islice(of_column, VALUES_IN_CHUNK)):
                _, keys, numbers = map(list, zip(*some))
                data = marshal.dumps((keys, numbers))
                write_chunk(self.connection, self.segment, column, chunks[column], data)
                chunks[column] += 1
        self.connection.execute("DELETE FROM unsorted_values")
        return chunks


def as_parsed(prefix: bytes, by_term: dict[bytes, list[int]]) -> Parsed:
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
    return Parsed([prefix + term for term in by_term], sizes, numbers, counts, positions)
