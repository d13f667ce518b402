"""Where a mapper's text comes from: its arguments, a batch, or Hadoop's own reader."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Iterator

from invindex.errors import InputError
from invindex.hadoop.paths import glob_escape
from invindex.inputs import feeder
from invindex.inputs.containers import Opener
from invindex.inputs.documents import Source
from invindex.inputs.encodings import is_like_ascii, is_utf8, refuse_other_mark
from invindex.inputs.listing import find_input
from invindex.inputs.locations import path_of
from invindex.inputs.report import MATCHED, Note, Report
from invindex.inputs.selection import Selection
from invindex.inputs.streams import blocks_of
from invindex.scripts import mapper
from invindex.tasks.run import Run

if TYPE_CHECKING:
    from invindex.hadoop.shell import Shell

INPUTS = "INPUTS"  # the counter by which the launcher knows that every listed file was read


def open_sources(paths: list[str], run: Run, report: Report) -> Iterator[Source]:
    """Yield each text file, unpacked and converted."""
    report.counters[INPUTS] = 0
    path = os.environ.get("mapreduce_map_input_file", "")
    selection = Selection(run.settings)
    opener = Opener(selection, report, run.is_one_file)
    if paths:
        found = find_input(paths, selection, None)
        for name, counter in found.omitted.items():
            report.skip(Note(counter, file=name))
        opener.is_one_file = found.is_one_file
        pieces = feeder.read_local(found.files)
    elif run.id and run.id in path:
        pieces = feeder.read_batches(sys.stdin.buffer, lambda: shell(run), report)
    else:
        yield from open_standard_input(path, run, opener)
        return
    for source, file in pieces:
        if not source.start:
            report.counters[INPUTS] += 1
        yield from opener.sources(source, file)
        report.start_reading("")
    if run.id:  # The launcher has seen every name but those inside archives.
        for label in sorted(selection.matched):
            report.send(Note(MATCHED, label))
    else:
        for line in selection.unmatched():
            report.hint(line)


def open_standard_input(path: str, run: Run, opener: Opener) -> Iterator[Source]:
    source = standard_input(run, path)
    opener.report.start_reading(source.name, counted_from=source.start)
    if source.start:
        yield source
        return
    opener.report.counters[INPUTS] += 1
    if run.id and not is_utf8(run.settings.encoding):
        with shell(run).cat([glob_escape(path)]) as stream:  # Hadoop's reader hides the mark.
            refuse_other_mark(source.name, stream.read(4), run.settings.encoding)
    yield from opener.text(source, "")


def shell(run: Run) -> Shell:
    from invindex.hadoop.container import task_shell

    return task_shell(run.locale, run.root)


def standard_input(run: Run, path: str) -> Source:
    settings, variable = run.settings, os.environ.get
    if not run.root and (settings.convert or settings.include or settings.exclude):
        raise InputError("--convert, --include and --exclude need files as arguments, not a stream")
    start = variable("mapreduce_map_input_start")  # a person who sets the name does not set this
    if start and not is_like_ascii(settings.encoding):
        raise InputError(f"Hadoop's line reader corrupts {settings.encoding}: use run_streaming.sh")
    if run.id and "?" in path:  # the launcher batches names with a real one
        raise InputError(f"Java has made '{path}' ASCII: add -D mapreduce.map.env=LC_ALL=C.UTF-8")
    below_root = len(path_of(run.root).rstrip("/")) + 1
    name = path_of(path)[below_root:] if run.root and path else mapper.name_of_stdin()
    length = int(variable("mapreduce_map_input_length", 0))
    least = int(variable("mapreduce_input_fileinputformat_split_minsize", 0))
    offset = int(start or 0)
    whole = not offset and (not start or variable("mapreduce_job_maps") == "1" or length < least)
    return Source(name, blocks_of(sys.stdin.buffer), offset, int(not offset), whole)
