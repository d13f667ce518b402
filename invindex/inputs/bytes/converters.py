"""--convert: a program reads a file on standard input, and writes its text to standard output."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from typing import IO, Iterable, Iterator

from invindex.errors import InputError
from invindex.inputs.bytes.streams import Allowance, blocks_of, spooled
from invindex.inputs.report import Report, Unreadable

# A shell did not find the program, or something killed it. The next run could read the file.
NOT_THE_FILES_FAULT = (126, 127, -signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT)


def convert(
    blocks: Iterable[bytes], command: str, timeout: int, allowance: Allowance, report: Report
) -> Iterator[bytes]:
    """Files stand at both ends, so the program can seek, and no pipe can be held open."""
    words = shlex.split(command)
    with spooled(blocks, report) as file, tempfile.TemporaryFile() as text:
        with tempfile.TemporaryFile() as log:
            try:
                process = subprocess.Popen(words, stdin=file, stdout=text, stderr=log)
            except OSError as error:
                raise InputError(
                    f"its converter {words[0]} cannot be run ({error.strerror}): install it on"
                    " every machine that runs tasks"
                ) from None
            try:
                watch(process, text, timeout, allowance, report)
            finally:
                process.kill()
                process.wait()
            if process.returncode:
                log.seek(max(0, log.seek(0, os.SEEK_END) - 300))
                said = log.read().decode("utf-8", "replace").strip().rpartition("\n")[2]
                failure = (
                    f"its converter {words[0]} failed with status {process.returncode}"
                    f" ({said or 'it said nothing'})"
                )
                if process.returncode in NOT_THE_FILES_FAULT:
                    raise InputError(failure)
                raise Unreadable(failure)
        text.seek(0)
        yield from blocks_of(text)


def watch(
    process: subprocess.Popen[bytes],
    text: IO[bytes],
    timeout: int,
    allowance: Allowance,
    report: Report,
) -> None:
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    written = 0
    deadline = time.monotonic() + timeout
    while waiter.is_alive():
        waiter.join(0.05)
        report.progress()
        size = os.fstat(text.fileno()).st_size
        allowance.spend(size - written)
        written = size
        if waiter.is_alive() and time.monotonic() > deadline:
            raise InputError(
                f"its converter has not finished after {timeout} s: leave the file out with"
                " --exclude, or allow more with --convert-timeout"
            )
