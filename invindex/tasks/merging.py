"""Merges postings that have more than a count, where reducer.merge() adds up only those."""

from __future__ import annotations

from itertools import groupby
from typing import Iterable

from invindex.formats.orders import joined
from invindex.scripts import reducer


def merge(lists: list[bytes]) -> bytes:
    """Join sorted lists of postings into one, in which each document stands once."""
    lists.sort()
    if all(map(reducer.ends_before, lists, lists[1:])):
        merged = b"\t".join(lists)
    else:
        merged = one_for_each_document(reducer.in_order(lists))
    lists.clear()
    return merged


def one_for_each_document(postings: Iterable[bytes]) -> bytes:
    by_document = groupby(postings, lambda posting: posting[: posting.find(b" ")])
    return joined(add_up(document, list(some)) for document, some in by_document)


def add_up(document: bytes, postings: list[bytes]) -> bytes:
    if len(postings) == 1:
        return postings[0]
    counts, stretches = [], []
    for posting in postings:
        count, _, positions = posting[len(document) + 1 : len(document) + 50].partition(b" ")
        counts.append(count)
        if positions:
            start = len(document) + len(count) + 2
            stretches.append((int(positions.partition(b",")[0]), memoryview(posting)[start:]))
    # Each covers its own stretch of the document, so they only need putting in order.
    stretches.sort(key=lambda stretch: stretch[0])
    pieces: list[bytes | memoryview] = [b"%s %d" % (document, reducer.add_up(counts))]
    for _, listed in stretches:
        pieces += [b"," if pieces[1:2] else b" ", listed]
    return b"".join(pieces)
