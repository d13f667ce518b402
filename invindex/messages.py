"""Helps to word what the commands say."""

from __future__ import annotations

from typing import Iterable

MOST_LISTED = 60
LONGEST_LISTED = 120
WIDE_SPACES = "\xa0\u3000"  # They are harmless, although Python does not call them printable.


def printable(text: str) -> str:
    """Spell out control characters, so that a name or a document cannot steer the terminal."""
    shown = []
    for character in text:
        if character.isprintable() or character in WIDE_SPACES:
            shown.append(character)
        else:
            shown.append(ascii(character)[1:-1])
    return "".join(shown)


def counted(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def listed(names: Iterable[str]) -> str:
    shown = [name[:LONGEST_LISTED] for name in dict.fromkeys(names)]
    if len(shown) > MOST_LISTED:
        return f"{', '.join(shown[:MOST_LISTED])} and {len(shown) - MOST_LISTED:,} more"
    return ", ".join(shown)
