"""The main of reducer.py, when it has options or the launcher runs it."""

from __future__ import annotations

import io
import os
import re
import sys
import zlib
from itertools import chain, groupby
from operator import itemgetter, methodcaller
from typing import TYPE_CHECKING, Iterator

from invindex.errors import InputError
from invindex.formats.layouts import choose_layout, needs_of
from invindex.formats.writer import Writer
from invindex.inputs.kinds import input_kind, names_repeat
from invindex.scripts import reducer
from invindex.settings import Settings
from invindex.tasks import merging
from invindex.tasks.keys import ROUTE_WIDTH
from invindex.tasks.messenger import Messenger
from invindex.tasks.run import INDEX, TERMS, Run, this_run

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

WITH_POSITIONS = rb"[^\t]*\t\S+ \d+ \d"


class Checksummed(io.FileIO):
    checksum = 0

    def write(self, data: ReadableBuffer) -> int:
        written = super().write(data)
        self.checksum = zlib.crc32(memoryview(data)[:written], self.checksum)
        return written


def main(argv: list[str], records: Iterator[bytes]) -> int:
    messenger = Messenger("reducer.py")
    counters: dict[str, int] = dict.fromkeys(["DOCUMENTS", "TERMS", "POSTINGS", "REPEATED_IDS"], 0)
    try:
        if not (run := this_run()):
            run, records = from_command_line(argv, records)
        messenger.has_launcher = bool(run.id)
        raw = Checksummed(sys.stdout.fileno(), "w", closefd=False)
        with io.BufferedWriter(raw, 1 << 16) as output:
            output.writelines(reduce(records, run, counters))
    except InputError as error:
        messenger.fail(error)
        return 1
    counters["CHECKSUM"] = raw.checksum
    for name, count in counters.items() if "mapreduce_task_attempt_id" in os.environ else ():
        print(f"reporter:counter:invindex,{name},{count}", file=sys.stderr)
    return 0


def reduce(records: Iterator[bytes], run: Run, counters: dict[str, int]) -> Iterator[bytes]:
    settings = run.settings
    if run.is_by_document:
        records = map(itemgetter(slice(ROUTE_WIDTH, None)), records)
    if run.step == TERMS or (run.step == INDEX and (names_repeat(settings) or not run.root)):
        records = counting_names(records, settings, counters)
    merge = merging.merge if settings.positions else reducer.merge
    if run.step == INDEX:
        return reducer.reduce(records, merge, Writer(settings).line_function(), counters)
    from invindex.tasks.passes import further_pass

    return further_pass(records, run, merge, counters)


def counting_names(
    records: Iterator[bytes], settings: Settings, counters: dict[str, int]
) -> Iterator[bytes]:
    """Take out the records of names, which held.py describes."""
    has_ids = input_kind(settings).counts_repeated_ids
    for are_names, some in groupby(records, methodcaller("startswith", b" ")):
        if not are_names:
            yield from some
            continue
        for name, parted in groupby(map(methodcaller("split"), some), itemgetter(0)):
            fields = list(parted)
            counters["DOCUMENTS"] += 1
            if fields[1:] or fields[0][2] != b"1":
                counters["REPEATED_IDS"] += has_ids and not settings.doc_pattern
                if sum(one[-1].partition(b",")[0] == b"0" for one in fields) > 1:
                    raise InputError(
                        f"document {os.fsdecode(reducer.unescape(name))!r} has records in files"
                        " that different mappers read, so its positions would overlap: with"
                        " --positions, keep the records of an id in one file"
                    )


def from_command_line(argv: list[str], records: Iterator[bytes]) -> tuple[Run, Iterator[bytes]]:
    from invindex.options import REDUCER_GROUPS, Parser

    parser = Parser("reducer.py", "./reducer.py [OPTIONS]", reducer.__doc__ or "", REDUCER_GROUPS)
    parsed = parser.parse(argv)
    settings = parser.settings(parsed, has_positions=True)  # it fails before the input is awaited
    if any(needs_of(settings, choose_layout(settings))):
        raise InputError(
            "these options need further passes: give them to run_streaming.sh, whose"
            " --local --dry-run also prints the whole pipe"
        )
    if not (first := next(records, b"")):
        return Run(settings), records
    settings = parser.settings(parsed, has_positions=bool(re.match(WITH_POSITIONS, first)))
    hadoop_writer = os.environ.get("stream_reduce_output_reader_class", "KeyOnly")
    if not choose_layout(settings).is_key_and_value and "KeyOnly" not in hadoop_writer:
        raise InputError(
            "Hadoop would add a tab to each line of this layout: run the job with"
            " -D stream.reduce.output=keyonlytext and no -combiner"
        )
    return Run(settings), chain([first], records)
