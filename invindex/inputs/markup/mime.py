"""Cuts a mailbox into messages, and a message into its headers and its decoded parts.

Python's own parser ends the headers at the first faulty line, cannot open a forwarded message in
base64, and decodes faulty base64 in another way in each release.

A message is held as a string with one character for each byte, and LF for each line end.
"""

from __future__ import annotations

import binascii
import re
from contextlib import suppress
from email.message import Message
from email.utils import collapse_rfc2231_value
from typing import Iterable, Iterator

# Not every program escapes a line of the text that starts with "From ". So a line starts a message
# only if it has the whole usual date, or else looks much like that and comes before a header.
USUAL_START = re.compile(r"From \S.{0,300} [A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d? +\d\d?:\d\d")
POSSIBLE_START = re.compile(r"From (?:\S*|.{0,300}(?:\d:\d\d.{0,40}| \d{4}))\s*\Z")
HEADER_NAME = r"([!-9;-~]+)[ \t]*:"
HEADER_START = re.compile(HEADER_NAME)
LINE_ENDS = ("\n", "\r")

HEADER = re.compile(rf"{HEADER_NAME}(.*(?:\n[ \t].*)*)\n?")
# After a faulty line the text may have begun, so only such a name is still taken for a header's.
USUAL_NAME = re.compile(r"(?i)from|to|b?cc|date|subject|sender|received|references|\w+-[\w-]+")
DELIMITER = re.compile(r"\n--(.*)")
FIRST_WORD = re.compile(r"""\s*(?:\([^()]*\)\s*)?["']?([\w.+/-]*)""")  # A comment may come first.
LONGEST_TYPE = 2000  # Python reads the parameters of a longer Content-Type in quadratic time.
FORWARDED = ("message/rfc822", "message/global", "message/news")
ENCODED = ("base64", "quoted-printable", "uuencode", "x-uuencode", "uue", "x-uue")
NOT_BASE64 = bytes(byte for byte in range(256) if not re.match(rb"[A-Za-z0-9+/=]", bytes([byte])))
MAY_BE_PLAIN = re.compile(rb"(?m)^(?:(--|__)|\S+[ \t]+\S).*")
UNCLOSED = "its last part is not closed"
CUT_BASE64 = "its base64 is cut off"


def marked_lines(lines: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Yield each line of a mailbox, and whether it is the one that starts a message.

    Python's own reader needs a file, and cuts at every "From ".
    """
    rest = iter(lines)
    previous = "\n"
    line = next(rest, "")
    while line:
        following = next(rest, "")
        is_start = False
        if line.startswith("From ") and previous.endswith(LINE_ENDS):
            is_start = starts_message(line, following)
        yield line, is_start
        previous = line
        line = following


def starts_message(line: str, following: str) -> bool:
    if USUAL_START.match(line):
        return True
    return bool(POSSIBLE_START.match(line) and HEADER_START.match(following))


def with_line_feeds(data: str) -> str:
    if "\n" in data:
        return data.replace("\r\n", "\n")
    return data.replace("\r", "\n")


def from_base64(data: bytes) -> tuple[bytes, bool]:
    """Also say whether it is whole. Some programs pad each line, and some never pad."""
    decoded = []
    is_whole = True
    for run in data.translate(None, NOT_BASE64).replace(b"=", b" ").split():
        if len(run) % 4 == 1:
            is_whole = False
            run = run[:-1]
        decoded.append(binascii.a2b_base64(run + b"=" * (-len(run) % 4)))
    return b"".join(decoded), is_whole


def end_of_base64(data: bytes) -> int:
    """A mailing list adds its footer as plain text, and some text is only called base64."""
    for line in MAY_BE_PLAIN.finditer(data):
        if line[1] or any(len(word) % 4 for word in line[0].split()):
            return line.start()
    return len(data)


class Part:
    """A message or a part of one. It refers to a span of `data`, so no attachment is copied."""

    def __init__(self, data: str, start: int, end: int, default_type: str = "text/plain") -> None:
        self.data = data
        self.start = start  # The body starts here, once the headers have been read.
        self.end = end
        self.default_type = default_type
        self.headers: list[tuple[str, str]] = []
        self.stray: list[str] = []  # These lines stand among the headers, but are none.
        self.flaw = ""

    def with_headers(self) -> Part:
        data = self.data
        if USUAL_START.match(data, self.start, self.end):
            self.start = self.next_line(self.start)
        at = self.start
        while at < self.end and data[at] != "\n":
            header = HEADER.match(data, at, self.end)
            is_in_doubt = at > self.start
            if not header or (is_in_doubt and not USUAL_NAME.fullmatch(header[1])):
                at = self.next_line(at)
                continue
            if is_in_doubt:
                self.stray.append(data[self.start : at])
                self.flaw = "a line among its headers is no header"
            self.headers.append((header[1], header[2]))
            at = header.end()
            self.start = at
        if at == self.start:
            self.start = self.next_line(at)
        return self

    def next_line(self, at: int) -> int:
        return self.data.find("\n", at, self.end) + 1 or self.end

    def values(self, name: str) -> list[str]:
        name = name.lower()
        return [value for key, value in self.headers if key.lower() == name]

    def first_word(self, name: str) -> str:
        found = FIRST_WORD.match("".join(self.values(name)[:1]))
        return found[1].lower() if found else ""

    def media_type(self) -> str:
        written = self.first_word("Content-Type")
        return written if "/" in written else self.default_type

    def parameter(self, name: str) -> str:
        for value in self.values("Content-Type")[:1]:
            message = Message()
            message["Content-Type"] = value[:LONGEST_TYPE].replace("\n", "")
            with suppress(ValueError, TypeError):  # Python raises these for some faulty ones.
                return collapse_rfc2231_value(message.get_param(name, "")).strip()
        return ""

    def body(self) -> bytes:
        data = self.data[self.start : self.end].encode("latin-1")
        encoding = self.first_word("Content-Transfer-Encoding")
        if encoding not in ENCODED:
            return data
        if encoding == "base64":
            end = end_of_base64(data)
            decoded, is_whole = from_base64(data[:end])
            if not is_whole:
                self.flaw = CUT_BASE64
            return b"\n".join([decoded, data[end:]]) if end < len(data) else decoded
        message = Message()
        message["Content-Transfer-Encoding"] = encoding
        # Spaces after the equals sign would hide that a line goes on.
        message.set_payload(re.sub(rb"=[ \t]+\n", b"=\n", data).decode("ascii", "surrogateescape"))
        return message.get_payload(decode=True)  # type: ignore[return-value]

    def forwarded(self) -> Part:
        if self.first_word("Content-Transfer-Encoding") not in ENCODED:
            return Part(self.data, self.start, self.end).with_headers()
        data = with_line_feeds(self.body().decode("latin-1"))
        return Part(data, 0, len(data)).with_headers()

    def parts(self) -> Iterator[Part]:
        """What stands before the first part or after the last comes as a part without headers."""
        boundary = self.parameter("boundary")
        default_type = FORWARDED[0] if self.media_type() == "multipart/digest" else "text/plain"
        start = self.start
        is_open = False

        def part_until(end: int) -> Part:
            if is_open:
                return Part(self.data, start, end, default_type).with_headers()
            return Part(self.data, start, end)

        for line in DELIMITER.finditer(self.data, self.start - 1, self.end):
            written = line[1].rstrip()
            if boundary and written in (boundary, f"{boundary}--"):
                # Most messages start with a note for programs that know nothing of MIME.
                if start > self.start or "MIME" not in self.data[start : line.start()].upper():
                    yield part_until(line.start())
                start = line.end() + 1
                is_open = written == boundary
        if start == self.start:
            self.flaw = "its parts cannot be told apart"
        elif is_open:
            self.flaw = UNCLOSED
        yield part_until(self.end)
