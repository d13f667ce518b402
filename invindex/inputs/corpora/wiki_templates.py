"""Which parameters of a template are words of its article.

A dump does not say what a template shows, and each language has its own names for them. So the
rules go by where a template stands, and by what its values look like.
"""

from __future__ import annotations

import re
from enum import Enum
from typing import NamedTuple

LEAST_PROSE = 4  # Prose has at least so many words.
SURELY_PROSE = 20  # A value with so many words is more than a title.
# Scripts without spaces have about two characters in a word.
WORD = re.compile(
    r"[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]{1,2}|(?<!\S)\W{0,3}[^\W\d_]+\W{0,3}(?!\S)"
)
SENTENCE_END = re.compile(r"[.!?…。！？؟।]\W{0,3}\Z")
ADDRESS_OR_FILE = re.compile(
    r"(?i)(?:https?:)?//\S*|.*\.(?:jpe?g|png|svg|gif|tiff?|og[agv]|wav|mid|webm|pdf)"
)
DATE = re.compile(r".{0,16}\b[12]\d{3}[a-z]?\b.{0,6}")
TITLE = re.compile(r"(?i)t[ií]t(?:le|el|re|ulo|olo)")
SWITCHES = ("y", "n", "yes", "no", "on", "off")
LANGUAGE_CODE = re.compile(r"(?:[a-z]{2}|grc)(?:-[A-Za-z]+)*")


class Position(Enum):
    ALONE = "on a line with no other words, as a box or a quotation is"
    IN_TEXT = "in running text"
    ATTACHED = "right after a word or a full stop, as the mark of a footnote is"


class Parameters(NamedTuple):
    """The values have no markup."""

    unnamed: list[str]
    named: dict[str, str]


def shown_values(parameters: Parameters, position: Position) -> list[str]:
    if position is Position.ATTACHED and is_author_and_year(parameters.unnamed):
        return [value for value in parameters.named.values() if is_sentence(value)]
    values = shown_unnamed(parameters.unnamed, position) + shown_named(parameters.named, position)
    return [value for value in values if value and not ADDRESS_OR_FILE.fullmatch(value)]


def shown_unnamed(values: list[str], position: Position) -> list[str]:
    if len(values) > 1 and LANGUAGE_CODE.fullmatch(values[0]):
        values = values[1:]
    if position is Position.ALONE:
        return values if any(map(is_phrase, values)) else []
    return values


def shown_named(named: dict[str, str], position: Position) -> list[str]:
    """Most are settings, or the parts of a citation, which has an address or a date."""
    named = {name: value for name, value in named.items() if not TITLE.fullmatch(name)}
    values = named.values()
    if any(ADDRESS_OR_FILE.fullmatch(value) or DATE.fullmatch(value) for value in values):
        return [value for value in values if is_sentence(value)]
    if position is Position.ALONE:
        return [value for value in values if is_prose(value)]
    return [value for name, value in named.items() if is_prose(value) or is_symbol(name, value)]


def is_symbol(name: str, value: str) -> bool:
    """It is a unit, as in {{val|3|u=kg}}, or a word of another language. No setting looks so."""
    return not value.isascii() or (len(name) == 1 and value not in SWITCHES)


def is_author_and_year(values: list[str]) -> bool:
    return len(values) > 1 and bool(WORD.match(values[0]) and DATE.fullmatch(values[-1]))


def is_phrase(value: str) -> bool:
    words = len(WORD.findall(value))
    return words >= LEAST_PROSE or (words > 1 and bool(SENTENCE_END.search(value)))


def is_prose(value: str) -> bool:
    """In a list of names, most words have a capital."""
    words = WORD.findall(value)
    return is_phrase(value) and 2 * sum(word == word.lower() for word in words) >= len(words)


def is_sentence(value: str) -> bool:
    words = len(WORD.findall(value))
    is_whole = words >= LEAST_PROSE and bool(SENTENCE_END.search(value))
    return (is_whole or words >= SURELY_PROSE) and is_prose(value)
