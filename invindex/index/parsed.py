"""A batch in numbers, with the documents of each run in the order of their names, and each once.

--sort-postings writes another order. In a stored index, --line-id may also have given two lines one
name and a posting each.
"""

from __future__ import annotations

from array import array
from itertools import accumulate, groupby
from operator import ge
from typing import NamedTuple, Sequence

from invindex.index.batches import Batch


class Parsed(NamedTuple):
    terms: list[bytes]
    sizes: list[int]
    arrivals: Sequence[int]  # These number the documents in the order in which they first came.
    counts: Sequence[int]
    positions: Sequence[int]  # It has an item for each occurrence.


def is_in_order(batch: Batch) -> bool:
    """Whether the names fail to rise only where a new run starts."""
    names = batch.names
    between_runs = sum(names[start - 1] >= names[start] for start in accumulate(batch.sizes[:-1]))
    return sum(map(ge, names, names[1:])) == between_runs


def in_order(parsed: Parsed, names: list[bytes]) -> Parsed:
    position_starts = [0, *accumulate(parsed.counts)]
    name_at = names.__getitem__
    sizes = []
    arrivals: list[int] = []
    counts = []
    positions = array("Q")
    start = 0
    for size in parsed.sizes:
        before = len(arrivals)
        for _, some in groupby(sorted(range(start, start + size), key=name_at), name_at):
            places = list(some)
            arrivals.append(parsed.arrivals[places[0]])
            counts.append(sum(parsed.counts[at] for at in places))
            first = len(positions)
            for at in places:
                own = parsed.positions[position_starts[at] : position_starts[at + 1]]
                positions.extend(iter(own))  # An array takes no array of another type.
            if len(places) > 1:
                positions[first:] = array("Q", sorted(positions[first:]))
        sizes.append(len(arrivals) - before)
        start += size
    return Parsed(parsed.terms, sizes, arrivals, counts, positions)
