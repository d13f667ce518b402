"""From a file's bytes to the text files in it: unpacks, converts, and refuses what is not text."""

from __future__ import annotations

import os
import re
import shlex
from contextlib import nullcontext
from typing import IO, Iterator

from invindex.errors import InputError
from invindex.hadoop.paths import glob_escape
from invindex.inputs.documents import Source
from invindex.inputs.encodings import is_like_ascii, marked_encoding, refuse_other_mark
from invindex.inputs.report import NeedsWholeFile, Note, Report, Unreadable
from invindex.inputs.selection import TAR, Selection
from invindex.inputs.streams import Allowance, peek, spooled
from invindex.inputs.unpacking import COMPRESSIONS, suffix, unpack

MOST_LAYERS = 8  # of archives and compression, one inside another
HEAD = 8192  # bytes in which a NUL shows that a file is not text
# Formats whose first bytes need hold no NUL, and a converter for those that have a usual one.
BINARY = dict.fromkeys([".snappy", ".lzo", ".lzma", ".br", ".z", ".parquet", ".orc", ".avro"], "")
BINARY.update(
    {".7z": "", ".rar": "", ".zst": "zstd -dc", ".lz4": "lz4 -dc", ".pdf": "pdftotext - -"}
)
OR_SKIP = "or skip all such files with --skip-unreadable"
NULS_TO_SPACES = r'tr "\000" " "'
CONVERTERS = {**BINARY, ".docx": "pandoc -f docx -t plain", ".odt": "pandoc -f odt -t plain"}


TAR_COMPRESSIONS = {b"\x1f\x8b": ".gz", b"BZh": ".bz2", b"\xfd7zXZ": ".xz"}


def compression_of_tar(head: bytes) -> str:
    """As tar itself does, go by the content: browsers unpack a .tar.gz and keep its name."""
    if head[257:262] != b"ustar":
        for magic, compression in TAR_COMPRESSIONS.items():
            if head.startswith(magic):
                return compression
    return ""


class Opener:
    def __init__(self, selection: Selection, report: Report, is_one_file: bool) -> None:
        self.selection, self.report = selection, report
        self.settings = settings = selection.settings
        self.is_one_file = is_one_file  # if that is an archive, its name is no part of the names
        self.has_entered = False
        self.has_wide_characters = not is_like_ascii(settings.encoding)

    def sources(self, source: Source, file: IO[bytes] | None = None) -> Iterator[Source]:
        """`file` has the same bytes, if they can be read in any order."""
        self.report.start_reading(source.name)
        if source.start:
            return iter([source])
        if not self.selection.is_packed(source.name):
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
            if not self.settings.skip_unreadable:
                raise InputError(f"{error}: leave it out with --exclude, {OR_SKIP}") from None
            self.report.skip(Note("NOT_TEXT_FILES", str(error), source.name))

    def peel(
        self, source: Source, name: str, allowance: Allowance, layers: int, file: IO[bytes] | None
    ) -> Iterator[Source]:
        """Take off the outermost layer."""
        if command := self.selection.converter(name):
            yield from self.converted(source, command, allowance)
            return
        if tar_suffix := TAR.search(name):
            head, blocks = peek(source.blocks, HEAD)
            source = source._replace(blocks=blocks)
            name = f"{name[: tar_suffix.start()]}.tar{compression_of_tar(head)}"
        if suffix(name) in COMPRESSIONS:
            inner = source._replace(blocks=allowance.spending(unpack(source.blocks, name)))
            yield from self.expand(inner, os.path.splitext(name)[0], allowance, layers + 1, None)
        elif suffix(name) in (".tar", ".zip"):
            yield from self.entered(source, suffix(name), allowance, layers, file)
        else:
            yield from self.text(source, name)

    def entered(
        self, source: Source, kind: str, allowance: Allowance, layers: int, file: IO[bytes] | None
    ) -> Iterator[Source]:
        from invindex.inputs.archives import members

        prefix = "" if self.is_one_file and not self.has_entered else f"{source.name}/"
        self.has_entered = True
        if file:  # it is read in place, so its blocks earn nothing
            file.seek(0)
            allowance.earn(os.fstat(file.fileno()).st_size)
        with nullcontext(file) if file else spooled(source.blocks, self.report) as whole:
            found = members(whole, kind, prefix, self.selection, allowance, self.report)
            self.report.counters["ARCHIVES"] += 1
            for member, blocks in found:
                yield from self.expand(Source(member, blocks), member, allowance, layers + 1, None)

    def converted(self, source: Source, command: str, allowance: Allowance) -> Iterator[Source]:
        from invindex.inputs.converters import convert

        text = convert(
            source.blocks, command, self.settings.convert_timeout, allowance, self.report
        )
        yield from self.text(source._replace(blocks=text, encoding="utf-8"), "")
        self.report.counters["CONVERTED_FILES"] += 1

    def text(self, source: Source, name: str) -> Iterator[Source]:
        head, blocks = peek(source.blocks, HEAD)
        is_wide = self.has_wide_characters and not source.encoding
        if not is_text(name, head, self.settings.encoding if is_wide else "latin-1"):
            if source.encoding:
                raise Unreadable("its converter must write UTF-8 text to standard output")
            if not self.settings.skip_unreadable:
                raise InputError(not_text(source.name, name or source.name, head))
            if not source.whole:
                raise NeedsWholeFile("skipping a file that is not text")
            self.report.skip(Note("NOT_TEXT_FILES", file=source.name))
        else:
            refuse_other_mark(name or source.name, head, source.encoding or self.settings.encoding)
            self.report.counters["FILES"] += 1
            yield source._replace(blocks=blocks)


def is_text(name: str, head: bytes, encoding: str = "latin-1") -> bool:
    has_nul = "\0" in head[:HEAD].decode(encoding, "replace")
    return not (has_nul or head.startswith(b"%PDF-") or suffix(name) in BINARY)


def not_text(name: str, unpacked_name: str, head: bytes) -> str:
    """The error for a file that is not text, with the ways on that fit it."""

    def like(name: str) -> str:
        extension = os.path.splitext(name)[1]
        is_layer = suffix(name) in COMPRESSIONS
        return (
            f"*{extension}" if extension and not is_layer else glob_escape(os.path.basename(name))
        )

    def converting(command: str, glob: str = like(unpacked_name)) -> str:
        return f"--convert {shlex.quote(f'{glob}={command}')}"

    kind = ".pdf" if head.startswith(b"%PDF-") else suffix(unpacked_name)
    wide = (marked_encoding(head) or "")[:6]
    if wide in ("utf-16", "utf-32"):
        one = converting(f"iconv -f {wide} -t utf-8", glob_escape(os.path.basename(unpacked_name)))
        return f"it is {wide} text: if all files are, use --encoding {wide}, and else {one}"
    if 3 * head[1:HEAD:2].count(0) > len(head[:HEAD]) and not head[:HEAD:2].count(0):
        return "it is not UTF-8 text, and may be UTF-16: try --encoding utf-16-le"
    cause = f" (it has a NUL at byte {head.index(0)})" if 0 in head[:HEAD] else ""
    if head.startswith(b"SEQ") or kind == ".snappy":
        read = "write it out with `hadoop fs -text` and index that"
    elif command := CONVERTERS.get(kind):
        read = f"read it with {converting(command)}"
    elif not re.search(rb"[\1-\10\16-\32]", head[:HEAD]):  # a log with a hole, say
        read = f"make spaces of its NULs with {converting(NULS_TO_SPACES)}"
    else:
        read = f"name a program that makes text of it with {converting('COMMAND')}"
    return (
        f"it is not text{cause}: {read}, leave it out with --exclude {shlex.quote(like(name))},"
        f" {OR_SKIP}"
    )
