"""Reads some of an index's documents again, from its source on the local disk."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import IO, Iterator

from invindex import options
from invindex.errors import BAD_INPUT, InputError
from invindex.index.manifest import FILE, Manifest
from invindex.inputs.containers import Opener
from invindex.inputs.documents import Document, Source
from invindex.inputs.feeder import read_local
from invindex.inputs.kinds import KINDS, input_kind
from invindex.inputs.listing import Piece, find_input
from invindex.inputs.reading import read_documents
from invindex.inputs.report import Report
from invindex.inputs.selection import Selection, folders_of
from invindex.inputs.streams import Allowance
from invindex.search.patience import Patience


class Rereader(Opener):
    """Opens only the files that are wanted, and never runs a program that an index names."""

    def __init__(self, manifest: Manifest, patience: Patience) -> None:
        if manifest.settings.input not in KINDS:  # Someone may have edited index.json.
            raise InputError(f"{FILE} is damaged: input cannot be {manifest.settings.input!r}")
        options.check_files(manifest.settings)
        options.check_records(manifest.settings)
        inputs = manifest.inputs
        is_one_file = len(inputs) == 1 and os.path.isfile(inputs[0])
        super().__init__(Selection(manifest.settings), Report(), is_one_file)
        self.manifest = manifest
        self.patience = patience
        # These are the wanted files, with their folders and archives. None stands for all.
        self.wanted: set[str] | None = None
        self.unconverted: set[str] = set()
        self.changed_at = 0  # No file with a wanted document has changed after this time.

    def expand(
        self, source: Source, name: str, allowance: Allowance, layers: int, file: IO[bytes] | None
    ) -> Iterator[Source]:
        if self.wanted is None or source.name in self.wanted or not self.has_entered:
            yield from super().expand(source, name, allowance, layers, file)

    def converted(self, source: Source, command: str, allowance: Allowance) -> Iterator[Source]:
        self.unconverted.add(source.name)
        return iter(())

    def documents(self, names: set[str]) -> Iterator[Document]:
        """A name comes once for each of its records or files. What cannot be read is left out."""
        for piece in self.files(names):
            with suppress(*BAD_INPUT):
                for document in self.documents_in(piece):
                    if self.patience.is_over():
                        return
                    if document.name in names:
                        self.changed_at = max(self.changed_at, os.stat(piece.path).st_ctime_ns)
                        yield document

    def documents_in(self, piece: Piece) -> Iterator[Document]:
        for source, file in read_local([piece]):
            for inner in self.sources(source, file):
                yield from read_documents(inner, self.settings, self.report)

    def file_of(self, name: str) -> str | None:
        """The file that has a document, if the document's name tells that."""
        if self.settings.doc_pattern:
            return None
        return input_kind(self.settings).file_of(name, self.settings)

    def files(self, names: set[str]) -> list[Piece]:
        files = [self.file_of(name) for name in names]
        if None not in files:
            self.wanted = set()
            for file in filter(None, files):
                self.wanted.update([*folders_of(file), file])
            if not self.is_one_file:
                root = self.manifest.root
                pieces = [Piece(name, f"{root}/{name}", 0) for name in sorted(self.wanted)]
                return [piece for piece in pieces if os.path.isfile(piece.path)]
        with suppress(*BAD_INPUT):
            listed = find_input(self.manifest.inputs, self.selection, None).files
            return [file for file in listed if file.size >= 0]
        return []

    def may_be_converted(self, name: str) -> bool:
        if self.wanted is None:
            return bool(self.unconverted)
        return self.file_of(name) in self.unconverted
