"""The views of one document's text, and of one term's postings."""

from __future__ import annotations

import math

from invindex.errors import InputError
from invindex.messages import counted
from invindex.page.addresses import DOCUMENT, LAST_PAGE, TERM, Request, link
from invindex.page.frame import View, pager
from invindex.page.markup import Html, definitions, isolated, language_of, table, tag, with_marks
from invindex.search.searcher import Searcher

TITLES = ("title", "subject")
POSTINGS_ON_PAGE = 100


def split_title(fields: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Return the title, which is empty if there is none, and the other fields."""
    for title in TITLES:
        for name, value in fields.items():
            if name.casefold() == title and value.strip():
                others = dict(fields)
                del others[name]
                return value, others
    return "", fields


def field_list(fields: dict[str, str]) -> Html | None:
    if not fields:
        return None
    pairs = []
    for name, values in fields.items():
        first, *others = map(isolated, values.split("\n"))
        pairs.append((name, [first, *(["; ", other] for other in others)]))
    return definitions(pairs, "fields")


def document(index: Searcher, request: Request) -> View:
    name = request.text("name")
    query = request.query()
    term = request.text("term")
    is_exact = bool(request.text("page"))
    first = request.number("page" if is_exact else "from", 1, LAST_PAGE)
    excerpt = index.excerpt(name, query, term, first, seek=not is_exact)
    title, fields = split_title(excerpt.fields)
    title = title or name

    def address(**place: int) -> str:
        return link(DOCUMENT, name=name, q=query, term=term, **place)

    pages = None
    if excerpt.page > 1 or not excerpt.is_last:
        previous = address(page=excerpt.page - 1) if excerpt.page > 1 else None
        following = None if excerpt.is_last else address(page=excerpt.page + 1)
        next_match = None
        if following and (query or term):
            later = address(**{"from": excerpt.page + 1})
            next_match = tag("a", "Next page with a match", href=f"{later}#match")
        pages = pager(f"Page {excerpt.page:,}", previous, following, next_match)
    text = None
    if excerpt.text is not None:
        marked = with_marks(excerpt.text, excerpt.highlights, first_id="match")
        text = tag("div", marked, class_="text", lang=language_of(excerpt.text))
    content = [
        tag("h1", title, lang=language_of(title)),
        tag("p", isolated(name), class_="about") if title != name else None,
        field_list(fields),
        pages,
        text,
        pages,
    ]
    return View(title, tag("article", content, dir="auto"))


def postings(index: Searcher, request: Request) -> View:
    term = request.text("term")
    page = request.number("page", 1, LAST_PAGE)
    found = index.some_postings(term, POSTINGS_ON_PAGE, (page - 1) * POSTINGS_ON_PAGE)
    pages = math.ceil(found.df / POSTINGS_ON_PAGE)
    if not found.df:
        raise InputError(f"the index has no term '{term}'")
    if page > pages:
        raise InputError(f"the postings end on page {pages:,}")
    rows = []
    for name, count in found.counts.items():
        address = link(DOCUMENT, name=name, term=term) + "#match"
        rows.append([tag("a", isolated(name), href=address), f"{count:,}"])
    previous = link(TERM, term=term, page=page - 1) if page > 1 else None
    following = link(TERM, term=term, page=page + 1) if page < pages else None
    spread = f"{counted(found.total, 'occurrence')} in {counted(found.df, 'document')}"
    content = [
        tag("h1", "Postings of ", isolated(term)),
        tag("p", spread, class_="about"),
        table(["Document", "Occurrences"], rows, "counts"),
        pager(f"Page {page:,} of {pages:,}", previous, following) if pages > 1 else None,
    ]
    return View(f"Postings of {term}", content)
