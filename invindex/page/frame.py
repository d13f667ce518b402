"""What every view has around it: the search box, the notes beside it, and the query syntax."""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path
from typing import NamedTuple

from invindex.errors import describe
from invindex.page.addresses import HOME, link
from invindex.page.markup import Content, Html, isolated, language_of, table, tag, with_marks
from invindex.search.query.lexer import QueryError

STYLE = Html(Path(__file__).with_name("style.css").read_text("utf-8"))
STYLE_HASH = base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()
# Even if some text did become markup, it could neither run nor fetch anything.
POLICY = (
    f"default-src 'none'; style-src 'sha256-{STYLE_HASH}'; img-src data:; form-action 'self';"
    " base-uri 'none'; frame-ancestors 'none'"
)
FORM = "search"  # A view names this to add a control to the search box.
SYNTAX = {
    "coal mine": "either word",
    "coal AND mine": "both words",
    "coal -gas": "coal, and no gas; NOT does the same",
    "+coal mine": "coal; mine only adds to the score",
    "(coal OR gas) AND mine": "what the brackets say; operators are in capitals",
    "miner*": "a term that starts so",
    '"gas explosion"': "the words in a row, in an index built with --positions",
    "subject:shuttle": "the word in that field",
    "date>=1993-04": "a field that compares so",
    "date:1993-04-01..1993-04-30": "a field in that range",
    "doc:science/*": "a name that matches the glob",
}


class View(NamedTuple):
    title: str
    content: Content = None
    is_start: bool = False  # The cursor is then put into the search box.


def framed(view: View, indexes: str, query: str, notes: list[str], error: Exception | None) -> str:
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{view.title} · invindex"),
        tag("link", rel="icon", href="data:,"),
        tag("style", STYLE),
    ]
    name = tag("p", tag("a", "invindex", href=link(HOME)), isolated(indexes), class_="name")
    said = [tag("p", note, class_="note", role="status") for note in notes]
    header = tag(
        "header",
        name,
        search_box(query, has_focus=view.is_start or bool(error)),
        tag("div", said, error_line(error) if error else None, id="said"),
        syntax(),
    )
    body = tag("body", header, tag("main", view.content))
    return "<!DOCTYPE html>" + tag("html", tag("head", head), body, lang="en")


def search_box(query: str, has_focus: bool) -> Html:
    box = tag(
        "input",
        type="search",
        name="q",
        value=query,
        dir="auto",
        lang=language_of(query),
        placeholder="Search this index",
        aria_label="Query",
        aria_describedby="said",
        autofocus=has_focus,
        autocomplete="off",
        autocapitalize="none",
        spellcheck="false",
    )
    return tag("form", box, tag("button", "Search"), id=FORM, action=link(HOME), role="search")


def error_line(error: Exception) -> Html:
    place = None
    if isinstance(error, QueryError):
        _, query, offset = error.arguments
        # The space stands for what is missing at the end.
        place = tag("code", with_marks(f"{query} ", [(offset, offset + 1)]), dir="auto")
    return tag("p", describe(error), place, class_="error", role="alert")


def syntax() -> Html:
    rows = [(tag("code", example), meaning) for example, meaning in SYNTAX.items()]
    examples = table(["Query", "Finds documents with"], rows, "syntax")
    return tag("details", tag("summary", "Query syntax"), examples)


def pager(position: str, previous: str | None, following: str | None, *more: Content) -> Html:
    """`previous` and `following` are the addresses of those pages, if there are any."""
    return tag(
        "nav",
        tag("a", "Previous", href=previous, rel="prev") if previous else None,
        tag("span", position),
        tag("a", "Next", href=following, rel="next") if following else None,
        more,
        aria_label="Pages",
    )
