"""Where a mapper's text comes from: its arguments, a batch, or Hadoop's own reader."""

from __future__ import annotations

import json
import os
import sys
import time
from typing import TYPE_CHECKING, Iterator

from invindex.errors import InputError, describe
from invindex.hadoop.paths import glob_escape
from invindex.inputs import feeder
from invindex.inputs.containers import Opener
from invindex.inputs.documents import refuse_if_mostly_bad
from invindex.inputs.encodings import is_like_ascii, is_utf8, refuse_other_mark
from invindex.inputs.listing import find_input
from invindex.inputs.locations import path_of
from invindex.inputs.report import Report, Source, Tally
from invindex.inputs.selection import Selection
from invindex.inputs.streams import blocks_of
from invindex.messages import printable
from invindex.scripts import mapper
from invindex.tasks import notes
from invindex.tasks.run import Run

if TYPE_CHECKING:
    from invindex.hadoop.shell import Shell

INPUTS = "INPUTS"  # the counter by which the launcher knows that every listed file was read
FEW_BAD = 100  # records; a split that has fewer is no evidence about its file


class TaskReport(Report):
    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run
        self.in_job = "mapreduce_map_input_file" in os.environ or "map_input_file" in os.environ
        self.next_status = 0.0

    def remark(self, kind: str, text: str) -> None:
        if self.run.id:
            notes.remark(kind, text)
        else:
            mapper.say(text if kind == "HINT" else f"{kind}: {text}")

    def pass_on(self, tally: Tally) -> None:
        if self.run.id:
            notes.remark(notes.TALLY, json.dumps(tally))
        elif tally.bad >= FEW_BAD and not tally.good:
            refuse_if_mostly_bad(tally, self.run.settings)

    def progress(self) -> None:
        """Hadoop kills a task that stays silent for ten minutes."""
        if self.in_job and time.monotonic() > self.next_status:
            self.next_status = time.monotonic() + 2
            self.say_reading()

    def say_reading(self) -> None:
        print(notes.READING + printable(self.reading[:-2]), file=sys.stderr, flush=True)

    def fail(self, error: BaseException) -> int:
        mapper.say(self.reading + describe(error))
        return 1


def open_sources(paths: list[str], run: Run, report: TaskReport) -> Iterator[Source]:
    """Yield each text file, unpacked and converted."""
    path = os.environ.get("mapreduce_map_input_file", "")
    selection = Selection(run.settings)
    opener = Opener(selection, report, run.is_one_file)
    if paths:
        found = find_input(paths, selection, None)
        for name, counter in found.omitted.items():
            report.skip(counter, name)
        opener.is_one_file = found.is_one_file
        pieces = feeder.read_local(found.files)
    elif run.id and run.id in path:
        pieces = feeder.read_batches(sys.stdin.buffer, lambda: shell(run), report)
    else:
        source = standard_input(run, path)
        report.reading = f"{source.label}: "
        report.counters[INPUTS] += not source.start
        if run.id and not source.start and not is_utf8(run.settings.encoding):
            with shell(run).cat([glob_escape(path)]) as stream:  # Hadoop's reader hides the mark
                refuse_other_mark(source.name, stream.read(4), run.settings.encoding)
        yield from [source] if source.start else opener.text(source, "")
        return
    for source, file in pieces:
        report.counters[INPUTS] += not source.start
        yield from opener.sources(source, file)
        report.reading = ""
    if run.id:  # the launcher has seen every name but those inside archives
        for label in sorted(selection.matched):
            report.remark(notes.MATCHED, label)
    else:
        for line in selection.unmatched():
            report.hint(line)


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
