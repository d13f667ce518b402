"""The reduce task of a job with someone's own scripts. It feeds them as Hadoop would."""

from __future__ import annotations

import subprocess
import sys
from contextlib import suppress
from typing import Iterable, Iterator

from invindex.inputs.bytes.streams import as_stream, blocks_of, peek
from invindex.scripts import COMBINER, REDUCER
from invindex.shuffle.bundles import merged, separator_of_job, unpacked
from invindex.shuffle.keys import Pair, as_pairs, as_part
from invindex.streaming.commands import interpreter_of, with_python
from invindex.streaming.process import OwnScript
from invindex.tasks.messenger import Messenger
from invindex.tasks.outputs import BUFFER, open_part, open_stdout
from invindex.tasks.protocol import Task, as_exit_status
from invindex.tasks.routes import ROUTE_WIDTH


def main(task: Task, messenger: Messenger) -> None:
    if REDUCER in task.programs:
        run_own_reducer(task, messenger)
        return
    from invindex.tasks import reduce

    reduce.main(as_stream(reducers_input(task)), task, messenger.report)


def run_own_reducer(task: Task, messenger: Messenger) -> None:
    """What it writes passes through this process, so that search can verify the parts."""
    reducer = OwnScript(REDUCER, task.programs[REDUCER], task, messenger)
    head, blocks = peek(reducers_input(task), 1)
    output = reducer.output(blocks, {}, has_counters=bool(head))
    if task.shuffle and task.has_tabs and not task.has_hadoop:
        output = as_part(output, task.shuffle.reduce_separator, task.shuffle.reduce_fields)
    with open_part(messenger.report) as part:
        for block in output:
            if head:  # Hadoop starts a reducer that has no input too, but drops what it writes.
                part.write(block)


def run_as_combiner(task: Task, messenger: Messenger) -> None:
    """Hadoop starts the combiner by itself if the records do not travel in bundles."""
    combiner = OwnScript(COMBINER, task.programs[COMBINER], task, messenger)
    with open_stdout() as output:
        output.writelines(combiner.output(reducers_input(task), {}))


def run_edited_in_pipe(script: str, records: Iterable[bytes]) -> int:
    command = with_python([*interpreter_of(script), script], sys.executable or "python3")
    process = subprocess.Popen(command, stdin=subprocess.PIPE)
    assert process.stdin
    with suppress(BrokenPipeError), process.stdin:  # If the script ends early, its status says why.
        process.stdin.writelines(records)
    return as_exit_status(process.wait())


def reducers_input(task: Task) -> Iterator[bytes]:
    """Yield it in blocks. If it has come in bundles, they become lines again."""
    if not task.shuffle:
        yield from blocks_of(sys.stdin.buffer)
    elif task.has_hadoop:
        for bundles in read_bundles(task, 0):
            yield unpacked(b"".join([content for _, content in bundles]))
    else:
        for contents in merged(read_bundles(task, ROUTE_WIDTH), task.shuffle):
            yield unpacked(contents)


def read_bundles(task: Task, start_of_key: int) -> Iterator[list[Pair]]:
    separator = separator_of_job(task.id).encode()
    while lines := sys.stdin.buffer.readlines(BUFFER):
        yield as_pairs([line[start_of_key:-1] for line in lines], separator, 1)
