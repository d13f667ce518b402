#!/usr/bin/env python3
"""Reduce the mapper's records (mapper.py describes them) to an inverted index:

    coal<TAB><a.txt,4>;<b.txt,1>;<total,5>.

Terms are in byte order, and so are the documents of a term. A name is written as it is, except
that a tab, LF or CR becomes \\t, \\n or \\r, the ";" of ">;<" becomes \\;, and a backslash that
could be taken for one of these is doubled. Memory holds the records of one term.
This file is the default layout. Every option is in invindex/, which calls what is here.
"""

from __future__ import annotations

import heapq
import os
import re
import sys
from functools import lru_cache
from itertools import chain, groupby
from operator import itemgetter
from typing import Callable, Iterable, Iterator

SLICE = 1 << 18  # bytes of postings that are split into objects at a time
NOT_RECORDS = r"reducer.py: the input is not the output of mapper.py, as 'cat\ta.txt 1\tb.txt 2' is"
NEEDS_PACKAGE = "options need the invindex folder beside it, on Hadoop through -files"
BANG, BACKSLASH, ANGLE = b"!\\>"  # a name with none of these is written as the mapper wrote it
NAME_ESCAPES = {b"\t": rb"\t", b"\n": rb"\n", b"\r": rb"\r", b";": rb"\;", b"\\": rb"\\"}
SMALL_COUNTS = {b"%d" % count: count for count in range(1000)}  # three times as quick as int()


def index_line(term: bytes, postings: bytes) -> Iterator[bytes]:
    """One term's line of the index. It comes in pieces, since it may be very long."""
    yield b"%s\t" % term
    total = 0
    for some in slices(postings):
        fields = some.split()  # [b"a.txt", b"4", b"b.txt", b"1"]
        if BANG in some or BACKSLASH in some or ANGLE in some:
            fields[::2] = map(written_name, fields[::2])
        yield b"<%s,%s>;" * (len(fields) // 2) % tuple(fields)
        total += add_up(fields[1::2])
    yield b"<total,%d>.\n" % total


def reduce(
    records: Iterable[bytes],
    merge: Callable[[list[bytes]], bytes],
    line: Callable[[bytes, bytes], Iterable[bytes]],
    counters: dict[str, int],
) -> Iterator[bytes]:
    for term, lists in group(records):
        postings = lists.pop() if len(lists) == 1 else merge(lists)
        documents, spaces = postings.count(b"\t") + 1, postings.count(b" ")
        if not spaces or spaces % documents:
            sys.exit(NOT_RECORDS)
        counters["TERMS"] += 1
        counters["POSTINGS"] += documents
        yield from line(term, postings)


def group(records: Iterable[bytes]) -> Iterator[tuple[bytes, list[bytes]]]:
    """Yield each term with its lists of postings. The sort has put them side by side."""
    current = b""
    lists: list[bytes] = []
    for record in records:
        term, _, postings = record.partition(b"\t")
        if term != current:
            if term < current:
                sys.exit(f"reducer.py: the records are not sorted: {term!r} follows {current!r}")
            if lists and current[:1] != b" ":  # some options send names along, after a space
                yield current, lists
            current, lists = term, []
        lists.append(postings.rstrip(b"\r\n"))
    if lists and current[:1] != b" ":
        yield current, lists


def merge(lists: list[bytes]) -> bytes:
    """Join sorted lists of postings into one, in which each document stands once."""
    lists.sort()
    if all(map(ends_before, lists, lists[1:])):  # usually each mapper had its own range of names
        return b"\t".join(lists)
    merged = bytearray()
    for document, postings in groupby((p.partition(b" ") for p in in_order(lists)), itemgetter(0)):
        merged += b"%s %d\t" % (document, add_up([count for _, _, count in postings]))
    return bytes(memoryview(merged)[:-1])


def ends_before(postings: bytes, following: bytes) -> bool:
    start = postings.rfind(b"\t") + 1
    # "!" sorts after the space that ends the last name, and before every longer name.
    return postings[start : postings.find(b" ", start)] + b"!" <= following


def in_order(lists: list[bytes]) -> Iterable[bytes]:
    if sum(map(len, lists)) <= SLICE:
        return sorted(b"\t".join(lists).split(b"\t"))
    return heapq.merge(*(map(itemgetter(0), re.finditer(rb"[^\t]+", one)) for one in lists))


def slices(postings: bytes) -> Iterator[bytes]:
    start = 0
    while (end := postings.find(b"\t", start + SLICE)) > 0:
        yield postings[start:end]
        start = end + 1
    yield postings[start:]


def add_up(counts: list[bytes]) -> int:
    try:
        return sum(map(SMALL_COUNTS.__getitem__, counts))
    except KeyError:
        return sum(map(int, counts)) if all(map(bytes.isdigit, counts)) else sys.exit(NOT_RECORDS)


def unescape(document: bytes) -> bytes:
    return re.sub(rb"!([0-2][0-9A-F])", lambda match: bytes([int(match[1], 16)]), document)


@lru_cache(1 << 15)
def written_name(document: bytes) -> bytes:
    needs_escape = rb"[\t\n\r]|(?<=>);(?=<)|\\(?=[\\tnr;\t\n\r])"
    return re.sub(needs_escape, lambda match: NAME_ESCAPES[match[0]], unescape(document))


def read_records() -> Iterator[bytes]:
    """Hadoop sorts by the term's bytes. A user's `sort` follows the locale, so sort that again."""
    if "mapreduce_task_attempt_id" in os.environ:
        yield from open(sys.stdin.fileno(), "rb", buffering=1 << 16)  # noqa: SIM115
        return
    import subprocess

    command = ["env", "LC_ALL=C", "sort", "-s", "-t", "\t", "-k1,1", "-S", "64M"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as sort:
        yield from sort.stdout or ()
    if sort.returncode:
        sys.exit(f"reducer.py: sort failed with exit status {sort.returncode}")


def main() -> int:
    records, counters = read_records(), {"TERMS": 0, "POSTINGS": 0}
    try:
        first = b"" if sys.argv[1:] else next(records, b"")
        records = chain(filter(None, [first]), records)
        has_positions = re.match(rb"[^\t]*\t\S+ \d+ \d", first)
        if sys.argv[1:] or "invindex_run" in os.environ or has_positions:
            sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
            from invindex.tasks import reducing

            return reducing.main(sys.argv[1:], records)
        with open(sys.stdout.fileno(), "wb", buffering=1 << 16, closefd=False) as output:
            output.writelines(reduce(records, merge, index_line, counters))
    except (BrokenPipeError, KeyboardInterrupt):
        return 141
    except ModuleNotFoundError as error:
        sys.exit(f"reducer.py: {error}: {NEEDS_PACKAGE}")
    except OSError as error:
        sys.exit(f"reducer.py: {error}")
    for name, count in counters.items() if "mapreduce_task_attempt_id" in os.environ else ():
        print(f"reporter:counter:invindex,{name},{count}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
