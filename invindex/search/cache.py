"""The one file that search keeps for an index: where it lives, and how it is read.

It holds two kinds of table, the text of any part that cannot be read in place, and at its end
their directory. All that is read from it or through it has a checksum.
"""

from __future__ import annotations

import io
import json
import os
import re
import struct
import zlib
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import IO, Callable, Iterator, NamedTuple

from invindex.formats.metadata import FOLDER
from invindex.formats.readers import Columns, Reader
from invindex.search.cache_tables import Read, Stale, Table

FOOTER = "<QI"  # the directory's size and CRC
PIECE = 1 << 20  # bytes of a line that are read at a time
LAYOUT = 3  # of this file. It is part of the key, so a cache of an earlier release is not read
NAME = r"cache-[0-9a-f]{32}-[0-9a-f]{8}"


class Damaged(Exception):
    """The parts cannot be those of the index. The message says how that shows."""


class NotInLayout(Damaged):
    """A line cannot be read, or is out of order."""


class Line(NamedTuple):
    """Where a term's postings are in one part."""

    part: Part
    offset: int
    size: int
    checksum: int
    df: int
    total: int

    def postings(self) -> Iterator[Columns]:
        try:
            yield from self.part.reader.postings(self.pieces())
        except ValueError:
            raise Stale from None

    def pieces(self) -> Iterator[bytes]:
        checksum, start = 0, self.part.base + self.offset
        for done in range(0, self.size, PIECE):
            piece = self.part.read(start + done, min(PIECE, self.size - done))
            checksum = zlib.crc32(piece, checksum)
            if done + PIECE >= self.size and checksum != self.checksum:
                raise Stale
            yield piece


class Part(NamedTuple):
    reader: Reader
    read: Read
    base: int
    terms: Table


class Segment(NamedTuple):
    """Parts that hold all the postings of their documents."""

    parts: list[Part]
    lengths: Table  # each document's length, and its fingerprint
    documents: int
    length: int

    def lines(self, start: bytes, is_prefix: bool = False) -> Iterator[tuple[bytes, Line]]:
        for part in self.parts:
            for term, numbers in part.terms.rows(start):
                if not (term.startswith(start) if is_prefix else term == start):
                    break
                yield term, Line(part, *numbers)

    def fingerprints(self, names: list[bytes]) -> dict[bytes, int]:
        """Those of some of its documents."""
        found = {}
        for number, some in groupby(sorted(names), self.lengths.block_of):
            keys, numbers = self.lengths.block(number)
            in_block = dict(zip(keys, numbers[1::2]))
            found.update({name: in_block[name] for name in some})
        return found


def read_file(path: str, offset: int, size: int) -> bytes:
    """No file stays open, so there can be any number of parts, and of threads."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        raise Stale from None
    try:
        return os.pread(descriptor, size, offset)
    finally:
        os.close(descriptor)


def load(read: Read, size: int, reader: Reader, folder: str) -> list[Segment]:
    end = size - struct.calcsize(FOOTER)
    length, checksum = struct.unpack(FOOTER, read(end, size - end)) if end > 0 else (0, 0)
    if not 0 < length <= end or zlib.crc32(text := read(end - length, length)) != checksum:
        raise Stale
    return [
        Segment(
            [
                Part(
                    reader,
                    partial(read_file, f"{folder}/{name}") if base is None else read,
                    base or 0,
                    Table(read, 5, *terms),
                )
                for name, base, terms in parts
            ],
            Table(read, 2, *lengths),
            documents,
            total,
        )
        for parts, lengths, documents, total in json.loads(text)
    ]


class Cache:
    def __init__(self, location: str, is_local: bool, key: str, reader: Reader) -> None:
        self.location, self.key, self.reader = location, key, reader
        user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        self.homes = [f"{user_cache}/invindex/{zlib.crc32(os.fsencode(location)):08x}"]
        # In another user's index it would be in the way of that user's --overwrite.
        if is_local and os.stat(f"{location}/{FOLDER}").st_uid == os.geteuid():
            self.homes.insert(0, f"{location}/{FOLDER}")
        self.unnamed: IO[bytes] | None = None

    def find(self) -> list[Segment] | None:
        for home in self.homes:
            with suppress(OSError, Stale):
                return self.load(f"{home}/{self.key}")
        return None

    def load(self, path: str) -> list[Segment]:
        return load(partial(read_file, path), os.path.getsize(path), self.reader, self.location)

    def build(self, derive: Callable[[IO[bytes]], None]) -> list[Segment]:
        """In the first home that has room; else in a temporary file, or at last in memory."""
        import tempfile

        for home in self.homes:
            with suppress(OSError):
                if home == self.homes[-1]:
                    os.makedirs(home, 0o700, exist_ok=True)
                descriptor, building = tempfile.mkstemp(prefix=f"{self.key}.", dir=home)
                try:
                    with open(descriptor, "wb") as file:
                        derive(file)
                    clear_out(home, keep=building)
                    os.replace(building, f"{home}/{self.key}")
                finally:
                    with suppress(FileNotFoundError):
                        os.remove(building)
                return self.load(f"{home}/{self.key}")
        with suppress(OSError):
            self.unnamed = unnamed = tempfile.TemporaryFile()  # noqa: SIM115
            derive(unnamed)
            return load(
                lambda offset, size: os.pread(unnamed.fileno(), size, offset),
                unnamed.tell(),
                self.reader,
                self.location,
            )
        self.close()
        derive(memory := io.BytesIO())
        data = memory.getvalue()
        return load(
            lambda offset, size: data[offset : offset + size], len(data), self.reader, self.location
        )

    def close(self) -> None:
        if self.unnamed:
            with suppress(OSError):  # it tries to flush once more
                self.unnamed.close()


def clear_out(home: str, keep: str) -> None:
    """Remove the caches of earlier runs and releases, and those that a killed search left."""
    import shutil
    import time

    key = os.path.basename(keep).partition(".")[0]
    for entry in os.scandir(home):
        with suppress(OSError):
            is_ours = re.fullmatch(rf"{NAME}(\.\w+)?", entry.name)
            is_in_use = entry.name.startswith(key) and time.time() - entry.stat().st_mtime < 600
            if is_ours and entry.is_dir():
                shutil.rmtree(entry.path)
            elif is_ours and not is_in_use:
                os.remove(entry.path)
