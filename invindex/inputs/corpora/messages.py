"""The text and the fields of one message."""

from __future__ import annotations

import binascii
import re
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Iterator

from invindex.inputs.corpora.charsets import (
    CHARSET,
    as_text,
    codec_in_page,
    codec_of,
    with_bad_bytes_noted,
)
from invindex.inputs.corpora.mail_dates import in_utc
from invindex.inputs.corpora.mime import CUT_BASE64, FORWARDED, UNCLOSED, Part, from_base64
from invindex.inputs.decoding import UNREADABLE
from invindex.inputs.fields import Fields, kept_fields
from invindex.inputs.markup import shown_text
from invindex.inputs.report import Report
from invindex.settings import Settings

ENCODED_WORD = re.compile(r"=\?([!->@-~]{1,60})\?([bBqQ])\?([ ->@-~]*)\?=")
# Matching takes memory for each word of a row, so a row has a limit.
ENCODED_WORDS = re.compile(rf"{ENCODED_WORD.pattern}(?: ?{ENCODED_WORD.pattern}){{0,1000}}")
# In a script without spaces each character counts, since a line may end anywhere.
WORD = re.compile(r"[^\W_\u0e00-\u0eff\u3040-\u9fff]+|[^\W_]")
MOST_DEPTH = 100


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
