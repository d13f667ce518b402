"""--delete: removes each match of a pattern before the text is cut."""

from __future__ import annotations

import re
from typing import Iterable, Iterator

from invindex.inputs.decoding import UNREADABLE, split_lines
from invindex.inputs.streams import in_blocks


def delete_in_lines(pattern: re.Pattern[str], text: Iterable[str]) -> Iterator[str]:
    for line in split_lines(text):
        # A bad byte stays, so that its word is dropped and counted.
        pieces = [pattern.sub("", piece) for piece in line.split(UNREADABLE)]
        yield from in_blocks(UNREADABLE.join(pieces) + "\n")


def delete_within_line(pattern: re.Pattern[str], words: str) -> str:
    """Return what is left of some words in the middle of a line, where ^ and $ never match."""
    padded = f" {words} \0"
    kept = []
    start = 1
    for match in pattern.finditer(padded, start):
        kept.append(padded[start : match.start()])
        start = match.end()
    kept.append(padded[start:])
    return "".join(kept).rstrip("\0")
