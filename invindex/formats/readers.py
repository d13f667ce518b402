"""Reads the lines of the two layouts that search opens. A line may come in pieces."""

from __future__ import annotations

import json
import re
from typing import Callable, Iterable, Iterator, NamedTuple

from invindex.formats.names import from_line

JSON_HEAD = rb'\{"term": ("(?:[^"\\]|\\.)*"), "df": \d+, "total": \d+, "postings": \[\{"doc": "'


class Columns(NamedTuple):
    """Some of a term's postings."""

    names: list[bytes]
    counts: list[bytes]
    positions: list[bytes]  # numbers with commas between, if the index has them


class Reader(NamedTuple):
    head: Callable[[bytes], tuple[bytes, int]]  # the term, and where the first name starts
    joint: bytes  # stands between two postings, and in no name
    tail: bytes  # the last of these follows the last posting
    columns: Callable[[bytes], Columns]

    def postings(self, pieces: Iterable[bytes]) -> Iterator[Columns]:
        """`pieces` make up a line from its first name on."""
        held: list[bytes] = []
        for piece in pieces:
            # A long piece shows that what is held has none of the line's tail.
            if held and len(piece) > 64 and (end := held[-1].rfind(self.joint)) >= 0:
                last = held.pop()
                yield self.columns(b"".join([*held, last[:end]]))
                held = [last[end + len(self.joint) :]]
            held.append(piece)
        rest = b"".join(held)
        yield self.columns(rest[: rest.rindex(self.tail)])


def frequencies_head(line: bytes) -> tuple[bytes, int]:
    end = line.index(b"\t<")
    return line[:end], end + 2


def frequencies_columns(text: bytes) -> Columns:
    fields = text.replace(b">;<", b",").split(b",")
    if len(fields) == 2 * text.count(b">;<") + 2:
        names, counts = fields[::2], fields[1::2]
    else:  # a name has a comma
        entries = [entry.rpartition(b",") for entry in text.split(b">;<")]
        names, counts = [entry[0] for entry in entries], [entry[2] for entry in entries]
    if b"\\" in text:
        names = list(map(from_line, names))
    return Columns(names, counts, [])


def from_json(quoted: bytes) -> bytes:
    if b"\\" not in quoted:
        return quoted[1:-1]
    return str(json.loads(quoted)).encode("utf-8", "surrogateescape")


def jsonl_head(line: bytes) -> tuple[bytes, int]:
    if not (match := re.match(JSON_HEAD, line)):
        raise ValueError("a line has no term")
    return from_json(match[1]), match.end()


def jsonl_columns(text: bytes) -> Columns:
    width = 3 if text.endswith(b"]") else 2
    text = text.replace(b'", "tf": ', b"\0")
    if width == 3:
        text = text[:-1].replace(b', "positions": [', b"\0").replace(b']}, {"doc": "', b"\0")
    else:
        text = text.replace(b'}, {"doc": "', b"\0")
    fields = text.split(b"\0")
    names = fields[::width]
    if b"\\" in text:
        names = [from_json(b'"%s"' % name) for name in names]
    return Columns(names, fields[1::width], fields[2::3] if width == 3 else [])


FREQUENCIES = Reader(frequencies_head, b">;<", b">;<total,", frequencies_columns)
JSONL = Reader(jsonl_head, b'}, {"doc": "', b"}]}", jsonl_columns)
