"""Cuts a mailbox into messages. Python's own reader needs a file, and cuts at every "From "."""

from __future__ import annotations

import re
from typing import Iterable, Iterator

# Not every program escapes a line of the text that starts with "From ". So a line starts a message
# only if it has the whole usual date, or else looks much like that and comes before a header.
USUAL_START = re.compile(r"From \S.{0,300} [A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d? +\d\d?:\d\d")
POSSIBLE_START = re.compile(r"From (?:\S*|.{0,300}(?:\d:\d\d.{0,40}| \d{4}))\s*\Z")
HEADER_NAME = r"([!-9;-~]+)[ \t]*:"
HEADER = re.compile(HEADER_NAME)
LINE_ENDS = ("\n", "\r")


def marked_lines(lines: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Yield each line, and whether it is the one that starts a message."""
    rest = iter(lines)
    previous = "\n"
    line = next(rest, "")
    while line:
        following = next(rest, "")
        is_start = False
        if line.startswith("From ") and previous.endswith(LINE_ENDS):
            is_start = starts_message(line, following)
        yield line, is_start
        previous = line
        line = following


def starts_message(line: str, following: str) -> bool:
    if USUAL_START.match(line):
        return True
    return bool(POSSIBLE_START.match(line) and HEADER.match(following))
