"""Blocks of bytes: read from a stream, offered as one, kept in a temporary file, and limited."""

from __future__ import annotations

import io
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import IO, TYPE_CHECKING, Iterable, Iterator

from invindex.errors import InputError
from invindex.inputs.report import Report

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

BLOCK = 16_384  # The words of this many bytes stay in the processor's cache.
LONGEST_PIECE = 1 << 20
FREE_BYTES = 256 << 20  # Any file may unpack to this size.
# It may also grow by this factor. Text shrinks to a third, and logs to a fiftieth.
MOST_GROWTH = 200


def blocks_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, BLOCK), b"")


def in_blocks(text: str) -> Iterable[str]:
    if len(text) <= BLOCK:
        return (text,)
    return (text[at : at + BLOCK] for at in range(0, len(text), BLOCK))


def next_blocks(stream: IO[bytes], size: int) -> Iterator[bytes]:
    """The next `size` bytes."""
    while size > 0:
        if not (block := stream.read(min(size, BLOCK))):
            raise InputError("the input shrank while the job ran")
        size -= len(block)
        yield block


def peek(blocks: Iterable[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """At least the first `size` bytes if the blocks have them, and all the blocks again."""
    rest = iter(blocks)
    head = b""
    for block in rest:
        head += block
        if len(head) >= size:
            break
    return head, chain([head], rest)


def without_prefix(blocks: Iterable[bytes], prefix: bytes) -> Iterator[bytes]:
    head, rest = peek(blocks, len(prefix))
    skipped = len(prefix) if head.startswith(prefix) else 0
    yield next(rest)[skipped:]
    yield from rest


class BlockReader(io.RawIOBase):
    def __init__(self, blocks: Iterable[bytes]) -> None:
        self.blocks = filter(None, blocks)
        self.rest = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer) -> int:
        view = memoryview(buffer)
        data = self.rest or next(self.blocks, b"")
        count = min(len(view), len(data))
        view[:count] = data[:count]
        self.rest = data[count:]
        return count


def as_stream(blocks: Iterable[bytes]) -> IO[bytes]:
    return io.BufferedReader(BlockReader(blocks), BLOCK)


def byte_lines(stream: IO[bytes]) -> Iterator[str]:
    """Yield each line with its end, as a character for each byte. A long one comes in pieces."""
    text = io.TextIOWrapper(stream, "latin-1", newline="")
    while line := text.readline(LONGEST_PIECE):
        yield line


@contextmanager
def spooled(blocks: Iterable[bytes], report: Report) -> Iterator[IO[bytes]]:
    """The bytes in a file that has no name, so that nothing can be left behind."""
    import tempfile

    with tempfile.TemporaryFile() as file:
        for block in blocks:
            file.write(block)
            report.progress()
        file.seek(0)
        yield file


class Allowance:
    """How much one file of INPUT may still unpack to, with all that is inside it."""

    def __init__(self) -> None:
        self.left = FREE_BYTES

    def earn(self, size: int) -> None:
        self.left += MOST_GROWTH * size

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise InputError(
                f"it unpacks to over {FREE_BYTES >> 20} MB and {MOST_GROWTH} times its size, which"
                " is the limit: leave it out with --exclude or, if it is real, unpack it yourself"
            )

    def earning(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self.earn(len(block))
            yield block

    def spending(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self.spend(len(block))
            yield block
