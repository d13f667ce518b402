"""Reads a range of a field's values, such as date:1993-04..1993-05 or score>10."""

from __future__ import annotations

import math
import re
from typing import Any, NamedTuple

from invindex.index.values import DATES, NUMBERS, TEXTS, as_key
from invindex.search.clauses import FieldRange
from invindex.search.query_words import WordError

LAST = "\U0010ffff"  # A prefix with this after it comes after every text that starts so.
YEAR = r"[0-9]{4}"
EXAMPLES = {NUMBERS: "numbers, such as 10 or 2.5", DATES: "dates, such as 1993-04 or 1993-04-20"}


class After(NamedTuple):
    """It stands between a number and every larger one. Bisection asks only what is below it."""

    number: float

    def __gt__(self, other: Any) -> bool:
        return bool(self.number >= other)


def as_range(field: str, bounds: list[tuple[str, str]], types: set[str]) -> FieldRange:
    """A bound is an operator and a value. The index has values of these types in the field."""
    readings = [readings_of(value) for _, value in bounds]
    if all(value_type != TEXTS for reading in readings for value_type in reading):
        possible = set(readings[0]).intersection(*readings)
    else:  # One end is a text, so the other is compared as one too.
        readings = [{TEXTS: value} for _, value in bounds]
        possible = {TEXTS}
    if not possible:
        raise WordError("one end of this range is a number, and the other a date")
    if types and types.isdisjoint(possible):
        held = [EXAMPLES[value_type] for value_type in EXAMPLES if value_type in types]
        raise WordError(
            f"'{field}' holds {' and '.join(held) or 'neither numbers nor dates like 1993-04-20'},"
            " so this range cannot match"
        )
    spans = []
    for value_type in sorted(possible):
        start, stop = (-math.inf, After(math.inf)) if value_type == NUMBERS else ("", LAST)
        for (operator, _), reading in zip(bounds, readings):
            key = reading[value_type]
            if operator in (">", "<="):
                key = just_after(key, value_type)
            if operator.startswith(">"):
                start = key
            else:
                stop = key
        spans.append((value_type, start, stop))
    return FieldRange(field, tuple(spans))


def readings_of(value: str) -> dict[str, Any]:
    value_type, key = as_key(value)
    if re.fullmatch(YEAR, value):
        return {NUMBERS: key, DATES: value}
    return {value_type: key}


def just_after(key: Any, value_type: str) -> Any:
    if value_type == NUMBERS:
        return After(key)
    # A shorter date covers all of its period.
    return key + (LAST if value_type == DATES else "\0")
