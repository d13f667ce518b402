"""Runs an edited reducer.py, or that of --reducer, as Hadoop would feed it."""

from __future__ import annotations

import subprocess
import sys
from contextlib import suppress
from typing import Iterable

from invindex.inputs.streams import peek
from invindex.scripts import COMBINER, REDUCER
from invindex.shuffle.keys import as_part
from invindex.tasks.commands import as_exit_status, interpreter_of, with_python
from invindex.tasks.messenger import Messenger
from invindex.tasks.own_script import OwnScript
from invindex.tasks.run import Run
from invindex.tasks.stdio import open_part, open_stdout
from invindex.tasks.unbundling import reducers_input


def run_in_job(run: Run, messenger: Messenger) -> None:
    """What it writes passes through this process, so that search can verify the parts."""
    reducer = OwnScript(REDUCER, run.programs[REDUCER], run, messenger)
    head, blocks = peek(reducers_input(run), 1)
    output = reducer.output(blocks, {}, has_counters=bool(head))
    if run.shuffle and run.has_tabs and not run.has_hadoop:
        output = as_part(output, run.shuffle.reduce_separator, run.shuffle.reduce_fields)
    with open_part(messenger.report) as part:
        for block in output:
            if head:  # Hadoop starts a reducer that has no input too, but drops what it writes.
                part.write(block)


def run_as_combiner(run: Run, messenger: Messenger) -> None:
    """Hadoop starts the combiner by itself if the records do not travel in bundles."""
    combiner = OwnScript(COMBINER, run.programs[COMBINER], run, messenger)
    with open_stdout() as output:
        output.writelines(combiner.output(reducers_input(run), {}))


def run_in_pipe(script: str, records: Iterable[bytes]) -> int:
    command = with_python([*interpreter_of(script), script], sys.executable or "python3")
    process = subprocess.Popen(command, stdin=subprocess.PIPE)
    assert process.stdin
    with suppress(BrokenPipeError), process.stdin:  # If the script ends early, its status says why.
        process.stdin.writelines(records)
    return as_exit_status(process.wait())
