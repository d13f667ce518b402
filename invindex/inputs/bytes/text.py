"""Turns blocks of bytes into blocks of text, and those into lines."""

from __future__ import annotations

import codecs
import io
import os
from typing import Iterable, Iterator

from invindex.errors import InputError
from invindex.hadoop.paths import glob_escape
from invindex.inputs.bytes.compression import unpack
from invindex.inputs.bytes.streams import blocks_of

UNREADABLE = "\udfff"  # This stands for a byte that did not decode. No real text holds it.
BIG5_EURO = b"\xa3\xe1"
MAX_LINE = 12_000_000  # This many characters can be held, where a line must be held whole.

MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # It starts with the mark of utf-16-le, so it comes first.
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
CONTROL_BYTES = rb"[\1-\10\16-\32]"  # Text has none of these.


class LineTooLong(InputError):
    def __init__(self) -> None:
        super().__init__(
            f"a line has over {MAX_LINE:,} characters, the limit for records, patterns and snippets"
        )


def mark_bad_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    # Of all that Windows writes in Big5, the codec with Hong Kong's characters lacks only this.
    if error.encoding == "big5hkscs" and error.object.startswith(BIG5_EURO, error.start):
        return "€", error.start + len(BIG5_EURO)
    return UNREADABLE, error.end


codecs.register_error("invindex.mark", mark_bad_bytes)


def decode(blocks: Iterable[bytes], encoding: str) -> Iterator[str]:
    """Yield the text with every line end as LF, and with UNREADABLE for each bad byte or NUL."""
    of_encoding = codecs.getincrementaldecoder(encoding)("invindex.mark")
    decoder = io.IncrementalNewlineDecoder(of_encoding, translate=True)
    for data in blocks:
        if block := decoder.decode(data):
            yield block.replace("\0", UNREADABLE)
    if block := decoder.decode(b"", final=True):
        yield block.replace("\0", UNREADABLE)


def split_lines(text: Iterable[str]) -> Iterator[str]:
    rest = ""
    for block in text:
        first, *others = block.split("\n")
        rest += first
        if len(rest) > MAX_LINE:
            raise LineTooLong
        if others:
            yield rest
            rest = others.pop()
            yield from others
    if rest:
        yield rest


def read_utf8_lines(path: str) -> list[str]:
    """Read a small local file, such as a list of words or queries."""
    with open(path, "rb") as file:
        try:
            lines = list(split_lines(decode(unpack(blocks_of(file), path), "utf-8-sig")))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    for number, line in enumerate(lines, 1):
        if UNREADABLE in line:
            raise InputError(f"{path}, line {number}: it is not UTF-8 text; save the file as UTF-8")
    return lines


# ---- What must be known about --encoding before any text is decoded ----


def is_like_ascii(encoding: str) -> bool:
    return b"a\r\n".decode(encoding, "replace") == "a\r\n"


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def marked_encoding(head: bytes) -> str | None:
    """The encoding that a byte-order mark at the start of a file stands for."""
    return next((name for mark, name in MARKS.items() if head.startswith(mark)), None)


def refuse_other_mark(name: str, head: bytes, encoding: str) -> None:
    """Most encodings decode any bytes, so a file in another would silently give wrong words."""
    marked = marked_encoding(head)
    if not marked or is_utf8(encoding) or marked.startswith(codecs.lookup(encoding).name):
        return
    import shlex

    command = "cat" if marked == "utf-8" else f"iconv -f {marked[:6]} -t utf-8"
    convert = shlex.quote(f"{glob_escape(os.path.basename(name))}={command}")
    raise InputError(
        f"it starts with the byte-order mark of {marked}, and --encoding is {encoding}: if all"
        f" files are {marked}, name that, and else add --convert {convert}"
    )
