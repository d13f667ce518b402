"""What every kind of input shares: the bytes that its reader gets, and the documents it yields."""

from __future__ import annotations

from typing import Iterable, Iterator, NamedTuple

from invindex.errors import InputError
from invindex.inputs.decoding import UNREADABLE, decode
from invindex.inputs.fields import NO_FIELDS, Fields
from invindex.inputs.patterns import compiled
from invindex.inputs.report import BadLine, Report
from invindex.settings import Settings

BYTE_ORDER_MARK = "\ufeff"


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
