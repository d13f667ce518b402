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
from typing import IO, Any, Callable, Iterator, NamedTuple

from invindex.formats.metadata import FOLDER
from invindex.formats.readers import Columns, Reader
from invindex.search.cache_tables import Read, Stale, Table

FOOTER = "<QI"  # It holds the directory's size and CRC.
PIECE = 1 << 20  # So many bytes of a line are read at a time.
LAYOUT = 3  # The file's layout is a part of its key, so a cache of an earlier release is not read.
NUMBERS_OF_TERM = 5  # They are the last fields of Line.
NUMBERS_OF_DOCUMENT = 2
ABANDONED_AFTER = 600  # A half-built cache that is so many seconds old is removed.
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
        checksum = 0
        start = self.part.base + self.offset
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
    lengths: Table  # It has each document's length and fingerprint.
    documents: int
    length: int

    def lines(self, start: bytes, is_prefix: bool = False) -> Iterator[tuple[bytes, Line]]:
        for part in self.parts:
            for term, numbers in part.terms.rows(start):
                if not (term.startswith(start) if is_prefix else term == start):
                    break
                yield term, Line(part, *numbers)

    def fingerprints(self, names: list[bytes]) -> dict[bytes, int]:
        """Return the fingerprints of some of its documents."""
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
    segments = []
    for listed_parts, lengths, documents, total in read_directory(read, size):
        parts = []
        for name, start_of_copy, terms in listed_parts:
            table = Table(read, NUMBERS_OF_TERM, *terms)
            if start_of_copy is None:
                parts.append(Part(reader, partial(read_file, f"{folder}/{name}"), 0, table))
            else:
                parts.append(Part(reader, read, start_of_copy, table))
        segments.append(
            Segment(parts, Table(read, NUMBERS_OF_DOCUMENT, *lengths), documents, total)
        )
    return segments


def read_directory(read: Read, size: int) -> Any:
    end = size - struct.calcsize(FOOTER)
    if end <= 0:
        raise Stale
    length, checksum = struct.unpack(FOOTER, read(end, size - end))
    if not 0 < length <= end:
        raise Stale
    text = read(end - length, length)
    if zlib.crc32(text) != checksum:
        raise Stale
    return json.loads(text)


class Cache:
    def __init__(self, location: str, is_local: bool, key: str, reader: Reader) -> None:
        self.location = location
        self.key = key
        self.reader = reader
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

    def build(self, write: Callable[[IO[bytes]], None]) -> list[Segment]:
        """Build it in the first home that has room, or else in a temporary file, or in memory."""
        for home in self.homes:
            with suppress(OSError):
                return self.build_in(home, write)
        with suppress(OSError):
            return self.build_unnamed(write)
        self.close()
        memory = io.BytesIO()
        write(memory)
        data = memory.getvalue()

        def read(offset: int, size: int) -> bytes:
            return data[offset : offset + size]

        return load(read, len(data), self.reader, self.location)

    def build_in(self, home: str, write: Callable[[IO[bytes]], None]) -> list[Segment]:
        import tempfile

        if home == self.homes[-1]:
            os.makedirs(home, 0o700, exist_ok=True)
        descriptor, building = tempfile.mkstemp(prefix=f"{self.key}.", dir=home)
        try:
            with open(descriptor, "wb") as file:
                write(file)
            clear_out(home, keep=building)
            os.replace(building, f"{home}/{self.key}")
        finally:
            with suppress(FileNotFoundError):
                os.remove(building)
        return self.load(f"{home}/{self.key}")

    def build_unnamed(self, write: Callable[[IO[bytes]], None]) -> list[Segment]:
        import tempfile

        file = tempfile.TemporaryFile()  # noqa: SIM115
        self.unnamed = file
        write(file)

        def read(offset: int, size: int) -> bytes:
            return os.pread(file.fileno(), size, offset)

        return load(read, file.tell(), self.reader, self.location)

    def close(self) -> None:
        if self.unnamed:
            with suppress(OSError):  # It tries to flush once more.
                self.unnamed.close()


def clear_out(home: str, keep: str) -> None:
    """Remove the caches of earlier runs and releases, and those that a killed search left."""
    import shutil
    import time

    key = os.path.basename(keep).partition(".")[0]
    for entry in os.scandir(home):
        with suppress(OSError):
            is_ours = re.fullmatch(rf"{NAME}(\.\w+)?", entry.name)
            age = time.time() - entry.stat().st_mtime
            is_in_use = entry.name.startswith(key) and age < ABANDONED_AFTER
            if is_ours and entry.is_dir():
                shutil.rmtree(entry.path)
            elif is_ours and not is_in_use:
                os.remove(entry.path)
