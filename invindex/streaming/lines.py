"""Cuts what a script writes into lines, and each line into a key and a value."""

from __future__ import annotations

from typing import Iterable, Iterator, Tuple

from invindex.errors import InputError

Pair = Tuple[bytes, bytes]

LONGEST_LINE = 256 << 20  # Hadoop's heap holds no line of so many bytes either.


def lines_of(blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Yield some lines at a time, without their ends. A lone CR ends a line too."""
    held = bytearray()
    for block in blocks:
        # A CR at the very end waits for the next block, which may start with an LF.
        end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
        if end:
            yield b"".join([held, block[:end]]).splitlines()
            held.clear()
        held += block[end:]
        if len(held) > LONGEST_LINE:
            raise InputError(f"a script wrote over {LONGEST_LINE >> 20} MB without a line end")
    yield bytes(held).splitlines()


def as_pairs(lines: list[bytes], separator: bytes, fields: int) -> list[Pair]:
    """If a line has too few separators, all of it is the key."""
    if fields == 1:  # This is the usual case, and this way saves a sixth of its time.
        return [line.partition(separator)[::2] for line in lines]
    pairs = []
    for line in lines:
        pieces = line.split(separator, fields)
        value = pieces.pop() if len(pieces) > fields else b""
        pairs.append((separator.join(pieces), value))
    return pairs


def as_part(blocks: Iterable[bytes], separator: str, fields: int) -> Iterator[bytes]:
    """Hadoop writes each pair with a tab between, so a line that has no value ends with one."""
    for lines in lines_of(blocks):
        pairs = as_pairs(lines, separator.encode(), fields)
        yield b"".join([b"%s\t%s\n" % pair for pair in pairs])
