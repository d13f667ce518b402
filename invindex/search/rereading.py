"""Reads some of an index's documents again, from its source on the local disk."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import IO, Iterable, Iterator

from invindex import options
from invindex.errors import BAD_INPUT
from invindex.formats.metadata import Description
from invindex.inputs.containers import Opener
from invindex.inputs.documents import read_documents
from invindex.inputs.feeder import read_local
from invindex.inputs.listing import Piece, find_input
from invindex.inputs.report import Report, Source
from invindex.inputs.selection import Selection, folders_of
from invindex.inputs.streams import Allowance
from invindex.settings import DEFAULTS


class Rereader(Opener):
    """Opens only the files that are wanted, and never runs a program that an index names."""

    def __init__(self, description: Description) -> None:
        options.check_files(description.settings)  # index.json may have been edited
        options.check_records(description.settings)
        inputs = description.inputs
        is_one_file = len(inputs) == 1 and os.path.isfile(inputs[0])
        super().__init__(Selection(description.settings), Report(), is_one_file)
        self.description = description
        self.wanted: set[str] | None = None  # with their folders and archives; None is all
        self.unconverted: set[str] = set()

    def expand(
        self, source: Source, name: str, allowance: Allowance, layers: int, file: IO[bytes] | None
    ) -> Iterator[Source]:
        if self.wanted is None or source.name in self.wanted or not self.has_entered:
            yield from super().expand(source, name, allowance, layers, file)

    def converted(self, source: Source, command: str, allowance: Allowance) -> Iterator[Source]:
        self.unconverted.add(source.name)
        return iter(())

    def documents(self, names: set[str]) -> Iterator[tuple[str, Iterable[str]]]:
        """A name comes once for each of its records or files. What cannot be read is left out."""
        for piece in self.files(names):
            with suppress(*BAD_INPUT):
                for source, file in read_local([piece]):
                    for inner in self.sources(source, file):
                        for name, text in read_documents(inner, self.settings, self.report):
                            if name in names:
                                yield name, text

    def files(self, names: set[str]) -> list[Piece]:
        settings, root = self.settings, self.description.root
        is_lines = settings.input == "lines" and settings.line_id == DEFAULTS.line_id
        names_tell_files = (settings.input == "files" or is_lines) and not settings.doc_pattern
        if names_tell_files:
            files = {name.rpartition(":")[0] for name in names} if is_lines else names
            self.wanted = {way for name in files for way in [*folders_of(name), name]}
            if not self.is_one_file:
                pieces = [Piece(name, f"{root}/{name}", 0) for name in sorted(self.wanted)]
                return [piece for piece in pieces if os.path.isfile(piece.path)]
        with suppress(*BAD_INPUT):
            listed = find_input(self.description.inputs, self.selection, None).files
            return [file for file in listed if file.size >= 0]
        return []

    def may_be_converted(self, name: str) -> bool:
        if self.wanted is None:
            return bool(self.unconverted)
        return name in self.unconverted or name.rpartition(":")[0] in self.unconverted
