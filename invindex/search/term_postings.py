"""Lists the postings of one term, in the order of the documents' names."""

from __future__ import annotations

import heapq
from itertools import islice
from typing import Iterator, NamedTuple

from invindex.index.segment import Run, Segment
from invindex.search.shards import Shards

NAMED_AT_ONCE = 1000


class TermPostings(NamedTuple):
    df: int
    total: int
    counts: dict[str, int]


def postings_of(shards: Shards, term: str, start: int, stop: int | None) -> TermPostings:
    """`df` and `total` are those of all the postings, and not only of those up to `stop`."""
    df = 0
    total = 0
    runs = []
    for home, segment in enumerate(shards.segments):
        for run in segment.terms.runs(term.encode("utf-8", "surrogatepass")):
            df += run.df
            total += run.total
            runs.append(named(segment, home, run))
    found = list(islice(heapq.merge(*runs), start, stop))
    shown = shards.shown_names((name, home) for name, home, _ in found)
    return TermPostings(df, total, {name: tf for name, (_, _, tf) in zip(shown, found)})


def named(segment: Segment, home: int, run: Run) -> Iterator[tuple[bytes, int, int]]:
    for done in range(0, run.df, NAMED_AT_ONCE):
        some = run._replace(start=run.start + done, df=min(NAMED_AT_ONCE, run.df - done))
        names = segment.names(segment.terms.numbers(some))
        for name, tf in zip(names, segment.terms.counts(some)):
            yield name, home, tf
