"""Runs an edited mapper.py, or that of --mapper, once for each file, as Hadoop would feed it."""

from __future__ import annotations

import os
import tempfile
from contextlib import ExitStack
from typing import Iterable, Iterator

from invindex.analysis.word_lists import read_stopwords, write_list
from invindex.inputs.documents import Source
from invindex.inputs.listing import Input
from invindex.inputs.recoding import as_hadoops_lines, as_utf8, needs_recoding
from invindex.inputs.report import Report
from invindex.inputs.streams import blocks_of, spooled
from invindex.scripts import MAPPER, STOPWORDS
from invindex.settings import DEFAULTS, Settings, is_map_only
from invindex.tasks.commands import interpreter_of
from invindex.tasks.file_variables import file_variables
from invindex.tasks.map_outputs import deliver
from invindex.tasks.messenger import Messenger
from invindex.tasks.own_script import OwnScript
from invindex.tasks.run import Program, Run
from invindex.tasks.sources import MAPPED_FILES, MapOutput, open_inputs


def main(run: Run, files: Input | None, messenger: Messenger) -> None:
    report = messenger.report
    with ExitStack() as stack:
        program = run.programs[MAPPER] if run.id else program_in_pipe(run.settings, stack)
        mapper = OwnScript(MAPPER, program, run, messenger)
        deliver(outputs(mapper, run, files, messenger), run, messenger)
    # The script may count its files too, so our count goes under another name.
    report.counters[MAPPED_FILES] = report.counters.pop("FILES", 0)


def program_in_pipe(settings: Settings, stack: ExitStack) -> Program:
    """The script reads the stop list from beside itself, so another list needs another folder."""
    assert settings.mapper
    path = settings.mapper
    if settings.stopwords or settings.stop_list != DEFAULTS.stop_list:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="invindex-"))
        write_list(f"{folder}/{STOPWORDS}", read_stopwords(settings))
        path = f"{folder}/{MAPPER}"
        os.symlink(settings.mapper, path)
    return Program(MAPPER, [*interpreter_of(path), path])


def outputs(
    mapper: OwnScript, run: Run, files: Input | None, messenger: Messenger
) -> Iterator[MapOutput]:
    report = messenger.report
    for task, sources in open_inputs(run, files, report):
        if is_map_only(run.settings):  # A file that is skipped gets a part too.
            yield MapOutput([], {}, task)
        for member, source in enumerate(sources):
            # The script starts only when the whole file has been read, since it is told the size.
            with spooled(as_hadoops_lines(prepared(source, run.settings, report)), report) as file:
                messenger.say_reading(source.name)
                size = os.fstat(file.fileno()).st_size
                variables = file_variables(source.name, size, task, member, run)
                yield MapOutput(mapper.output(blocks_of(file), variables), variables, task)


def prepared(source: Source, settings: Settings, report: Report) -> Iterable[bytes]:
    if needs_recoding(settings):
        return as_utf8(source, settings, report)
    return source.blocks
