"""Passes on what someone's script writes to stderr, in whole lines, so that ours stand apart."""

from __future__ import annotations

import sys
from collections import Counter, deque

from invindex.tasks.attempts import COUNTER, LAST_LINES, LONGEST_LINE


class ScriptLog:
    """This passes on every line, for Hadoop's logs."""

    def __init__(self) -> None:
        self.unfinished = b""

    def add(self, block: bytes) -> None:
        *lines, self.unfinished = (self.unfinished + block).split(b"\n")
        if len(self.unfinished) > LONGEST_LINE:
            lines.append(self.unfinished)
            self.unfinished = b""
        self.take(lines)

    def take(self, lines: list[bytes]) -> None:
        write_lines(lines)

    def close(self) -> None:
        if self.unfinished:
            self.take([self.unfinished])


class TerminalLog(ScriptLog):
    """In a pipe the script may think that it is on Hadoop, but nothing reads its counters."""

    def take(self, lines: list[bytes]) -> None:
        write_lines([line for line in lines if not COUNTER.fullmatch(line)])


class ShortLog(ScriptLog):
    """Local mode shows only the counters and the last lines, so no script can fill its log."""

    def __init__(self, has_counters: bool) -> None:
        super().__init__()
        self.has_counters = has_counters
        self.counters: Counter[tuple[bytes, bytes]] = Counter()
        self.last_lines: deque[bytes] = deque(maxlen=LAST_LINES)

    def take(self, lines: list[bytes]) -> None:
        for line in lines:
            if not line.startswith(b"reporter:"):
                self.last_lines.append(line)
            elif self.has_counters and (match := COUNTER.fullmatch(line)):
                self.counters[match[1], match[2]] += int(match[3])

    def close(self) -> None:
        super().close()
        lines = list(self.last_lines)
        for (group, name), count in self.counters.items():
            lines.append(b"reporter:counter:%s,%s,%d" % (group, name, count))
        write_lines(lines)


def write_lines(lines: list[bytes]) -> None:
    sys.stderr.buffer.write(b"".join(line + b"\n" for line in lines))
    sys.stderr.buffer.flush()
