"""--input mail: a file is one message, or an mbox of many."""

from __future__ import annotations

import codecs
from email.feedparser import BytesFeedParser
from typing import IO, Iterator

from invindex.errors import InputError
from invindex.inputs.corpora.mbox import HEADER, LINE_ENDS, marked_lines
from invindex.inputs.corpora.messages import MessageReader
from invindex.inputs.documents import Source
from invindex.inputs.records import Content, Record, Skip, too_large
from invindex.inputs.report import Report
from invindex.inputs.streams import as_stream, byte_lines, without_prefix
from invindex.settings import Settings

LARGEST_MESSAGE = 64_000_000  # This is in bytes, with the attachments.
LEAST_LINE = 50  # The parser holds an object for each line, so a shorter one counts as this.
FED_AT_ONCE = 1000  # So many lines wait for the parser.
# The email package raises these for parts without end, and for some broken parameters.
UNPARSABLE = (RecursionError, TypeError, ValueError)
MAY_BE_MBOX = (
    "it starts with a header, so it is one message; if it is an mbox, remove what stands before its"
    " first From line"
)


def unparsable(error: Exception) -> Skip:
    return Skip(f"its MIME structure cannot be read ({error})")


class Draft:
    """A message whose lines are still coming."""

    def __init__(self, name: str, line: int) -> None:
        self.name = name
        self.line = line
        self.parser = BytesFeedParser()
        self.waiting: list[str] = []
        self.size = 0
        self.holds_others = False  # A line of it would start a message in an mbox.
        self.skip: Skip | None = None  # This says why it cannot be read.

    def add(self, line: str, settings: Settings) -> None:
        self.waiting.append(line)
        self.size += max(len(line), LEAST_LINE)
        if len(self.waiting) > FED_AT_ONCE or self.size > LARGEST_MESSAGE:
            self.feed(settings)

    def feed(self, settings: Settings) -> None:
        data = "".join(self.waiting).encode("latin-1")
        self.waiting.clear()
        if not self.skip and self.size > LARGEST_MESSAGE:
            self.skip = too_large(f"the message at line {self.line}", LARGEST_MESSAGE, settings)
        if not self.skip:
            try:
                self.parser.feed(data)
            except UNPARSABLE as error:
                self.skip = unparsable(error)

    def content(self, settings: Settings, report: Report, is_cut: bool = False) -> Content:
        self.feed(settings)
        if self.skip:
            return self.skip
        try:
            reader = MessageReader(self.parser.close(), self.line, settings, report)
            text, fields = reader.read()
        except UNPARSABLE as error:
            return unparsable(error)
        if self.holds_others and not fields["from"]:
            report.hint(MAY_BE_MBOX, self.name)
        if is_cut and reader.is_unfinished and not settings.skip_unreadable:
            raise InputError(
                f"line {self.line}: it ends in the middle of this message: is the file cut off? To"
                " index what is there, add --skip-unreadable"
            )
        return self.name, text, fields


def parse(source: Source, settings: Settings, report: Report) -> Iterator[Record]:
    count = source.records_before
    number = source.line or 1
    draft = None
    is_one_message = False
    line = "\n"
    for line, is_start in marked_lines(byte_lines(as_stream(without_mark(source, report)))):
        if is_start and not is_one_message:
            if draft and count:
                yield draft.line, draft.content(settings, report)
            elif draft:  # An mbox may have a heading, or have lost its start.
                report.skip(report.here("STRAY_TEXT", line=draft.line))
            count += 1
            draft = Draft(f"{source.name}#{count}", number)
        elif draft:
            draft.add(line, settings)
            draft.holds_others |= is_start
        elif not line.isspace():
            is_one_message = bool(HEADER.match(line))
            draft = Draft(source.name, number)
            draft.add(line, settings)
        number += line.endswith(LINE_ENDS)
    if draft:
        yield draft.line, draft.content(settings, report, is_cut=not line.endswith(LINE_ENDS))


def without_mark(source: Source, report: Report) -> Iterator[bytes]:
    for block in without_prefix(source.blocks, codecs.BOM_UTF8):
        report.progress()
        yield block


def starts(file: IO[bytes], settings: Settings) -> Iterator[tuple[int, int]]:
    """Yield the byte and the line of each message of an mbox but the first."""
    offset = 0
    number = 1
    is_mbox = False
    for line, is_start in marked_lines(byte_lines(file)):
        if is_start and is_mbox:
            yield offset, number
        elif is_start:
            is_mbox = True
        elif not is_mbox and not line.isspace():
            return
        offset += len(line)
        number += line.endswith(LINE_ENDS)
