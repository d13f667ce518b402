"""The views of a query's results, of one document's text, and of one term's postings."""

from __future__ import annotations

import math
import time

from invindex.errors import InputError
from invindex.messages import counted
from invindex.page.addresses import (
    DEEPEST_RESULT,
    DOCUMENT,
    HOME,
    LAST_PAGE,
    TERM,
    PageRequest,
    link,
)
from invindex.page.frame import FORM, View, pager
from invindex.page.markup import Html, definitions, isolated, language_of, table, tag, with_marks
from invindex.search.answers import with_no_match
from invindex.search.searcher import Searcher
from invindex.search.session import Hit

MOST_TERMS = 12  # No more of a query's terms are shown.
LONGEST_VALUE = 160  # A result shows up to this many characters of a field.

TITLES = ("title", "subject")
POSTINGS_ON_PAGE = 100


def results(index: Searcher, request: PageRequest, notes: list[str]) -> View:
    query = request.query()
    sort = request.text("sort")
    top = request.top()
    page = request.number("page", 1, DEEPEST_RESULT // top)
    skip = (page - 1) * top
    started = time.perf_counter()
    found = index.results(query, top, skip, sort or None)
    milliseconds = math.ceil(1000 * (time.perf_counter() - started))
    pages = math.ceil(found.total / top)
    if not found.total:
        notes[:] = with_no_match(notes)
    elif page > pages:
        raise InputError(f"the results end on page {pages:,}")
    is_deepest = page == DEEPEST_RESULT // top
    if is_deepest and page < pages:
        notes.append(f"only the first {page * top:,} results have pages; the command gives all")

    def address(number: int) -> str:
        return link(HOME, q=query, sort=sort, top=request.text("top"), page=number)

    previous = address(page - 1) if page > 1 else None
    following = address(page + 1) if page < pages and not is_deepest else None
    heading = tag("h1", counted(found.total, "hit"), tag("small", f" in {milliseconds:,} ms"))
    order = order_menu(found.fields, sort) if found.fields and found.total else None
    items = [result(hit, fields, query) for hit, fields in found.hits]
    content = [
        tag("div", heading, order, class_="summary"),
        term_links(found.terms) if found.terms else None,
        tag("ol", items, start=skip + 1, class_="results") if items else None,
        pager(f"Page {page:,} of {pages:,}", previous, following) if pages > 1 else None,
    ]
    return View(query, content, is_start=not found.total)


def order_menu(fields: list[str], sort: str) -> Html:
    labels = {"": "best match"}
    for field in fields:
        labels[field] = f"{field}, ascending"
        labels[f"{field}:desc"] = f"{field}, descending"
    chosen = sort.casefold().replace(":asc", "")
    options = [
        tag("option", label, value=value, selected=value.casefold() == chosen)
        for value, label in labels.items()
    ]
    return tag(
        "div",
        tag("label", "Order by", for_="sort"),
        # After Back, a browser would otherwise show the last choice, not the page's order.
        tag("select", options, id="sort", name="sort", form=FORM, autocomplete="off"),
        tag("button", "Sort", form=FORM),
        class_="order",
    )


def term_links(dfs: dict[str, int]) -> Html:
    shown = list(dfs)
    if len(shown) > MOST_TERMS:
        shown = sorted(dfs, key=dfs.__getitem__, reverse=True)[:MOST_TERMS]
    links = []
    for term in shown:
        df = tag("small", f" {dfs[term]:,}", title=f"in {counted(dfs[term], 'document')}")
        links.append(tag("a", isolated(term), df, href=link(TERM, term=term)))
    others = len(dfs) - len(shown)
    rest = tag("span", f"and {others:,} more") if others else None
    return tag("p", tag("span", "Terms"), links, rest, class_="terms")


def result(hit: Hit, fields: dict[str, str], query: str) -> Html:
    title, others = split_title(fields)
    title = shortened(title) or hit.doc
    address = link(DOCUMENT, name=hit.doc, q=query) + "#match"
    name = [isolated(hit.doc), " · "] if title != hit.doc else None
    snippet = None
    if hit.snippet:
        marked = with_marks(hit.snippet, hit.highlights)
        snippet = tag("p", marked, class_="snippet", dir="auto", lang=language_of(hit.snippet))
    return tag(
        "li",
        tag("h2", tag("a", title, href=address), lang=language_of(title)),
        tag("p", name, f"score {hit.score:.4f}", class_="about"),
        snippet,
        field_list({key: shortened(value) for key, value in others.items()}),
        dir="auto",  # The title, which comes first, decides it.
    )


def shortened(value: str) -> str:
    if len(value) > LONGEST_VALUE:
        return value[:LONGEST_VALUE] + "…"
    return value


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


def document(index: Searcher, request: PageRequest) -> View:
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


def postings(index: Searcher, request: PageRequest) -> View:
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
