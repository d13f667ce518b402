"""Finds what to show of a document: its snippet, or a page of its stored text with the matches."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import islice
from typing import Iterable, Iterator, NamedTuple, Optional, Tuple

from invindex.index.reader import Index
from invindex.index.segment import Segment
from invindex.index.shards import Shards
from invindex.inputs.bytes.text import LineTooLong, split_lines
from invindex.search.collectors import Found
from invindex.search.query.nodes import Query
from invindex.search.rank.postings import Vocabulary
from invindex.search.snippets.highlighter import (
    Highlighter,
    Patience,
    Reading,
    Span,
    look_for_best,
    next_gap,
    paragraphs,
    window,
)

SLOW_SHARE = 0.2  # A user who has waited for this share of the patience is told why.
MOST_LOOKED_UP = 50  # With more terms, the look-ups take longer than reading most texts.

Snippet = Tuple[Optional[str], Tuple[Span, ...]]

PAGE = 10_000  # A page has this many characters, and then goes on to the end of its line.
OVERRUN = 4000  # A line that goes on for longer is cut between two words.
CONTEXT = 300  # This much is read on either side, for a phrase that goes over a page's end.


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


class Excerpt(NamedTuple):
    fields: dict[str, str]
    text: str | None = None  # It is None unless the index was built with --store.
    highlights: tuple[Span, ...] = ()
    page: int = 1
    is_last: bool = True


class Page(NamedTuple):
    before: str
    text: str
    after: str


def read_stored(
    segment: Segment, number: int, reading: Reading, highlighter: Highlighter, patience: Patience
) -> None:
    try:
        for lines in paragraphs(split_lines(segment.stored_text(number))):
            look_for_best(lines, reading, highlighter)
            if reading.is_best():
                break
            if patience.is_over():
                if not reading.line:
                    reading.problem = "looking through their text takes too long"
                break
    except LineTooLong as error:
        reading.problem = str(error)


def pages(blocks: Iterable[str]) -> Iterator[Page]:
    held = ""
    start = 0
    for block in blocks:
        dropped = max(0, start - CONTEXT)
        held = held[dropped:] + block
        start -= dropped
        while len(held) - start > PAGE + OVERRUN + CONTEXT:
            end = held.find("\n", start + PAGE, start + PAGE + OVERRUN) + 1
            if not end:
                end = next_gap(held, start + PAGE)
            after = held[end : end + CONTEXT]
            yield Page(held[max(0, start - CONTEXT) : start], held[start:end], after)
            start = end
    yield Page(held[max(0, start - CONTEXT) : start], held[start:], "")


def marked(page: Page, highlighter: Highlighter) -> tuple[str, tuple[Span, ...]]:
    before, text, after = map(highlighter.clean, page)
    whole = before + text + after
    marks = highlighter.marks(whole) if highlighter.terms_in(text) else []
    return window(whole, marks, len(before), len(before) + len(text))


def excerpts_from(
    first: int, text: Iterable[str], fields: dict[str, str], highlighter: Highlighter
) -> Iterator[Excerpt]:
    for number, page in islice(enumerate(pages(text), 1), first - 1, None):
        yield Excerpt(fields, *marked(page, highlighter), page=number, is_last=not page.after)
