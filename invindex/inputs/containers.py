"""From a file's bytes to the text files in it: unpacks, converts, and refuses what is not text."""

from __future__ import annotations

import os
import re
import shlex
from contextlib import nullcontext
from typing import IO, Iterator

from invindex.errors import InputError
from invindex.hadoop.paths import glob_escape
from invindex.inputs.bytes.compression import (
    COMPRESS,
    compression_of,
    has_compressed_name,
    suffix,
    unpack,
    unpacked_name,
)
from invindex.inputs.bytes.streams import Allowance, peek, spooled
from invindex.inputs.bytes.text import (
    CONTROL_BYTES,
    is_like_ascii,
    marked_encoding,
    refuse_other_mark,
)
from invindex.inputs.documents import Source
from invindex.inputs.files.selection import TAR, Selection
from invindex.inputs.kinds.kind import has_signature, kind_by_content
from invindex.inputs.report import OR_SKIP, NeedsWholeFile, Note, Report, Unreadable

MOST_LAYERS = 8  # A layer is an archive or a compression, inside another.
TAR_MAGIC_AT = 257
WACZ = ".wacz"  # It is a zip with a crawl's WARC files in one folder, and lists of them in others.
WARC_IN_WACZ = "archive/"

HEAD = 8192  # A NUL within these first bytes shows that a file is not text.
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
NULS_TO_SPACES = r'tr "\000" " "'


class Opener:
    def __init__(self, selection: Selection, report: Report, is_one_file: bool) -> None:
        self.selection = selection
        self.report = report
        self.settings = selection.settings
        self.is_one_file = is_one_file  # If that is an archive, its name is no part of the names.
        self.has_entered = False
        self.has_wide_characters = not is_like_ascii(self.settings.encoding)

    def sources(self, source: Source, file: IO[bytes] | None = None) -> Iterator[Source]:
        """`file` has the same bytes, if they can be read in any order."""
        self.report.start_reading(source.name)
        if source.start:
            return iter([source])
        head, blocks = peek(source.blocks, HEAD)
        source = source._replace(blocks=blocks)
        if not (self.selection.is_packed(source.name) or compression_of(head)):
            return self.text(source, source.name)
        allowance = Allowance()
        source = source._replace(blocks=allowance.earning(source.blocks))
        return self.expand(source, source.name, allowance, 0, file)

    def expand(
        self, source: Source, name: str, allowance: Allowance, layers: int, file: IO[bytes] | None
    ) -> Iterator[Source]:
        """`name` is the file's, without the suffixes of the layers that are already off."""
        self.report.start_reading(source.name)
        if layers > MOST_LAYERS:
            raise InputError(f"it is packed over {MOST_LAYERS} times over: use --exclude")
        try:
            yield from self.peel(source, name, allowance, layers, file)
        except Unreadable as error:
            self.report.skip_unreadable(error, self.settings.skip_unreadable)

    def peel(
        self, source: Source, name: str, allowance: Allowance, layers: int, file: IO[bytes] | None
    ) -> Iterator[Source]:
        """Take off the outermost layer."""
        if command := self.selection.converter(name):
            yield from self.converted(source, command, allowance)
            return
        head, blocks = peek(source.blocks, HEAD)
        source = source._replace(blocks=blocks)
        inner_name = unpacked_name(TAR.sub(".tar", name))
        # A tar starts with the name of its first member, which may look like anything.
        compression = "" if head.startswith(b"ustar", TAR_MAGIC_AT) else compression_of(head, name)
        if compression:
            inner = source._replace(blocks=self.unpacked(source, name, compression, allowance))
            yield from self.expand(inner, inner_name, allowance, layers + 1, None)
        elif inner_name != name:  # Browsers unpack a file and keep its name.
            yield from self.peel(source, inner_name, allowance, layers, file)
        elif suffix(name) in (".tar", ".zip", WACZ):
            yield from self.entered(source, suffix(name), allowance, layers, file)
        else:
            yield from self.text(source, name)

    def unpacked(
        self, source: Source, name: str, compression: str, allowance: Allowance
    ) -> Iterator[bytes]:
        if compression != COMPRESS:
            return allowance.spending(unpack(source.blocks, name))
        from invindex.inputs.bytes.converters import convert

        timeout = self.settings.convert_timeout
        return convert(source.blocks, "gzip -dc", timeout, allowance, self.report)

    def entered(
        self, source: Source, kind: str, allowance: Allowance, layers: int, file: IO[bytes] | None
    ) -> Iterator[Source]:
        from invindex.inputs.files.archives import members

        prefix = "" if self.is_one_file and not self.has_entered else f"{source.name}/"
        self.has_entered = True
        if file:  # It is read in place, so its blocks earn nothing.
            file.seek(0)
            allowance.earn(os.fstat(file.fileno()).st_size)
        with nullcontext(file) if file else spooled(source.blocks, self.report) as whole:
            found = members(whole, kind, prefix, self.selection, allowance, self.report)
            self.report.counters["ARCHIVES"] += 1
            for member, blocks in found:
                if kind == WACZ and not member.startswith(prefix + WARC_IN_WACZ):
                    self.report.skip(Note("SKIPPED_MEMBERS", "it only describes the crawl", member))
                    continue
                yield from self.expand(Source(member, blocks), member, allowance, layers + 1, None)

    def converted(self, source: Source, command: str, allowance: Allowance) -> Iterator[Source]:
        from invindex.inputs.bytes.converters import convert

        text = convert(
            source.blocks, command, self.settings.convert_timeout, allowance, self.report
        )
        yield from self.text(source._replace(blocks=text, encoding="utf-8"), "")
        self.report.counters["CONVERTED_FILES"] += 1

    def text(self, source: Source, name: str) -> Iterator[Source]:
        head, blocks = peek(source.blocks, HEAD)
        is_wide = self.has_wide_characters and not source.encoding
        # The reader of such a file knows what to do with its NULs.
        is_expected = has_signature(head, self.settings)
        if is_expected or is_text(name, head, self.settings.encoding if is_wide else "latin-1"):
            refuse_other_mark(name or source.name, head, source.encoding or self.settings.encoding)
            self.report.counters["FILES"] += 1
            yield source._replace(blocks=blocks)
        elif source.encoding:
            raise Unreadable("its converter must write UTF-8 text to standard output")
        elif not self.settings.skip_unreadable:
            raise InputError(not_text(source.name, name or source.name, head))
        elif not source.whole:
            raise NeedsWholeFile("skipping a file that is not text")
        else:
            self.report.skip(Note("NOT_TEXT_FILES", file=source.name))


# ---- Files that are not text, and what the user can do about them ----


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
