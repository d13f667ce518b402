"""--input mail: a file is one message, or an mbox of many."""

from __future__ import annotations

import codecs
import re
from typing import IO, Iterator

from invindex.errors import InputError
from invindex.inputs.corpora.mbox import HEADER, LINE_ENDS, marked_lines
from invindex.inputs.corpora.messages import MessageReader
from invindex.inputs.corpora.mime import Part, with_line_feeds
from invindex.inputs.documents import Source
from invindex.inputs.kinds.kind import RecordKind, Splits
from invindex.inputs.records import Content, Record, Skip, name_by_header, too_large
from invindex.inputs.report import Report
from invindex.inputs.streams import as_stream, byte_lines, without_prefix
from invindex.settings import Settings

LARGEST_MESSAGE = 64_000_000  # This is in bytes, with the attachments.
LEAST_LINE = 50  # An object is held for each line, so a shorter one counts as this.
# Apple's .emlx has the length of the message on its first line, and a list of properties after it.
EMLX_LENGTH = re.compile(r"[0-9]{1,10} *[\r\n]+")
EMLX_FLAGS = re.compile(r"<key>flags</key>\s*<integer>(\d{1,20})<")
EMLX_DELETED = 0x2
# Programs leave a deleted message in its mailbox, and mark it with such a header.
DELETED = {
    "X-Mozilla-Status": re.compile(r"\s*[0-9a-f]{3}[89a-f]\s*", re.I),
    "X-Mozilla-Status2": re.compile(r"\s*[0-9a-f]{2}[2367abef][0-9a-f]{5}\s*", re.I),
    "X-Status": re.compile(r"\s*[AFT]*D[AFT]*\s*"),
}
TRASHED_IN_MAILDIR = re.compile(r"[:;!]2,[A-S]*T[a-z]*\Z")
MAY_BE_MBOX = (
    "it starts with a header, so it is one message; if it is an mbox, remove what stands before its"
    " first From line"
)


class Mail(RecordKind):
    options = ("--field", "--id-field")
    checked_options = ("--id-field",)
    splits = Splits.AT_OUR_CUTS
    may_be_misread = False
    has_own_markup = True
    has_own_charsets = True
    fields = ("subject", "from", "to", "cc", "date")

    def parse(self, source: Source, settings: Settings, report: Report) -> Iterator[Record]:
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
                draft = OpenMessage(f"{source.name}#{count}", number)
            elif draft:
                draft.add(line, settings)
                draft.holds_others |= is_start
            elif EMLX_LENGTH.fullmatch(line):
                is_one_message = ".emlx" in source.name.lower()
                draft = OpenMessage(source.name, number, emlx_length=int(line))
            elif not line.isspace():
                is_one_message = bool(HEADER.match(line))
                draft = OpenMessage(source.name, number)
                draft.add(line, settings)
            number += line.endswith(LINE_ENDS)
        if draft:
            yield (
                draft.line,
                draft.content(settings, report, may_be_cut=not line.endswith(LINE_ENDS)),
            )

    def starts(self, file: IO[bytes], settings: Settings) -> Iterator[tuple[int, int]]:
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

    def file_of(self, name: str, settings: Settings) -> str | None:
        return None if settings.id_field else re.sub(r"#\d+\Z", "", name)


class OpenMessage:
    """A message whose lines are still coming."""

    def __init__(self, name: str, line: int, emlx_length: int | None = None) -> None:
        self.name = name
        self.line = line
        self.emlx_length = emlx_length
        self.lines: list[str] = []
        self.size = 0
        self.holds_others = False  # A line of it would start a message in an mbox.
        self.skip: Skip | None = None  # This says why it cannot be read.

    def add(self, line: str, settings: Settings) -> None:
        self.size += max(len(line), LEAST_LINE)
        if self.size <= LARGEST_MESSAGE:
            self.lines.append(line)
        elif not self.skip:
            self.skip = too_large(f"the message at line {self.line}", LARGEST_MESSAGE, settings)
            self.lines.clear()

    def content(self, settings: Settings, report: Report, may_be_cut: bool = False) -> Content:
        if self.skip:
            return self.skip
        data = "".join(self.lines)
        self.lines.clear()
        properties = ""
        is_cut = False
        if self.emlx_length is not None:
            data, properties = without_properties(data)
            is_cut = not properties and len(data) < self.emlx_length
        data = with_line_feeds(data)
        message = Part(data, 0, len(data)).with_headers()
        if is_deleted(message, self.name, properties):
            return Skip("", "DELETED_MESSAGES")
        reader = MessageReader(message, self.line, settings, report)
        text, fields = reader.read()
        if self.holds_others and not message.values("from"):
            report.hint(MAY_BE_MBOX, self.name)
        is_cut |= may_be_cut and reader.is_unfinished
        if is_cut and not settings.skip_unreadable:
            raise InputError(
                f"line {self.line}: it ends in the middle of this message: is the file cut off? To"
                " index what is there, add --skip-unreadable"
            )
        name = name_by_header(self.name, reader.header, reader.header_names, settings, report)
        return name, text, fields


def without_properties(emlx: str) -> tuple[str, str]:
    """Its length is not trusted, since a copy may have other line ends."""
    start = emlx.rfind("<?xml")
    if start < 0 or "<plist" not in emlx[start:]:
        return emlx, ""
    return emlx[:start], emlx[start:]


def is_deleted(message: Part, name: str, properties: str) -> bool:
    flags = EMLX_FLAGS.search(properties)
    if (flags and int(flags[1]) & EMLX_DELETED) or TRASHED_IN_MAILDIR.search(name):
        return True
    return any(any(map(mark.fullmatch, message.values(key))) for key, mark in DELETED.items())


def without_mark(source: Source, report: Report) -> Iterator[bytes]:
    for block in without_prefix(source.blocks, codecs.BOM_UTF8):
        report.progress()
        yield block
