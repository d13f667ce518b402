"""What a query asks for, in an index's terms."""

from __future__ import annotations

import re
from typing import Any, Iterable, Iterator, NamedTuple, Union


class Prefix(NamedTuple):
    start: bytes
    stem: bytes  # The stem of "mining" is "mine", which mining* must find too.


class Choice(NamedTuple):
    """One typed word that the index may hold in several forms."""

    terms: tuple[bytes, ...]
    starts: tuple[bytes, ...] = ()  # Each term that starts with one of these counts too.


Wanted = Union[bytes, Prefix, Choice]


class Phrase(NamedTuple):
    """Terms at fixed distances. A word is a phrase of one."""

    placed: list[tuple[int, Wanted]]


class Group(NamedTuple):
    """AND, OR, NOT, or MAYBE: the first member must match, and the second adds to its score."""

    operator: str
    members: list[Query]


class FieldWords(NamedTuple):
    field: str
    placed: tuple[tuple[int, Wanted], ...]  # This is as in a Phrase.


class FieldRange(NamedTuple):
    field: str
    # For each type of value, this has the first that matches, and the first after it that does not.
    spans: tuple[tuple[str, Any, Any], ...]


class NameGlob(NamedTuple):
    pattern: re.Pattern[str]


Filter = Union[FieldWords, FieldRange, NameGlob]  # It adds nothing to a score.
Query = Union[Phrase, Group, Filter]


def group(operator: str, members: Iterable[Query | None]) -> Query | None:
    """A part that has no terms, such as a stop word, is None, and drops out."""
    kept = [member for member in members if member is not None]
    if not kept:
        return None
    return kept[0] if len(kept) == 1 and operator != "NOT" else Group(operator, kept)


def is_negation(query: Query) -> bool:
    return isinstance(query, Group) and query.operator == "NOT"


def phrases(query: Query, with_negated: bool) -> Iterator[Phrase]:
    if isinstance(query, Phrase):
        yield query
    elif isinstance(query, Group) and (with_negated or not is_negation(query)):
        for member in query.members:
            yield from phrases(member, with_negated)


def leaves(query: Query) -> Iterator[Phrase | Filter]:
    if isinstance(query, Group):
        for member in query.members:
            yield from leaves(member)
    else:
        yield query


def only_filters(query: Query | None) -> bool:
    return query is not None and not any(phrases(query, with_negated=True))


def has_filter(query: Query) -> bool:
    return not all(isinstance(leaf, Phrase) for leaf in leaves(query))
