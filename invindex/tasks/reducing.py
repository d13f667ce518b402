"""What reducer.py hands over to, when it has options, or the launcher runs it."""

from __future__ import annotations

import os
import re
from collections import Counter
from itertools import chain, groupby, starmap
from operator import itemgetter, methodcaller
from typing import Iterable, Iterator

from invindex.errors import InputError
from invindex.formats import names
from invindex.formats.layouts import choose_layout, needs_of
from invindex.formats.postings import count_postings
from invindex.formats.writer import Writer
from invindex.inputs.kinds import input_kind, names_repeat
from invindex.inputs.report import OverlappingPositions
from invindex.inputs.streams import as_stream
from invindex.scripts import REDUCER, is_edited
from invindex.settings import Settings, runs_for_each_file
from invindex.tasks.grouping import by_term, sorted_input, taken_apart
from invindex.tasks.keys import NAME_MARK, ROUTE_WIDTH
from invindex.tasks.messenger import Messenger
from invindex.tasks.run import INDEX, TERMS, Run
from invindex.tasks.stdio import open_part

DESCRIPTION = "Reduce the records of mapper.py, on standard input, to an inverted index."
WITH_POSITIONS = rb"[^\t]*\t\S+ (\d+) ([\d,]+)\s"


def main(run: Run | None, arguments: list[str], messenger: Messenger) -> int:
    report = messenger.report
    records = sorted_input()
    if not run:
        settings, records = from_command_line(arguments, records, messenger)
        run = Run(settings)
    if run.settings.reducer:
        from invindex.tasks import own_reducer

        if not run.id:
            return own_reducer.run_in_pipe(run.settings.reducer, records)
        own_reducer.run_in_job(run, messenger)
        return 0
    if run.shuffle:
        from invindex.tasks.unbundling import reducers_input

        records = as_stream(reducers_input(run))
    for counter in ("DOCUMENTS", "TERMS", "POSTINGS", "REPEATED_IDS"):
        report.counters[counter] = 0
    with open_part(report) as output:
        output.writelines(reduce(records, run, report.counters))
    return 0


def reduce(records: Iterator[bytes], run: Run, counters: Counter[str]) -> Iterator[bytes]:
    if run.step not in (INDEX, TERMS):
        from invindex.tasks.passes import reduce_routed

        return reduce_routed(records, run, counters)
    if run.is_by_document:
        records = (record[ROUTE_WIDTH:] for record in records)
    if runs_for_each_file(run.settings):
        records = taken_apart(records)  # reducer.py takes a record's postings in any order.
    is_in_pipe = not run.root  # The mapper's options are then not known.
    if run.step == TERMS or names_repeat(run.settings) or is_in_pipe:
        records = counting_names(records, run.settings, counters)
    terms = kept_terms(by_term(records), run.settings, counters)
    if run.step == TERMS:
        from invindex.tasks.passes import route_terms

        return route_terms(terms, run, counters)
    line = Writer(run.settings).line_function()
    return chain.from_iterable(starmap(line, terms))


def kept_terms(
    terms: Iterator[tuple[bytes, bytes]], settings: Settings, counters: Counter[str]
) -> Iterator[tuple[bytes, bytes]]:
    if settings.where is not None:
        if needs_of(settings, choose_layout(settings)).late_condition:
            return terms
        from invindex.tasks.sieve import Sieve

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
    """Take out the records of names, which inverting.py describes."""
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
        raise OverlappingPositions(os.fsdecode(names.from_record(name)))


def from_command_line(
    arguments: list[str], records: Iterator[bytes], messenger: Messenger
) -> tuple[Settings, Iterator[bytes]]:
    """The first record shows whether there are positions. It is given back with the others."""
    from invindex.options import REDUCER_GROUPS, Parser

    parser = Parser(REDUCER, "./reducer.py [OPTIONS]", DESCRIPTION, REDUCER_GROUPS)
    parsed = parser.parse(arguments)
    settings = parser.settings(parsed, has_positions=True)  # It fails before the input is awaited.
    if any(needs_of(settings, choose_layout(settings))):
        raise InputError(
            "these options need further passes: give them to run_streaming.sh, whose"
            " --local --dry-run also prints the whole pipe"
        )
    first = next(records, None)
    if first is None:
        return settings, records
    settings = parser.settings(parsed, has_positions(first))
    refuse_added_tab(settings)
    if is_edited(REDUCER):
        from invindex.tasks.edits import decide_in_pipe

        settings = decide_in_pipe(REDUCER, settings)
    return settings, chain([first], records)


def has_positions(record: bytes) -> bool:
    match = re.match(WITH_POSITIONS, record)
    if not match:
        return False
    return int(match[1]) == match[2].count(b",") + 1


def refuse_added_tab(settings: Settings) -> None:
    hadoop_writer = os.environ.get("stream_reduce_output_reader_class", "KeyOnly")
    if not choose_layout(settings).is_key_and_value and "KeyOnly" not in hadoop_writer:
        raise InputError(
            "Hadoop would add a tab to each line of this layout: run the job with"
            " -D stream.reduce.output=keyonlytext and no -combiner"
        )
