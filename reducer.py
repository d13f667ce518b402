#!/usr/bin/env python3
"""Reduce: turn the sorted records of mapper.py into one line for each term.

    coal<TAB>a.txt 4
    coal<TAB>b.txt 1        become        coal<TAB><a.txt,4>;<b.txt,1>;<total,5>.

Terms are in the order of their bytes, and so are the documents of a term. Memory holds the postings
of one term.
"""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
from collections import Counter, defaultdict
from itertools import chain, groupby
from typing import Iterable, Iterator

NOT_RECORDS = r"reducer.py: the input is not the output of mapper.py, as 'cat\ta.txt 1' is"
IN_JOB = "mapreduce_task_attempt_id" in os.environ  # Hadoop sets this variable for each task.

counters: Counter[str] = Counter()


# ---- 1. The reduce ----
def index_line(term: str, postings: list[tuple[str, int]]) -> str:
    """If you change this line, keep a tab in it: Hadoop adds one to a line that has none."""
    listed = "".join(f"<{name},{count}>;" for name, count in postings)
    total = sum(count for _, count in postings)
    return f"{term}\t{listed}<total,{total}>."


def reduce_term(term: str, records: Iterable[list[str]]) -> None:
    """The records come in any order, and a document may be in several of them."""
    counts: dict[str, int] = defaultdict(int)
    for record in records:
        for posting in record[1:]:
            name, _, count = posting.partition(" ")
            if not name or not count.isdecimal():
                sys.exit(NOT_RECORDS)
            counts[name] += int(count)
    postings = [(written_name(name), counts[name]) for name in sorted(counts, key=as_bytes)]
    print(index_line(term, postings))
    counters["TERMS"] += 1
    counters["POSTINGS"] += len(postings)


# ---- 2. Names ----
def as_bytes(name: str) -> bytes:
    """Names are in the order of their bytes, even if they are not valid UTF-8."""
    return name.encode("utf-8", "surrogateescape")


def written_name(name: str) -> str:
    """Undo the mapper's escapes, and escape only what would break the line of the index."""
    if "!" in name:
        name = re.sub(r"!([0-2][0-9A-F])", lambda match: chr(int(match[1], 16)), name)
    if "\\" in name:  # A backslash is doubled where it could be taken for one of the escapes below.
        name = re.sub(r"\\(?=[\\tnr;\t\n\r])", r"\\\\", name)
    name = name.replace("\t", r"\t")
    name = name.replace("\n", r"\n")
    name = name.replace("\r", r"\r")
    return name.replace(">;<", r">\;<")


# ---- 3. Input ----
def sorted_lines() -> Iterator[str]:
    """Hadoop sorts by bytes. In a pipe, `sort` follows the user's language, so we sort again."""
    if IN_JOB:
        yield from sys.stdin
        return
    command = ["env", "LC_ALL=C", "sort", "-s", "-t", "\t", "-k1,1", "-S", "64M"]
    sort = subprocess.Popen(
        command, stdout=subprocess.PIPE, encoding="utf-8", errors="surrogateescape"
    )
    assert sort.stdout
    yield from sort.stdout
    if sort.wait() != 0:
        sys.exit(f"reducer.py: sort failed with exit status {sort.returncode}")


def parse_records(lines: Iterable[str]) -> Iterator[list[str]]:
    """Yield each record as a list: the term, followed by its postings."""
    previous = ""
    for line in lines:
        record = line.rstrip("\n").split("\t")
        if len(record) < 2:
            sys.exit(NOT_RECORDS)
        term = record[0]
        if term.startswith(" "):  # Some options of mapper.py send names along, after a space.
            continue
        if term < previous:
            sys.exit(f"reducer.py: the records are not sorted: {term!r} follows {previous!r}")
        previous = term
        yield record


# ---- 4. Options, and main ----
def has_positions(line: str) -> bool:
    """Under mapper.py --positions, a posting also says where its term stands: "a.txt 2 17,40"."""
    match = re.match(r"[^\t]*\t[^ \t]+ (\d+) ([\d,]+)[\t\n]", line)
    if not match:
        return False
    return int(match[1]) == match[2].count(",") + 1


def package_command() -> list[str]:
    """The program in the invindex folder knows the options."""
    package = os.path.join(os.path.dirname(os.path.abspath(__file__)), "invindex")
    if not os.path.exists(package):
        sys.exit("reducer.py: options and positions need the invindex folder beside this script")
    return [sys.executable or "python3", package, "--script", "reducer.py", *sys.argv]


def pass_to_package(lines: Iterable[str]) -> None:
    package = subprocess.Popen(
        package_command(), stdin=subprocess.PIPE, encoding="utf-8", errors="surrogateescape"
    )
    assert package.stdin
    package.stdin.writelines(lines)
    package.stdin.close()
    sys.exit(package.wait())


def main() -> None:
    if len(sys.argv) > 1:
        command = package_command()
        os.execvp(command[0], command)  # That program replaces this process.
    if hasattr(signal, "SIGPIPE"):  # This ends the script quietly when `head` closes the pipe.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # This does the same for Ctrl-C.
    # Files 0 and 1 are standard input and output. They are UTF-8, whatever the locale is.
    sys.stdin = open(0, encoding="utf-8", errors="surrogateescape")
    sys.stdout = open(1, "w", encoding="utf-8", errors="surrogateescape", newline="\n")

    rest = sorted_lines()
    first = next(rest, None)
    if first is None:
        return
    lines = chain([first], rest)
    if has_positions(first):
        pass_to_package(lines)
    # The records are sorted, so those of one term are neighbours.
    for term, records in groupby(parse_records(lines), key=lambda record: record[0]):
        reduce_term(term, records)

    if IN_JOB:  # Hadoop adds these lines up, and shows the sums at the end of the job.
        for counter, count in counters.items():
            print(f"reporter:counter:invindex,{counter},{count}", file=sys.stderr)


if __name__ == "__main__":
    main()
