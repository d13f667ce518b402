"""--sort: orders the documents that match by a field.

A document with several values stands at its first in that order. Numbers come before dates, dates
before other text, and documents without the field last. Ties are in the order of the names.
"""

from __future__ import annotations

from itertools import compress
from typing import Any, Iterator, NamedTuple, Sequence

from invindex.errors import InputError
from invindex.index.segment import Segment
from invindex.index.values import TYPES
from invindex.messages import listed
from invindex.search.query.nodes import Query
from invindex.search.rank.bm25 import Scores
from invindex.search.ranking import Found, Ranker

NO_VALUE = len(TYPES)  # This stands in the place of a type.


class Order(NamedTuple):
    field: str
    is_descending: bool


class Placed(NamedTuple):
    rank_of_type: int
    key: Any
    found: Found


def as_order(text: str, fields: Sequence[str]) -> Order:
    field, _, direction = text.partition(":")
    if direction.lower() not in ("", "asc", "desc"):
        raise InputError(f"to sort, name a field, or a field and :desc; '{text}' is neither")
    if field.casefold() not in map(str.casefold, fields):
        has = f"it has {listed(fields)}" if fields else "build it again with --field"
        raise InputError(f"this index has no field '{field}' to sort by: {has}")
    return Order(field, direction.lower() == "desc")


def first_by_field(ranker: Ranker, query: Query, order: Order, top: int) -> list[Found]:
    """Return the first `top` documents, or all if that is 0."""
    ranker.vocabulary.look_up(query.choices())
    first: list[Placed] = []
    for home, scorer, scope in ranker.windows(query):
        segment = ranker.segments[home]
        scores = query.scores(scorer, scope)
        keys = first_keys(segment, scores, order, top or len(scores))
        numbers = sorted(keys)
        for number, name in zip(numbers, segment.names(numbers)):
            first.append(Placed(*keys[number], (-scores[number], name, home, number)))
        if top:
            first = in_order(first, order)[:top]
    return [placed.found for placed in in_order(first, order)]


def in_order(placed: list[Placed], order: Order) -> list[Placed]:
    """Each sort keeps the order of its ties."""
    placed.sort(key=lambda one: one.found[1:])
    placed.sort(key=lambda one: (one.rank_of_type, one.key), reverse=order.is_descending)
    placed.sort(key=lambda one: one.rank_of_type)
    return placed


def first_keys(
    segment: Segment, scores: Scores, order: Order, top: int
) -> dict[int, tuple[int, Any]]:
    """Return the rank of the type and the key of at least the first `top` documents."""
    keys: dict[int, tuple[int, Any]] = {}
    last = None
    for place, number in matching_values(segment, scores, order):
        # Going down, the lowest names of a tie come last, so all of the last tie is needed.
        if len(keys) >= top and (place != last or not order.is_descending):
            return keys
        keys.setdefault(number, place)
        last = place
    for number in sorted(scores.keys() - keys.keys())[: max(0, top - len(keys))]:
        keys[number] = (NO_VALUE, 0)
    return keys


def matching_values(
    segment: Segment, scores: Scores, order: Order
) -> Iterator[tuple[tuple[int, Any], int]]:
    if not scores:
        return
    step = -1 if order.is_descending else 1
    for rank, value_type in enumerate(TYPES):
        for chunk in range(segment.value_chunks(order.field, value_type))[::step]:
            keys, numbers = segment.values(order.field, value_type, chunk)
            matching = list(compress(zip(keys, numbers), map(scores.__contains__, numbers)))
            for key, number in matching[::step]:
                yield (rank, key), number
