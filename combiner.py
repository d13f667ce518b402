#!/usr/bin/env python3
"""Merge neighbouring records of one term, so that less is shuffled.

It writes the records that it reads (mapper.py describes them) and keeps their order, so it may run
any number of times. It holds about a megabyte of records; a term with more stays in several.
"""

from __future__ import annotations

import sys
from typing import Iterable, Iterator

MAX_MERGED = 1 << 20  # bytes
NOT_RECORDS = r"combiner.py: the input is not the output of mapper.py, as 'cat\ta.txt 1' is"


def combine(records: Iterable[bytes]) -> Iterator[bytes]:
    key, size = b"\0", 0  # a term and its tab
    held: list[bytes] = []
    for record in records:
        size += len(record)
        if not record.startswith(key) or size > MAX_MERGED:
            yield from held if len(held) < 2 else merge(key, held)
            key, held, size = record[: record.index(b"\t") + 1], [], len(record)
        held.append(record)
    yield from held if len(held) < 2 else merge(key, held)


def merge(key: bytes, records: list[bytes]) -> list[bytes]:
    lists = sorted(record[len(key) :].rstrip(b"\r\n") for record in records)
    if lists[0].partition(b"\t")[0].count(b" ") > 1:
        return records  # lists of positions would not get shorter
    for postings, following in zip(lists, lists[1:]):
        last_document = postings[postings.rfind(b"\t") + 1 : postings.rindex(b" ")]
        if last_document >= following[: following.index(b" ")]:
            return [key + add_up(b"\t".join(lists)) + b"\n"]
    return [key + b"\t".join(lists) + b"\n"]


def add_up(postings: bytes) -> bytes:
    counts: dict[bytes, int] = {}
    for posting in postings.split(b"\t"):
        document, count = posting.split(b" ")
        counts[document] = counts.get(document, 0) + int(count)
    return b"\t".join([b"%s %d" % posting for posting in sorted(counts.items())])


def main() -> int:
    if sys.argv[1:] in (["-h"], ["--help"]):
        print(f"usage: combiner.py\n\n{__doc__}")
        return 0
    if sys.argv[1:]:
        sys.exit(f"combiner.py: it takes no arguments, and got {sys.argv[1]!r}")
    try:
        with open(0, "rb", buffering=1 << 16) as lines, open(1, "wb", buffering=1 << 16) as output:
            output.writelines(combine(lines))
    except (BrokenPipeError, KeyboardInterrupt):
        return 141
    except OSError as error:
        sys.exit(f"combiner.py: {error.strerror}")
    except ValueError:
        sys.exit(NOT_RECORDS)
    return 0


if __name__ == "__main__":
    sys.exit(main())
