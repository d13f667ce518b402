"""Finds the line of each result that best shows a query, by reading the source again."""

from __future__ import annotations

import os
import re
import zlib
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import IO, Callable, Collection, Iterable, Iterator, Tuple

from invindex import options
from invindex.analysis.analyzer import PatternAnalyzer, Slot, make_analyzer
from invindex.formats.metadata import Description
from invindex.inputs.containers import Opener
from invindex.inputs.documents import read_documents
from invindex.inputs.feeder import read_local
from invindex.inputs.listing import Piece, find_input
from invindex.inputs.locations import is_local
from invindex.inputs.records import split_lines
from invindex.inputs.report import Report, Source
from invindex.inputs.selection import Selection, folders_of
from invindex.inputs.streams import Allowance
from invindex.scripts import InputError, mapper
from invindex.search.clauses import Prefix, Query, phrases
from invindex.settings import DEFAULTS

BEFORE, WIDTH = 50, 160  # characters shown before the first match, and in all
UNREADABLE_SOURCE = (InputError, OSError, EOFError, zlib.error)

Span = Tuple[int, int]


class Rereader(Opener):
    """Opens only the files that are wanted, and never runs a program that an index names."""

    wanted: set[str] | None = None  # with their folders and archives; None is all
    unconverted: set[str]

    def expand(
        self, source: Source, name: str, allowance: Allowance, layers: int, file: IO[bytes] | None
    ) -> Iterator[Source]:
        if self.wanted is None or source.name in self.wanted or not self.has_entered:
            yield from super().expand(source, name, allowance, layers, file)

    def converted(self, source: Source, command: str, allowance: Allowance) -> Iterator[Source]:
        self.unconverted.add(source.name)
        return iter(())


class Snippets:
    def __init__(
        self, description: Description, query: Query, terms: Callable[[bytes | Prefix], list[bytes]]
    ) -> None:
        self.description, self.settings = description, description.settings
        options.check_files(self.settings)  # index.json may have been edited
        options.check_records(self.settings)
        # An n-gram is shown as its words.
        self.analyzer = make_analyzer(
            self.settings._replace(ngram=1), description.lists._replace(only_terms=None)
        )
        self.phrases = [
            [(offset, set(terms(wanted))) for offset, wanted in phrase.placed]
            for phrase in phrases(query, with_negated=False)
        ]
        if self.settings.ngram > 1:
            ngrams = {term for phrase in self.phrases for _, some in phrase for term in some}
            self.phrases = [
                [(0, {word})] for word in {w for term in ngrams for w in term.split(b" ")}
            ]
        self.terms = {term for phrase in self.phrases for _, some in phrase for term in some}
        self.terms_of = lru_cache(None)(self.analyzer.terms)
        self.opener = Rereader(Selection(self.settings), Report(), is_one_file=False)
        self.opener.unconverted = set()

    def find(
        self, documents: Collection[bytes], notes: list[str]
    ) -> dict[bytes, tuple[str, tuple[Span, ...]]]:
        names = {name.decode("utf-8", "surrogateescape"): name for name in documents}
        if not names or not self.terms:
            return {}
        best: dict[str, tuple[tuple[int, int], str]] = {}
        for name, lines in self.source_documents(set(names)):
            for line in lines:
                if (merit := self.merit(line)) > best.get(name, ((0, 0), ""))[0]:
                    best[name] = merit, line
                if merit[0] == len(self.phrases):
                    break
        missing = names.keys() - best.keys()
        converted = {name for name in missing if name in self.opener.unconverted}
        if converted or (missing and self.opener.unconverted and self.opener.wanted is None):
            notes.append(
                f"{len(converted or missing)} without a snippet: their text came from --convert,"
                " and search runs no program that an index names"
            )
            missing -= converted or set(missing)
        if missing:
            inputs = " ".join(self.description.inputs)
            notes.append(
                f"{len(missing)} without a snippet: {inputs} is not at hand, or has changed"
            )
        return {names[name]: self.cut_out(line) for name, (_, line) in best.items()}

    def source_documents(self, names: set[str]) -> Iterator[tuple[str, Iterable[str]]]:
        for piece in self.files(names) if is_local(self.description.root) else ():
            with suppress(*UNREADABLE_SOURCE):
                for source, file in read_local([piece]):
                    for inner in self.opener.sources(source, file):
                        for name, text in read_documents(inner, self.settings, self.opener.report):
                            if name in names:
                                yield name, readable_lines(self.analyzer.shown(text))

    def files(self, names: set[str]) -> list[Piece]:
        settings, root, inputs = self.settings, self.description.root, self.description.inputs
        self.opener.is_one_file = len(inputs) == 1 and os.path.isfile(inputs[0])
        is_lines = settings.input == "lines" and settings.line_id == DEFAULTS.line_id
        if (
            settings.input == "files" or is_lines
        ) and not settings.doc_pattern:  # a name tells the file
            files = {name.rpartition(":")[0] for name in names} if is_lines else names
            self.opener.wanted = {way for name in files for way in [*folders_of(name), name]}
            if not self.opener.is_one_file:
                paths = {name: f"{root}/{name}" for name in sorted(self.opener.wanted)}
                return [
                    Piece(name, path, 0) for name, path in paths.items() if os.path.isfile(path)
                ]
        with suppress(*UNREADABLE_SOURCE):
            return [
                file
                for file in find_input(inputs, self.opener.selection, None).files
                if file.size >= 0
            ]
        return []

    def merit(self, line: str) -> tuple[int, int]:
        """How many of the query's words and phrases a line has, and how many of their terms."""
        analyzer, found = self.analyzer, set()
        if analyzer.size > 20_000_000:
            analyzer.known_term.cache_clear()
            self.terms_of.cache_clear()
            analyzer.size = 0
        for chunks in analyzer.chunks(blocks(line)):
            found |= self.terms.intersection(chain.from_iterable(map(self.terms_of, chunks)))
        possible = [phrase for phrase in self.phrases if all(found & terms for _, terms in phrase)]
        if all(len(phrase) == 1 for phrase in possible):
            return len(possible), len(found)
        slots = analyzer.slots(line)
        return sum(any(occurrences(phrase, slots)) for phrase in possible), len(found)

    def spans(self, line: str) -> Iterator[tuple[Span, Slot]]:
        """Each word of a line, and where it is."""
        analyzer = self.analyzer
        if isinstance(analyzer, PatternAnalyzer):
            runs = analyzer.pattern.finditer(line)
        else:
            is_gap = {
                c: [s.word.lower() for s in analyzer.slots(f"a{c}a")] == ["a", "a"]
                for c in set(line)
            }
            runs = re.finditer("a+", "".join([" " if is_gap[c] else "a" for c in line]))
        for run in runs:
            text, at = line[run.start() : run.end()], 0
            for slot in (slots := analyzer.slots(text)):
                if slots[1:2] and (found := text.find(slot.word, at, at + len(slot.word) + 8)) >= 0:
                    at = found + len(slot.word)
                    yield (run.start() + found, run.start() + at), slot
                else:
                    yield (run.start() + at, run.end()), slot

    def cut_out(self, line: str) -> tuple[str, tuple[Span, ...]]:
        if self.analyzer.is_default:
            line = "".join(mapper.Analyzer.clean(self.analyzer, [line]))
        line = line.replace("\t", " ").strip()
        placed = list(self.spans(line))
        slots = [slot for _, slot in placed]
        # A phrase that goes over a line's end is shown by its words.
        for wanted in (self.phrases, [[(0, self.terms)]]):
            longest_first = sorted(wanted, key=len, reverse=True)
            if marked := [
                at for p in longest_first for found in occurrences(p, slots) for at in found
            ]:
                break
        is_phrase = len(longest_first[0]) > 1
        anchor = (marked[0] if is_phrase else min(marked)) if marked else None
        first = max(0, placed[anchor][0][0] - BEFORE) if anchor and len(line) > WIDTH else 0
        text = line[first : first + WIDTH].replace(mapper.UNREADABLE, "\ufffd")
        spans: list[Span] = []
        for start, end in sorted(placed[at][0] for at in set(marked)):
            start, end = max(0, start - first), min(end - first, len(text))
            if spans and start <= spans[-1][1]:
                spans[-1] = spans[-1][0], max(end, spans[-1][1])
            elif start < end:
                spans.append((start, end))
        return text, tuple(spans)


def occurrences(phrase: list[tuple[int, set[bytes]]], slots: list[Slot]) -> Iterator[list[int]]:
    """The positions that each occurrence covers."""
    first, last = phrase[0][0], phrase[-1][0]
    for start in range(-first, len(slots) - last):
        covered: list[int] = []
        for offset, terms in phrase:
            at = start + offset
            slot = slots[at]
            if slot.pair not in terms and slot.term not in terms:
                break
            covered += [at, at + 1] if slot.pair in terms else [at]
        else:
            yield covered


def blocks(line: str) -> Iterator[str]:
    return (line[at : at + mapper.BLOCK] for at in range(0, len(line), mapper.BLOCK))


def readable_lines(text: Iterable[str]) -> Iterator[str]:
    with suppress(*UNREADABLE_SOURCE):
        yield from split_lines(text)
