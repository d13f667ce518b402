"""Groups pairs by their keys and sorts the keys, in bounded memory."""

from __future__ import annotations

import heapq
import marshal
import tempfile
from collections import defaultdict
from itertools import chain
from operator import itemgetter
from typing import IO, Callable, Iterable, Iterator, List, Tuple

from invindex.shuffle.keys import Pair
from invindex.shuffle.ordering import Rank

Group = Tuple[Rank, bytes, List[bytes]]  # This is a key's rank, the key, and some of its values.

# All these are in bytes.
MEMORY_BUDGET = 48 << 20
KEY_COST = 400
VALUE_COST = 40
BATCH = 1 << 16  # This is about the size of a group, and of what a merge holds of each run.


def sorted_groups(pairs: Iterable[list[Pair]], rank_of: Callable[[bytes], Rank]) -> Iterator[Group]:
    """It takes some pairs at a time. A key with many values can have several groups in a row."""
    held: dict[bytes, list[bytes]] = defaultdict(list)
    size = 0
    runs = []
    with tempfile.TemporaryFile() as file:
        for some in pairs:
            for key, value in some:
                held[key].append(value)
            size += sum(map(len, chain.from_iterable(some))) + VALUE_COST * len(some)
            if size + KEY_COST * len(held) > MEMORY_BUDGET:
                start = file.tell()
                write_run(emptied_in_order(held, rank_of), file)
                runs.append(read_run(file, start, file.tell(), rank_of))
                size = 0
        yield from heapq.merge(*runs, emptied_in_order(held, rank_of), key=itemgetter(0))


def emptied_in_order(
    held: dict[bytes, list[bytes]], rank_of: Callable[[bytes], Rank]
) -> Iterator[Group]:
    for rank, key in sorted([(rank_of(key), key) for key in held], key=itemgetter(0)):
        values = held.pop(key)
        if len(values) == 1:  # Many jobs have only such keys.
            yield rank, key, values
            continue
        count = max(1, BATCH * len(values) // size_of(values))
        for at in range(0, len(values), count):
            yield rank, key, values[at : at + count]


def size_of(values: list[bytes]) -> int:
    return sum(map(len, values)) + VALUE_COST * len(values)


def write_run(groups: Iterable[Group], file: IO[bytes]) -> None:
    batch = []
    size = 0
    for _, key, values in groups:
        batch.append((key, values))
        size += KEY_COST + len(key) + size_of(values)
        if size > BATCH:
            write_batch(batch, file)
            size = 0
    write_batch(batch, file)


def write_batch(batch: list[tuple[bytes, list[bytes]]], file: IO[bytes]) -> None:
    """`batch` is emptied. Its length goes first, since marshal reads slowly from a file."""
    data = marshal.dumps(batch)
    file.write(b"%d\n" % len(data))
    file.write(data)
    batch.clear()


def read_run(
    file: IO[bytes], start: int, end: int, rank_of: Callable[[bytes], Rank]
) -> Iterator[Group]:
    while start < end:
        file.seek(start)
        length = int(file.readline())
        batch = marshal.loads(file.read(length))
        start = file.tell()
        for key, values in batch:
            yield rank_of(key), key, values
