"""Writes a term's line in any layout. reducer.py alone writes the default one.

A posting has these fields, with a space between: the name and the count; with --positions, the
positions; and after the pass by document, its length and the square of its norm.
"""

from __future__ import annotations

import json
import math
import re
from functools import lru_cache
from itertools import chain, repeat
from string import Formatter
from typing import Callable, Iterator

from invindex.formats.layouts import LAYOUTS, Layout, choose_layout, needs_of
from invindex.formats.orders import sort_postings
from invindex.formats.scores import HalfUp, Scores
from invindex.scripts import reducer
from invindex.settings import Settings

PLACEHOLDER = "\0"  # no term, name or template holds one


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def decode(text: bytes) -> str:
    return text.decode("utf-8", "surrogateescape")


def json_string(text: bytes) -> bytes:
    # A file name may hold bytes that are not UTF-8, and JSON may not.
    quoted: str = json.encoder.encode_basestring(decode(text))
    return quoted.encode("utf-8", "backslashreplace")


@lru_cache(1 << 15)
def json_name(document: bytes) -> bytes:
    """Without its quotes."""
    return json_string(reducer.unescape(document))[1:-1]


class Writer:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.layout = layout = choose_layout(settings)
        needs = needs_of(settings, layout)
        self.columns = ["doc", "tf", *["positions"] * settings.positions]
        self.columns += ["length", "norm2"] * (needs.lengths or needs.norms)
        self.is_default = layout == LAYOUTS["frequencies"] and len(self.columns) == 2
        self.names = layout.fields
        self.scores = Scores(settings) if self.names & {"idf", "weight"} else None
        self.fraction = HalfUp if settings.round == "half-up" else float
        self.quick = quick_posting(layout, self.columns)
        self.documents = 0  # of the collection
        self.df_overall: int | None = None  # of the next term, if the line has only some of them

    def line_function(self) -> Callable[[bytes, bytes], Iterator[bytes]]:
        line = reducer.index_line if self.is_default else self.from_templates
        if (order := self.settings.sort_postings) == "name":
            return line
        return lambda term, postings: line(term, sort_postings(postings, order))

    def from_templates(self, term: bytes, postings: bytes) -> Iterator[bytes]:
        layout, width = self.layout, len(self.columns)
        is_short = len(postings) <= reducer.SLICE
        fields = postings.split() if is_short else []
        df = len(fields) // width if is_short else postings.count(b"\t") + 1
        every = [fields] if is_short else (some for some, _ in split_slices(postings))
        total = sum([reducer.add_up(some[1::width]) for some in every])
        shown = decode(json_string(term) if layout.is_json else term)
        values: dict[str, object] = {
            "term": shown,
            "df": df,
            "total": total,
            "docs": self.documents,
        }
        if "avg" in self.names:
            values["avg"] = self.fraction(total / df)
        if self.scores:
            self.scores.begin(term, self.documents, self.df_overall or df)
            if "idf" in self.names:
                values["idf"] = self.fraction(self.scores.idf())
        line = layout.line.format(postings=PLACEHOLDER, **values)
        head, *tails = encode(line + "\n").split(b"\0")
        yield head
        for tail in tails:
            separator = tail + head if layout.separator is None else encode(layout.separator)
            before = b""
            for some, positions in [(fields[:], None)] if is_short else split_slices(postings):
                for text in self.texts(some, values, separator):
                    yield before
                    yield from self.with_positions(text, positions) if positions else (text,)
                    before = separator
            yield tail

    def texts(
        self, fields: list[bytes], values: dict[str, object], separator: bytes
    ) -> Iterator[bytes]:
        """Some postings as text, in pieces that need the separator between them."""
        layout, width = self.layout, len(self.columns)
        names = b" ".join(fields[::width])
        if layout.is_json:
            if not names.isascii() or any(map(names.__contains__, b'!"\\')):
                fields[::width] = map(json_name, fields[::width])
            if self.settings.positions:
                fields[2::width] = b"\t".join(fields[2::width]).replace(b",", b", ").split(b"\t")
        elif any(map(names.__contains__, b"!\\>")):
            fields[::width] = map(reducer.written_name, fields[::width])
        if self.quick:
            template, used = self.quick
            count = len(fields) // width
            if used != list(range(width)):
                fields = list(chain.from_iterable(zip(*(fields[at::width] for at in used))))
            yield separator.replace(b"%", b"%%").join([template] * count) % tuple(fields)
            return
        for posting in zip(*[iter(fields)] * width):
            text, count = self.posting(dict(zip(self.columns, posting)), values), int(posting[1])
            for done in range(0, count, 256) if layout.repeats else [count - 1]:
                yield separator.join(repeat(text, min(256, count - done)))

    def posting(self, fields: dict[str, bytes], of_line: dict[str, object]) -> bytes:
        name, tf = decode(fields["doc"]), int(fields["tf"])
        length, norm2 = int(fields.get("length", 0)), float(fields.get("norm2", 0))
        weight = self.scores.weight(tf, length) if self.scores and "weight" in self.names else 0.0
        text = self.layout.posting.format(
            doc=f'"{name}"' if self.layout.is_json else name,
            tf=tf,
            positions=fields.get("positions", b"").decode(),
            length=length,
            weight=self.fraction(weight),
            norm=self.fraction(math.sqrt(norm2)),
            norm2=self.fraction(norm2),
            **of_line,
        )
        return encode(text)

    def with_positions(self, text: bytes, positions: memoryview) -> Iterator[bytes]:
        first, *others = text.split(b"\0")
        yield first
        for other in others:
            for start in range(0, len(positions), reducer.SLICE):
                some = bytes(positions[start : start + reducer.SLICE])
                yield some.replace(b",", b", ") if self.layout.is_json else some
            yield other


def split_slices(postings: bytes) -> Iterator[tuple[list[bytes], memoryview | None]]:
    """The fields of some postings at a time. A huge list of positions comes apart, uncopied."""
    start = 0
    while start < len(postings):
        end = postings.rfind(b"\t", start, start + reducer.SLICE)
        end = len(postings) if start + reducer.SLICE >= len(postings) else end
        if end > 0:
            yield postings[start:end].split(), None
        else:
            end = postings.find(b"\t", start) % (len(postings) + 1)
            posting = re.compile(rb"\S+").finditer(postings, start, end)
            spans = [field.span() for field in posting]
            has_positions = len(spans) % 2
            fields = [
                b"\0" if has_positions and column == 2 else postings[first:last]
                for column, (first, last) in enumerate(spans)
            ]
            yield fields, memoryview(postings)[slice(*spans[2])] if has_positions else None
        start = end + 1


def quick_posting(layout: Layout, columns: list[str]) -> tuple[bytes, list[int]] | None:
    """A posting's template for the % operator, and its columns, if it only copies fields."""
    template, used = "", []
    for text, name, spec, conversion in Formatter().parse(layout.posting):
        template += text.replace("%", "%%")
        if name is not None:
            if spec or conversion or name not in columns or name == "norm2":
                return None
            template += '"%s"' if layout.is_json and name == "doc" else "%s"
            used.append(columns.index(name))
    return None if layout.repeats else (encode(template), used)
