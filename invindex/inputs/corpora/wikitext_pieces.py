"""Keeps what mwparserfromhell gets small enough for it.

It takes up to 300 bytes of memory for each character. And for each bracket or tag that is never
closed, it reads all the rest of its text.
"""

from __future__ import annotations

import re
from typing import Counter, Iterator

from invindex.inputs.markup import NO_CONTENT

PIECE = 100_000  # A piece ends at the first chance after so many characters.
MOST_REREAD = 50_000_000  # The parser may read so many characters again, which takes a few seconds.
CLOSERS = {"}}": "{{", "]]": "[[", "\n|}": "\n{|", "-->": "<!--"}
TABLE = "\n{|"
CHANCES = ("\n==", "\n|-", "\n*")  # These start a section, a row of a table, and an item of a list.
UNBROKEN = ("{{", "[[", "<!--", "<ref")  # No piece ends inside one of these.
MARK = re.compile(r"\{\{|\}\}|\[\[|\]\]|<!--|-->|\n(?:\{\||\|\}(?!\})|==|\|-|\*)|</?\w+|/>")


class Unclosed(Counter[str]):
    """How many brackets or tags of each kind are open."""

    last_tag = ""

    def add(self, mark: str) -> None:
        mark = mark.lower()
        if mark in CLOSERS:
            self.close(CLOSERS[mark])
        elif mark.startswith("</"):
            self.close(f"<{mark[2:]}")
        elif mark == "/>":
            self.close(self.last_tag)
        elif mark not in CHANCES:
            if mark[1:] not in NO_CONTENT:
                self[mark] += 1
            if mark.startswith("<"):
                self.last_tag = mark

    def close(self, opener: str) -> None:
        self[opener] = max(0, self[opener] - 1)


def in_pieces(text: str) -> Iterator[str]:
    """A table that goes on is closed in one piece, and opened again in the next."""
    if len(text) < 2 * PIECE:
        yield text
        return
    start = 0
    tables = 0
    unclosed = Unclosed()
    for match in MARK.finditer(text):
        unclosed.add(match[0])
        is_due = match[0] in CHANCES and match.start() > start + PIECE
        if is_due and not any(unclosed[opener] for opener in UNBROKEN):
            yield TABLE * tables + text[start : match.start()] + "\n|}" * unclosed[TABLE]
            start = match.start()
            tables = unclosed[TABLE]
    yield TABLE * tables + text[start:]


def without_endless_markup(text: str) -> str:
    """If too much is never closed, make spaces of all brackets or tags of the worst kinds."""
    at_most = text.count("{") + text.count("[[") + text.count("<")
    if at_most * len(text) <= MOST_REREAD:
        return text
    unclosed = Unclosed()
    for mark in MARK.findall(text):
        unclosed.add(mark)
    if sum(unclosed.values()) * len(text) <= MOST_REREAD:
        return text
    allowed = MOST_REREAD / len(text) / len(+unclosed)  # Each kind may have so many.
    return MARK.sub(lambda match: " " if unclosed[match[0].lower()] > allowed else match[0], text)
