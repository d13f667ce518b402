"""Reads the parts as batches of postings, and shares those out when there are too many names."""

from __future__ import annotations

import gzip
import os
import zlib
from collections import Counter
from itertools import chain, repeat
from typing import IO, Iterator, NamedTuple

from invindex.formats.readers import Reader
from invindex.index.manifest import Damaged, NotInLayout

PIECE = 1 << 18  # So many bytes of a line are read at a time.
BATCH = 1 << 13  # A batch ends once it has so many postings, or PIECE bytes of text.
HASHES = 1 << 32


class Batch(NamedTuple):
    """Some runs. The first two lists have an item for each run, and the others for each posting."""

    terms: list[bytes]
    sizes: list[int]
    names: list[bytes]
    counts: list[bytes]
    positions: list[bytes]  # It is empty if the index has none.


class PartReader:
    def __init__(self, path: str, reader: Reader) -> None:
        self.path = path
        self.reader = reader
        self.size = os.path.getsize(path)
        self.done = 0  # So many bytes of the file have been read.
        self.checksum = 0  # This is that of its text, once all has been read.
        self.unbatched = 0

    def batches(self) -> Iterator[Batch]:
        self.checksum = 0
        try:
            with open(self.path, "rb") as file:
                text = gzip.GzipFile(fileobj=file) if self.path.endswith(".gz") else file
                for batch in self.batches_in(text):
                    self.done = file.tell()
                    yield batch
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise Damaged("a part is not whole gzip") from None
        except ValueError:
            raise NotInLayout from None

    def batches_in(self, text: IO[bytes] | gzip.GzipFile) -> Iterator[Batch]:
        batch = Batch([], [], [], [], [])
        previous = b""
        pieces = self.pieces(text)
        for first in pieces:
            term, skipped = self.reader.head(first)
            if term <= previous:
                raise NotInLayout("its terms are out of order")
            previous = term
            for names, counts, positions in self.reader.postings(line(first[skipped:], pieces)):
                if len(counts) != len(names):
                    raise NotInLayout
                batch.terms.append(term)
                batch.sizes.append(len(names))
                batch.names.extend(names)
                batch.counts.extend(counts)
                batch.positions.extend(positions)
                if len(batch.names) >= BATCH or self.unbatched >= PIECE:
                    yield batch
                    batch = Batch([], [], [], [], [])
                    self.unbatched = 0
        yield batch

    def pieces(self, text: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
        while piece := text.readline(PIECE):
            self.checksum = zlib.crc32(piece, self.checksum)
            self.unbatched += len(piece)
            yield piece


def line(first: bytes, pieces: Iterator[bytes]) -> Iterator[bytes]:
    piece = first
    while piece:
        yield piece
        piece = b"" if piece.endswith(b"\n") else next(pieces, b"")


def shared_out(batch: Batch, shares: int, divisor: int) -> list[Batch]:
    """A hash of its name gives a document its share. Earlier sharings have used `divisor` of it."""
    picks: list[list[int]] = [[] for _ in range(shares)]
    for at, hashed in enumerate(map(zlib.crc32, batch.names)):
        picks[hashed // divisor % shares].append(at)
    run_of_posting = list(chain.from_iterable(map(repeat, range(len(batch.sizes)), batch.sizes)))
    batches = []
    for picked in picks:
        sizes = Counter(map(run_of_posting.__getitem__, picked))
        batches.append(
            Batch(
                terms=[batch.terms[run] for run in sizes],
                sizes=list(sizes.values()),
                names=[batch.names[at] for at in picked],
                counts=[batch.counts[at] for at in picked],
                positions=[batch.positions[at] for at in picked] if batch.positions else [],
            )
        )
    return batches
