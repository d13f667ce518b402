"""Which reducer gets a key, by Hadoop's HashPartitioner or KeyFieldBasedPartitioner."""

from __future__ import annotations

import re
from functools import partial
from typing import Callable, Iterable

from invindex.streaming.key_fields import KeyField, parse_options
from invindex.streaming.properties import Shuffle

# Java puts one replacement character for an encoded surrogate, where Python puts several.
SURROGATE = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]?")
REPLACEMENT = "\ufffd".encode()


def java_hash(numbers: Iterable[int], start: int) -> int:
    for number in numbers:
        start = (31 * start + number) & 0x7FFFFFFF
    return start


def signed(text: bytes) -> memoryview:
    """Java's bytes go from -128 to 127."""
    return memoryview(text).cast("b")


def hash_of_key(key: bytes) -> int:
    """This is the hash of the default partitioner."""
    return java_hash(signed(key), 1)


def hash_of_characters(key: bytes) -> int:
    """KeyFieldBasedPartitioner uses this if it has no options."""
    units = as_java_string(key).encode("utf-16")[2:]  # The first two bytes are a byte-order mark.
    return java_hash(memoryview(units).cast("H"), 0)


def hash_of_fields(wanted: list[KeyField], separator: bytes, key: bytes) -> int:
    if not key.isascii():
        key = as_java_string(key).encode()
    fields = key.split(separator)
    total = 0
    for field in wanted:
        if piece := field.piece(key, fields):
            text, _, _ = piece
            total = java_hash(signed(text), total)
    return total


def as_java_string(key: bytes) -> str:
    return SURROGATE.sub(REPLACEMENT, key).decode("utf-8", "replace")


def hash_function(shuffle: Shuffle) -> Callable[[bytes], int]:
    if shuffle.partitioner is None:
        return hash_of_key
    if not shuffle.partitioner:
        return hash_of_characters
    wanted = parse_options(shuffle.partitioner)
    return partial(hash_of_fields, wanted, shuffle.key_separator.encode())


def partitioner(shuffle: Shuffle, reducers: int) -> Callable[[bytes], int]:
    if reducers == 1:
        return lambda key: 0
    hashed = hash_function(shuffle)
    return lambda key: hashed(key) % reducers
