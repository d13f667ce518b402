#!/usr/bin/env python3
"""Reduce: turn the sorted records of mapper.py into one line for each term.

    coal<TAB>a.txt 4
    coal<TAB>b.txt 1        become        coal<TAB><a.txt,4>;<b.txt,1>;<total,5>.

Terms are in the order of their bytes, and so are the documents of a term. Memory holds the postings
of one term.
"""

from __future__ import annotations  # With this, Python 3.8 accepts all of our type hints.

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import groupby
from typing import Iterable, Iterator

NOT_RECORDS = (
    r"reducer.py: the input is not the output of mapper.py, as 'cat\ta.txt 1' is."
    " If its postings have more than a name and a count, use reducer.py --layout jsonl"
)
BACKSLASH_BEFORE_ESCAPE = r"\\(?=[\\tnr;\t\n\r])"  # (?=[...]) means: if one of these comes next.
IN_JOB = "mapreduce_task_attempt_id" in os.environ  # Hadoop sets this variable for each task.

counters: Counter[str] = Counter()


# ---- 1. The reduce ----
def index_line(term: str, postings: list[tuple[str, int]]) -> str:
    """Keep a tab in the line that this returns: Hadoop adds one to a line that has none."""
    listed = "".join(f"<{name},{count}>;" for name, count in postings)  # As in <a,4>;<b,1>;
    total = sum(count for _, count in postings)
    return f"{term}\t{listed}<total,{total}>."


def reduce_term(term: str, records: Iterable[list[str]]) -> None:
    """The records come in any order, and a document may be in several of them."""
    counts: dict[str, int] = defaultdict(int)
    for record in records:
        for posting in record[1:]:
            name, _, count = posting.partition(" ")  # "a.txt 4" gives "a.txt", " " and "4".
            if not name or not count.isdecimal():
                sys.exit(NOT_RECORDS)
            counts[name] += int(count)
    postings = [(written_name(name), counts[name]) for name in sorted(counts, key=as_bytes)]
    print(index_line(term, postings))
    counters["TERMS"] += 1
    counters["POSTINGS"] += len(postings)


# ---- 2. Names ----
def as_bytes(name: str) -> bytes:
    """Names are sorted as bytes. As text, a name that is not UTF-8 would get another place."""
    return name.encode("utf-8", "surrogateescape")


def written_name(name: str) -> str:
    """Return a name as the index shows it. Most names stay as they are."""
    if "!" in name:  # Undo the mapper's escapes: "my!20notes" becomes "my notes" again.
        for code in range(ord("!") + 1):
            name = name.replace(f"!{code:02X}", chr(code))
    # A tab or a line end would cut the line, and ">;<" would look like the end of a posting. They
    # get escapes such as \t. The name a\tip would then seem to have a tab, so it becomes a\\tip.
    if "\\" in name:
        name = re.sub(BACKSLASH_BEFORE_ESCAPE, r"\\\\", name)
    name = name.replace("\t", r"\t")
    name = name.replace("\n", r"\n")
    name = name.replace("\r", r"\r")
    return name.replace(">;<", r">\;<")


# ---- 3. Input ----
def sorted_lines() -> Iterable[str]:
    """Return the lines of the input, sorted by their terms."""
    if IN_JOB:  # Hadoop has sorted them.
        return sys.stdin
    # The user's `sort` orders as a dictionary does, and can mix the lines of "e" and "é". So sort
    # again, by bytes (LC_ALL=C). The options make it compare only the text before the first tab.
    command = ["env", "LC_ALL=C", "sort", "-s", "-t", "\t", "-k1,1"]
    file = tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogateescape")
    if subprocess.call(command, stdout=file) != 0:  # It reads our input, and writes to the file.
        sys.exit("reducer.py: sort failed")
    file.seek(0)  # Go back to the file's start.
    return file


def parse_records(lines: Iterable[str]) -> Iterator[list[str]]:
    """Give the caller one record at a time (yield), as a list: the term, and then its postings."""
    previous = ""
    for line in lines:
        record = line.rstrip("\n").split("\t")
        if len(record) < 2:
            sys.exit(NOT_RECORDS)
        term = record[0]
        if term < previous:  # On Hadoop, a combiner that changes terms can cause this.
            sys.exit(f"reducer.py: the records are not sorted: {term!r} follows {previous!r}")
        previous = term
        yield record


# ---- 4. Main ----
def hand_over() -> None:
    """This script reads no arguments. The program in the invindex folder does, so start that."""
    program = os.path.join(os.path.dirname(__file__), "invindex")
    if not os.path.exists(program):
        sys.exit("reducer.py: options need the invindex folder beside this script")
    command = [sys.executable or "python3", program, "--script", "reducer.py"] + sys.argv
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

    records = parse_records(sorted_lines())
    # The records are sorted, so groupby() can give each term with all of its records.
    for term, group in groupby(records, key=lambda record: record[0]):
        reduce_term(term, group)

    if IN_JOB:  # Hadoop adds these lines up, and shows the sums at the end of the job.
        for counter, count in counters.items():
            print(f"reporter:counter:invindex,{counter},{count}", file=sys.stderr)


if __name__ == "__main__":
    main()
