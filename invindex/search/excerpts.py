"""Gives a document's stored text a page at a time, with the matches of a query."""

from __future__ import annotations

from itertools import islice
from typing import Iterable, Iterator, NamedTuple

from invindex.errors import InputError
from invindex.search.best_lines import next_gap
from invindex.search.highlighting import Highlighter, Span, window
from invindex.search.query.nodes import Or, Query
from invindex.search.session import Session

PAGE = 10_000  # A page has so many characters, and then goes on to the end of its line.
OVERRUN = 4000  # A line that goes on for longer is cut between two words.
CONTEXT = 300  # So much is read on either side, for a phrase that goes over a page's end.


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


def excerpt_of(session: Session, name: str, query: Query | None, first: int, seek: bool) -> Excerpt:
    """Give the page `first` or, with `seek`, the first from there on that has a match."""
    shards = session.shards
    home, number = shards.locate(name)
    index = shards.owners[home]
    fields = shards.fields_of(home, number)
    if not index.manifest.settings.store:
        session.say(f"this index has no text; build it again: {index.rebuilding(with_text=True)}")
        return Excerpt(fields)
    query = query or Or([])
    vocabulary = session.vocabulary
    vocabulary.look_up(query.choices())
    if shards.without_positions:  # The words of a phrase have then matched anywhere.
        query = Or([word for phrase in query.phrases(False) for word in phrase.words()])
    highlighter = Highlighter(index.manifest, query, vocabulary)
    numbered = enumerate(pages(shards.segments[home].stored_text(number)), 1)
    excerpts = (
        Excerpt(fields, *marked(page, highlighter), page=at, is_last=not page.after)
        for at, page in islice(numbered, first - 1, None)
    )
    asked = next(excerpts, None)
    if not asked:
        raise InputError(f"'{name}' has no page {first:,}")
    if asked.highlights or not seek:
        return asked
    if highlighter.terms:
        for later in excerpts:
            if later.highlights:
                return later
    if first > 1:
        session.say("the rest of the text has no match")
    return asked
