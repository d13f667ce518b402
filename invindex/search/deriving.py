"""Reads a whole index once: verifies it, and notes where each line is, and the documents."""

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

from invindex.formats.metadata import Description
from invindex.formats.readers import Reader
from invindex.search import fingerprints
from invindex.search.cache import FOOTER, PIECE
from invindex.search.tables import TableWriter

HELD_BYTES = 50_000_000  # of lengths, before they are sorted out to a temporary file
LENGTH_LIMIT = 1 << 44


class Lengths:
    """The number of terms in each document, and its fingerprint.

    Both are summed in one number, as fingerprint * LENGTH_LIMIT + length, which saves a second
    dictionary and a second look-up for each posting.
    """

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.held: dict[bytes, int] = defaultdict(int)
        self.runs: list[IO[bytes]] = []

    def add(self, term: bytes, names: list[bytes], counts: list[int]) -> None:
        held = self.held
        occurrence = fingerprints.of_term(term) * LENGTH_LIMIT + 1
        for name, count in zip(names, counts):
            held[name] += count * occurrence
        if len(held) * (160 + len(names[0])) > HELD_BYTES:
            self.runs.append(run := self.stack.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
            rows = self.taken()
            while some := list(islice(rows, 1024)):
                marshal.dump(some, run)
            marshal.dump([], run)
            run.seek(0)

    def taken(self) -> Iterator[tuple[bytes, int]]:
        held, self.held = self.held, defaultdict(int)
        return ((name, held[name]) for name in sorted(held))

    def rows(self) -> Iterator[tuple[bytes, int]]:
        if not self.runs:
            return self.taken()
        runs = (chain.from_iterable(iter(partial(marshal.load, run), [])) for run in self.runs)
        by_name = groupby(heapq.merge(self.taken(), *runs), itemgetter(0))
        return ((name, sum(map(itemgetter(1), rows))) for name, rows in by_name)


class PartReader:
    def __init__(self, part: IO[bytes]) -> None:
        self.part = part
        self.checksum = self.offset = self.line_checksum = 0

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
                raise ValueError("its terms are out of order")
            start, df, total = self.offset - len(first) + skipped, 0, 0
            for names, counts, _ in reader.postings(self.rest_of_line(first[skipped:])):
                numbers = list(map(int, counts))
                df, total = df + len(numbers), total + sum(numbers)
                lengths.add(term, names, numbers)
            terms.add(term, (start, self.offset - start, self.line_checksum, df, total))
            previous = term


def derive(
    description: Description, reader: Reader, folder: str, is_kept: bool, cache: IO[bytes]
) -> None:
    """`is_kept` says whether the parts stay in `folder`. Raises ValueError for a damaged index."""
    names = description.parts
    by_document = description.settings.partition == "doc"
    checksum, segments = 0, []
    for group in [[name] for name in names] if by_document else [names]:
        with ExitStack() as stack:
            lengths, parts = Lengths(stack), []
            for name in group:
                is_packed = name.endswith(".gz")
                with (
                    gzip.open(f"{folder}/{name}") if is_packed else open(f"{folder}/{name}", "rb")
                ) as file:
                    base = None
                    if is_packed or not is_kept:
                        base = cache.tell()
                        shutil.copyfileobj(file, cache, PIECE)
                        file.seek(0)
                    part, terms = PartReader(file), TableWriter(cache)  # type: ignore[arg-type]
                    part.describe(reader, terms, lengths)
                checksum += part.checksum
                parts.append([name, base, terms.finish()])
            table, documents, total = TableWriter(cache), 0, 0
            for document, sums in lengths.rows():
                fingerprint, length = divmod(sums, LENGTH_LIMIT)
                table.add(document, (length, fingerprint % fingerprints.MODULUS))
                documents, total = documents + 1, total + length
            segments.append([parts, table.finish(), documents, total])
    if checksum != description.counters.get("CHECKSUM", 0):
        raise ValueError("the parts are not as the job wrote them")
    text = json.dumps(segments).encode()
    cache.write(text + struct.pack(FOOTER, len(text), zlib.crc32(text)))
    cache.flush()
