"""The main of mapper.py, when it has options or the launcher runs it."""

from __future__ import annotations

import os
import sys
from typing import Iterable, Iterator

from invindex.analysis.analyzer import Analyzer, make_analyzer
from invindex.analysis.list_checks import notes_on_lists
from invindex.analysis.word_lists import read_lists
from invindex.errors import BAD_INPUT, InputError
from invindex.inputs.documents import names_repeat, read_documents
from invindex.messages import printable
from invindex.scripts import mapper
from invindex.tasks.held import make_held
from invindex.tasks.run import TERMS, Run, this_run
from invindex.tasks.sources import TaskReport, open_sources


def main(argv: list[str]) -> int:
    run, paths = this_run(), argv
    if not run:
        try:
            run, paths = from_command_line(argv)
        except InputError as error:
            sys.exit(f"mapper.py: {printable(str(error))}")
    settings, report = run.settings, TaskReport(run)
    try:
        lists = read_lists(settings)
        analyzer = make_analyzer(settings, lists)
        if (settings.stopwords or settings.only_terms) and not run.root:
            for note in notes_on_lists(settings, lists):
                mapper.say(note)
        sends_names = (names_repeat(settings) or run.step == TERMS) and not settings.reducer
        held = make_held(analyzer, report, sends_names, run.reducers if run.is_by_document else 1)
        with open(sys.stdout.fileno(), "wb", buffering=1 << 16, closefd=False) as output:
            output.writelines(mapper.map_documents(documents(paths, run, analyzer, report), held))
        if settings.input == "calls" and not report.in_job and not report.counters["RECORDS"]:
            raise InputError("the input has no call")
    except BrokenPipeError:
        raise
    except BAD_INPUT as error:
        return report.fail(error)
    report.finish()
    if run.id:  # freeing millions of objects would only keep the sort waiting
        sys.stderr.flush()
        os._exit(0)
    return 0


def documents(
    paths: list[str], run: Run, analyzer: Analyzer, report: TaskReport
) -> Iterator[tuple[str, Iterable[str]]]:
    for source in open_sources(paths, run, report):
        for name, text in read_documents(source, run.settings, report):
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
