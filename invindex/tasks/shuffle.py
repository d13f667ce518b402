"""What Hadoop does between two scripts, as filters for local mode.

deal REDUCERS KEY_FIELDS PREFIX   into the files PREFIX.0, ...; KEY_FIELDS is 0 for a route
pairs KEY_FIELDS                  ends each line as Streaming does, and adds a tab that it lacks
mix KEY_FIELDS                    puts the values of each key out of order
"""

from __future__ import annotations

import sys
from collections import defaultdict
from functools import lru_cache
from itertools import groupby, islice
from typing import IO

from invindex.tasks.keys import ROUTE_WIDTH, java_hash


def key_of(record: bytes, fields: int) -> bytes:
    return b"\t".join(record.split(b"\t", fields)[:-1])


def deal(records: IO[bytes], reducers: int, fields: int, prefix: str) -> None:
    hashed = lru_cache(1 << 14)(java_hash)
    start = 1 if fields else 0  # A route is for KeyFieldBasedPartitioner, which starts at 0.
    # It deals a megabyte at a time, as there may be more reducers than files can be open.
    while lines := records.readlines(1 << 20):
        dealt = defaultdict(list)
        for line in lines:
            key = key_of(line, fields) if fields else line[: ROUTE_WIDTH - 1]
            dealt[hashed(key, start) % reducers].append(line)
        for number, some in dealt.items():
            with open(f"{prefix}.{number}", "ab") as file:
                file.writelines(some)


def pairs(records: IO[bytes], fields: int, output: IO[bytes]) -> None:
    for record in records:
        for line in record.splitlines():  # A lone CR ends a record too.
            output.write(line + (b"\n" if line.count(b"\t") >= fields else b"\t\n"))


def mix(records: IO[bytes], fields: int, output: IO[bytes]) -> None:
    """Hadoop promises no order. Sorted values would hide a script that relies on one."""
    from random import Random

    random = Random(0)
    for _, group in groupby(records, lambda record: key_of(record, fields)):
        while values := list(islice(group, 10_000)):
            values.sort()
            mixed = random.sample(values, len(values))
            output.writelines(mixed[::-1] if mixed == values else mixed)


def main(action: str, *arguments: str) -> None:
    with open(0, "rb", buffering=1 << 16) as records, open(1, "wb", buffering=1 << 16) as output:
        if action == "deal":
            reducers, fields, prefix = arguments
            deal(records, int(reducers), int(fields), prefix)
        elif action == "pairs":
            pairs(records, int(arguments[0]), output)
        else:
            mix(records, int(arguments[0]), output)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except BrokenPipeError:
        sys.exit(141)
    except OSError as error:
        sys.exit(f"shuffle: {error.strerror}")
