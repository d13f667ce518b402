"""Sorted tables in the cache file, from a key to a few numbers. They are read a block at a time."""

from __future__ import annotations

import zlib
from array import array
from bisect import bisect_left, bisect_right
from typing import IO, Callable, Iterator, List, NamedTuple, Sequence, Tuple

BLOCK_KEYS = 512
BLOCK_BYTES = 1 << 16

Read = Callable[[int, int], bytes]  # It takes an offset and a size.
# It lists each block's first key, and then each block's offset, size, CRC and number of keys.
Directory = Tuple[List[str], List[List[int]]]


class Stale(Exception):
    """What was read is not what was there: the index was replaced, or its cache is damaged."""


class TableWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.directory: Directory = [], []
        self.keys: list[bytes] = []
        self.numbers = array("q")
        self.size = 0

    def add(self, key: bytes, numbers: Sequence[int]) -> None:
        self.keys.append(key)
        self.numbers.extend(numbers)
        self.size += len(key)
        if len(self.keys) == BLOCK_KEYS or self.size > BLOCK_BYTES:
            self.finish()

    def finish(self) -> Directory:
        if self.keys:
            block = self.numbers.tobytes() + b"\0".join(self.keys)  # No term or name holds a NUL.
            self.directory[0].append(self.keys[0].decode("latin-1"))
            self.directory[1].append(
                [self.file.tell(), len(block), zlib.crc32(block), len(self.keys)]
            )
            self.file.write(block)
            self.keys = []
            self.numbers = array("q")
            self.size = 0
        return self.directory


class Table(NamedTuple):
    read: Read
    width: int  # Each key has so many numbers.
    firsts: list[str]
    blocks: list[list[int]]

    def block(self, number: int) -> tuple[list[bytes], Sequence[int]]:
        offset, size, checksum, count = self.blocks[number]
        data = self.read(offset, size)
        if zlib.crc32(data) != checksum:
            raise Stale
        end = 8 * self.width * count
        return data[end:].split(b"\0"), array("q", data[:end])

    def block_of(self, key: bytes) -> int:
        return max(0, bisect_right(self.firsts, key.decode("latin-1")) - 1)

    def rows(self, start: bytes = b"") -> Iterator[tuple[bytes, Sequence[int]]]:
        """Yield each key from `start` on, with its numbers."""
        for number in range(self.block_of(start), len(self.blocks)):
            keys, numbers = self.block(number)
            for at in range(bisect_left(keys, start), len(keys)):
                yield keys[at], numbers[at * self.width : (at + 1) * self.width]
