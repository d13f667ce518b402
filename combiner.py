#!/usr/bin/env python3
"""Combine: merge neighbouring records of one term, so that less is sent to the reducer.

    coal<TAB>b.txt 1
    coal<TAB>a.txt 4        become        coal<TAB>a.txt 6<TAB>b.txt 1
    coal<TAB>a.txt 2

Hadoop may run a combiner once, many times or never. So it writes the same kind of record that it
reads, and keeps the terms in their order.
"""

from __future__ import annotations  # With this, Python 3.8 accepts all of our type hints.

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
            name, _, count = posting.partition(" ")  # "a.txt 4" gives "a.txt", " " and "4".
            if not name or not count.isdecimal():
                sys.exit(NOT_RECORDS)
            counts[name] += int(count)
    postings = [f"{name} {counts[name]}" for name in sorted(counts, key=as_bytes)]
    print(term, *postings, sep="\t")  # With the *, each posting is an argument of its own.


def as_bytes(name: str) -> bytes:
    """Names are sorted as bytes. As text, a name that is not UTF-8 would get another place."""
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
    command = [sys.executable or "python3", program, "--script", "combiner.py"] + sys.argv
    os.execvp(command[0], command)  # That program takes the place of this one, with our arguments.


def main() -> None:
    if len(sys.argv) > 1:
        hand_over()
    # On Ctrl-C, do the system's default (SIG_DFL): stop at once, with no Python traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if os.name == "posix":  # On Unix, do the same when a command such as `head` stops reading.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Open standard input (0) and output (1) again as UTF-8, whatever the computer's settings are.
    # With "surrogateescape", Python keeps a byte that is not UTF-8, and raises no exception.
    sys.stdin = open(0, encoding="utf-8", errors="surrogateescape")
    sys.stdout = open(1, "w", encoding="utf-8", errors="surrogateescape", newline="\n")

    records = (parse_record(line) for line in sys.stdin)  # This reads one line at a time.
    # Hadoop has sorted the records, so groupby() can give each term with its records.
    for term, group in groupby(records, key=lambda record: record[0]):
        combine_term(term, group)


if __name__ == "__main__":
    main()
