"""--sort-postings and --sort-terms."""

from __future__ import annotations

import heapq
import re
from itertools import islice
from operator import itemgetter
from typing import Callable, Iterator, Tuple, Union

from invindex.scripts import reducer

Key = Tuple[Union[bytes, int, Tuple[int, bytes]], ...]


def by_name(posting: bytes) -> Key:
    return (posting,)


def by_number(posting: bytes) -> Key:
    """Order names with their digits as numbers: 9 before 10, doc9 before doc10."""
    pieces = re.split(rb"([0-9]+)", reducer.unescape(posting.partition(b" ")[0]))
    numbers = [(len(digits.lstrip(b"0")), digits.lstrip(b"0")) for digits in pieces[1::2]]
    # A name that has ended comes before one that goes on with a number.
    mixed = [one for pair in zip(pieces[::2], [*numbers, (-1, posting)]) for one in pair]
    return tuple(mixed)


def by_count(posting: bytes) -> Key:
    return -int(posting.split(b" ", 2)[1]), posting


POSTING_ORDERS: dict[str, tuple[Callable[[bytes], Key], bool]] = {
    "name": (by_name, False),
    "name:desc": (by_name, True),
    "number": (by_number, False),
    "number:desc": (by_number, True),
    "count": (by_count, False),
}


def sort_postings(postings: bytes, order: str) -> bytes:
    key, reverse = POSTING_ORDERS[order]
    runs = [
        b"\t".join(sorted(some.split(b"\t"), key=key, reverse=reverse))
        for some in reducer.slices(postings)
    ]
    if len(runs) == 1:
        return runs[0]
    lazily = (map(itemgetter(0), re.finditer(rb"[^\t]+", run)) for run in runs)
    return joined(heapq.merge(*lazily, key=key, reverse=reverse))


def joined(postings: Iterator[bytes]) -> bytes:
    """b"\\t".join(postings), without an object for each at once."""
    return b"\t".join(iter(lambda: b"\t".join(islice(postings, 4096)), b""))


# A number for each order but that of the terms themselves. Two averages of under four billion
# documents each differ by more than 2 ** -64.
TERM_MEASURES: dict[str, Callable[[int, int], int]] = {
    "df": lambda df, total: df,
    "total": lambda df, total: total,
    "avg": lambda df, total: (total << 64) // df,
}
TERM_ORDERS = [name + way for name in ("term", *TERM_MEASURES) for way in ("", ":desc")]
WIDTH = 28  # hex digits of such a number
COMPLEMENT = bytes.maketrans(b"0123456789abcdef", b"fedcba9876543210")


def term_key(order: str, term: bytes, df: int, total: int) -> bytes:
    """A key that holds the term, and whose bytes sort in the order."""
    name, _, is_reversed = order.partition(":")
    if name == "term":
        return term.hex().encode().translate(COMPLEMENT) + b"z" if is_reversed else term
    digits = b"%0*x" % (WIDTH, TERM_MEASURES[name](df, total))
    return (digits.translate(COMPLEMENT) if is_reversed else digits) + term


def term_of_key(order: str, key: bytes) -> bytes:
    if order == "term:desc":
        return bytes.fromhex(key[:-1].translate(COMPLEMENT).decode())
    return key if order == "term" else key[WIDTH:]
