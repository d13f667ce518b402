"""A document's name in a record, and in a line of the index. The scripts specify both forms."""

from __future__ import annotations

import re
from functools import lru_cache

UP_TO_BANG = re.compile(rb"[\x00-!]")
NAME_ESCAPES = {b"\t": rb"\t", b"\n": rb"\n", b"\r": rb"\r", b";": rb"\;", b"\\": rb"\\"}
NAME_UNESCAPES = {escaped: character for character, escaped in NAME_ESCAPES.items()}
NEEDS_ESCAPE = rb"[\t\n\r]|(?<=>);(?=<)|\\(?=[\\tnr;\t\n\r])"
BANG, BACKSLASH, ANGLE = b"!\\>"


def to_record(name: str) -> bytes:
    raw = name.encode("utf-8", "surrogateescape")
    return UP_TO_BANG.sub(lambda match: b"!%02X" % ord(match[0]), raw)


def from_record(document: bytes) -> bytes:
    return re.sub(rb"!([0-2][0-9A-F])", lambda match: bytes([int(match[1], 16)]), document)


def may_differ_in_line(documents: bytes) -> bool:
    """Most names are the same in a record and in a line, and this checks many at once."""
    return BANG in documents or BACKSLASH in documents or ANGLE in documents


@lru_cache(1 << 15)
def to_line(document: bytes) -> bytes:
    """Turn a name from its form in a record into its form in a line."""
    return re.sub(NEEDS_ESCAPE, lambda match: NAME_ESCAPES[match[0]], from_record(document))


def from_line(written: bytes) -> bytes:
    return re.sub(rb"\\[\\tnr;]", lambda match: NAME_UNESCAPES[match[0]], written)
