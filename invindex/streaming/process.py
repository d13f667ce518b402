"""Runs someone's script once, and judges it as Hadoop Streaming does."""

from __future__ import annotations

import array
import fcntl
import os
import select
import subprocess
import sys
import tempfile
import termios
import time
from collections import Counter, deque
from contextlib import ExitStack, closing
from typing import Iterable, Iterator, Mapping

from invindex.errors import InputError
from invindex.shuffle import properties
from invindex.shuffle.properties import DEFAULT_TIMEOUT, TIMEOUT, as_variable
from invindex.streaming.commands import with_python
from invindex.tasks.messenger import Messenger
from invindex.tasks.outputs import BUFFER
from invindex.tasks.protocol import (
    COUNTER,
    LAST_LINES,
    LONGEST_LINE,
    OWN_FOLDER,
    Program,
    ScriptFailed,
    Task,
    as_exit_status,
)

# This many seconds pass between two looks at a silent script, and at one that is about to end.
SILENT_INTERVAL = 0.25
ENDING_INTERVAL = 0.0005
# Hadoop's buffer and a pipe hold this many bytes. It fails a script that leaves more unread.
MOST_UNREAD = 192 << 10


class OwnScript:
    def __init__(self, script: str, program: Program, task: Task, messenger: Messenger) -> None:
        self.script = script
        self.program = program
        self.task = task
        self.messenger = messenger
        self.variables = restored_variables(task)
        default = (
            DEFAULT_TIMEOUT if task.has_launcher else "0"
        )  # In a pipe, the user is there to stop it.
        milliseconds = os.environ.get(as_variable(TIMEOUT), default)
        self.timeout = properties.timeout_in_seconds(milliseconds)

    def output(
        self, blocks: Iterable[bytes], variables: Mapping[str, str], has_counters: bool = True
    ) -> Iterator[bytes]:
        """Run the script on these blocks, and yield what it writes."""
        with ExitStack() as stack:
            folder = new_folder(stack) if self.task.has_launcher else "."
            feed = stack.enter_context(closing(Feed(blocks)))
            log = stack.enter_context(closing(self.make_log(has_counters)))
            process = stack.enter_context(self.start(feed, folder, variables))
            stack.callback(process.kill)
            yield from self.exchange(process, feed, log)
            if process.returncode:
                raise ScriptFailed(self.script, as_exit_status(process.returncode))
            if feed.bytes_left() > MOST_UNREAD:
                raise InputError(f"{self.program.label} ended before it had read all of its input")

    def make_log(self, has_counters: bool) -> ScriptLog:
        if not self.task.has_hadoop:
            return ShortLog(has_counters)
        return ScriptLog() if self.messenger.in_job else TerminalLog()

    def start(
        self, feed: Feed, folder: str, variables: Mapping[str, str]
    ) -> subprocess.Popen[bytes]:
        words = with_python(self.program.words, sys.executable or "python3")
        try:
            return subprocess.Popen(
                words,
                stdin=feed.reading_end,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env={**os.environ, **self.variables, **variables},
            )
        except OSError as error:
            raise InputError(
                f"{self.program.label} cannot be started: {words[0]}: {error.strerror}"
            ) from None

    def exchange(
        self, process: subprocess.Popen[bytes], feed: Feed, log: ScriptLog
    ) -> Iterator[bytes]:
        """As on Hadoop, this also waits for a child of the script that holds its output open."""
        assert process.stdout and process.stderr
        stdout = process.stdout.fileno()
        outputs = [stdout, process.stderr.fileno()]
        bytes_read = 0
        last_progress = time.monotonic()
        while outputs or process.poll() is None:
            inputs = [feed.writing_end] if feed.is_open else []
            interval = SILENT_INTERVAL if outputs else ENDING_INTERVAL
            readable, writable, _ = select.select(outputs, inputs, [], interval)
            for pipe in readable:
                block = os.read(pipe, BUFFER)
                if not block:
                    outputs.remove(pipe)
                elif pipe == stdout:
                    yield block
                else:
                    log.add(block)
            if writable:
                feed.write_more()
            if readable or writable or feed.bytes_read() != bytes_read:
                bytes_read = feed.bytes_read()
                last_progress = time.monotonic()
            elif time.monotonic() - last_progress > self.timeout:
                raise self.timed_out(has_ended=process.poll() is not None)
            self.messenger.keep_alive()

    def timed_out(self, has_ended: bool) -> InputError:
        if not has_ended:
            return properties.timed_out(self.timeout, self.program.label)
        return InputError(
            f"a task timed out, as for {self.timeout:g} s a process that {self.program.label} left"
            " behind kept its output open"
        )


def new_folder(stack: ExitStack) -> str:
    """On Hadoop each run has a folder of its own, so none sees what another has written."""
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="invindex-"))
    if os.path.isdir(OWN_FOLDER):
        for name in os.listdir(OWN_FOLDER):
            os.symlink(os.path.abspath(f"{OWN_FOLDER}/{name}"), f"{folder}/{name}")
    return folder


def restored_variables(task: Task) -> dict[str, str]:
    """Hadoop has these properties set for bundles. A script gets the values that the user gave."""
    if not task.shuffle:
        return {}
    return {
        as_variable(properties.MAP_SEPARATOR): task.shuffle.map_separator,
        as_variable(properties.MAP_FIELDS): str(task.shuffle.map_fields),
        as_variable(properties.INPUT_SEPARATOR): task.shuffle.input_separator,
    }


class Feed:
    """The pipe to a script. Its reading end stays open here, to count what is left unread."""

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


class ScriptLog:
    """It passes a script's stderr on to Hadoop's logs, in whole lines, so ours stand apart."""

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
