"""Our reducer: it brings the records of each term together, and writes that term's line."""

from __future__ import annotations

import os
import sys
from collections import Counter
from itertools import chain, groupby, starmap
from operator import itemgetter, methodcaller
from typing import Iterable, Iterator

from invindex.errors import InputError
from invindex.formats.layouts import choose_layout, needs_of
from invindex.formats.postings import count_postings, from_record, merge, single_records
from invindex.formats.writer import Writer
from invindex.inputs.kinds.kind import input_kind, names_repeat
from invindex.inputs.report import OverlappingPositions, Report
from invindex.settings import Settings
from invindex.tasks.outputs import BUFFER, open_part
from invindex.tasks.protocol import BY_USER, INDEX, TERMS, Task
from invindex.tasks.routes import NAME_MARK, ROUTE_WIDTH


def main(records: Iterator[bytes], task: Task, report: Report) -> None:
    for counter in ("DOCUMENTS", "TERMS", "POSTINGS", "REPEATED_IDS"):
        report.counters[counter] = 0
    with open_part(report) as output:
        output.writelines(reduce(records, task, report.counters))


def reduce(records: Iterator[bytes], task: Task, counters: Counter[str]) -> Iterator[bytes]:
    if task.step not in (INDEX, TERMS):
        from invindex.tasks.passes import reduce_routed

        return reduce_routed(records, task, counters)
    if task.is_by_document:
        records = (record[ROUTE_WIDTH:] for record in records)
    if task.settings.mapper or task.settings.combiner:
        records = taken_apart(records)  # reducer.py takes a record's postings in any order.
    is_in_pipe = task.started_by == BY_USER  # The mapper's options are then not known.
    if task.step == TERMS or names_repeat(task.settings) or is_in_pipe:
        records = counting_names(records, task.settings, counters)
    terms = kept_terms(by_term(records), task.settings, counters)
    if task.step == TERMS:
        from invindex.tasks.passes import route_terms

        return route_terms(terms, task, counters)
    line = Writer(task.settings).line_function()
    return chain.from_iterable(starmap(line, terms))


def kept_terms(
    terms: Iterator[tuple[bytes, bytes]], settings: Settings, counters: Counter[str]
) -> Iterator[tuple[bytes, bytes]]:
    if settings.where is not None:
        if needs_of(settings, choose_layout(settings)).late_condition:
            return terms
        from invindex.tasks.passes import Sieve

        terms = Sieve(settings, counters).kept_terms(terms)
    return counting_terms(terms, counters)


def counting_terms(
    terms: Iterable[tuple[bytes, bytes]], counters: Counter[str]
) -> Iterator[tuple[bytes, bytes]]:
    term_count = 0
    posting_count = 0
    for term, postings in terms:
        term_count += 1
        posting_count += count_postings(postings)
        yield term, postings
    counters["TERMS"] += term_count
    counters["POSTINGS"] += posting_count


def counting_names(
    records: Iterator[bytes], settings: Settings, counters: Counter[str]
) -> Iterator[bytes]:
    """Take out the records of names, which inverter.py describes."""
    counts_repeats = input_kind(settings).counts_repeated_ids and not settings.doc_pattern
    for are_names, some in groupby(records, methodcaller("startswith", NAME_MARK)):
        if not are_names:
            yield from some
            continue
        for name, group in groupby(map(bytes.split, some), itemgetter(0)):
            rows = list(group)  # Each has the name twice, a count, and maybe positions.
            counters["DOCUMENTS"] += 1
            is_repeated = len(rows) > 1 or rows[0][2:3] != [b"1"]
            if is_repeated and counts_repeats:
                counters["REPEATED_IDS"] += 1
            if is_repeated and settings.positions:
                refuse_overlapping_positions(name, rows)


def refuse_overlapping_positions(name: bytes, rows: list[list[bytes]]) -> None:
    """Each mapper that met the document has begun its positions at 0."""
    starts = b",".join(row[-1] for row in rows)  # A combiner may have joined some of the rows.
    if starts.split(b",").count(b"0") > 1:
        raise OverlappingPositions(os.fsdecode(from_record(name)))


def taken_apart(records: Iterable[bytes]) -> Iterator[bytes]:
    """by_term() takes each record's postings to be in order, which a single one always is."""
    parted = (record.rstrip(b"\r\n").partition(b"\t") for record in records)
    return single_records((term, postings) for term, _, postings in parted)


def by_term(records: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Yield each term with all its postings as one list."""
    current = b""
    lists: list[bytes] = []
    for record in records:
        term, _, postings = record.partition(b"\t")
        if term != current:
            if term < current:
                raise InputError(f"the records are not sorted: {term!r} follows {current!r}")
            if lists:
                yield current, lists.pop() if len(lists) == 1 else merge(lists)
            current = term
        lists.append(postings.rstrip(b"\r\n"))
    if lists:
        yield current, merge(lists)


def sorted_input() -> Iterator[bytes]:
    """Hadoop sorts by the term's bytes. A user's `sort` follows the locale, so sort that again."""
    if "mapreduce_task_attempt_id" in os.environ:
        with open(sys.stdin.fileno(), "rb", buffering=BUFFER, closefd=False) as records:
            yield from records
        return
    import subprocess

    command = ["env", "LC_ALL=C", "sort", "-s", "-t", "\t", "-k1,1", "-S", "64M"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as sort:
        assert sort.stdout
        yield from sort.stdout
    if sort.returncode:
        raise InputError(f"sort failed with exit status {sort.returncode}")
