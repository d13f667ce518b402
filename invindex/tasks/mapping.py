"""What mapper.py hands over to, when it has arguments or the launcher runs it."""

from __future__ import annotations

import os
from collections import defaultdict
from functools import lru_cache
from typing import Iterable, Iterator

from invindex.analysis.analyzer import Analyzer
from invindex.analysis.list_checks import notes_on_lists
from invindex.analysis.word_lists import read_lists
from invindex.errors import InputError
from invindex.formats.postings import document_of, one_by_one
from invindex.inputs.documents import Document, Source
from invindex.inputs.kinds import checked_labels, input_kind, names_repeat, read_documents
from invindex.inputs.listing import Input, find_input
from invindex.inputs.report import UNFOUND, Note, Report
from invindex.inputs.selection import Selection
from invindex.scripts import COMBINER, MAPPER, REDUCER, is_edited
from invindex.settings import Settings
from invindex.tasks.file_variables import file_variables
from invindex.tasks.grouping import single_records
from invindex.tasks.inverting import Inverter
from invindex.tasks.keys import part_of_document, route
from invindex.tasks.messenger import Messenger, write
from invindex.tasks.run import TERMS, Run
from invindex.tasks.sources import FOUND, MapOutput, input_file, open_inputs, open_sources
from invindex.tasks.stdio import open_stdout

DESCRIPTION = """Map files, or standard input, to the records of an inverted index.

A record is a term and its postings, with a tab before each: coal<TAB>a.txt 4<TAB>b.txt 1"""


def main(run: Run | None, arguments: list[str], messenger: Messenger) -> int:
    paths = arguments
    if not run:
        settings, paths = from_command_line(arguments, messenger)
        run = Run(settings)
    files = None
    if paths:
        files = find_input(paths, Selection(run.settings), None)
        run = run._replace(root=files.root, is_one_file=files.is_one_file)
    if run.settings.mapper:
        from invindex.tasks import own_mapper

        own_mapper.main(run, files, messenger)
        return 0
    if not files and not input_file():
        messenger.say(
            "the text has no file name, so it is 'stdin'; for names, use ./mapper.py FILE..."
        )
    map_documents(run, files, messenger)
    return 0


def map_documents(run: Run, files: Input | None, messenger: Messenger) -> None:
    settings = run.settings
    report = messenger.report
    # Someone's own reducer would not know the records of names.
    sends_names = (names_repeat(settings) or run.step == TERMS) and not settings.reducer
    inverter = Inverter(Analyzer(settings, read_lists(settings)), report, sends_names)
    if run.programs:
        from invindex.tasks.map_outputs import deliver

        deliver(outputs_for_own_scripts(inverter, run, messenger), run, messenger)
    else:
        with open_stdout() as output:
            output.writelines(records_of(open_sources(run, files, report), inverter, run))
    if_no_record = input_kind(settings).if_no_record
    if if_no_record and not messenger.in_job and not report.counters["RECORDS"]:
        raise InputError(if_no_record)
    report_lookups(settings, messenger)
    if run.id:  # Freeing millions of objects would only keep the sort waiting.
        messenger.finish()
        os._exit(0)


def report_lookups(settings: Settings, messenger: Messenger) -> None:
    """Only the launcher can tell that no task has found a field."""
    report = messenger.report
    for number, label in enumerate(checked_labels(settings)):
        if label in report.lookups.found:
            report.counters[f"{FOUND}{number}"] = 1
        elif report.lookups.samples and messenger.has_launcher:
            complaint = report.lookups.complaint(label)
            report.send(Note(UNFOUND, complaint, report.lookups.file, records=number))
        elif report.lookups.samples and not messenger.in_job:
            raise InputError(report.lookups.complaint(label))


def outputs_for_own_scripts(
    inverter: Inverter, run: Run, messenger: Messenger
) -> Iterator[MapOutput]:
    """Someone's own combiner gets the records of one file at a time, as it would on Hadoop."""
    report = messenger.report
    if not run.settings.combiner:
        yield MapOutput(records_of(open_sources(run, None, report), inverter, run), {}, 0)
        return
    for task, sources in open_inputs(run, None, report):
        for member, source in enumerate(sources):
            messenger.say_reading(source.name)
            variables = file_variables(source.name, None, task, member, run)
            yield MapOutput(records_of([source], inverter, run), variables, task)
            inverter.forget()


def records_of(sources: Iterable[Source], inverter: Inverter, run: Run) -> Iterator[bytes]:
    return as_records(inverter.invert(documents(sources, run.settings, inverter.report)), run)


def documents(sources: Iterable[Source], settings: Settings, report: Report) -> Iterator[Document]:
    for source in sources:
        yield from read_documents(source, settings, report)


def as_records(terms: Iterable[tuple[bytes, bytes]], run: Run) -> Iterator[bytes]:
    if run.is_by_document:
        return routed_records(terms, run.reducers)
    if is_edited(REDUCER) or is_edited(COMBINER):
        # An edited script may count on one posting in each record, as mapper.py writes them.
        return single_records(terms)
    return (b"%s\t%s\n" % (term, postings) for term, postings in terms)


def routed_records(terms: Iterable[tuple[bytes, bytes]], reducers: int) -> Iterator[bytes]:
    """Under --partition doc, each posting goes to the part of its document."""
    part_of = lru_cache(1 << 16)(part_of_document)
    for term, postings in terms:
        shares = defaultdict(list)
        for posting in one_by_one(postings):
            shares[part_of(document_of(posting), reducers)].append(posting)
        for part, share in shares.items():
            yield b"%s%s\t%s\n" % (route(part, reducers), term, b"\t".join(share))


def from_command_line(arguments: list[str], messenger: Messenger) -> tuple[Settings, list[str]]:
    from invindex.options import MAPPER_GROUPS, Parser
    from invindex.tasks.edits import decide

    usage = "./mapper.py [OPTIONS] [FILE_OR_FOLDER...]"
    parser = Parser(MAPPER, usage, DESCRIPTION, MAPPER_GROUPS)
    parser.add_argument(
        "paths", nargs="*", metavar="FILE_OR_FOLDER", help="default: standard input"
    )
    parsed = parser.parse(arguments)
    settings = parser.settings(parsed)
    if is_edited(MAPPER):
        settings, message, _ = decide(MAPPER, settings)
        write(f"Note: {message}")
    if (settings.stopwords or settings.only_terms) and not settings.mapper:
        for note in notes_on_lists(settings, read_lists(settings)):
            messenger.say(note)
    return settings, parsed.paths
