"""From a file's bytes to the text files in it: unpacks, converts, and refuses what is not text."""

from __future__ import annotations

import os
from contextlib import nullcontext
from typing import IO, Iterator

from invindex.errors import InputError
from invindex.inputs.documents import Source
from invindex.inputs.encodings import is_like_ascii, refuse_other_mark
from invindex.inputs.kinds import input_kind
from invindex.inputs.not_text import HEAD, is_text, not_text
from invindex.inputs.report import NeedsWholeFile, Note, Report, Unreadable
from invindex.inputs.selection import TAR, Selection
from invindex.inputs.streams import Allowance, peek, spooled
from invindex.inputs.unpacking import COMPRESSIONS, suffix, unpack

MOST_LAYERS = 8  # So many archives and compressions may be one inside another.
TAR_MAGIC_AT = 257
TAR_COMPRESSIONS = {b"\x1f\x8b": ".gz", b"BZh": ".bz2", b"\xfd7zXZ": ".xz", b"(\xb5/\xfd": ".zst"}


def compression_of_tar(head: bytes) -> str:
    """As tar itself does, go by the content: browsers unpack a .tar.gz and keep its name."""
    if not head.startswith(b"ustar", TAR_MAGIC_AT):
        for magic, compression in TAR_COMPRESSIONS.items():
            if head.startswith(magic):
                return compression
    return ""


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
            self.report.skip_unreadable(error, self.settings.skip_unreadable)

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
        if file:  # It is read in place, so its blocks earn nothing.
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
        # The reader of such a file knows what to do with its NULs.
        is_expected = input_kind(self.settings).recognises(head)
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
