"""What must be known about --encoding before any text is decoded."""

from __future__ import annotations

import codecs
import os
import shlex

from invindex.errors import InputError
from invindex.hadoop.paths import glob_escape

MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # It starts with the mark of utf-16-le, so it comes first.
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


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
    command = "cat" if marked == "utf-8" else f"iconv -f {marked[:6]} -t utf-8"
    convert = shlex.quote(f"{glob_escape(os.path.basename(name))}={command}")
    raise InputError(
        f"it starts with the byte-order mark of {marked}, and --encoding is {encoding}: if all"
        f" files are {marked}, name that, and else add --convert {convert}"
    )
