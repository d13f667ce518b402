"""Turns the bundles that map_outputs.py writes back into the lines that a reducer reads."""

from __future__ import annotations

import sys
from typing import Iterator

from invindex.inputs.streams import blocks_of
from invindex.shuffle.bundles import merged, separator_of_job, unpacked
from invindex.shuffle.keys import Pair, as_pairs
from invindex.tasks.keys import ROUTE_WIDTH
from invindex.tasks.run import Run
from invindex.tasks.stdio import BUFFER


def reducers_input(run: Run) -> Iterator[bytes]:
    """Yield it in blocks."""
    if not run.shuffle:
        yield from blocks_of(sys.stdin.buffer)
    elif run.has_hadoop:
        for bundles in read_bundles(run, 0):
            yield unpacked(b"".join([content for _, content in bundles]))
    else:
        for contents in merged(read_bundles(run, ROUTE_WIDTH), run.shuffle):
            yield unpacked(contents)


def read_bundles(run: Run, start_of_key: int) -> Iterator[list[Pair]]:
    separator = separator_of_job(run.id).encode()
    while lines := sys.stdin.buffer.readlines(BUFFER):
        yield as_pairs([line[start_of_key:-1] for line in lines], separator, 1)
