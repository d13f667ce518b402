"""The main of mapper.py, when it has options or the launcher runs it."""

from __future__ import annotations

import os
import sys
from typing import Iterable, Iterator

from invindex.analysis.analyzer import Analyzer, make_analyzer
from invindex.analysis.list_checks import notes_on_lists
from invindex.analysis.word_lists import read_lists
from invindex.errors import BAD_INPUT, InputError
from invindex.inputs.kinds import input_kind, names_repeat, read_documents
from invindex.inputs.report import Report
from invindex.scripts import mapper
from invindex.tasks.held import make_held
from invindex.tasks.messenger import Messenger
from invindex.tasks.run import TERMS, Run, this_run
from invindex.tasks.sources import open_sources


def main(argv: list[str]) -> int:
    messenger = Messenger("mapper.py")
    report = messenger.report
    try:
        run, paths = this_run(), argv
        if not run:
            run, paths = from_command_line(argv)
        messenger.has_launcher = bool(run.id)
        settings = run.settings
        lists = read_lists(settings)
        analyzer = make_analyzer(settings, lists)
        if (settings.stopwords or settings.only_terms) and not run.root:
            for note in notes_on_lists(settings, lists):
                mapper.say(note)
        sends_names = (names_repeat(settings) or run.step == TERMS) and not settings.reducer
        held = make_held(analyzer, report, sends_names, run.reducers if run.is_by_document else 1)
        with open(sys.stdout.fileno(), "wb", buffering=1 << 16, closefd=False) as output:
            output.writelines(mapper.map_documents(documents(paths, run, analyzer, report), held))
        if_no_record = input_kind(settings).if_no_record
        if if_no_record and not messenger.in_job and not report.counters["RECORDS"]:
            raise InputError(if_no_record)
        messenger.finish()
    except BrokenPipeError:
        raise
    except BAD_INPUT as error:
        messenger.fail(error)
        return 1
    if run.id:  # freeing millions of objects would only keep the sort waiting
        os._exit(0)
    return 0


def documents(
    paths: list[str], run: Run, analyzer: Analyzer, report: Report
) -> Iterator[tuple[str, Iterable[str]]]:
    for source in open_sources(paths, run, report):
        for name, text, _ in read_documents(source, run.settings, report):
            yield name, analyzer.without_deleted(analyzer.shown(text))


def from_command_line(argv: list[str]) -> tuple[Run, list[str]]:
    from invindex.options import MAPPER_GROUPS, Parser

    usage = "./mapper.py [OPTIONS] [FILE_OR_FOLDER...]"
    parser = Parser("mapper.py", usage, mapper.__doc__ or "", MAPPER_GROUPS)
    parser.add_argument(
        "paths", nargs="*", metavar="FILE_OR_FOLDER", help="default: standard input"
    )
    parsed = parser.parse(argv)
    return Run(parser.settings(parsed)), parsed.paths
