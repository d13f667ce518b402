"""Finds snippets in an index's source, if its text is still what was indexed."""

from __future__ import annotations

from typing import Iterable

from invindex.analysis.analyzer import Analyzer, Outcome, as_term
from invindex.analysis.sequence import Numbering
from invindex.errors import BAD_INPUT, InputError
from invindex.index.reader import Index
from invindex.index.segment import FINGERPRINT_MODULUS, fingerprint_of
from invindex.inputs import extras
from invindex.inputs.decoding import LineTooLong, split_lines
from invindex.inputs.kinds import input_kind, read_corpus
from invindex.inputs.locations import is_local
from invindex.inputs.streams import in_blocks
from invindex.search.best_lines import Reading, look_for_best, paragraphs
from invindex.search.highlighting import REMEMBERED, Highlighter
from invindex.search.patience import Patience
from invindex.search.rereading import Rereader
from invindex.settings import Settings

STORE_ADVICE = "--store keeps the text in the index"


class Reader:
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
            if self.analyzer.memory.used > REMEMBERED:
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
    reader = Reader(index, source, highlighter)
    met = set()
    if is_local(manifest.root):
        for document in source.documents(set(names)):
            met.add(document.name)
            reader.read(document.text, readings[names[document.name]])
    # Its markup may give other terms today, so only the time can show that it is the same.
    is_trusted = has_other_reader(manifest.settings) and source.changed_at < index.built_at
    for name, stored in names.items():
        reading = readings[stored]
        if name not in met:
            reading.problem = why_no_snippet(name, None, source)
        elif not is_trusted and reading.fingerprint % FINGERPRINT_MODULUS != prints[stored]:
            reading.problem = why_no_snippet(name, reading, source)


def has_other_reader(settings: Settings) -> bool:
    has_markup = settings.strip_html or input_kind(settings).read is read_corpus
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
