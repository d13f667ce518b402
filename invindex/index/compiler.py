"""Compiles the cache. It reads the whole index, verifies it, and writes a segment at a time."""

from __future__ import annotations

import json
import math
import sqlite3
from contextlib import ExitStack
from typing import IO, TYPE_CHECKING, Callable, Iterable, Iterator

from invindex.formats.readers import LineReader
from invindex.index.database import INDEX_OF_RUNS, SCHEMA, sealed
from invindex.index.manifest import Damaged, Manifest
from invindex.index.parts import HASHES, Batch, NamedDraft, PartReader, shared_out
from invindex.index.segment import Shape
from invindex.index.segment_writer import Draft, Runs, SegmentWriter, Spool

if TYPE_CHECKING:
    from invindex.index.store_compiler import StoreCompiler

NAMES_BUDGET = 85_000_000  # The names of one segment may take this many bytes.
MOST_SHARES = 16  # Each takes an open file. A share that is still too large is shared out again.
HEADROOM = 1.1  # Shares are not exactly equal.


class Parts:
    """The batches of some parts. They can be read more than once."""

    def __init__(self, parts: list[PartReader], show: Callable[[str], None]) -> None:
        self.parts = parts
        self.show = show

    def __iter__(self) -> Iterator[Batch]:
        size = sum(part.size for part in self.parts)
        before = 0
        for part in self.parts:
            for batch in part.batches():
                self.show(f"reading the parts, {(before + part.bytes_read) / max(size, 1):.0%}")
                yield batch
            before += part.size


class Compiler:
    def __init__(
        self,
        connection: sqlite3.Connection,
        scratch: Callable[[], IO[bytes]],
        on_progress: Callable[[str], None],
    ) -> None:
        self.connection = connection
        self.scratch = scratch
        self.on_progress = on_progress
        self.shapes: list[Shape] = []
        self.expected = 0  # The manifest gives about this number of documents.
        self.store: StoreCompiler | None = None

    def compile(self, manifest: Manifest, reader: LineReader, folder: str) -> None:
        # The file is renamed only when it is whole, and checksums show what a crash has cut off.
        self.connection.executescript(f"PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; {SCHEMA}")
        self.expected = manifest.counters.get("DOCUMENTS", 0)
        if manifest.store_files:
            from invindex.index.store_compiler import StoreCompiler

            self.store = StoreCompiler(self.connection, manifest)
            self.store.read_files(folder, self.show)
        parts = [PartReader(f"{folder}/{name}", reader) for name in manifest.parts]
        groups = [parts]
        if manifest.settings.partition == "doc":
            groups = [[part] for part in parts]
        for group in groups:
            self.add_documents(Parts(group, self.show), self.expected / len(groups), divisor=1)
        if sum(part.checksum for part in parts) != manifest.counters.get("CHECKSUM", 0):
            raise Damaged("the parts are not as the job wrote them")
        if self.store:
            for names in self.store.names_without_terms():
                with self.scratch() as file:
                    self.write_segment(names, Draft(file), [])
        self.connection.execute(INDEX_OF_RUNS)
        directory = sealed((json.dumps(self.shapes),))
        self.connection.execute("INSERT INTO directory VALUES (?, ?)", directory)
        self.connection.commit()

    def show(self, doing: str) -> None:
        done = sum(shape.documents for shape in self.shapes)
        of_all = f"{done:,} of {self.expected:,} documents are done; " if done else ""
        self.on_progress(f"building the cache: {of_all}{doing}")

    def add_documents(self, batches: Iterable[Batch], expected: float, divisor: int) -> None:
        """`batches` have all the postings of about `expected` documents."""
        fitting = self.add_segment(batches, can_refuse=divisor < HASHES)
        if fitting is None:
            return
        count = max(2, min(math.ceil(HEADROOM * expected / fitting), MOST_SHARES))
        with ExitStack() as stack:
            shares: list[Spool[Batch]] = []
            for _ in range(count):
                shares.append(Spool(stack.enter_context(self.scratch())))
            for batch in batches:
                for share, some in zip(shares, shared_out(batch, count, divisor)):
                    share.append(some)
            for share in shares:
                self.show("reading the next")
                self.add_documents(share, expected / count, divisor * count)
                share.file.close()

    def add_segment(self, batches: Iterable[Batch], can_refuse: bool) -> int | None:
        """If there are too many documents for one, write nothing and return how many would fit."""
        with self.scratch() as file:
            draft = NamedDraft(file)
            for batch in batches:
                draft.add(batch)
                if draft.memory.used > NAMES_BUDGET and can_refuse:
                    return len(draft.arrivals)
            self.write_segment(draft.take_names(), draft, draft.renumbered(self.show))
        return None

    def write_segment(self, names: list[bytes], draft: Draft, all_runs: Iterable[Runs]) -> None:
        """`names` is emptied, and the draft's file is closed, since the fields need their room."""
        writer = SegmentWriter(self.connection, len(self.shapes), names)
        names.clear()
        writer.write_terms(draft, all_runs)
        draft.spool.file.close()
        if self.store:
            self.show("indexing fields")
            with self.scratch() as file:
                self.store.add_to(writer, file)
        self.shapes.append(writer.finish())
