"""Judges how well a line shows a query, and cuts the snippet out of it with its matches."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import chain
from typing import Callable, Iterator, Tuple

from invindex.analysis.analyzer import Analyzer, Slot
from invindex.analysis.cutting import PatternCutter
from invindex.formats.metadata import Description
from invindex.inputs.decoding import UNREADABLE
from invindex.inputs.streams import in_blocks
from invindex.search.clauses import Query, Wanted, phrases

BEFORE, WIDTH = 50, 160  # characters shown before the first match, and in all
REMEMBERED = 20_000_000  # bytes of analysed words

Span = Tuple[int, int]


class Highlighter:
    def __init__(
        self, description: Description, query: Query, terms: Callable[[Wanted], list[bytes]]
    ) -> None:
        self.settings = description.settings
        # An n-gram is shown as its words.
        self.analyzer = Analyzer(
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
        self.terms_of = lru_cache(None)(self.analyzer.outcomes)

    def terms_in(self, text: str) -> set[bytes]:
        """Those of the query."""
        analyzer = self.analyzer
        found: set[bytes] = set()
        for chunks in analyzer.chunks(analyzer.without_deleted(in_blocks(text))):
            found |= self.terms.intersection(chain.from_iterable(map(self.terms_of, set(chunks))))
            if analyzer.memory.used > REMEMBERED:
                analyzer.forget()
                self.terms_of.cache_clear()
        return found

    def merit(self, line: str) -> tuple[int, int]:
        """How many of the query's words and phrases a line has, and how many of their terms."""
        found = self.terms_in(line)
        possible = [phrase for phrase in self.phrases if all(found & terms for _, terms in phrase)]
        if all(len(phrase) == 1 for phrase in possible):
            return len(possible), len(found)
        slots = self.analyzer.slots(line)
        return sum(any(occurrences(phrase, slots)) for phrase in possible), len(found)

    def spans(self, line: str) -> Iterator[tuple[Span, Slot]]:
        """Each word of a line, and where it is."""
        analyzer = self.analyzer
        if isinstance(analyzer.cutter, PatternCutter):
            runs = analyzer.cutter.pattern.finditer(line)
        else:
            is_gap = {
                c: [s.word.lower() for s in analyzer.slots(f"a{c}a")] == ["a", "a"]
                for c in set(line)
            }
            runs = re.finditer("a+", "".join([" " if is_gap[c] else "a" for c in line]))
        for run in runs:
            text, at = line[run.start() : run.end()], 0
            slots = analyzer.slots(text) or analyzer.slots_as_given(text)
            for slot in slots:
                if slots[1:2] and (found := text.find(slot.word, at, at + len(slot.word) + 8)) >= 0:
                    at = found + len(slot.word)
                    yield (run.start() + found, run.start() + at), slot
                else:
                    yield (run.start() + at, run.end()), slot

    def cut_out(self, line: str) -> tuple[str, tuple[Span, ...]]:
        line = "".join(self.analyzer.cutter.clean([line]))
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
        text = line[first : first + WIDTH].replace(UNREADABLE, "\ufffd")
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
