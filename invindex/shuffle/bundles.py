"""Lets many files share a map task, while the reducer gets what a task for each would give it.

Hadoop sorts the output of each map task, and then only merges those outputs. That has two effects
on which real scripts depend:

- The values that one file has for a key reach the reducer side by side.
- What a combiner writes is not sorted again. A line whose key is too small follows the line before.

A *bundle* keeps both. It holds a line with a greater key than all before it in its file, and the
lines after it up to the next such one. It travels as one record under that key, so sorting all the
bundles gives the order of Hadoop's merge.
"""

from __future__ import annotations

from itertools import groupby
from random import Random
from typing import Callable, Iterable, Iterator, Tuple

from invindex.shuffle.keys import Pair, as_pairs, lines_of, partitioner
from invindex.shuffle.properties import Shuffle
from invindex.shuffle.sorter import Group, Rank, order_of, size_of, sorted_groups

Text = Tuple[Rank, bytes, bytes]  # This is a key's rank, the key, and whole lines for a script.
Script = Callable[[Iterable[bytes]], Iterable[bytes]]  # It leads from its input to its output.

LARGEST_BUNDLE = 8 << 20  # Past this many bytes, a second bundle is begun under the same key.
MIXED_AT_ONCE = 1 << 20  # This is in bytes.
ESCAPE = b"\x1f"


def separator_of_job(job_id: str) -> str:
    """This stands between a bundle's key and its lines. It is random, so no key holds it."""
    return f"~{job_id[:11]}"


class Bundler:
    def __init__(self, shuffle: Shuffle, reducers: int) -> None:
        self.shuffle = shuffle
        self.part_of = partitioner(shuffle, reducers)
        self.rank_of = order_of(shuffle)
        self.separator = shuffle.input_separator.encode()
        self.unsorted = 0  # This counts the lines that a combiner has written out of order.

    def bundles(
        self, output: Iterable[bytes], combiner: Script | None
    ) -> Iterator[tuple[int, bytes, bytes]]:
        """Yield the part, the key and the content of each bundle, from a mapper's output."""
        separator = self.shuffle.map_separator.encode()
        pairs = (as_pairs(lines, separator, self.shuffle.map_fields) for lines in lines_of(output))
        groups = sorted_groups(pairs, lambda key: (self.part_of(key), *self.rank_of(key)))
        random = Random(0)
        for part, of_part in groupby(groups, lambda group: group[0][0]):
            assert isinstance(part, int)
            texts = self.as_texts(of_part, random)
            if combiner:
                texts = self.combined(texts, combiner)
            for key, text in self.bundled(texts):
                yield part, key, packed(text)

    def as_texts(self, groups: Iterable[Group], random: Random) -> Iterator[Text]:
        for rank, key, lines in mixed_ties(self.with_lines(groups), random):
            yield rank, key, b"\n".join(lines) + b"\n"

    def with_lines(self, groups: Iterable[Group]) -> Iterator[Group]:
        for rank, key, values in groups:
            start = key + self.separator
            yield rank, key, [start + value for value in values]

    def combined(self, texts: Iterable[Text], combiner: Script) -> Iterator[Text]:
        separator = self.shuffle.reduce_separator.encode()
        for lines in lines_of(combiner(text for _, _, text in texts)):
            for key, value in as_pairs(lines, separator, self.shuffle.reduce_fields):
                yield self.rank_of(key), key, b"%s%s%s\n" % (key, self.separator, value)

    def bundled(self, texts: Iterable[Text]) -> Iterator[Pair]:
        greatest: Rank | None = None
        greatest_key = b""
        held = bytearray()
        for rank, key, text in texts:
            is_greater = greatest is None or rank > greatest
            if held and (is_greater or len(held) > LARGEST_BUNDLE):
                yield greatest_key, bytes(held)
                held.clear()
            if is_greater:
                greatest = rank
                greatest_key = key
            elif rank != greatest:
                self.unsorted += 1
            held += text
        if held:
            yield greatest_key, bytes(held)


def merged(bundles: Iterable[list[Pair]], shuffle: Shuffle) -> Iterator[bytes]:
    """Yield the contents of one part's bundles in order. On Hadoop, Hadoop does this."""
    for _, _, contents in mixed_ties(sorted_groups(bundles, order_of(shuffle)), Random(0)):
        yield b"".join(contents)


def mixed_ties(groups: Iterable[Group], random: Random) -> Iterator[Group]:
    """Hadoop promises no order among ties. A sorted one would hide a script that relies on it."""
    tied_rank: Rank = ()
    tied_key = b""
    held: list[bytes] = []
    size = 0
    for rank, key, values in groups:
        if rank == tied_rank and size < MIXED_AT_ONCE:
            size = (size or size_of(held)) + size_of(values)  # Most keys are never measured.
            held += values
            continue
        if held:
            yield tied_rank, tied_key, mixed(held, random)
        tied_rank = rank
        tied_key = key
        held = values
        size = 0
    if held:
        yield tied_rank, tied_key, mixed(held, random)


def mixed(values: list[bytes], random: Random) -> list[bytes]:
    """They are sorted first, so that the result does not depend on the order in which they came."""
    values.sort()
    if values[0] == values[-1]:
        return values
    result = random.sample(values, len(values))
    if result == values:
        result.reverse()
    return result


def packed(text: bytes) -> bytes:
    """Make one line of several."""
    return text.replace(ESCAPE, ESCAPE + b"e").replace(b"\n", ESCAPE + b"n")


def unpacked(content: bytes) -> bytes:
    return content.replace(ESCAPE + b"n", b"\n").replace(ESCAPE + b"e", ESCAPE)
