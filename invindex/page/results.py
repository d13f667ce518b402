"""The view of a query's results."""

from __future__ import annotations

import math
import time

from invindex.errors import InputError
from invindex.messages import counted
from invindex.page.addresses import DEEPEST_RESULT, DOCUMENT, HOME, TERM, Request, link
from invindex.page.documents import field_list, split_title
from invindex.page.frame import FORM, View, pager
from invindex.page.markup import Html, isolated, language_of, tag, with_marks
from invindex.search.answers import with_no_match
from invindex.search.searcher import Searcher
from invindex.search.session import Hit

MOST_TERMS = 12  # So many of a query's terms are shown.
LONGEST_VALUE = 160  # A result shows so many characters of a field.


def results(index: Searcher, request: Request, notes: list[str]) -> View:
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
