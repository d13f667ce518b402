#!/usr/bin/env python3
"""Combine: merge neighbouring records of one term, so that less is sent to the reducer.

    coal<TAB>b.txt 1
    coal<TAB>a.txt 4        become        coal<TAB>a.txt 6<TAB>b.txt 1
    coal<TAB>a.txt 2

Hadoop may run a combiner once, many times or never. So it writes the same kind of record that it
reads, and keeps the terms in their order.
"""

from __future__ import annotations

import os
import signal
import sys
from collections import defaultdict
from itertools import groupby
from typing import Iterable

NOT_RECORDS = (
    r"combiner.py: the input is not the output of mapper.py, as 'cat\ta.txt 1' is."
    " If its postings have more than a name and a count, leave combiner.py out"
)


def combine_term(term: str, records: Iterable[list[str]]) -> None:
    counts: dict[str, int] = defaultdict(int)
    for record in records:
        for posting in record[1:]:
            name, _, count = posting.partition(" ")
            if not name or not count.isdecimal():
                sys.exit(NOT_RECORDS)
            counts[name] += int(count)
    postings = [f"{name} {counts[name]}" for name in sorted(counts, key=as_bytes)]
    print(term, *postings, sep="\t")


def as_bytes(name: str) -> bytes:
    """Names are sorted by their bytes, so that a name in any encoding has a fixed place."""
    return name.encode("utf-8", "surrogateescape")


def parse_record(line: str) -> list[str]:
    """Return the term, followed by its postings."""
    record = line.rstrip("\n").split("\t")
    if len(record) < 2:
        sys.exit(NOT_RECORDS)
    return record


def hand_over() -> None:
    """This script reads no arguments. The program in the invindex folder does, so start that."""
    program = os.path.join(os.path.dirname(__file__), "invindex")
    if not os.path.exists(program):
        sys.exit("combiner.py: options need the invindex folder beside this script")
    python = sys.executable or "python3"
    os.execvp(python, [python, program, "--script", "combiner.py", *sys.argv])  # It never returns.


def main() -> None:
    if len(sys.argv) > 1:
        hand_over()
    # End without a Python traceback on Ctrl-C, and when a command such as `head` has read enough.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if os.name == "posix":  # Windows does not have the second signal.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Open standard input (0) and output (1) again as UTF-8, whatever the computer's language is.
    # With "surrogateescape", a byte that is not UTF-8 passes through, and causes no error.
    sys.stdin = open(0, encoding="utf-8", errors="surrogateescape")
    sys.stdout = open(1, "w", encoding="utf-8", errors="surrogateescape", newline="\n")

    records = map(parse_record, sys.stdin)
    # Hadoop has sorted the records, so those of one term are neighbours.
    for term, group in groupby(records, key=lambda record: record[0]):
        combine_term(term, group)


if __name__ == "__main__":
    main()
