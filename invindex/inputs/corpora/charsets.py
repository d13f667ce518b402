"""Decodes a message, a page or an XML file by the charset that it declares."""

from __future__ import annotations

import codecs
import re
from contextlib import suppress
from functools import lru_cache

from invindex.inputs.decoding import UNREADABLE
from invindex.inputs.encodings import is_like_ascii, marked_encoding
from invindex.inputs.report import Note, Report
from invindex.settings import Settings

# Python does not know these labels.
ALIASES = {
    "windows-874": "cp874",
    "windows-31j": "cp932",
    "windows-949": "cp949",
    "x-sjis": "cp932",
    "x-gbk": "gbk",
    "x-euc-jp": "euc_jp",
    "x-mac-roman": "mac_roman",
    "iso-8859-8-i": "iso8859-8",
    "unicode-1-1-utf-7": "utf-7",
}
# Programs declare the first of a pair and write the second, so browsers read the second.
SUPERSETS = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "iso8859-11": "cp874",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
    "big5": "cp950",
}
# ASCII says nothing about the other bytes, and the rest are Python's codecs for other purposes.
NO_CHARSETS = {"ascii", "idna", "punycode", "undefined", "unicode-escape", "raw-unicode-escape"}
XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
META_CHARSET = re.compile(rb"""<meta\s[^<>]{0,300}?charset\s*=\s*["']?\s*([\w.:-]+)""", re.I)
PAGE_HEAD = 16_384  # A page declares its charset within so many bytes.
NOT_TEXT = re.compile("[\ud800-\udffe]")  # UTF-7 can spell these.


@lru_cache(256)
def codec_of(label: str | None) -> str | None:
    """Return Python's name for a declared charset, if that says how to read the bytes."""
    label = (label or "").strip().lower()
    with suppress(LookupError, ValueError):
        name = codecs.lookup(ALIASES.get(label, label)).name
        if name not in NO_CHARSETS:
            "".encode(name)  # This refuses a codec such as base64.
            return SUPERSETS.get(name, name)
    return None


def codec_in_page(page: bytes) -> str | None:
    head = page[:PAGE_HEAD]
    declared = META_CHARSET.search(head) or XML_DECLARATION.match(head)
    codec = codec_of(declared[1].decode()) if declared else None
    # A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    return codec if codec and is_like_ascii(codec) else None


def as_text(data: bytes, codec: str) -> str:
    """Each bad byte becomes UNREADABLE, and each line end an LF."""
    text = data.decode(marked_encoding(data) or codec, "invindex.mark").lstrip("\ufeff")
    if not text.isascii():
        text = NOT_TEXT.sub(UNREADABLE, text)
    return text.replace("\0", UNREADABLE).replace("\r\n", "\n").replace("\r", "\n")


def with_bad_bytes_noted(text: str, place: Note, settings: Settings, report: Report) -> str:
    """One bad byte must not stop a crawl, so its word is dropped, as under --skip-unreadable."""
    if UNREADABLE not in text:
        return text
    if settings.unreadable_separates and not settings.skip_unreadable:
        report.skip(place._replace(kind="UNREADABLE_BYTES"), text.count(UNREADABLE))
        return text.replace(UNREADABLE, " ")
    report.locate(place._replace(kind="UNREADABLE_WORDS"))
    return text
