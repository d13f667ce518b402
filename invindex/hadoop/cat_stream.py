"""The standard output of a running `hadoop fs`, as a stream that fails when the command does."""

from __future__ import annotations

import io
import os
import re
import selectors
import subprocess
from typing import IO, TYPE_CHECKING, Callable

from invindex.errors import InputError
from invindex.hadoop.complaints import complaint

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

FAILED_FILE = re.compile(rb"^-?(cat|text): .*\n", re.M)
LONGEST_SILENCE = 1.0  # At most so many seconds pass between two calls of `progress`.


class CatStream(io.RawIOBase):
    """`progress` is called while it waits too: Hadoop looks up every file before it writes."""

    def __init__(
        self, process: subprocess.Popen[bytes], log: IO[bytes], progress: Callable[[], None]
    ) -> None:
        assert process.stdout
        self.process = process
        self.progress = progress
        self.pipe = process.stdout.fileno()
        self.log = log.fileno()
        self.checked = 0  # So many bytes of the log have been checked.
        self.selector = selectors.PollSelector()
        self.selector.register(self.pipe, selectors.EVENT_READ)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer) -> int:
        self.progress()
        while not self.selector.select(LONGEST_SILENCE):
            self.progress()
        count = os.readv(self.pipe, [buffer])
        # After a file that it cannot read, Hadoop goes on with the next, whose bytes would be
        # taken for those of the first.
        if self.has_complained() or (not count and self.process.wait()):
            said = self.read_log(0).decode("utf-8", "replace")
            raise InputError(f"the input could not be read: {complaint(said)}")
        return count

    def has_complained(self) -> bool:
        new = self.read_log(self.checked)
        self.checked += new.rfind(b"\n") + 1
        return bool(FAILED_FILE.search(new))

    def read_log(self, start: int) -> bytes:
        return os.pread(self.log, os.fstat(self.log).st_size - start, start)
