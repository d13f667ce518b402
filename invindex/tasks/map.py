"""Our mapper: it reads documents from its sources, inverts them, and writes the records."""

from __future__ import annotations

import os
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Iterable, Iterator, NamedTuple

from invindex.analysis.analyzer import Analyzer
from invindex.analysis.word_lists import read_lists
from invindex.errors import InputError
from invindex.formats.postings import document_of, one_by_one, single_records
from invindex.inputs.documents import Document, Source, label_of
from invindex.inputs.files.listing import Input
from invindex.inputs.kinds.kind import (
    checked_labels,
    has_store,
    input_kind,
    read_documents,
    reducers_count_names,
)
from invindex.inputs.report import UNFOUND, NeedsWholeFile, Note
from invindex.scripts import COMBINER, REDUCER, is_edited
from invindex.settings import Settings
from invindex.tasks.inverter import Inverter
from invindex.tasks.messenger import Messenger
from invindex.tasks.outputs import open_stdout
from invindex.tasks.protocol import FOUND, INDEX, TERMS, Task
from invindex.tasks.routes import part_of_document, route
from invindex.tasks.sources import input_file, open_sources

if TYPE_CHECKING:
    from invindex.tasks.store import Store

WHAT_IT_DELETES = "it removes text within lines: to leave a file out, use --exclude"


class Mapper(NamedTuple):
    task: Task
    inverter: Inverter
    store: Store | None

    def records(self, sources: Iterable[Source]) -> Iterator[bytes]:
        documents = chain.from_iterable(map(self.documents, sources))
        return as_records(self.inverter.invert(documents), self.task)

    def documents(self, source: Source) -> Iterable[Document]:
        settings = self.task.settings
        if source.start:
            from invindex.options import needs_whole_files

            if reason := needs_whole_files(settings, knows_lines=bool(source.line)):
                raise NeedsWholeFile(reason)
        documents = read_documents(source, settings, self.inverter.report)
        return self.store.keep(source, documents) if self.store else documents


def main(task: Task, files: Input | None, messenger: Messenger) -> None:
    """`files` are those of the command line."""
    if not files and not input_file():
        messenger.say(
            "the text has no file name, so it is 'stdin'; for names, use ./mapper.py FILE..."
        )
    with running_mapper(task, messenger) as mapper, open_stdout() as output:
        output.writelines(mapper.records(open_sources(task, files, messenger.report)))


@contextmanager
def running_mapper(task: Task, messenger: Messenger) -> Iterator[Mapper]:
    settings = task.settings
    report = messenger.report
    inverter = Inverter(Analyzer(settings, read_lists(settings)), report, sends_names(task))
    with ExitStack() as stack:
        store = None
        if task.has_launcher and has_store(settings):
            from invindex.tasks.store import opened_store

            store = stack.enter_context(opened_store(task, messenger))
        yield Mapper(task, inverter, store)
    if_no_record = input_kind(settings).if_no_record
    if if_no_record and not messenger.in_job and not report.counters["RECORDS"]:
        raise InputError(if_no_record)
    if settings.delete:
        label = label_of("--delete", settings.delete)
        report.lookups.note(
            label, inverter.analyzer.has_deleted, "", advise=lambda: WHAT_IT_DELETES
        )
    report_lookups(settings, messenger)
    if task.has_launcher:  # Freeing millions of objects would only keep the sort waiting.
        messenger.finish()
        os._exit(0)


def sends_names(task: Task) -> bool:
    """Without a launcher, a plain script may come next, and would take the names for terms."""
    if not task.has_launcher and task.step == INDEX and not task.settings.positions:
        return False
    return reducers_count_names(task.settings, task.step == TERMS)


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


def as_records(terms: Iterable[tuple[bytes, bytes]], task: Task) -> Iterator[bytes]:
    if task.is_by_document:
        return routed_records(terms, task.reducers)
    if is_edited(REDUCER) or is_edited(COMBINER):
        # An edited script may count on one posting in each record, as mapper.py writes them. The
        # settings cannot tell, since it may also come next in a pipe, or be named by --reducer.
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
