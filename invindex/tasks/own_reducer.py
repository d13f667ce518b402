"""Runs an edited reducer.py as it is written."""

from __future__ import annotations

import os
import subprocess
import sys
from contextlib import suppress
from typing import Iterable

from invindex.inputs.report import Report
from invindex.tasks.commands import as_exit_status, interpreter_of, own_command, own_copy
from invindex.tasks.stdio import BUFFER, open_part


def run_in_job(script: str, report: Report) -> int:
    """What it writes passes through this process, so that search can verify the parts."""
    path = own_copy(script)
    command = own_command(path, sys.executable or "python3")
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=os.path.dirname(path)) as process:
        assert process.stdout
        with open_part(report) as output:
            while block := os.read(process.stdout.fileno(), BUFFER):
                output.write(block)
                output.flush()  # Hadoop takes output for a sign of progress.
    return as_exit_status(process.returncode)


def run_in_pipe(script: str, records: Iterable[bytes]) -> int:
    command = [*interpreter_of(script, sys.executable or "python3"), script]
    process = subprocess.Popen(command, stdin=subprocess.PIPE)
    assert process.stdin
    with suppress(BrokenPipeError), process.stdin:  # If the script ends early, its status says why.
        process.stdin.writelines(records)
    return as_exit_status(process.wait())
