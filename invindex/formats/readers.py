"""Reads the lines of the two layouts that search opens. A line may come in pieces."""

from __future__ import annotations

import json
import re
from typing import Callable, Iterable, Iterator, NamedTuple

from invindex.formats.postings import BACKSLASH, from_line

JSON_HEAD = rb'\{"term": ("(?:[^"\\]|\\.)*"), "df": \d+, "total": \d+, "postings": \[\{"doc": "'
LONGEST_TAIL = 64


class Columns(NamedTuple):
    """Some of a term's postings."""

    names: list[bytes]
    counts: list[bytes]
    positions: list[bytes]  # If the index has them, each is numbers with commas between.


class LineReader(NamedTuple):
    # It gives the term, and where the first name starts.
    head: Callable[[bytes], tuple[bytes, int]]
    joint: bytes  # It stands between two postings, and in no name.
    tail: bytes  # The last of these follows the last posting.
    columns: Callable[[bytes], Columns]

    def postings(self, pieces: Iterable[bytes]) -> Iterator[Columns]:
        """`pieces` make up a line from its first name on."""
        held: list[bytes] = []
        for piece in pieces:
            # A long piece shows that what is held has none of the line's tail.
            end = held[-1].rfind(self.joint) if held and len(piece) > LONGEST_TAIL else -1
            if end >= 0:
                last = held.pop()
                yield self.columns(b"".join([*held, last[:end]]))
                held = [last[end + len(self.joint) :]]
            held.append(piece)
        rest = b"".join(held)
        held.clear()  # One posting may have millions of positions, so few copies are kept.
        rest = rest[: rest.rindex(self.tail)]
        yield self.columns(rest)


def frequencies_head(line: bytes) -> tuple[bytes, int]:
    end = line.index(b"\t<")
    return line[:end], end + 2


def frequencies_columns(text: bytes) -> Columns:
    fields = text.replace(b">;<", b",").split(b",")
    if len(fields) == 2 * text.count(b">;<") + 2:
        names = fields[::2]
        counts = fields[1::2]
    else:  # A name has a comma.
        entries = [entry.rpartition(b",") for entry in text.split(b">;<")]
        names = [entry[0] for entry in entries]
        counts = [entry[2] for entry in entries]
    if BACKSLASH in text:
        names = list(map(from_line, names))
    return Columns(names, counts, [])


def from_json(quoted: bytes) -> bytes:
    if BACKSLASH not in quoted:
        return quoted[1:-1]
    return str(json.loads(quoted)).encode("utf-8", "surrogateescape")


def jsonl_head(line: bytes) -> tuple[bytes, int]:
    if not (match := re.match(JSON_HEAD, line)):
        raise ValueError("a line has no term")
    return from_json(match[1]), match.end()


def jsonl_columns(text: bytes) -> Columns:
    """Three calls of replace() and a split are many times quicker than parsing the JSON."""
    has_positions = text.endswith(b"]")
    text = text.replace(b'", "tf": ', b"\0")
    if has_positions:
        text = text[:-1]
        text = text.replace(b', "positions": [', b"\0")
        text = text.replace(b']}, {"doc": "', b"\0")
        fields = text.split(b"\0")
        columns = Columns(fields[::3], fields[1::3], fields[2::3])
    else:
        fields = text.replace(b'}, {"doc": "', b"\0").split(b"\0")
        columns = Columns(fields[::2], fields[1::2], [])
    if BACKSLASH in text:
        columns = columns._replace(names=[from_json(b'"%s"' % name) for name in columns.names])
    return columns


FREQUENCIES = LineReader(frequencies_head, b">;<", b">;<total,", frequencies_columns)
JSONL = LineReader(jsonl_head, b'}, {"doc": "', b"}]}", jsonl_columns)
