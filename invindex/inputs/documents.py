"""What every kind of input shares: the bytes that it gets, and its documents with their fields."""

from __future__ import annotations

import shlex
from functools import lru_cache, partial
from types import MappingProxyType
from typing import Callable, Iterable, Iterator, Mapping, NamedTuple, Sequence

from invindex.errors import InputError
from invindex.inputs.bytes.text import MAX_LINE, UNREADABLE, LineTooLong, decode
from invindex.inputs.patterns import compiled
from invindex.inputs.report import BadLine, Report
from invindex.settings import Settings

BYTE_ORDER_MARK = "\ufeff"

Fields = Mapping[str, Sequence[str]]  # A field may have several values, as a list of authors has.
NO_FIELDS: Fields = MappingProxyType({})


class Source(NamedTuple):
    """The bytes of a text file, or of a range of its lines."""

    name: str
    blocks: Iterable[bytes]
    start: int = 0
    line: int = 1  # The number of the first line. It is 0 if Hadoop has cut the file.
    whole: bool = True
    encoding: str | None = None  # This is set if it is not the job's.
    task: int = 0  # These two are those of its Piece.
    records_before: int = 0


class Document(NamedTuple):
    """A file or a record. Several may have one name, and are then indexed as one."""

    name: str
    text: Iterable[str]  # It comes in blocks.
    fields: Fields = NO_FIELDS  # They may be complete only once the text has been read.


def document_name(path: str, settings: Settings) -> str:
    if not settings.doc_pattern:
        return path
    match = compiled("--doc-pattern", settings.doc_pattern).search(path)
    if not (match and match[1]):
        raise InputError(f"--doc-pattern finds no name in '{path}'")
    return match[1]


def read_text(source: Source, settings: Settings, report: Report) -> Iterator[str]:
    """Under --skip-unreadable a bad byte stays in the text, so that its word can be dropped."""
    encoding = source.encoding or settings.encoding
    line = source.line or 1
    is_located = False
    for block in decoded(source.blocks, encoding, report):
        line += block.partition(UNREADABLE)[0].count("\n")
        if UNREADABLE not in block:
            yield block
            continue
        if not (settings.skip_unreadable or settings.unreadable_separates):
            advice = "name the file's --encoding, or drop such words with --skip-unreadable"
            raise BadLine(line, f"has a byte that is not {encoding} text: {advice}")
        counter = "UNREADABLE_WORDS" if settings.skip_unreadable else "UNREADABLE_BYTES"
        if not is_located:
            report.locate(report.here(counter, line=line))
            is_located = True
        if settings.skip_unreadable:
            yield block
        else:
            report.counters[counter] += block.count(UNREADABLE)
            yield block.replace(UNREADABLE, " ")


def decoded(blocks: Iterable[bytes], encoding: str, report: Report) -> Iterator[str]:
    """`cat` can put a byte-order mark at the start of any line, so each such mark is removed."""
    previous = "\n"
    try:
        for block in decode(blocks, encoding):
            report.progress()
            if BYTE_ORDER_MARK in block:
                joined = previous + block
                block = joined.replace(f"\n{BYTE_ORDER_MARK}", "\n")[1:]
            previous = block[-1:] or previous
            yield block
    except UnicodeError as error:
        raise InputError(f"it is not {encoding} text ({error}): see --encoding") from None


# ---- --field: each kind has its own way to find a path ----


class Field(NamedTuple):
    name: str
    path: str
    label: str  # Messages call it by this.


@lru_cache(None)
def as_fields(typed: tuple[str, ...]) -> list[Field]:
    """Read the values of --field."""
    fields = []
    for text in typed:
        name, has_path, path = text.partition("=")
        fields.append(Field(name, path if has_path else name, label_of("--field", text)))
    return fields


@lru_cache(None)
def label_of(option: str, value: str) -> str:
    return f"{option} {shlex.quote(value)}"


def kept_fields(
    settings: Settings,
    report: Report,
    values_at: Callable[[str], Iterable[str]],
    available: Callable[[], Iterable[str]],
    usual: Fields = NO_FIELDS,
    advise: Callable[[str], str] = lambda path: "",
) -> Fields:
    """Return a record's fields: the usual ones of its kind, and those of --field."""
    found = dict(usual)
    for field in as_fields(settings.field):
        values = list(values_at(field.path))
        report.lookups.note(
            field.label, bool(values), report.file, available, partial(advise, field.path)
        )
        if field.name != field.name.casefold():
            found.pop(field.name.casefold(), None)
        found[field.name] = values
    return found


class PatternFields:
    """In plain text, a field is the first group of the first match within a line."""

    def __init__(self, settings: Settings, report: Report) -> None:
        self.report = report
        self.missing = as_fields(settings.field)
        self.found: dict[str, list[str]] = {}

    def look_in(self, line: str) -> None:
        for field in self.missing:
            match = compiled("--field", field.path).search(line)
            value = match[1] if match else None
            self.report.lookups.note(field.label, bool(value), self.report.file)
            if value:
                self.found[field.name] = [value]
        self.missing = [field for field in self.missing if field.name not in self.found]

    def watch(self, text: Iterable[str]) -> Iterator[str]:
        """Pass a text on. Its fields are known once all of it has been read."""
        unfinished = ""
        for block in text:
            if self.missing:
                *lines, unfinished = (unfinished + block).split("\n")
                if len(unfinished) > MAX_LINE:
                    raise LineTooLong
                for line in lines:
                    self.look_in(line)
            yield block
        self.look_in(unfinished)
