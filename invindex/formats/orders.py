"""--sort-postings and --sort-terms."""

from __future__ import annotations

import heapq
import re
from typing import Callable, Iterator, Tuple, Union

from invindex.formats.postings import document_of, from_record, joined, slices

Key = Tuple[Union[bytes, int, Tuple[int, bytes]], ...]


def by_name(posting: bytes) -> Key:
    return (posting,)


def by_number(posting: bytes) -> Key:
    # A name that has ended comes before one that goes on with a number.
    return (*with_numbers(from_record(document_of(posting))), (-1, posting))


def with_numbers(name: bytes) -> Key:
    """Order names with their digits as numbers: 9 before 10, doc9 before doc10."""
    pieces = re.split(rb"([0-9]+)", name)
    key: list[bytes | tuple[int, bytes]] = [pieces[0]]
    for digits, text in zip(pieces[1::2], pieces[2::2]):
        number = digits.lstrip(b"0")
        key += [(len(number), number), text]
    return tuple(key)


def by_count(posting: bytes) -> Key:
    return -int(posting.split(b" ", 2)[1]), posting


POSTING_ORDERS: dict[str, tuple[Callable[[bytes], Key], bool]] = {
    "name": (by_name, False),
    "name:desc": (by_name, True),
    "number": (by_number, False),
    "number:desc": (by_number, True),
    "count": (by_count, False),
}


def lazily(postings: bytes) -> Iterator[bytes]:
    """It holds so little that any number of lists can be merged."""
    return (match[0] for match in re.finditer(rb"[^\t]+", postings))


def sort_postings(postings: bytes, order: str) -> bytes:
    key, reverse = POSTING_ORDERS[order]
    runs = []
    for some in slices(postings):
        runs.append(b"\t".join(sorted(some.split(b"\t"), key=key, reverse=reverse)))
    if len(runs) == 1:
        return runs[0]
    return joined(heapq.merge(*map(lazily, runs), key=key, reverse=reverse))


# A number for each order but that of the terms themselves. Two averages of under four billion
# documents each differ by more than 2 ** -64.
TERM_MEASURES: dict[str, Callable[[int, int], int]] = {
    "df": lambda df, total: df,
    "total": lambda df, total: total,
    "avg": lambda df, total: (total << 64) // df,
}
TERM_ORDERS = [name + way for name in ("term", *TERM_MEASURES) for way in ("", ":desc")]
HEX_DIGITS = 28  # Every such number is written with this width.
COMPLEMENT = bytes.maketrans(b"0123456789abcdef", b"fedcba9876543210")


def term_key(order: str, term: bytes, df: int, total: int) -> bytes:
    """A key that holds the term, and whose bytes sort in the order."""
    if order == "term":
        return term
    if order == "term:desc":  # The z puts a term after the longer ones that start with it.
        return term.hex().encode().translate(COMPLEMENT) + b"z"
    name, _, is_reversed = order.partition(":")
    digits = b"%0*x" % (HEX_DIGITS, TERM_MEASURES[name](df, total))
    if is_reversed:
        digits = digits.translate(COMPLEMENT)
    return digits + term


def term_of_key(order: str, key: bytes) -> bytes:
    if order == "term:desc":
        return bytes.fromhex(key[:-1].translate(COMPLEMENT).decode())
    return key if order == "term" else key[HEX_DIGITS:]
