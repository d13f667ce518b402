"""What mapper.py hands over to, when it has arguments or the launcher runs it."""

from __future__ import annotations

import os
from collections import defaultdict
from contextlib import ExitStack
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Iterable, Iterator, NamedTuple

from invindex.analysis.analyzer import Analyzer
from invindex.analysis.list_checks import notes_on_lists
from invindex.analysis.word_lists import read_lists
from invindex.errors import InputError
from invindex.formats.postings import document_of, one_by_one
from invindex.inputs.documents import Document, Source
from invindex.inputs.fields import label_of
from invindex.inputs.kinds import checked_labels, field_names, input_kind, reducers_count_names
from invindex.inputs.listing import Input, find_input
from invindex.inputs.reading import read_documents
from invindex.inputs.report import UNFOUND, Note
from invindex.inputs.selection import Selection
from invindex.scripts import COMBINER, MAPPER, REDUCER, is_edited
from invindex.settings import Settings
from invindex.tasks.file_variables import file_variables
from invindex.tasks.grouping import single_records
from invindex.tasks.inverting import Inverter
from invindex.tasks.keys import part_of_document, route
from invindex.tasks.messenger import Messenger
from invindex.tasks.run import INDEX, TERMS, Run
from invindex.tasks.sources import FOUND, MapOutput, input_file, open_inputs, open_sources
from invindex.tasks.stdio import open_stdout

if TYPE_CHECKING:
    from invindex.tasks.storing import Store

DESCRIPTION = """Map files, or standard input, to the records of an inverted index.

A record is a term and its postings, with a tab before each: coal<TAB>a.txt 4<TAB>b.txt 1"""
WHAT_IT_DELETES = "it removes text within lines: to leave a file out, use --exclude"


class Mapper(NamedTuple):
    run: Run
    inverter: Inverter
    store: Store | None

    def records(self, sources: Iterable[Source]) -> Iterator[bytes]:
        documents = chain.from_iterable(map(self.documents, sources))
        return as_records(self.inverter.invert(documents), self.run)

    def documents(self, source: Source) -> Iterable[Document]:
        documents = read_documents(source, self.run.settings, self.inverter.report)
        return self.store.keep(source, documents) if self.store else documents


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
    inverter = Inverter(Analyzer(settings, read_lists(settings)), report, sends_names(run))
    with ExitStack() as stack:
        store = None
        if run.id and (settings.store or field_names(settings)):
            from invindex.tasks.storing import opened_store

            store = stack.enter_context(opened_store(run, messenger))
        mapper = Mapper(run, inverter, store)
        if run.programs:
            from invindex.tasks.map_outputs import deliver

            deliver(outputs_for_own_scripts(mapper, messenger), run, messenger)
        else:
            with open_stdout() as output:
                output.writelines(mapper.records(open_sources(run, files, report)))
    if_no_record = input_kind(settings).if_no_record
    if if_no_record and not messenger.in_job and not report.counters["RECORDS"]:
        raise InputError(if_no_record)
    if settings.delete:
        label = label_of("--delete", settings.delete)
        report.lookups.note(
            label, inverter.analyzer.has_deleted, "", advise=lambda: WHAT_IT_DELETES
        )
    report_lookups(settings, messenger)
    if run.id:  # Freeing millions of objects would only keep the sort waiting.
        messenger.finish()
        os._exit(0)


def sends_names(run: Run) -> bool:
    """Without a launcher, a plain script may come next, and would take the names for terms."""
    if not run.id and run.step == INDEX and not run.settings.positions:
        return False
    return reducers_count_names(run.settings, run.step == TERMS)


def report_lookups(settings: Settings, messenger: Messenger) -> None:
    """Only the launcher can tell that no task has found a field."""
    report = messenger.report
    for number, (label, is_required) in enumerate(checked_labels(settings).items()):
        misses = report.lookups.missed.get(label)
        if label in report.lookups.found:
            report.counters[f"{FOUND}{number}"] = 1
        elif misses and messenger.has_launcher:
            report.send(Note(UNFOUND, misses.complaint(label), misses.file, records=number))
        elif misses and not messenger.in_job:
            if is_required:
                raise InputError(misses.complaint(label))
            report.hint(misses.complaint(label))


def outputs_for_own_scripts(mapper: Mapper, messenger: Messenger) -> Iterator[MapOutput]:
    """Someone's own combiner gets the records of one file at a time, as it would on Hadoop."""
    run = mapper.run
    report = messenger.report
    if not run.settings.combiner:
        yield MapOutput(mapper.records(open_sources(run, None, report)), {}, 0)
        return
    for task, sources in open_inputs(run, None, report):
        for member, source in enumerate(sources):
            messenger.say_reading(source.name)
            variables = file_variables(source.name, None, task, member, run)
            yield MapOutput(mapper.records([source]), variables, task)
            mapper.inverter.forget()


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

    usage = "./mapper.py [OPTIONS] [FILE_OR_FOLDER...]"
    parser = Parser(MAPPER, usage, DESCRIPTION, MAPPER_GROUPS)
    parser.add_argument(
        "paths", nargs="*", metavar="FILE_OR_FOLDER", help="default: standard input"
    )
    parsed = parser.parse(arguments)
    settings = parser.settings(parsed)
    if is_edited(MAPPER):
        from invindex.tasks.edits import decide_in_pipe

        settings = decide_in_pipe(MAPPER, settings)
    if (settings.stopwords or settings.only_terms) and not settings.mapper:
        for note in notes_on_lists(settings, read_lists(settings)):
            messenger.say(note)
    return settings, parsed.paths
