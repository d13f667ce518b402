"""Where the mapper's output goes, in a job that runs someone's own scripts."""

from __future__ import annotations

from functools import partial
from typing import Iterable, Iterator

from invindex.errors import InputError
from invindex.scripts import COMBINER
from invindex.settings import is_map_only
from invindex.shuffle.bundles import Bundler, separator_of_job
from invindex.shuffle.properties import Shuffle
from invindex.tasks.attempts import MovedKey
from invindex.tasks.keys import route
from invindex.tasks.messenger import Messenger
from invindex.tasks.own_script import OwnScript
from invindex.tasks.run import Run
from invindex.tasks.sources import MapOutput
from invindex.tasks.stdio import open_stdout


def deliver(outputs: Iterable[MapOutput], run: Run, messenger: Messenger) -> None:
    if is_map_only(run.settings):
        from invindex.tasks.map_only import write_parts

        write_parts(outputs, run, messenger)
        return
    with open_stdout() as stdout:
        if run.shuffle:
            stdout.writelines(as_bundles(outputs, run.shuffle, run, messenger))
        else:
            stdout.writelines(as_written(outputs, run))


def as_written(outputs: Iterable[MapOutput], run: Run) -> Iterator[bytes]:
    for number, output in enumerate(outputs):
        if number and run.id and run.settings.combiner:
            raise InputError(
                "this job needs a task for each file, or the combiner would mix the files of an"
                " archive: unpack the archive first"
            )
        block = b"\n"
        for block in output.blocks:
            yield block
        if not block.endswith(b"\n"):
            yield b"\n"


def as_bundles(
    outputs: Iterable[MapOutput], shuffle: Shuffle, run: Run, messenger: Messenger
) -> Iterator[bytes]:
    """Hadoop partitions a bundle by its key. Local mode does so by a route before the key."""
    bundler = Bundler(shuffle, run.reducers)
    separator = separator_of_job(run.id).encode()
    counters = messenger.report.counters
    combiner = None
    if COMBINER in run.programs:
        combiner = OwnScript(COMBINER, run.programs[COMBINER], run, messenger)
    for output in outputs:
        combine = partial(combiner.output, variables=output.variables) if combiner else None
        for part, key, content in bundler.bundles(output.blocks, combine):
            if combiner and bundler.part_of(key) != part:
                if run.has_hadoop:
                    raise MovedKey
                counters["MOVED_KEYS"] += 1
            if not run.has_hadoop:
                yield route(part, run.reducers)
            yield b"%s%s%s\n" % (key, separator, content)
    if bundler.unsorted:
        counters["UNSORTED_LINES"] = bundler.unsorted
