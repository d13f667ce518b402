"""Where a mapper's text comes from: its arguments, a batch, or Hadoop's own reader."""

from __future__ import annotations

import os
import re
import sys
from typing import TYPE_CHECKING, Iterator

from invindex.errors import InputError
from invindex.hadoop.paths import glob_escape
from invindex.inputs.bytes.compression import compression_of
from invindex.inputs.bytes.streams import blocks_of, peek
from invindex.inputs.bytes.text import is_like_ascii, is_utf8, refuse_other_mark
from invindex.inputs.containers import HEAD, Opener
from invindex.inputs.documents import Source
from invindex.inputs.files import batches
from invindex.inputs.files.listing import Input
from invindex.inputs.files.locations import path_of
from invindex.inputs.files.selection import Selection
from invindex.inputs.kinds.kind import Splits, input_kind
from invindex.inputs.report import MATCHED, NeedsWholeFile, Note, Report
from invindex.tasks.protocol import INPUTS, Task

if TYPE_CHECKING:
    from invindex.hadoop.shell import Shell


def input_file() -> str:
    return os.environ.get("mapreduce_map_input_file") or os.environ.get("map_input_file", "")


def open_sources(task: Task, files: Input | None, report: Report) -> Iterator[Source]:
    """Yield each text file, unpacked and converted. `files` are those of the command line."""
    for _, sources in open_inputs(task, files, report):
        yield from sources


def open_inputs(
    task: Task, files: Input | None, report: Report
) -> Iterator[tuple[int, Iterator[Source]]]:
    """Yield the task number of each input file, and the text files that come out of it."""
    report.counters[INPUTS] = 0
    selection = files.selection if files else Selection(task.settings)
    opener = Opener(selection, report, task.is_one_file)
    if files:
        for name, counter in files.omitted.items():
            report.skip(Note(counter, file=name))
        pieces = batches.read_local(files.files)
    elif task.has_launcher and task.id in input_file():
        pieces = batches.read_batches(sys.stdin.buffer, lambda: shell(task), report)
    else:
        yield 0, open_standard_input(task, opener)
        return
    for source, file in pieces:
        if not source.start:
            report.counters[INPUTS] += 1
        yield source.task, opener.sources(source, file)
        report.start_reading("")
    if task.has_launcher:  # The launcher has seen every name but those inside archives.
        for label in sorted(selection.matched):
            report.send(Note(MATCHED, label))
    else:
        for line in selection.unmatched():
            report.hint(line)


def shell(task: Task) -> Shell:
    from invindex.hadoop.shell import task_shell

    return task_shell(task.locale, task.root)


def open_standard_input(task: Task, opener: Opener) -> Iterator[Source]:
    refuse_what_a_stream_cannot_give(task)
    start = int(os.environ.get("mapreduce_map_input_start", 0))
    first_line = 0 if start else 1
    blocks = blocks_of(sys.stdin.buffer)
    source = Source(name_of_input(task), blocks, start, first_line, not start and reaches_end())
    opener.report.start_reading(source.name, counted_from=start)
    if start:
        yield source
        return
    opener.report.counters[INPUTS] += 1
    if task.has_launcher and not is_utf8(task.settings.encoding):
        with shell(task).cat([glob_escape(input_file())]) as stream:  # Hadoop hides the mark.
            refuse_other_mark(source.name, stream.read(4), task.settings.encoding)
    head, blocks = peek(blocks, HEAD)
    if task.has_launcher and compression_of(
        head
    ):  # Hadoop goes by the name, which has not shown that.
        raise NeedsWholeFile("unpacking")
    yield from opener.text(source._replace(blocks=blocks), "")


def is_fed_by_hadoop() -> bool:
    """A person who sets the variable with the file's name does not set this one."""
    return "mapreduce_map_input_start" in os.environ


def reaches_end() -> bool:
    """Whether a split that starts a file is known to hold all of it."""
    if not is_fed_by_hadoop() or os.environ.get("mapreduce_job_maps") == "1":
        return True
    length = int(os.environ.get("mapreduce_map_input_length", 0))
    return length < int(os.environ.get("mapreduce_input_fileinputformat_split_minsize", 0))


def refuse_what_a_stream_cannot_give(task: Task) -> None:
    settings = task.settings
    if not task.root and (settings.convert or settings.include or settings.exclude):
        raise InputError("--convert, --include and --exclude need files as arguments, not a stream")
    if is_fed_by_hadoop() and not is_like_ascii(settings.encoding):
        raise InputError(f"Hadoop's line reader corrupts {settings.encoding}: use run_streaming.sh")
    if is_fed_by_hadoop() and input_kind(settings).splits is Splits.BINARY:
        raise InputError(f"Hadoop's line reader corrupts {settings.input}: use run_streaming.sh")
    if "Combine" in os.environ.get("mapred_input_format_class", ""):
        raise InputError("CombineTextInputFormat names only the first file of a split: drop it")
    locale = os.environ.get("LC_ALL") or os.environ.get("LANG", "")
    # The launcher puts a name with a real question mark into a batch.
    may_be_real = "utf" in locale.lower() and not task.has_launcher
    if "?" in input_file() and is_fed_by_hadoop() and not may_be_real:
        advice = "add -D mapreduce.map.env=LC_ALL=C.UTF-8"
        raise InputError(f"Java has made '{path_of(input_file())}' ASCII: {advice}")


def name_of_input(task: Task) -> str:
    """The name that document_name() of mapper.py gives, unless the launcher has said otherwise."""
    if not input_file():
        return "stdin"
    path = os.path.abspath(path_of(input_file()))
    listed = os.environ.get("mapreduce_input_fileinputformat_inputdir", "")
    inputs = [uri.replace("\\,", ",") for uri in re.split(r"(?<!\\),", listed) if uri]
    if task.root:
        inputs = [task.root]
    tops = [os.path.abspath(path_of(uri)) for uri in inputs]
    return os.path.relpath(path, os.path.commonpath([os.path.dirname(path), *tops]))
