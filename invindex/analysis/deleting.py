"""--delete: removes each match of a pattern before the text is cut."""

from __future__ import annotations

import re
from typing import Callable, Iterable, Iterator

from invindex.inputs.bytes.streams import in_blocks
from invindex.inputs.bytes.text import UNREADABLE, split_lines


def delete_in_lines(
    pattern: re.Pattern[str], text: Iterable[str], on_match: Callable[[], None]
) -> Iterator[str]:
    for line in split_lines(text):
        # A bad byte stays, so that its word is dropped and counted.
        kept = UNREADABLE.join([pattern.sub("", piece) for piece in line.split(UNREADABLE)])
        if len(kept) < len(line):
            on_match()
        yield from in_blocks(kept + "\n")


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
