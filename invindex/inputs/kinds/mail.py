"""--input mail: a file is one message, or an mbox of many."""

from __future__ import annotations

import binascii
import codecs
import re
from datetime import datetime, timedelta
from email.utils import parsedate
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import IO, Iterator

from invindex.errors import InputError
from invindex.inputs.bytes.streams import as_stream, byte_lines, without_prefix
from invindex.inputs.bytes.text import UNREADABLE
from invindex.inputs.documents import Fields, Source, kept_fields
from invindex.inputs.kinds.kind import RecordKind, Splits
from invindex.inputs.markup.charsets import (
    CHARSET,
    as_text,
    codec_in_page,
    codec_of,
    with_bad_bytes_noted,
)
from invindex.inputs.markup.html import shown_text
from invindex.inputs.markup.mime import (
    CUT_BASE64,
    FORWARDED,
    HEADER_START,
    LINE_ENDS,
    UNCLOSED,
    Part,
    from_base64,
    marked_lines,
    with_line_feeds,
)
from invindex.inputs.records import Content, Record, Skip, name_by_header, too_large
from invindex.inputs.report import Report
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

ENCODED_WORD = re.compile(r"=\?([!->@-~]{1,60})\?([bBqQ])\?([ ->@-~]*)\?=")
# Matching takes memory for each word of a row, so a row has a limit.
ENCODED_WORDS = re.compile(rf"{ENCODED_WORD.pattern}(?: ?{ENCODED_WORD.pattern}){{0,1000}}")
# In a script without spaces each character counts, since a line may end anywhere.
WORD = re.compile(r"[^\W_\u0e00-\u0eff\u3040-\u9fff]+|[^\W_]")
MOST_DEPTH = 100

# Each has its hours east of UTC. A name with several common meanings, such as IST, is not here.
ZONES = {
    name: hours
    for hours, names in {
        -10: "HST",
        -9: "AKST",
        -8: "PST AKDT",
        -7: "MST PDT",
        -6: "CST MDT",
        -5: "EST CDT",
        -4: "AST EDT",
        -3: "ADT",
        0: "Z UT UTC GMT WET",
        1: "CET MET MEZ BST WEST",
        2: "CEST MEST MESZ EET SAST",
        3: "EEST",
        8: "HKT SGT AWST",
        9: "JST KST",
        9.5: "ACST",
        10: "AEST",
        11: "AEDT",
        12: "NZST",
        13: "NZDT",
    }.items()
    for name in names.split()
}
COMMENT = r"\([^()]*\)"
TIME = r"(?<![\d:+-])(\d\d?)([:.])(\d\d?)(?:\2(\d\d?)(?:\.\d+)?)?(?![\d.])(?: ?([AP])\.?M\b\.?)?"
OFFSET = r"([-+]) ?(\d\d?):?(\d\d)?\b"
ISO_DAY = r"\d{4}-\d\d-\d\d"
LONGEST_DATE = 200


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
                is_one_message = bool(HEADER_START.match(line))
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


# ---- The text and the fields of one message ----


class MessageReader:
    def __init__(self, message: Part, line: int, settings: Settings, report: Report) -> None:
        self.message = message
        self.line = line
        self.settings = settings
        self.report = report
        self.flaw = "" if message.headers else "it has no headers"
        self.is_unfinished = False

    def read(self) -> tuple[str, Fields]:
        usual = {name: self.header(name) for name in ("subject", "from", "to", "cc")}
        usual["date"] = self.dates()
        fields = kept_fields(self.settings, self.report, self.header, self.header_names, usual)
        text = "\n".join([*usual["subject"], *self.texts(self.message, 0)])
        if self.flaw:
            self.note("FLAWED_MESSAGES", self.flaw)
        place = self.report.here("", line=self.line)
        return with_bad_bytes_noted(text, place, self.settings, self.report), fields

    def note(self, counter: str, text: str) -> None:
        self.report.skip(self.report.here(counter, text, self.line))

    # ---- Headers ----

    def header_names(self) -> list[str]:
        return [name for name, _ in self.message.headers]

    def header(self, name: str) -> list[str]:
        return list(map(self.decoded_header, self.message.values(name)))

    def decoded_header(self, value: str) -> str:
        value = re.sub(r"[ \t\r\n]+", " ", value)
        pieces = []
        at = 0
        for words in ENCODED_WORDS.finditer(value):
            pieces.append(self.undeclared(value[at : words.start()].encode("latin-1")))
            pieces.append(self.decoded_words(words[0]))
            at = words.end()
        pieces.append(self.undeclared(value[at:].encode("latin-1")))
        return " ".join("".join(pieces).split())

    def decoded_words(self, words: str) -> str:
        """A character may start in one word and end in the next."""
        decoded = []
        for label, method, text in ENCODED_WORD.findall(words):
            if method in "qQ":
                data = binascii.a2b_qp(text, header=True)
            else:
                data, is_whole = from_base64(text.encode())
                if not (is_whole or data):
                    return words
            decoded.append((codec_of(label.partition("*")[0]), data))  # A language may follow.
        pieces = []
        for codec, group in groupby(decoded, itemgetter(0)):
            data = b"".join(map(itemgetter(1), group))
            pieces.append(as_text(data, codec) if codec else self.undeclared(data))
        return "".join(pieces)

    def undeclared(self, data: bytes) -> str:
        """By the standard, a header is UTF-8. Old programs used the charset of the text."""
        text = as_text(data, "utf-8")
        return as_text(data, self.first_codec) if UNREADABLE in text else text

    @cached_property
    def first_codec(self) -> str:
        declared = (codec_of(found[1]) for found in CHARSET.finditer(self.message.data))
        return next(filter(None, declared), self.settings.encoding)

    def dates(self) -> list[str]:
        for written in self.header("date"):
            try:
                date, has_zone = in_utc(written)
            except (ValueError, OverflowError):
                self.note("BAD_DATES", written[:80])
                continue
            if not has_zone:
                self.note("UNKNOWN_ZONES", written[:80])
            return [date]
        return []

    # ---- The body ----

    def texts(self, part: Part, depth: int) -> Iterator[str]:
        for lines in part.stray:
            yield self.undeclared(lines.encode("latin-1"))
        media_type = part.media_type()
        if depth > MOST_DEPTH:
            part.flaw = "its parts are nested too deep"
        elif media_type in FORWARDED:
            message = part.forwarded()
            yield from map(self.decoded_header, message.values("subject"))
            yield from self.texts(message, depth + 1)
        elif media_type == "multipart/alternative":
            yield from without_copies(
                ["\n".join(self.texts(one, depth + 1)) for one in part.parts()]
            )
        elif media_type.startswith("multipart/"):
            for one in part.parts():
                yield from self.texts(one, depth + 1)
        elif not media_type.startswith(("text/", "message/")):
            self.note("ATTACHMENTS", media_type[:80])
        elif text := self.decoded_part(part, media_type):
            yield text
        self.flaw = part.flaw or self.flaw
        self.is_unfinished |= part.flaw in (UNCLOSED, CUT_BASE64)

    def decoded_part(self, part: Part, media_type: str) -> str:
        data = part.body()
        codec = codec_of(part.parameter("charset").partition(" ")[0].strip("\"'"))
        if media_type == "text/html":
            return shown_text(as_text(data, codec or codec_in_page(data) or self.settings.encoding))
        text = as_text(data, codec or self.settings.encoding)
        if part.parameter("delsp").lower() == "yes":  # Its lines may end inside a word.
            return text.replace(" \n", "")
        return text


def without_copies(alternatives: list[str]) -> Iterator[str]:
    """Yield the richest of some texts that should say the same, and what the others add to it."""
    vocabularies = [words_in(text) for text in alternatives]
    known: set[str] = set()
    for words, text in sorted(zip(vocabularies, alternatives), key=lambda pair: -len(pair[0])):
        if words <= known:
            continue
        if known:
            text = "\n".join(filter(None, (new_in(line, known) for line in text.split("\n"))))
        yield text
        known |= words


def words_in(text: str) -> set[str]:
    return {word[0] for word in WORD.finditer(text.casefold())}


def new_in(line: str, known: set[str]) -> str:
    """A line that is mostly new stays whole, so that its phrases can be found."""
    pieces = line.split()
    new = [piece for piece in pieces if not words_in(piece) <= known]
    return line if 2 * len(new) > len(pieces) else " ".join(new)


# ---- Dates. Python's parser takes a zone that it cannot read for UTC. ----


def in_utc(written: str) -> tuple[str, bool]:
    """Also say whether its zone is known. Raises ValueError or OverflowError if it is no date."""
    written = written[:LONGEST_DATE].upper()
    time = re.search(TIME, written)
    if not time:
        raise ValueError("it has no time")
    before = written[: time.start()]
    after = written[time.end() :]
    hour = int(time[1])
    if time[5] and hour <= 12:
        hour = hour % 12 + (12 if time[5] == "P" else 0)
    second = min(int(time[4] or 0), 59)  # Python has no leap seconds.
    local = day_of(before, after).replace(hour=hour, minute=int(time[3]), second=second)
    offset = offset_in(after)
    return f"{(local - (offset or timedelta())).isoformat()}Z", offset is not None


def day_of(before: str, after: str) -> datetime:
    """The year comes after the time in `Mon Nov 18 00:26:00 CET 2013`."""
    if day := re.search(ISO_DAY, before):
        return datetime.fromisoformat(day[0])
    year = re.search(r"(?<![-+\d:])\d{4}\b", after)
    for text in (before, f"{before} {year[0] if year else ''}"):
        words = re.sub(COMMENT, " ", text)
        try:
            parsed = parsedate(f"{words} 00:00:00 +0000")
        except IndexError:  # Old releases of Python raise this.
            parsed = None
        if parsed and len(re.findall(r"\d+", words)) == 2:
            return datetime(*parsed[:3])
    raise ValueError("it has no day")


def offset_in(after: str) -> timedelta | None:
    if offset := re.search(OFFSET, after):
        distance = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        if distance >= timedelta(days=1):
            return None
        return -distance if offset[1] == "-" else distance
    words = re.findall("[A-Z]+", after)
    if not words or words[0] not in ZONES:
        return None
    return timedelta(hours=ZONES[words[0]] + ("DST" in words))
