"""What a query asks for, in an index's terms."""

from __future__ import annotations

from typing import Iterable, Iterator, NamedTuple, Union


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


Query = Union[Phrase, Group]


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
    elif with_negated or not is_negation(query):
        for member in query.members:
            yield from phrases(member, with_negated)
