"""Gives each result its snippet, from the stored text or else from the source."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from typing import Optional, Tuple

from invindex.index.reader import Index
from invindex.index.segment import Segment
from invindex.index.shards import Shards
from invindex.search.collectors import Found
from invindex.search.query.nodes import Query
from invindex.search.rank.vocabulary import Vocabulary
from invindex.search.snippets.highlighter import (
    Highlighter,
    Patience,
    Reading,
    Span,
)
from invindex.search.snippets.stored import read_stored

SLOW_SHARE = 0.2  # A user who has waited for this share of the patience is told why.
MOST_LOOKED_UP = 50  # With more terms, the look-ups take longer than reading most texts.

Snippet = Tuple[Optional[str], Tuple[Span, ...]]


class SnippetFinder:
    def __init__(
        self, query: Query, vocabulary: Vocabulary, notes: list[str], seconds: float
    ) -> None:
        """`notes` gets the reasons why some documents have no snippet."""
        self.query = query
        self.vocabulary = vocabulary
        self.notes = notes
        self.patience = Patience(seconds)

    def of_all(self, found: list[Found], shards: Shards) -> list[Snippet]:
        wanted: dict[Index, dict[bytes, tuple[Segment, int]]] = defaultdict(dict)
        for _, name, home, number in found:
            wanted[shards.owners[home]][name] = (shards.segments[home], number)
        snippets = {index: self.in_index(index, own) for index, own in wanted.items()}
        return [snippets[shards.owners[home]].get(name, (None, ())) for _, name, home, _ in found]

    def in_index(
        self, index: Index, documents: dict[bytes, tuple[Segment, int]]
    ) -> dict[bytes, Snippet]:
        """`documents` has the segment and the number of each."""
        manifest = index.manifest
        patience = self.patience
        highlighter = Highlighter(manifest, self.query, self.vocabulary)
        if not (highlighter.terms or highlighter.has_filter):
            return {}
        readings = {
            name: Reading(attainable(*place, highlighter)) for name, place in documents.items()
        }
        if manifest.settings.store:
            for name, place in documents.items():
                read_stored(*place, readings[name], highlighter, patience)
        else:
            from invindex.search.snippets.source import STORE_ADVICE, read_source

            prints = {name: segment.fingerprint(at) for name, (segment, at) in documents.items()}
            read_source(index, prints, readings, highlighter, patience)
            if patience.has_used(SLOW_SHARE) and not patience.is_over():
                self.notes.append(
                    f"snippets are slow, since they are read from the source; {STORE_ADVICE}"
                )
        reasons = Counter(reading.problem for reading in readings.values() if reading.problem)
        self.notes += [f"{count} without a snippet: {reason}" for reason, count in reasons.items()]
        return {
            name: highlighter.cut_out(reading.line)
            for name, reading in readings.items()
            if reading.line and not reading.problem
        }


def attainable(segment: Segment, number: int, highlighter: Highlighter) -> int:
    """Count the query's words and phrases whose terms a document has, so reading can stop early."""
    # The words of an n-gram are no terms of the index.
    if highlighter.settings.ngram > 1 or len(highlighter.terms) > MOST_LOOKED_UP:
        return len(highlighter.phrases)
    found = {term for term in highlighter.terms if has_posting(segment, number, term)}
    return len(highlighter.possible_with(found))


def has_posting(segment: Segment, number: int, term: bytes) -> bool:
    for run in segment.terms.runs(term):
        if run.first <= number <= run.last:
            numbers = segment.terms.numbers(run)
            if numbers[bisect_left(numbers, number)] == number:
                return True
    return False
