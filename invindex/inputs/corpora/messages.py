"""The text and the fields of one parsed message."""

from __future__ import annotations

import re
from datetime import timezone
from email import errors
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import Iterator

from invindex.inputs.corpora.charsets import as_text, codec_in_page, codec_of, with_bad_bytes_noted
from invindex.inputs.decoding import UNREADABLE
from invindex.inputs.fields import Fields, kept_fields
from invindex.inputs.markup import shown_text
from invindex.inputs.report import Report
from invindex.settings import Settings

ENCODED_WORD = r"=\?[!->@-~]{1,60}\?[bBqQ]\?[ ->@-~]*\?="
ENCODED_WORDS = re.compile(rf"({ENCODED_WORD}(?:[ \t]*{ENCODED_WORD})*)".encode())
UNFINISHED = (errors.CloseBoundaryNotFoundDefect, errors.InvalidBase64LengthDefect)
# After these, some of the text may be missing or garbled.
FLAWS = {
    errors.CloseBoundaryNotFoundDefect: "its last part is not closed",
    errors.InvalidBase64LengthDefect: "its base64 is cut off",
    errors.StartBoundaryNotFoundDefect: "its parts cannot be told apart",
    errors.NoBoundaryInMultipartDefect: "its parts cannot be told apart",
}
MOST_DEPTH = 100


class MessageReader:
    def __init__(self, message: Message, line: int, settings: Settings, report: Report) -> None:
        self.message = message
        self.line = line
        self.settings = settings
        self.report = report
        self.flaw = "" if message.keys() else "it has no headers"
        self.is_unfinished = False

    def read(self) -> tuple[str, Fields]:
        subjects = self.header("subject")
        usual = {
            "subject": subjects,
            "from": self.header("from"),
            "to": self.header("to"),
            "date": self.dates(),
        }
        fields = kept_fields(self.settings, self.report, self.header, self.message.keys, usual)
        text = "\n".join([*subjects, *self.texts(self.message, 0)])
        if self.flaw:
            self.note("FLAWED_MESSAGES", self.flaw)
        place = self.report.here("", line=self.line)
        return with_bad_bytes_noted(text, place, self.settings, self.report), fields

    def note(self, counter: str, text: str) -> None:
        self.report.skip(self.report.here(counter, text, self.line))

    # ---- Headers ----

    def header(self, name: str, message: Message | None = None) -> list[str]:
        if message is None:  # A message without headers is false too.
            message = self.message
        values = []
        for key, value in message.raw_items():
            if key.lower() == name.lower():
                raw = value.encode("ascii", "surrogateescape")
                values.append(" ".join(self.decoded_header(b" ".join(raw.split())).split()))
        return values

    def decoded_header(self, raw: bytes) -> str:
        pieces = []
        for at, piece in enumerate(ENCODED_WORDS.split(raw)):
            is_encoded = at % 2 == 1
            pieces.append(self.decoded_words(piece) if is_encoded else self.undeclared(piece))
        return "".join(pieces)

    def decoded_words(self, words: bytes) -> str:
        try:
            decoded = decode_header(words.decode())
        except errors.HeaderParseError:
            return words.decode()
        pieces = []
        for data, label in decoded:
            codec = codec_of((label or "").partition("*")[0])  # A language may follow the charset.
            pieces.append(as_text(data, codec) if codec else self.undeclared(data))
        return "".join(pieces)

    def undeclared(self, data: bytes) -> str:
        """By the standard, a header is UTF-8. Old programs used the charset of the text."""
        text = as_text(data, "utf-8")
        if UNREADABLE not in text:
            return text
        declared = filter(None, map(codec_of, self.message.get_charsets()))
        return as_text(data, next(declared, self.settings.encoding))

    def dates(self) -> list[str]:
        for written in self.header("date"):
            try:
                date = parsedate_to_datetime(written)
                if date.tzinfo:  # A date in no known zone is taken to be in UTC.
                    date = date.astimezone(timezone.utc)
            except (ValueError, TypeError, IndexError, OverflowError):
                self.note("BAD_DATES", written[:80])
            else:
                return [f"{date.replace(tzinfo=None).isoformat()}Z"]
        return []

    # ---- The body ----

    def texts(self, part: Message, depth: int) -> Iterator[str]:
        if depth > MOST_DEPTH:
            self.flaw = "its parts are nested too deep"
        elif part.is_multipart():
            yield from self.inner_texts(part, depth + 1)
        elif part.get_content_maintype() in ("text", "multipart", "message"):
            yield self.decoded_part(part)
        else:
            self.note("ATTACHMENTS", part.get_content_type()[:80])
        for defect in part.defects:
            self.flaw = FLAWS.get(type(defect), self.flaw)
            self.is_unfinished |= isinstance(defect, UNFINISHED)

    def inner_texts(self, part: Message, depth: int) -> Iterator[str]:
        inner: list[Message] = part.get_payload()  # type: ignore[assignment]
        if part.get_content_type() == "multipart/alternative":
            inner = self.without_copies(inner)
        for one in inner:
            if part.get_content_maintype() == "message":  # It was forwarded.
                yield from self.header("subject", one)
            yield from self.texts(one, depth)

    def without_copies(self, alternatives: list[Message]) -> list[Message]:
        """Keep the plain text alone, unless it is blank."""
        for one in alternatives:
            if one.get_content_type() == "text/plain" and self.decoded_part(one).strip():
                return [one]
        return alternatives

    def decoded_part(self, part: Message) -> str:
        data = part.get_payload(decode=True)
        if not isinstance(data, bytes):
            return ""
        codec = codec_of(part.get_content_charset())
        if part.get_content_type() == "text/html":
            return shown_text(as_text(data, codec or codec_in_page(data) or self.settings.encoding))
        text = as_text(data, codec or self.settings.encoding)
        if str(part.get_param("delsp")).lower() == "yes":  # Its lines may end inside a word.
            return text.replace(" \n", "")
        return text
