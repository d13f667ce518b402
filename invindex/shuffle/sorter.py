"""Sorts keys in bounded memory, by their bytes or as Hadoop's KeyFieldBasedComparator does.

Each key gets a *rank*, a tuple that Python compares as Hadoop compares the keys.
"""

from __future__ import annotations

import heapq
import marshal
import math
import re
import tempfile
from collections import defaultdict
from decimal import Decimal
from functools import cmp_to_key, lru_cache, partial
from itertools import chain
from operator import itemgetter
from typing import IO, Callable, Iterable, Iterator, List, NamedTuple, Tuple

from invindex.shuffle.keys import KeyField, Pair, parse_options, signed
from invindex.shuffle.properties import Shuffle

Rank = Tuple[object, ...]

# Hadoop knows no plus sign, leading space or exponent. A word counts as zero.
NUMBER = re.compile(rb"(-?[0-9]*)(\.[0-9]*)?")
COMPLEMENT = bytes(range(255, -1, -1))
AFTER_ANY_BYTE = "\u0100"

Group = Tuple[Rank, bytes, List[bytes]]  # This is a key's rank, the key, and some of its values.

# All these are in bytes.
MEMORY_BUDGET = 48 << 20
KEY_COST = 400
VALUE_COST = 40
BATCH = 1 << 16  # This is about the size of a group, and of what a merge holds of each run.


class Spelling(NamedTuple):
    """How a number is written. Hadoop goes by this between two fields of the same value."""

    is_negative: bool
    rest: bytes  # This follows the whole part. If nothing does, it is the field's first byte.


def order_of(shuffle: Shuffle) -> Callable[[bytes], Rank]:
    if not shuffle.comparator:
        return lambda key: (key,)
    wanted = parse_options(shuffle.comparator)
    return partial(rank_by_fields, wanted, shuffle.key_separator.encode())


def rank_by_fields(wanted: list[KeyField], separator: bytes, key: bytes) -> Rank:
    fields = key.split(separator)
    rank: list[object] = []
    for field in wanted:
        direction = -1 if "r" in field.flags else 1
        piece = field.piece(key, fields)
        if not piece:  # Such a key comes first, and Hadoop does not look at its other fields.
            rank.append(-direction * math.inf)
            break
        text, length, first_byte = piece
        if "n" in field.flags:
            rank += (0, *rank_of_number(text, first_byte, direction))
        else:
            shortfall = length if length < 0 else 0
            rank += (direction * shortfall, rank_of_text(text, direction))
    return tuple(rank)


def rank_of_text(text: bytes, direction: int) -> bytes | str:
    if direction == 1:
        return text
    # The last character puts a text after the longer ones that start with it.
    return text.translate(COMPLEMENT).decode("latin-1") + AFTER_ANY_BYTE


# Equal fields get the same objects from the cache, so most comparisons run no Python code.
@lru_cache(1 << 14)
def rank_of_number(text: bytes, first_byte: bytes, direction: int) -> Rank:
    match = NUMBER.match(text)
    assert match
    whole, fraction = match.groups(b".")
    value = Decimal((whole + fraction + b"0").decode())
    spelling = Spelling(first_byte == b"-", text[len(whole) :] or first_byte)
    if direction == 1:
        return value, IN_ORDER(spelling)
    return value.copy_negate(), IN_REVERSE(spelling)


def compare_spellings(one: Spelling, other: Spelling) -> int:
    """007 comes before 7, and words go by their first byte. 7.0 ties with 7, and -0 with 0."""
    if one.is_negative != other.is_negative:
        return 0
    sign = -1 if one.is_negative else 1
    has_point = one.rest.startswith(b".")
    if has_point != other.rest.startswith(b"."):
        return 0
    if has_point:
        return sign * compare_fractions(one.rest, other.rest)
    return sign * (signed(one.rest)[0] - signed(other.rest)[0])


def compare_fractions(one: bytes, other: bytes) -> int:
    """They are compared from the first byte that differs, even if that is in an exponent."""
    shared = 0
    while shared < min(len(one), len(other)) and one[shared] == other[shared]:
        shared += 1
    one = one[shared:]
    other = other[shared:]
    if not (one and other):
        one = one.lstrip(b"0")
        other = other.lstrip(b"0")
    return first_digit(one) - first_digit(other)


def first_digit(text: bytes) -> int:
    return int(text[:1]) if text[:1].isdigit() else -1


def compare_in_reverse(one: Spelling, other: Spelling) -> int:
    return compare_spellings(other, one)


IN_ORDER = cmp_to_key(compare_spellings)
IN_REVERSE = cmp_to_key(compare_in_reverse)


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
