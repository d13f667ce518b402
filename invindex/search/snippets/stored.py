"""Reads a document's stored text: for its snippet, or a page at a time with its matches."""

from __future__ import annotations

from itertools import islice
from typing import Iterable, Iterator, NamedTuple

from invindex.index.segment import Segment
from invindex.inputs.bytes.text import LineTooLong, split_lines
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

PAGE = 10_000  # A page has this many characters, and then goes on to the end of its line.
OVERRUN = 4000  # A line that goes on for longer is cut between two words.
CONTEXT = 300  # This much is read on either side, for a phrase that goes over a page's end.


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
