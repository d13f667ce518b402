"""Local mode's partitioner: dealing REDUCERS term|route PREFIX

It deals the records on standard input into the files PREFIX.0, PREFIX.1 and so on.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from functools import lru_cache
from typing import IO

from invindex.tasks.keys import part_of_route, part_of_term

PARTITIONERS = {"term": part_of_term, "route": part_of_route}


def deal(records: IO[bytes], reducers: int, first_field: str, prefix: str) -> None:
    part_of = lru_cache(1 << 14)(PARTITIONERS[first_field])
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
