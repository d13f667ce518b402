"""What must be known about --encoding before any text is decoded."""

from __future__ import annotations


def is_like_ascii(encoding: str) -> bool:
    return b"a\r\n".decode(encoding, "replace") == "a\r\n"
