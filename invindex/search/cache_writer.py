"""Writes the cache. It reads the whole index once, verifies it, and notes where each line is."""

from __future__ import annotations

import gzip
import heapq
import json
import marshal
import shutil
import struct
import tempfile
import zlib
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import IO, Iterator

from invindex.analysis.memory import Memory
from invindex.formats.metadata import Description
from invindex.formats.readers import Reader
from invindex.search import fingerprints
from invindex.search.cache import FOOTER, PIECE, Damaged, NotInLayout
from invindex.search.cache_tables import TableWriter

HELD_BYTES = 50_000_000  # Past so many bytes, the lengths are sorted out to a temporary file.
ROWS_AT_ONCE = 1024
LENGTH_LIMIT = 1 << 44


class Lengths:
    """The number of terms in each document, and its fingerprint.

    Both are summed in one number, as fingerprint * LENGTH_LIMIT + length, which saves a second
    dictionary and a second look-up for each posting.
    """

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.held: dict[bytes, int] = defaultdict(int)
        self.memory = Memory()
        self.runs: list[IO[bytes]] = []

    def add(self, term: bytes, names: list[bytes], counts: list[int]) -> None:
        held = self.held
        known = len(held)
        occurrence = fingerprints.of_term(term) * LENGTH_LIMIT + 1
        for name, count in zip(names, counts):
            held[name] += count * occurrence
        if new := len(held) - known:
            self.memory.hold(new, new * len(names[0]), references=3 * new)
            if self.memory.used > HELD_BYTES:
                self.spill()

    def spill(self) -> None:
        run = self.stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        rows = self.taken()
        while some := list(islice(rows, ROWS_AT_ONCE)):
            marshal.dump(some, run)
        marshal.dump([], run)
        run.seek(0)
        self.runs.append(run)

    def taken(self) -> Iterator[tuple[bytes, int]]:
        held = self.held
        self.held = defaultdict(int)
        self.memory = Memory()
        return ((name, held[name]) for name in sorted(held))

    def rows(self) -> Iterator[tuple[bytes, int]]:
        if not self.runs:
            return self.taken()
        runs = (chain.from_iterable(iter(partial(marshal.load, run), [])) for run in self.runs)
        by_name = groupby(heapq.merge(self.taken(), *runs), itemgetter(0))
        return ((name, sum(map(itemgetter(1), rows))) for name, rows in by_name)


class PartReader:
    def __init__(self, part: IO[bytes] | gzip.GzipFile) -> None:
        self.part = part
        self.offset = 0
        self.checksum = 0
        self.line_checksum = 0

    def piece(self) -> bytes:
        piece = self.part.readline(PIECE)
        self.offset += len(piece)
        self.checksum = zlib.crc32(piece, self.checksum)
        return piece

    def rest_of_line(self, piece: bytes) -> Iterator[bytes]:
        self.line_checksum = 0
        while piece:
            self.line_checksum = zlib.crc32(piece, self.line_checksum)
            yield piece
            piece = b"" if piece.endswith(b"\n") else self.piece()

    def describe(self, reader: Reader, terms: TableWriter, lengths: Lengths) -> None:
        previous = b""
        while first := self.piece():
            term, skipped = reader.head(first)
            if term <= previous:
                raise NotInLayout("its terms are out of order")
            start = self.offset - len(first) + skipped
            df = 0
            total = 0
            for names, counts, _ in reader.postings(self.rest_of_line(first[skipped:])):
                numbers = list(map(int, counts))
                df += len(numbers)
                total += sum(numbers)
                lengths.add(term, names, numbers)
            terms.add(term, (start, self.offset - start, self.line_checksum, df, total))
            previous = term


class CacheWriter:
    """`is_kept` says whether the parts stay in `folder`. If not, the cache gets a copy of them."""

    def __init__(self, reader: Reader, folder: str, is_kept: bool, cache: IO[bytes]) -> None:
        self.reader = reader
        self.folder = folder
        self.is_kept = is_kept
        self.cache = cache
        self.checksum = 0

    def add_segment(self, names: list[str]) -> list[object]:
        """Write the tables of some parts, and return their entry in the directory."""
        with ExitStack() as stack:
            lengths = Lengths(stack)
            parts = [self.add_part(name, lengths) for name in names]
            table = TableWriter(self.cache)
            documents = 0
            total = 0
            for document, sums in lengths.rows():
                fingerprint, length = divmod(sums, LENGTH_LIMIT)
                table.add(document, (length, fingerprint % fingerprints.MODULUS))
                documents += 1
                total += length
        return [parts, table.finish(), documents, total]

    def add_part(self, name: str, lengths: Lengths) -> list[object]:
        is_packed = name.endswith(".gz")
        path = f"{self.folder}/{name}"
        terms = TableWriter(self.cache)
        start_of_copy = None
        try:
            with gzip.open(path) if is_packed else open(path, "rb") as file:
                if is_packed or not self.is_kept:
                    start_of_copy = self.cache.tell()
                    shutil.copyfileobj(file, self.cache, PIECE)
                    file.seek(0)
                part = PartReader(file)
                part.describe(self.reader, terms, lengths)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise Damaged("a part is not whole gzip") from None
        except ValueError:
            raise NotInLayout("a line is not in its layout") from None
        self.checksum += part.checksum
        return [name, start_of_copy, terms.finish()]


def write_cache(
    description: Description, reader: Reader, folder: str, is_kept: bool, cache: IO[bytes]
) -> None:
    writer = CacheWriter(reader, folder, is_kept, cache)
    if description.settings.partition == "doc":
        segments = [writer.add_segment([name]) for name in description.parts]
    else:
        segments = [writer.add_segment(description.parts)]
    if writer.checksum != description.counters.get("CHECKSUM", 0):
        raise Damaged("the parts are not as the job wrote them")
    directory = json.dumps(segments).encode()
    cache.write(directory + struct.pack(FOOTER, len(directory), zlib.crc32(directory)))
    cache.flush()
