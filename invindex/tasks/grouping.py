"""Brings the records of each term together, for every kind of reducer."""

from __future__ import annotations

import os
import sys
from typing import Iterable, Iterator

from invindex.errors import InputError
from invindex.formats.postings import merge, one_by_one
from invindex.tasks.stdio import BUFFER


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


def single_records(terms: Iterable[tuple[bytes, bytes]]) -> Iterator[bytes]:
    """Yield a record for each posting of each term."""
    for term, postings in terms:
        for posting in one_by_one(postings):
            yield b"%s\t%s\n" % (term, posting)


def taken_apart(records: Iterable[bytes]) -> Iterator[bytes]:
    """by_term() takes each record's postings to be in order, which a single one always is."""
    parted = (record.rstrip(b"\r\n").partition(b"\t") for record in records)
    return single_records((term, postings) for term, _, postings in parted)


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
