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
import re
import signal
import sys
from collections import defaultdict
from itertools import groupby
from typing import Iterable

NOT_RECORDS = r"combiner.py: the input is not the output of mapper.py, as 'cat\ta.txt 1' is"


def combine_term(term: str, records: Iterable[list[str]]) -> None:
    counts: dict[str, int] = defaultdict(int)
    for record in records:
        if has_positions(record):
            print("\t".join(record))  # Merging lists of positions would not make them shorter.
            continue
        for posting in record[1:]:
            name, _, count = posting.partition(" ")
            if not name or not count.isdecimal():
                sys.exit(NOT_RECORDS)
            counts[name] += int(count)
    if counts:
        postings = [f"{name} {counts[name]}" for name in sorted(counts, key=as_bytes)]
        print(term, *postings, sep="\t")


def has_positions(record: list[str]) -> bool:
    """Under mapper.py --positions, a posting also says where its term stands: "a.txt 2 17,40"."""
    return bool(re.fullmatch(r"[^ \t]+ \d+ [\d,]+", record[1]))


def as_bytes(name: str) -> bytes:
    """Names are in the order of their bytes, even if they are not valid UTF-8."""
    return name.encode("utf-8", "surrogateescape")


def parse_record(line: str) -> list[str]:
    """Return the term, followed by its postings."""
    record = line.rstrip("\n").split("\t")
    if len(record) < 2:
        sys.exit(NOT_RECORDS)
    return record


def hand_over() -> None:
    """Replace this process with the program in the invindex folder, which knows the options."""
    package = os.path.join(os.path.dirname(os.path.abspath(__file__)), "invindex")
    if not os.path.exists(package):
        sys.exit("combiner.py: options need the invindex folder beside this script")
    python = sys.executable or "python3"
    os.execvp(python, [python, package, "--script", "combiner.py", *sys.argv])


def main() -> None:
    if len(sys.argv) > 1:
        hand_over()
    if hasattr(signal, "SIGPIPE"):  # This ends the script quietly when `head` closes the pipe.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # This does the same for Ctrl-C.
    # Files 0 and 1 are standard input and output. They are UTF-8, whatever the locale is.
    sys.stdin = open(0, encoding="utf-8", errors="surrogateescape")
    sys.stdout = open(1, "w", encoding="utf-8", errors="surrogateescape", newline="\n")

    records = map(parse_record, sys.stdin)
    # Hadoop has sorted the records, so those of one term are neighbours.
    for term, group in groupby(records, key=lambda record: record[0]):
        combine_term(term, group)


if __name__ == "__main__":
    main()
