"""The pipe to the standard input of someone's script. It knows how much the script has read."""

from __future__ import annotations

import array
import fcntl
import os
import termios
from typing import Iterable

from invindex.tasks.stdio import BUFFER


class Feed:
    """The reading end stays open here too, so that what is left in the pipe can be counted."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self.blocks = iter(blocks)
        self.reading_end, self.writing_end = os.pipe()
        os.set_blocking(self.writing_end, False)
        self.is_open = True
        self.waiting = bytearray()
        self.written = 0

    def write_more(self) -> None:
        """Write what the pipe has room for. After the last block, close it."""
        while len(self.waiting) < BUFFER:
            block = next(self.blocks, None)
            if block is None:
                break
            self.waiting += block
        if not self.waiting:
            self.close_writing_end()
            return
        count = os.write(self.writing_end, self.waiting)
        del self.waiting[:count]
        self.written += count

    def in_pipe(self) -> int:
        count = array.array("i", [0])
        fcntl.ioctl(self.reading_end, termios.FIONREAD, count)
        return count[0]

    def bytes_read(self) -> int:
        return self.written - self.in_pipe()

    def bytes_left(self) -> int:
        """This uses up the blocks."""
        return self.in_pipe() + len(self.waiting) + sum(map(len, self.blocks))

    def close_writing_end(self) -> None:
        if self.is_open:
            self.is_open = False
            os.close(self.writing_end)

    def close(self) -> None:
        self.close_writing_end()
        os.close(self.reading_end)
