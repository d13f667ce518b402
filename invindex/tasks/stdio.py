"""A task's standard output, as a stream of bytes."""

from __future__ import annotations

import io
import sys
import zlib
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Iterator

from invindex.inputs.report import Report

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

BUFFER = 1 << 16


def open_stdout() -> IO[bytes]:
    return open(sys.stdout.fileno(), "wb", buffering=BUFFER, closefd=False)


class ChecksummedFile(io.FileIO):
    checksum = 0

    def write(self, data: ReadableBuffer) -> int:
        written = super().write(data)
        self.checksum = zlib.crc32(memoryview(data)[:written], self.checksum)
        return written


@contextmanager
def open_part(report: Report) -> Iterator[IO[bytes]]:
    """Search verifies the parts against the checksum that this reports."""
    file = ChecksummedFile(sys.stdout.fileno(), "w", closefd=False)
    with io.BufferedWriter(file, BUFFER) as output:
        yield output
    report.counters["CHECKSUM"] = file.checksum
