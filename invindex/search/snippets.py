"""Finds the line of each result that best shows a query, if its text is still what was indexed."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from typing import Callable, Iterable, Iterator

from invindex.analysis.analyzer import Analyzer
from invindex.analysis.sequence import Numbering
from invindex.cache import fingerprints
from invindex.errors import BAD_INPUT
from invindex.formats.metadata import Description
from invindex.inputs.decoding import LineTooLong, split_lines
from invindex.inputs.locations import is_local
from invindex.inputs.streams import BLOCK, in_blocks
from invindex.search.clauses import Query, Wanted
from invindex.search.highlighting import REMEMBERED, WIDTH, Highlighter, Span
from invindex.search.rereading import Rereader

PASSAGE = 4000  # A long line is judged in pieces of about so many characters.


class Reading:
    """What has been found in one document so far."""

    def __init__(self) -> None:
        self.fingerprint = 0
        self.merit = (0, 0)
        self.line = ""
        self.problem = ""


class Reader:
    def __init__(self, description: Description, highlighter: Highlighter) -> None:
        self.highlighter = highlighter
        self.analyzer = Analyzer(description.settings, description.lists)
        self.numbering = Numbering(self.analyzer, fingerprints.of_term)

    def read(self, text: Iterable[str], reading: Reading) -> None:
        """Take in one file or record of a document."""
        self.numbering.begin(0)
        try:
            for lines in paragraphs(split_lines(text)):
                reading.fingerprint += self.fingerprint(lines)
                self.look_for_best(lines, reading)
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

    def look_for_best(self, lines: str, reading: Reading) -> None:
        highlighter = self.highlighter
        most = len(highlighter.phrases)
        if reading.merit[0] == most or not highlighter.terms_in(lines):
            return
        for line in lines.split("\n"):
            for passage in passages(line):
                if (merit := highlighter.merit(passage)) > reading.merit:
                    reading.merit = merit
                    reading.line = passage
                if merit[0] == most:
                    return


def passages(line: str) -> Iterator[str]:
    """A long line in overlapping pieces, since judging a text takes eighty times its size."""
    start = 0
    while len(line) - start > 2 * PASSAGE:
        yield line[start : next_gap(line, start + PASSAGE + WIDTH)]
        start = next_gap(line, start + PASSAGE)
    yield line[start:]


def next_gap(line: str, at: int) -> int:
    """The nearest place from here on that is not inside a word, if there is one nearby."""
    for gap in (r"\s", r"\W"):
        if found := re.compile(gap).search(line, at, at + WIDTH):
            return found.start()
    return at


def paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """Join short lines into blocks, which are quicker to analyse."""
    held: list[str] = []
    size = 0
    for line in lines:
        held.append(line)
        size += len(line) + 1
        if size > BLOCK:
            yield "\n".join(held)
            held = []
            size = 0
    if held:
        yield "\n".join(held)


def find_snippets(
    description: Description,
    documents: dict[bytes, int],
    query: Query,
    terms: Callable[[Wanted], list[bytes]],
    notes: list[str],
) -> dict[bytes, tuple[str, tuple[Span, ...]]]:
    """`documents` has the fingerprint of each. `notes` gets the reasons why some have none."""
    highlighter = Highlighter(description, query, terms)
    if not documents or not highlighter.terms:
        return {}
    names = {name.decode("utf-8", "surrogateescape"): name for name in documents}
    source = Rereader(description)
    reader = Reader(description, highlighter)
    readings: dict[str, Reading] = defaultdict(Reading)
    if is_local(description.root):
        for document in source.documents(set(names)):
            reader.read(document.text, readings[document.name])
    snippets = {}
    reasons: Counter[str] = Counter()
    for name, stored in names.items():
        reading = readings.get(name)
        if not reading or reading.fingerprint % fingerprints.MODULUS != documents[stored]:
            reasons[why_no_snippet(name, reading, source)] += 1
        elif reading.line:
            snippets[stored] = highlighter.cut_out(reading.line)
    notes += [f"{count} without a snippet: {reason}" for reason, count in reasons.items()]
    return snippets


def why_no_snippet(name: str, reading: Reading | None, source: Rereader) -> str:
    inputs = " ".join(source.description.inputs)
    if not is_local(source.description.root):
        return f"search reads sources only from the local disk, and this one is {inputs}"
    if source.may_be_converted(name):
        return "their text came from --convert, and search runs no program that an index names"
    if source.settings.mapper:
        return "the edited mapper.py gave them names or terms that search cannot find in their text"
    if not reading:
        return f"{inputs} is not at hand, or no longer has them"
    return reading.problem or f"their text in {inputs} has changed since it was indexed"
