"""Decodes a message, a page or an XML file by the charset that it declares."""

from __future__ import annotations

import codecs
import re
from contextlib import suppress
from functools import lru_cache
from typing import Iterator

from invindex.inputs.bytes.text import UNREADABLE, is_like_ascii, marked_encoding
from invindex.inputs.markup.html import Tag, attributes_of, tokens
from invindex.inputs.report import Note, Report
from invindex.settings import Settings

# Each codec reads what browsers read for its labels. Python does not know some of those. The others
# are its own names for the charsets that programs declare when they write a larger one.
LABELS = {
    label: codec
    for codec, labels in {
        "utf-8": "unicode-1-1-utf-8 unicode11utf8 unicode20utf8 x-unicode20utf8",
        "utf-7": "unicode-1-1-utf-7",
        "utf-16-le": "csunicode iso-10646-ucs-2 ucs-2 unicode unicodefeff",
        "utf-16-be": "unicodefffe",
        "iso8859-6": "csiso88596e csiso88596i iso-8859-6-e iso-8859-6-i",
        "iso8859-7": "sun_eu_greek",
        "iso8859-8": "csiso88598e csiso88598i iso-8859-8-e iso-8859-8-i logical visual",
        "iso8859-15": "csisolatin9",
        "koi8-r": "koi koi8",
        "koi8-u": "koi8-ru",
        "mac-roman": "csmacintosh mac",
        "mac-cyrillic": "mac-ukrainian",
        "cp874": "dos-874 windows-874 iso8859-11 tis-620",
        "cp1252": "iso8859-1 user-defined",
        "cp1254": "iso8859-9",
        "gb18030": "csgb2312 gb_2312 gb_2312-80 gb2312 gbk",
        "big5hkscs": "big5 cn-big5 x-big5",
        "cp932": "shift_jis windows-31j",
        "euc_jis_2004": "cseucpkdfmtjapanese euc_jp",
        "iso2022_jp_ext": "iso2022_jp",
        "cp949": "cseuckr csksc56011987 iso-ir-149 ks_c_5601-1989 ksc_5601 windows-949 euc_kr",
    }.items()
    for label in labels.split()
}
# ASCII says nothing about the other bytes, and the rest are Python's codecs for other purposes.
NO_CHARSETS = {"ascii", "idna", "punycode", "undefined", "unicode-escape", "raw-unicode-escape"}
XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
CHARSET = re.compile(r"""(?i)charset\s*=\s*["']?\s*([\w.:-]+)""")
MAY_DECLARE = re.compile(rb"(?i)<meta\s[^<>]{0,300}?charset")
SINGLE_SHIFT = b"\x1bN"
NOT_TEXT = re.compile("[\ud800-\udffe]")  # UTF-7 can spell these.


@lru_cache(256)
def codec_of(label: str | None) -> str | None:
    """Return Python's name for a declared charset, if that says how to read the bytes."""
    label = (label or "").strip().lower()
    label = re.sub("^x-", "", re.sub(r"^iso8859(?=\d)", "iso8859-", label))
    with suppress(LookupError, ValueError):
        name = codecs.lookup(LABELS.get(label, label)).name
        if name not in NO_CHARSETS:
            "".encode(name)  # This refuses a codec such as base64.
            return LABELS.get(name, name)
    return None


def codec_for_page(label: str) -> str | None:
    """For a browser, ASCII is one more name of Windows's Western charset."""
    is_ascii = label.strip().lower() in ("ascii", "us-ascii", "ansi_x3.4-1968")
    return "cp1252" if is_ascii else codec_of(label)


def codec_in_page(page: bytes) -> str | None:
    for label in labels_in_page(page):
        if codec := codec_for_page(label):
            # A declaration that can be read as ASCII is not in UTF-16, whatever it says.
            return codec if is_like_ascii(codec) else "utf-8"
    return None


def labels_in_page(page: bytes) -> Iterator[str]:
    """A <meta> within a comment or a script does not count."""
    if MAY_DECLARE.search(page):
        for token in tokens([page.decode("latin-1")]):
            if not isinstance(token, Tag) or token.name != "meta":
                continue
            attributes = attributes_of(token._replace(attributes=token.attributes.lower()))
            if "charset" in attributes:
                yield attributes["charset"].rstrip("/")
            elif attributes.get("http-equiv") == "content-type":
                yield from CHARSET.findall(token.attributes)
    if declared := XML_DECLARATION.match(page):
        yield declared[1].decode()


def as_text(data: bytes, codec: str) -> str:
    """Each bad byte becomes UNREADABLE, and each line end an LF."""
    try:
        text = data.decode(marked_encoding(data) or codec, "invindex.mark").lstrip("\ufeff")
    except RuntimeError:  # Python's codec for ISO-2022-JP-2 fails so on a faulty single shift.
        text = data.replace(SINGLE_SHIFT, b"\xff").decode(codec, "invindex.mark")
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
