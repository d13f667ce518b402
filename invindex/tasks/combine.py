"""Our combiner: it merges neighbouring records of a term, and holds about a megabyte of records."""

from __future__ import annotations

import sys
from typing import Iterable, Iterator

from invindex.formats.postings import NotRecords, merge
from invindex.tasks.outputs import BUFFER, open_stdout

MOST_COMBINED = 1 << 20  # A term with more bytes of records than this stays in several.


def main() -> None:
    with open(sys.stdin.fileno(), "rb", buffering=BUFFER) as records, open_stdout() as output:
        output.writelines(combine(records))


def combine(records: Iterable[bytes]) -> Iterator[bytes]:
    """Merge neighbouring records of one term. Most terms have one, which is passed on unread."""
    key = b""  # This is the term of the held records, and its tab.
    held: list[bytes] = []
    size = 0
    for record in records:
        if held and (size > MOST_COMBINED or not record.startswith(key)):
            yield held.pop() if len(held) == 1 else as_one_record(key, held)
        if not held:
            key = record[: record.find(b"\t") + 1]
            size = 0
            if not key:
                raise NotRecords
        held.append(record)
        size += len(record)
    if held:
        yield as_one_record(key, held)


def as_one_record(key: bytes, records: list[bytes]) -> bytes:
    """`records` is emptied."""
    lists = [record[len(key) :].rstrip(b"\r\n") for record in records]
    records.clear()
    return b"%s%s\n" % (key, merge(lists))
