"""Keeps what mwparserfromhell gets small enough for it.

It takes up to 300 bytes of memory for each character. And for each bracket or tag that is never
closed, it reads all the rest of its text.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import Iterator

from invindex.inputs.markup import NO_CONTENT

PIECE = 100_000  # A piece ends at the first chance after so many characters.
MOST_REREAD = 50_000_000  # The parser may read so many characters again, which takes a few seconds.
CLOSERS = {"}}": "{{", "]]": "[[", "\n|}": "\n{|", "-->": "<!--", "]": "["}
TABLE = "\n{|"
CHANCES = ("\n==", "\n|-", "\n*")  # These start a section, a row of a table, and an item of a list.
UNBROKEN = ("{{", "[[", "<!--", "<ref")  # No piece ends inside one of these.
MARK = re.compile(
    r"\{\{|\}\}|\[\[|\]\]|\[(?=[A-Za-z]*:|//)|\]|<!--|-->|\n(?:\{\||\|\}(?!\})|==|\|-|\*)|</?\w+|/>"
)


def brackets(text: str) -> Iterator[tuple[re.Match[str], str, bool]]:
    """Yield each mark, the opener of its kind of bracket or tag, and whether it closes one."""
    last_tag = ""
    for match in MARK.finditer(text):
        mark = match[0].lower()
        if mark in CLOSERS:
            yield match, CLOSERS[mark], True
        elif mark == "/>":
            yield match, last_tag, True
        elif mark.startswith("</") and mark[2:] not in NO_CONTENT:  # </br> is taken for <br>.
            yield match, f"<{mark[2:]}", True
        else:
            if mark.startswith("<"):
                last_tag = mark
            yield match, mark, False


def in_pieces(text: str) -> Iterator[str]:
    """A table that goes on is closed in one piece, and opened again in the next."""
    if len(text) < 2 * PIECE:
        yield text
        return
    start = 0
    tables = 0
    unclosed: Counter[str] = Counter()
    for match, opener, is_closer in brackets(text):
        unclosed[opener] = max(0, unclosed[opener] + (-1 if is_closer else 1))
        is_due = match[0] in CHANCES and match.start() > start + PIECE
        if is_due and not any(unclosed[one] for one in UNBROKEN):
            yield TABLE * tables + text[start : match.start()] + "\n|}" * unclosed[TABLE]
            start = match.start()
            tables = unclosed[TABLE]
    yield TABLE * tables + text[start:]


def without_endless_markup(text: str) -> str:
    """If too much is never closed, make spaces of all brackets or tags of the worst kinds."""
    at_most = text.count("{") + text.count("[") + text.count("<")
    if at_most * len(text) <= MOST_REREAD:
        return text
    waiting: list[str] = []
    for _, opener, is_closer in brackets(text):
        if is_closer and waiting[-1:] == [opener]:  # Of two that cross, one is never closed.
            waiting.pop()
        elif not is_closer and opener not in CHANCES and opener[1:] not in NO_CONTENT:
            waiting.append(opener)
    if len(waiting) * len(text) <= MOST_REREAD:
        return text
    unclosed = Counter(waiting)
    allowed = MOST_REREAD / len(text) / len(unclosed)  # Each kind may have so many.
    return MARK.sub(lambda match: " " if unclosed[match[0].lower()] > allowed else match[0], text)
