"""How our own records reach a reducer.

A routed record starts with a route and a tab. Hadoop partitions on that field alone, and sorts on
it and the next, so a script can send any record to any reducer.
"""

from __future__ import annotations

import zlib
from functools import lru_cache

from invindex.shuffle.keys import hash_of_key, java_hash

NAME_MARK = b" "  # A key that starts so is a document's name. See inverting.py.
ROUTE_WIDTH = 4  # This includes the tab.
DIGIT_ZERO = ord("@")


def part_of_term(term: bytes, reducers: int) -> int:
    return hash_of_key(term) % reducers if reducers > 1 else 0


def part_of_route(route: bytes, reducers: int) -> int:
    return java_hash(route, 0) % reducers


def part_of_document(document: bytes, reducers: int) -> int:
    is_number = document.isdigit() and len(document) < 100
    return (int(document) if is_number else zlib.crc32(document)) % reducers


@lru_cache(None)
def route(part: int, reducers: int) -> bytes:
    """Three digits in base 31, which is the hash's own base, and a tab."""
    number = (part - java_hash(bytes([DIGIT_ZERO] * 3), 0)) % reducers
    return bytes(DIGIT_ZERO + number // 31**place % 31 for place in (2, 1, 0)) + b"\t"
