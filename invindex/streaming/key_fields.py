"""Options such as `-k1,1 -k2,2nr`, and the piece of a key that each names.

They look like those of `sort`, but the rules are those of Hadoop's KeyFieldHelper.
"""

from __future__ import annotations

import re
from typing import NamedTuple, Tuple

from invindex.errors import InputError

POSITION = r"([0-9]{1,9})(?:\.([0-9]{1,9}))?([nr]*)"
FIELD_RANGE = re.compile(f"{POSITION}(?:,{POSITION})?")
OPTION = re.compile(r"-k\s+\S+|\S+", re.A)
GLOBAL_FLAGS = ("-n", "-r", "-nr")

# This is the text that a -k names, its length, and the byte at its start. If it ends before its
# start, Hadoop takes the length to be negative, and still reads that byte.
Piece = Tuple[bytes, int, bytes]


class KeyField(NamedTuple):
    """Fields and their bytes are counted from 1."""

    first_field: int = 1
    first_byte: int = 1
    last_field: int = 0  # With 0, it ends where the key does.
    last_byte: int = 0  # With 0, it ends where that field does.
    flags: str = ""

    def piece(self, key: bytes, fields: list[bytes]) -> Piece | None:
        """Return None if the key does not reach so far."""
        first_field, first_byte, last_field, last_byte, _ = self
        if first_field > len(fields):
            return None
        is_one_field = first_field == last_field and first_byte == 1 and not last_byte
        if is_one_field and (text := fields[first_field - 1]):  # This finds it twice as quickly.
            return text, len(text), text[:1]
        start = offset_of(first_field, fields) + first_byte - 1
        if start >= len(key):
            return None
        end = len(key)
        if 1 <= last_field <= len(fields):
            length = last_byte or len(fields[last_field - 1])
            end = min(end, offset_of(last_field, fields) + length)
        return key[start:end], end - start, key[start : start + 1]


def offset_of(number: int, fields: list[bytes]) -> int:
    before = fields[: number - 1]
    return sum(map(len, before)) + len(before)


def parse_options(options: str) -> list[KeyField]:
    """A -k that has no flag of its own takes -n and -r. Without any -k, they apply to the key."""
    words = OPTION.findall(options)
    flags = "".join(word[1:] for word in words if word in GLOBAL_FLAGS)
    fields = [parse_field(word) for word in words if word.startswith("-k")]
    return [field._replace(flags=field.flags or flags) for field in fields or [KeyField()]]


def parse_field(option: str) -> KeyField:
    match = FIELD_RANGE.fullmatch(option[2:].strip())
    if not match or not int(match[2] or 1):
        raise InputError(
            f"Hadoop cannot sort or partition by '{option}': it takes"
            " -kFIELD[.BYTE][,FIELD[.BYTE]], counted from 1, and only the flags n and r"
        )
    first_field, first_byte, first_flags, last_field, last_byte, last_flags = match.groups("")
    return KeyField(
        first_field=max(1, int(first_field)),
        first_byte=int(first_byte or 1),
        last_field=int(last_field or 0),
        last_byte=int(last_byte or 0),
        flags=first_flags + last_flags,
    )


def ignored_options(options: str) -> list[str]:
    """Hadoop passes over these without a word, -rn among them."""
    words = OPTION.findall(options)
    return [word for word in words if not (word.startswith("-k") or word in GLOBAL_FLAGS)]
