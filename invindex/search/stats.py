"""What can be said without a query: the size of the indexes, how they were built, and postings."""

from __future__ import annotations

import heapq
from collections import Counter
from itertools import islice
from typing import Iterator, NamedTuple

from invindex.index.database import Stale
from invindex.index.reader import Index
from invindex.index.segment import Run, Segment
from invindex.index.shards import Shards
from invindex.inputs.report import NOTICES, SKIPS
from invindex.settings import without_edits

NAMED_AT_ONCE = 1000


class Stats(NamedTuple):
    documents: int
    terms: int
    postings: int
    commonest: list[tuple[str, int, int]]  # Each term comes with its total and its df.


class Build(NamedTuple):
    location: str
    inputs: list[str]
    options: list[str]
    stopwords: list[str]  # These were left out of the index.
    edited: list[str]  # These scripts were not as they are shipped.
    skipped: list[tuple[str, int, str]]  # Each counter comes with its count and its meaning.
    noticed: list[tuple[str, int, str]]
    parts: dict[str, int]  # This has the size of each in bytes.


class Overview(NamedTuple):
    stats: Stats
    totals: dict[int, int]  # It says how many terms have each number of occurrences.
    builds: list[Build]


def survey(shards: Shards, top: int) -> tuple[Stats, Counter[int]]:
    """Read all the terms once. The counter says how many of them have each total."""
    totals: Counter[int] = Counter()
    postings = 0

    def counting() -> Iterator[tuple[int, bytes, int]]:
        nonlocal postings
        for term, df, total in shards.terms():
            totals[total] += 1
            postings += df
            yield -total, term, df

    # It asks for one more, since nsmallest() would read nothing for none.
    ranked = heapq.nsmallest(top + 1, counting())[:top]
    commonest = [(term.decode(), -minus_total, df) for minus_total, term, df in ranked]
    documents = sum(index.count_documents() for index in shards.indexes)
    return Stats(documents, sum(totals.values()), postings, commonest), totals


def overview_of(shards: Shards, top: int) -> Overview:
    builds = list(map(build_of, shards.indexes))
    stats, totals = survey(shards, top)
    return Overview(stats, dict(sorted(totals.items(), reverse=True)), builds)


def build_of(index: Index) -> Build:
    from invindex import options

    manifest = index.manifest
    keeps_stopwords = manifest.settings.stop_list == "queries"

    def counted_among(meanings: dict[str, str]) -> list[tuple[str, int, str]]:
        counts = Counter(manifest.counters)
        return [(name, counts[name], meaning) for name, meaning in meanings.items() if counts[name]]

    try:
        sizes = index.folder.sizes(manifest.parts)
    except FileNotFoundError:
        raise Stale from None
    return Build(
        location=index.location,
        inputs=manifest.inputs,
        options=options.as_arguments(without_edits(manifest.settings), options.ALL_GROUPS),
        stopwords=[] if keeps_stopwords else list(manifest.lists.stopwords),
        edited=list(manifest.settings.edited),
        skipped=counted_among(SKIPS),
        noticed=counted_among(NOTICES),
        parts=sizes,
    )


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
