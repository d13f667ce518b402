"""Writes a term's line in any layout. It comes in pieces, since it may be very long."""

from __future__ import annotations

import json
import math
import re
from functools import lru_cache
from itertools import chain, repeat
from string import Formatter
from typing import Callable, Iterable, Iterator, NamedTuple

from invindex.formats import postings as lists
from invindex.formats.layouts import LAYOUTS, Layout, choose_layout, needs_of
from invindex.formats.orders import sort_postings
from invindex.formats.postings import from_record, may_differ_in_line, to_line
from invindex.settings import Settings

PLACEHOLDER = b"\0"  # No term, name or template holds one.
POSITIONS_COLUMN = 2
REPEATED_AT_ONCE = 256
DEFAULT_PRECISION = 6
FLOAT_DIGITS = 400  # No float has more digits before its point.


class Slice(NamedTuple):
    """The fields of some postings. A huge list of positions stands apart, so it is not copied."""

    fields: list[bytes]
    positions: memoryview | None = None


class HalfUp(float):
    """Formats as Java's String.format does: it rounds the shortest decimal digits, a tie upward."""

    def __format__(self, spec: str) -> str:
        from decimal import ROUND_HALF_UP, Context, Decimal

        given = re.search(r"(?:\.(\d+))?([a-zA-Z%]?)$", spec)
        assert given
        precision, kind = given.groups()
        if not (precision or kind):
            return format(float(self), spec)
        digits = int(precision or DEFAULT_PRECISION)
        exact = Decimal(repr(float(self)))
        if kind in ("f", "F", "%"):
            decimals = digits + 2 if kind == "%" else digits
            step = Decimal(1).scaleb(-decimals)
            rounded = exact.quantize(step, ROUND_HALF_UP, Context(prec=digits + FLOAT_DIGITS))
            if not precision:  # A Decimal has no default precision.
                spec = f"{spec[:-1]}.{DEFAULT_PRECISION}{kind}"
            return format(rounded, spec)
        significant = digits + 1 if kind in ("e", "E") else max(1, digits)
        return format(float(Context(significant, ROUND_HALF_UP).plus(exact)), spec)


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
    """Return the name as a JSON string without its quotes."""
    return json_string(from_record(document))[1:-1]


def default_line(term: bytes, postings: bytes) -> Iterable[bytes]:
    """Write what index_line() of reducer.py writes, with no Python code for each posting."""
    if len(postings) > lists.SLICE:
        return long_default_line(term, postings)
    text, total = default_postings(postings)
    return (b"%s\t<%s>;<total,%d>.\n" % (term, text, total),)


def long_default_line(term: bytes, postings: bytes) -> Iterator[bytes]:
    yield b"%s\t" % term
    total = 0
    for text, of_slice in map(default_postings, lists.slices(postings)):
        total += of_slice
        yield b"<%s>;" % text
    yield b"<total,%d>.\n" % total


def default_postings(postings: bytes) -> tuple[bytes, int]:
    """Return their text without its first < and last >, and the sum of their counts."""
    fields = lists.split_fields(postings, 2)
    total = lists.sum_counts(fields[1::2])
    if may_differ_in_line(postings):
        fields[::2] = map(to_line, fields[::2])
    elif postings.count(b" ") == len(fields) // 2:  # Someone's own mapper may write more spaces.
        return postings.replace(b" ", b",").replace(b"\t", b">;<"), total
    return b">;<".join([b"%s,%s"] * (len(fields) // 2)) % tuple(fields), total


class Writer:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.layout = choose_layout(settings)
        self.columns = ["doc", "tf"]
        if settings.positions:
            self.columns.append("positions")
        if needs_of(settings, self.layout).by_document:
            self.columns += ["length", "norm2"]
        self.used = self.layout.fields
        self.scores = None
        if self.used & {"idf", "weight"}:
            from invindex.formats.formulas import Scores

            self.scores = Scores(settings)
        self.fraction = HalfUp if settings.round == "half-up" else float
        self.quick = quick_posting(self.layout, self.columns)
        self.documents = 0  # This counts those of the whole collection.
        self.df_overall: int | None = None  # This is set if a line has only some of its term's.

    def line_function(self) -> Callable[[bytes, bytes], Iterable[bytes]]:
        is_default = self.layout == LAYOUTS["frequencies"] and len(self.columns) == 2
        line = default_line if is_default else self.from_templates
        order = self.settings.sort_postings
        if order == "name":
            return line
        return lambda term, postings: line(term, sort_postings(postings, order))

    def from_templates(self, term: bytes, postings: bytes) -> Iterator[bytes]:
        layout = self.layout
        width = len(self.columns)
        short = None  # A short list is split only once. A long one is split again for each use.
        if len(postings) <= lists.SLICE:
            fields = lists.split_fields(postings, width)
            short = [(fields, None)]
            values = self.line_values(
                term, len(fields) // width, lists.sum_counts(fields[1::width])
            )
        else:
            values = self.line_values(
                term, lists.count_postings(postings), total_count(postings, width)
            )
        line = layout.line.format_map(values)
        head, *tails = encode(line + "\n").split(PLACEHOLDER)
        yield head
        for tail in tails:
            separator = tail + head if layout.separator is None else encode(layout.separator)
            before = b""
            for fields, positions in short or split_slices(postings, width):
                for text in self.texts(self.as_written(fields), values, separator):
                    yield before
                    before = separator
                    if positions:
                        yield from self.with_positions(text, positions)
                    else:
                        yield text
            yield tail

    def line_values(self, term: bytes, df: int, total: int) -> dict[str, object]:
        values: dict[str, object] = {
            "term": decode(json_string(term) if self.layout.is_json else term),
            "postings": "\0",  # This becomes PLACEHOLDER.
            "df": df,
            "total": total,
            "docs": self.documents,
        }
        if "avg" in self.used:
            values["avg"] = self.fraction(total / df)
        if self.scores:
            self.scores.begin(term, self.documents, self.df_overall or df)
            if "idf" in self.used:
                values["idf"] = self.fraction(self.scores.idf())
        return values

    def as_written(self, fields: list[bytes]) -> list[bytes]:
        """Return the fields with their names and positions in the layout's form."""
        fields = fields.copy()
        width = len(self.columns)
        documents = b" ".join(fields[::width])
        if not self.layout.is_json:
            if may_differ_in_line(documents):
                fields[::width] = map(to_line, fields[::width])
            return fields
        if not documents.isascii() or b'"' in documents or may_differ_in_line(documents):
            fields[::width] = map(json_name, fields[::width])
        if self.settings.positions:  # One replace() for all the postings is quicker than one each.
            positions = b"\t".join(fields[POSITIONS_COLUMN::width])
            fields[POSITIONS_COLUMN::width] = positions.replace(b",", b", ").split(b"\t")
        return fields

    def texts(
        self, fields: list[bytes], values: dict[str, object], separator: bytes
    ) -> Iterator[bytes]:
        """Yield some postings as text, in pieces that need the separator between them."""
        width = len(self.columns)
        if self.quick:  # One % then writes them all.
            template, used = self.quick
            count = len(fields) // width
            if used != list(range(width)):
                columns = [fields[at::width] for at in used]
                fields = list(chain.from_iterable(zip(*columns)))
            yield separator.replace(b"%", b"%%").join([template] * count) % tuple(fields)
            return
        for start in range(0, len(fields), width):
            posting = dict(zip(self.columns, fields[start : start + width]))
            text = self.posting(posting, values)
            left = int(posting["tf"]) if self.layout.repeats else 1
            while left > 0:
                yield separator.join(repeat(text, min(left, REPEATED_AT_ONCE)))
                left -= REPEATED_AT_ONCE

    def posting(self, fields: dict[str, bytes], of_line: dict[str, object]) -> bytes:
        name = decode(fields["doc"])
        tf = int(fields["tf"])
        length = int(fields.get("length", 0))
        norm2 = float(fields.get("norm2", 0))
        weight = 0.0
        if self.scores and "weight" in self.used:
            weight = self.scores.weight(tf, length)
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
        first, *others = text.split(PLACEHOLDER)
        yield first
        for other in others:
            for start in range(0, len(positions), lists.SLICE):
                some = bytes(positions[start : start + lists.SLICE])
                yield some.replace(b",", b", ") if self.layout.is_json else some
            yield other


def split_slices(postings: bytes, width: int) -> Iterator[Slice]:
    has_positions = width % 2 == 1
    for start, end in lists.spans(postings, lists.SLICE):
        if end - start <= lists.SLICE or not has_positions:
            yield Slice(lists.split_fields(postings[start:end], width))
            continue
        matches = re.compile(rb"\S+").finditer(postings, start, end)
        views = [memoryview(postings)[match.start() : match.end()] for match in matches]
        if len(views) != width:
            raise lists.NotRecords
        positions = views[POSITIONS_COLUMN]
        views[POSITIONS_COLUMN] = memoryview(PLACEHOLDER)
        yield Slice(list(map(bytes, views)), positions)


def total_count(postings: bytes, width: int) -> int:
    total = 0
    for fields, _ in split_slices(postings, width):
        total += lists.sum_counts(fields[1::width])
    return total


def quick_posting(layout: Layout, columns: list[str]) -> tuple[bytes, list[int]] | None:
    """A posting's template for the % operator, and its columns, if it only copies fields."""
    if layout.repeats:
        return None
    template = ""
    used = []
    for text, name, spec, conversion in Formatter().parse(layout.posting):
        template += text.replace("%", "%%")
        if name is None:
            continue
        if spec or conversion or name not in columns or name == "norm2":
            return None
        template += '"%s"' if layout.is_json and name == "doc" else "%s"
        used.append(columns.index(name))
    return encode(template), used
