"""Cuts the sorted runs of one reducer into ranges of terms, and joins what was written for each."""

from __future__ import annotations

import os
import shutil
import zlib
from typing import IO

LEAST_BYTES = 1 << 20  # So many bytes of records are worth a process of their own.
LONGEST_TERM = 1 << 18  # So many bytes of a line are sure to hold its whole term.


def term_after(run: IO[bytes], offset: int) -> tuple[bytes | None, int]:
    """The term of the first line that starts at or after an offset, and where it starts."""
    run.seek(max(0, offset - 1))
    while offset:
        skipped = run.readline(LONGEST_TERM)
        if not skipped or skipped.endswith(b"\n"):
            break
    start = run.tell()
    line = run.readline(LONGEST_TERM)
    if not line:
        return None, start
    return line.partition(b"\t")[0], start


def start_of(run: IO[bytes], wanted: bytes) -> int:
    """Where the first line starts whose term is not before `wanted`."""
    low = 0
    high = run.seek(0, os.SEEK_END)
    while low < high:
        middle = (low + high) // 2
        term, start = term_after(run, middle)
        if term is not None and term < wanted:
            low = start + 1
        else:
            high = middle
    return term_after(run, low)[1]


def cut(runs: list[str], count: int) -> list[list[str]]:
    """Return the runs of each range. The given files keep the first."""
    count = min(count, sum(map(os.path.getsize, runs)) // LEAST_BYTES)
    if count < 2:
        return [runs]
    with open(max(runs, key=os.path.getsize), "rb") as largest:
        size = largest.seek(0, os.SEEK_END)
        found = {term_after(largest, size * share // count)[0] for share in range(1, count)}
    bounds = sorted(filter(None, found))
    for path in runs:
        with open(path, "r+b") as run:
            for number, bound in reversed(list(enumerate(bounds))):
                start = start_of(run, bound)
                run.seek(start)
                with open(f"{path}-{number}", "wb") as rest:
                    shutil.copyfileobj(run, rest, 1 << 20)
                run.truncate(start)
    shares = [runs]
    for number in range(len(bounds)):
        shares.append([f"{path}-{number}" for path in runs])
    return shares


def join(pieces: list[str]) -> int:
    """Add the others to the first, and return its checksum."""
    checksum = 0
    with open(pieces[0], "ab") as part:
        for path in pieces:
            with open(path, "rb") as piece:
                while block := piece.read(1 << 20):
                    checksum = zlib.crc32(block, checksum)
                    if path != pieces[0]:
                        part.write(block)
    return checksum
