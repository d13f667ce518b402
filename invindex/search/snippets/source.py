"""Finds snippets in an index's source on the local disk, if its text is still what was indexed."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import IO, Iterable, Iterator

from invindex import command_line
from invindex.analysis.analyzer import Analyzer, Outcome, as_term
from invindex.analysis.sequence import Numbering
from invindex.errors import BAD_INPUT, InputError
from invindex.index.manifest import FILE, Manifest
from invindex.index.reader import Index
from invindex.index.segment import FINGERPRINT_MODULUS, fingerprint_of
from invindex.inputs import extras
from invindex.inputs.bytes.streams import Allowance, in_blocks
from invindex.inputs.bytes.text import LineTooLong, split_lines
from invindex.inputs.containers import Opener
from invindex.inputs.documents import Document, Source
from invindex.inputs.files.batches import read_local
from invindex.inputs.files.listing import Piece, find_input
from invindex.inputs.files.locations import is_local
from invindex.inputs.files.selection import Selection, folders_of
from invindex.inputs.kinds.kind import KINDS, input_kind, read_documents
from invindex.inputs.report import Report
from invindex.search.snippets.highlighter import (
    MOST_REMEMBERED_BYTES,
    Highlighter,
    Patience,
    Reading,
    look_for_best,
    paragraphs,
)
from invindex.settings import Settings

# Before release 0.8, these kinds gave other text.
EARLY_CORPORA = ("trec", "wikipedia", "xml", "mail", "warc", "parquet")
STORE_ADVICE = "--store keeps the text in the index"


class Rereader(Opener):
    """Opens only the files that are wanted, and never runs a program that an index names."""

    def __init__(self, manifest: Manifest, patience: Patience) -> None:
        if manifest.settings.input not in KINDS:  # Someone may have edited index.json.
            raise InputError(f"{FILE} is damaged: input cannot be {manifest.settings.input!r}")
        command_line.check_files(manifest.settings)
        command_line.check_records(manifest.settings)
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


class SourceChecker:
    """Looks for the best line of a text, and adds up its fingerprint."""

    def __init__(self, index: Index, source: Rereader, highlighter: Highlighter) -> None:
        self.index = index
        self.source = source
        self.highlighter = highlighter
        self.analyzer = Analyzer(source.manifest.settings, source.manifest.lists)
        self.numbering = Numbering(self.analyzer, self.fingerprint_of_term)

    def fingerprint_of_term(self, outcome: Outcome) -> int:
        """Only the index can tell whether --where, or an edited reducer, has left a term out."""
        term = as_term(outcome)
        may_be_left_out = self.source.settings.where or self.source.settings.reducer
        if may_be_left_out and not any(segment.terms.runs(term) for segment in self.index.segments):
            return 0
        return fingerprint_of(term)

    def read(self, text: Iterable[str], reading: Reading) -> None:
        """Take in one file or record of a document."""
        self.numbering.begin(0)
        try:
            for lines in paragraphs(split_lines(text)):
                if self.source.patience.is_over():
                    return
                reading.fingerprint += self.fingerprint(lines)
                look_for_best(lines, reading, self.highlighter)
        except LineTooLong as error:
            reading.problem = str(error)
        except BAD_INPUT:  # The fingerprint then shows that something is missing.
            pass

    def fingerprint(self, lines: str) -> int:
        total = 0
        for chunks in self.analyzer.chunks(self.analyzer.without_deleted(in_blocks(lines))):
            total += sum(sum(hashes) for hashes, _ in self.numbering.place(chunks))
            if self.analyzer.memory.used > MOST_REMEMBERED_BYTES:
                self.numbering.forget()
                self.analyzer.forget()
        return total


def read_source(
    index: Index,
    prints: dict[bytes, int],
    readings: dict[bytes, Reading],
    highlighter: Highlighter,
    patience: Patience,
) -> None:
    """Fill in the reading of each document. `prints` has the fingerprint that it must have."""
    manifest = index.manifest
    names = {name.decode("utf-8", "surrogateescape"): name for name in prints}
    source = Rereader(manifest, patience)
    checker = SourceChecker(index, source, highlighter)
    met = set()
    if is_local(manifest.root):
        for document in source.documents(set(names)):
            met.add(document.name)
            checker.read(document.text, readings[names[document.name]])
    # Its markup may give other terms today, so only the time can show that it is the same.
    is_trusted = has_other_reader(manifest.settings) and source.changed_at < index.built_at
    for name, stored in names.items():
        reading = readings[stored]
        if name not in met:
            reading.problem = why_no_snippet(name, None, source)
        elif not is_trusted and reading.fingerprint % FINGERPRINT_MODULUS != prints[stored]:
            reading.problem = why_no_snippet(name, reading, source)


def has_other_reader(settings: Settings) -> bool:
    has_markup = settings.strip_html or settings.input in EARLY_CORPORA
    return settings.has_early_rules and has_markup and not settings.mapper


def why_no_snippet(name: str, reading: Reading | None, source: Rereader) -> str:
    inputs = " ".join(source.manifest.inputs)
    if not is_local(source.manifest.root):
        return (
            f"search reads sources only from the local disk, and this one is {inputs};"
            f" {STORE_ADVICE}"
        )
    if source.may_be_converted(name):
        return (
            "their text came from --convert, and search runs no program that an index names;"
            f" {STORE_ADVICE}"
        )
    if source.patience.is_over():
        return f"reading their text from {inputs} takes too long; {STORE_ADVICE}"
    if source.settings.mapper:
        return "the edited mapper.py gave them names or terms that search cannot find in their text"
    if package := input_kind(source.settings).package:
        try:
            extras.require(package, f"--input {source.settings.input}")
        except InputError as error:
            return str(error)
    if not reading:
        return f"{inputs} is not at hand, or no longer has them"
    return reading.problem or f"their text in {inputs} has changed since it was indexed"
