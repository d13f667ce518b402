"""Runs someone's script once, and judges it as Hadoop Streaming does."""

from __future__ import annotations

import os
import select
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from typing import Iterable, Iterator, Mapping

from invindex.errors import InputError
from invindex.shuffle import properties
from invindex.shuffle.properties import DEFAULT_TIMEOUT, TIMEOUT, as_variable
from invindex.tasks.attempts import ScriptFailed
from invindex.tasks.commands import as_exit_status, with_python
from invindex.tasks.feeding import Feed
from invindex.tasks.messenger import Messenger
from invindex.tasks.run import OWN_FOLDER, Program, Run
from invindex.tasks.script_log import ScriptLog, ShortLog, TerminalLog
from invindex.tasks.stdio import BUFFER

# So many seconds pass between two looks at a silent script, and at one that is about to end.
SILENT_INTERVAL = 0.25
ENDING_INTERVAL = 0.0005
# Hadoop's buffer and a pipe hold so many bytes. It fails a script that leaves more unread.
MOST_UNREAD = 192 << 10


class OwnScript:
    def __init__(self, script: str, program: Program, run: Run, messenger: Messenger) -> None:
        self.script = script
        self.program = program
        self.run = run
        self.messenger = messenger
        self.variables = restored_variables(run)
        default = DEFAULT_TIMEOUT if run.id else "0"  # In a pipe, the user is there to stop it.
        milliseconds = os.environ.get(as_variable(TIMEOUT), default)
        self.timeout = properties.timeout_in_seconds(milliseconds)

    def output(
        self, blocks: Iterable[bytes], variables: Mapping[str, str], has_counters: bool = True
    ) -> Iterator[bytes]:
        """Run the script on these blocks, and yield what it writes."""
        with ExitStack() as stack:
            folder = new_folder(stack) if self.run.id else "."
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
        if not self.run.has_hadoop:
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


def restored_variables(run: Run) -> dict[str, str]:
    """Hadoop has these properties set for bundles. A script gets the values that the user gave."""
    if not run.shuffle:
        return {}
    return {
        as_variable(properties.MAP_SEPARATOR): run.shuffle.map_separator,
        as_variable(properties.MAP_FIELDS): str(run.shuffle.map_fields),
        as_variable(properties.INPUT_SEPARATOR): run.shuffle.input_separator,
    }
