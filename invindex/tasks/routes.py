"""How our own records reach a reducer.

A routed record starts with a route and a tab. Hadoop partitions on that field alone, and sorts on
it and the next, so a script can send any record to any reducer.

As a program, this is local mode's partitioner: routes REDUCERS term|route PREFIX
"""

from __future__ import annotations

import sys
import zlib
from collections import defaultdict
from functools import lru_cache
from typing import IO

from invindex.shuffle.keys import hash_of_key, java_hash

NAME_MARK = b" "  # A key that starts so is a document's name. See inverter.py.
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


def deal(records: IO[bytes], reducers: int, first_field: str, prefix: str) -> None:
    """Deal the records into the files PREFIX.0, PREFIX.1 and so on."""
    part_of = lru_cache(1 << 14)(part_of_route if first_field == "route" else part_of_term)
    # It deals a megabyte at a time, as there may be more reducers than files can be open.
    while lines := records.readlines(1 << 20):
        dealt = defaultdict(list)
        for line in lines:
            dealt[part_of(line[: line.find(b"\t")], reducers)].append(line)
        for number, some in dealt.items():
            with open(f"{prefix}.{number}", "ab") as file:
                file.writelines(some)


def main(reducers: str, first_field: str, prefix: str) -> None:
    with open(0, "rb", buffering=1 << 16) as records:
        deal(records, int(reducers), first_field, prefix)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        sys.exit(f"dealing: {error.strerror}")
