"""Finds the line of a text that best shows a query."""

from __future__ import annotations

import re
from typing import Iterable, Iterator

from invindex.inputs.streams import BLOCK
from invindex.search.highlighting import WIDTH, Highlighter

PASSAGE = 4000  # A long line is judged in pieces of about so many characters.


class Reading:
    """What has been found in one document so far."""

    def __init__(self, attainable: int) -> None:
        self.attainable = attainable  # No line can have more of the query's words and phrases.
        self.fingerprint = 0
        self.merit = (0, 0)
        self.line = ""
        self.problem = ""  # This says why it can have no snippet.

    def is_best(self) -> bool:
        return bool(self.line) and self.merit[0] >= self.attainable


def look_for_best(lines: str, reading: Reading, highlighter: Highlighter) -> None:
    if highlighter.has_filter and not reading.line:  # The text need not have any word of the query.
        reading.line = lines.lstrip()[:PASSAGE].partition("\n")[0]
    if reading.is_best() or not highlighter.terms_in(lines):
        return
    for line in lines.split("\n"):
        for passage in passages(line):
            if (merit := highlighter.merit(passage)) > reading.merit:
                reading.merit = merit
                reading.line = passage
            if reading.is_best():
                return


def passages(line: str) -> Iterator[str]:
    """A long line in overlapping pieces, since judging a text takes eighty times its size."""
    start = 0
    while len(line) - start > 2 * PASSAGE:
        yield line[start : next_gap(line, start + PASSAGE + WIDTH)]
        start = next_gap(line, start + PASSAGE)
    yield line[start:]


def next_gap(line: str, at: int) -> int:
    """The nearest place from here on that is not inside a word, if there is one nearby."""
    for gap in (r"\s", r"\W"):
        if found := re.compile(gap).search(line, at, at + WIDTH):
            return found.start()
    return at


def paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """Join short lines into blocks, which are quicker to analyse."""
    held: list[str] = []
    size = 0
    for line in lines:
        held.append(line)
        size += len(line) + 1
        if size > BLOCK:
            yield "\n".join(held)
            held = []
            size = 0
    if held:
        yield "\n".join(held)
