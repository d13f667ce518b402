"""How the values of a field are ordered, for ranges and for --sort."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any, Tuple

# Values compare only with those of their own type, and the types are in this order.
NUMBERS = "numbers"
DATES = "dates"
TEXTS = "texts"
TYPES = (NUMBERS, DATES, TEXTS)
LONGEST_KEY = 256  # Only these first characters of a text are compared.
NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"
INTEGER = r"[-+]?[0-9]{1,19}"
# This is ISO 8601, to any precision from a month on.
DATE = (
    r"([0-9]{4}-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|[12][0-9]|3[01]))?)"
    r"(?:[Tt ]([0-2][0-9](?::[0-5][0-9](?::[0-6][0-9])?)?)([.,][0-9]+)?"
    r" ?(?:[Zz]|UTC|([-+][0-2][0-9]):?([0-5][0-9])?)?)?"
)

Key = Tuple[str, Any]  # It has a type, and a number or a string.


def as_key(value: str) -> Key:
    value = value[:LONGEST_KEY]
    if re.fullmatch(INTEGER, value) and abs(int(value)) < 1 << 63:
        return NUMBERS, int(value)
    if re.fullmatch(NUMBER, value):
        return NUMBERS, float(value)
    if date := re.fullmatch(DATE, value):
        with suppress(ValueError, OverflowError):
            return DATES, in_utc(date)
    return TEXTS, value


def in_utc(date: re.Match[str]) -> str:
    """Keep its precision, so that a shorter date is a prefix of all those in its period."""
    day, time, fraction, hours, minutes = date.groups("")
    if not time:
        return day
    written = f"{day}T{time}"
    if hours:
        from datetime import datetime, timedelta

        offset = timedelta(hours=int(hours), minutes=int(f"{hours[0]}{minutes or 0}"))
        written = (datetime.fromisoformat(written) - offset).isoformat()[: len(written)]
    return written + fraction.replace(",", ".")
