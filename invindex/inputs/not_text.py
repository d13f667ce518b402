"""Tells a file that is not text, and says what the user can do about it."""

from __future__ import annotations

import os
import re
import shlex

from invindex.hadoop.paths import glob_escape
from invindex.inputs.encodings import marked_encoding
from invindex.inputs.kinds.kind import kind_by_content
from invindex.inputs.report import OR_SKIP
from invindex.inputs.unpacking import compression_of, has_compressed_name, suffix

HEAD = 8192  # A NUL within so many bytes shows that a file is not text.
# The first bytes of these formats need hold no NUL.
BINARY = {
    ".7z", ".avro", ".br", ".lz4", ".lzma", ".lzo", ".orc", ".parquet", ".pdf", ".rar", ".snappy",
}  # fmt: skip
CONVERTERS = {
    ".lz4": "lz4 -dc",
    ".pdf": "pdftotext - -",
    ".docx": "pandoc -f docx -t plain",
    ".odt": "pandoc -f odt -t plain",
}
PDF_MAGIC = b"%PDF-"
CONTROL_BYTES = rb"[\1-\10\16-\32]"  # Text has none of these.
NULS_TO_SPACES = r'tr "\000" " "'


def is_text(name: str, head: bytes, encoding: str = "latin-1") -> bool:
    has_nul = "\0" in head[:HEAD].decode(encoding, "replace")
    has_magic = head.startswith(PDF_MAGIC) or compression_of(head)
    return not (has_nul or has_magic or suffix(name) in BINARY)


def not_text(name: str, unpacked_name: str, head: bytes) -> str:
    """The error for a file that is not text, with the options that would help."""
    head = head[:HEAD]
    marked = marked_encoding(head) or ""
    if marked.startswith(("utf-16", "utf-32")):
        wide = marked.rpartition("-")[0]
        one = converting(glob_escape(os.path.basename(unpacked_name)), f"iconv -f {wide} -t utf-8")
        return f"it is {wide} text: if all files are, use --encoding {wide}, and else {one}"
    # In UTF-16, Latin text has a zero in most odd bytes, and in no even one.
    if 3 * head[1::2].count(0) > len(head) and not head[::2].count(0):
        return "it is not UTF-8 text, and may be UTF-16: try --encoding utf-16-le"
    cause = f" (it has a NUL at byte {head.index(0)})" if 0 in head else ""
    exclude = f"leave it out with --exclude {shlex.quote(glob_like(name))}"
    return f"it is not text{cause}: {how_to_read(unpacked_name, head)}, {exclude}, {OR_SKIP}"


def how_to_read(name: str, head: bytes) -> str:
    if meant := kind_by_content(head):
        return f"read it with --input {meant}"
    kind = ".pdf" if head.startswith(PDF_MAGIC) else suffix(name)
    if head.startswith(b"SEQ") or kind == ".snappy":
        return "write it out with `hadoop fs -text` and index that"
    if kind in CONVERTERS:
        return f"read it with {converting(glob_like(name), CONVERTERS[kind])}"
    if not re.search(CONTROL_BYTES, head):  # It may be a log with a hole.
        return f"make spaces of its NULs with {converting(glob_like(name), NULS_TO_SPACES)}"
    return f"name a program that makes text of it with {converting(glob_like(name), 'COMMAND')}"


def glob_like(name: str) -> str:
    """Return a glob for the files of its kind, or else for this one alone."""
    extension = os.path.splitext(name)[1]
    if extension and not has_compressed_name(name):
        return f"*{extension}"
    return glob_escape(os.path.basename(name))


def converting(glob: str, command: str) -> str:
    return "--convert " + shlex.quote(f"{glob}={command}")
