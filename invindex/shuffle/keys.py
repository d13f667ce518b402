"""The key of a line that a script writes, the fields of that key, and the reducer that gets it."""

from __future__ import annotations

import re
from functools import partial
from typing import Callable, Iterable, Iterator, NamedTuple, Tuple

from invindex.errors import InputError
from invindex.shuffle.properties import Shuffle

Pair = Tuple[bytes, bytes]

LONGEST_LINE = 256 << 20  # Hadoop's heap holds no line of this many bytes either.

POSITION = r"([0-9]{1,9})(?:\.([0-9]{1,9}))?([nr]*)"
FIELD_RANGE = re.compile(f"{POSITION}(?:,{POSITION})?")
OPTION = re.compile(r"-k\s+\S+|\S+", re.A)
GLOBAL_FLAGS = ("-n", "-r", "-nr")

# This is the text that a -k names, its length, and the byte at its start. If it ends before its
# start, Hadoop takes the length to be negative, and still reads that byte.
KeyPiece = Tuple[bytes, int, bytes]

# Java puts one replacement character for an encoded surrogate, where Python puts several.
SURROGATE = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]?")
REPLACEMENT = "\ufffd".encode()


# ---- Lines, keys and values ----


def lines_of(blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Yield some lines at a time, without their ends. A lone CR ends a line too."""
    held = bytearray()
    for block in blocks:
        # A CR at the very end waits for the next block, which may start with an LF.
        end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
        if end:
            yield b"".join([held, block[:end]]).splitlines()
            held.clear()
        held += block[end:]
        if len(held) > LONGEST_LINE:
            raise InputError(f"a script wrote over {LONGEST_LINE >> 20} MB without a line end")
    yield bytes(held).splitlines()


def as_pairs(lines: list[bytes], separator: bytes, fields: int) -> list[Pair]:
    """If a line has too few separators, all of it is the key."""
    if fields == 1:  # This is the usual case, and this way saves a sixth of its time.
        return [line.partition(separator)[::2] for line in lines]
    pairs = []
    for line in lines:
        pieces = line.split(separator, fields)
        value = pieces.pop() if len(pieces) > fields else b""
        pairs.append((separator.join(pieces), value))
    return pairs


def as_part(blocks: Iterable[bytes], separator: str, fields: int) -> Iterator[bytes]:
    """Hadoop writes each pair with a tab between, so a line that has no value ends with one."""
    for lines in lines_of(blocks):
        pairs = as_pairs(lines, separator.encode(), fields)
        yield b"".join([b"%s\t%s\n" % pair for pair in pairs])


# ---- Options such as `-k1,1 -k2,2nr` ----
#
# They look like those of `sort`, but the rules are those of Hadoop's KeyFieldHelper.


class KeyField(NamedTuple):
    """Fields and their bytes are counted from 1."""

    first_field: int = 1
    first_byte: int = 1
    last_field: int = 0  # With 0, it ends where the key does.
    last_byte: int = 0  # With 0, it ends where that field does.
    flags: str = ""

    def piece(self, key: bytes, fields: list[bytes]) -> KeyPiece | None:
        """Return None if the key does not reach so far."""
        first_field, first_byte, last_field, last_byte, _ = self
        if first_field > len(fields):
            return None
        is_one_field = first_field == last_field and first_byte == 1 and not last_byte
        if is_one_field and (text := fields[first_field - 1]):  # This finds it twice as quickly.
            return text, len(text), text[:1]
        start = offset_of(first_field, fields) + first_byte - 1
        if start >= len(key):
            return None
        end = len(key)
        if 1 <= last_field <= len(fields):
            length = last_byte or len(fields[last_field - 1])
            end = min(end, offset_of(last_field, fields) + length)
        return key[start:end], end - start, key[start : start + 1]


def offset_of(number: int, fields: list[bytes]) -> int:
    before = fields[: number - 1]
    return sum(map(len, before)) + len(before)


def parse_options(options: str) -> list[KeyField]:
    """A -k that has no flag of its own takes -n and -r. Without any -k, they apply to the key."""
    words = OPTION.findall(options)
    flags = "".join(word[1:] for word in words if word in GLOBAL_FLAGS)
    fields = [parse_field(word) for word in words if word.startswith("-k")]
    return [field._replace(flags=field.flags or flags) for field in fields or [KeyField()]]


def parse_field(option: str) -> KeyField:
    match = FIELD_RANGE.fullmatch(option[2:].strip())
    if not match or not int(match[2] or 1):
        raise InputError(
            f"Hadoop cannot sort or partition by '{option}': it takes"
            " -kFIELD[.BYTE][,FIELD[.BYTE]], counted from 1, and only the flags n and r"
        )
    first_field, first_byte, first_flags, last_field, last_byte, last_flags = match.groups("")
    return KeyField(
        first_field=max(1, int(first_field)),
        first_byte=int(first_byte or 1),
        last_field=int(last_field or 0),
        last_byte=int(last_byte or 0),
        flags=first_flags + last_flags,
    )


def ignored_options(options: str) -> list[str]:
    """Hadoop passes over these without a word, -rn among them."""
    words = OPTION.findall(options)
    return [word for word in words if not (word.startswith("-k") or word in GLOBAL_FLAGS)]


# ---- HashPartitioner and KeyFieldBasedPartitioner ----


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
