"""Judges how well a line shows a query, and cuts the snippet out of it with its matches."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import chain
from typing import Iterator, Tuple

from invindex.analysis.analyzer import Analyzer, Slot
from invindex.analysis.cutting import LineCutter, ScriptCutter
from invindex.index.manifest import Manifest
from invindex.inputs.decoding import UNREADABLE
from invindex.inputs.streams import in_blocks
from invindex.search.query.nodes import Query
from invindex.search.rank.vocabulary import Vocabulary

# So many characters are shown before the first match, and in all.
BEFORE = 50
WIDTH = 160
LONGEST_DROPPED = 30  # A piece of a word at either end is left out if it is shorter than this.
NEARBY = 8  # Within a run, a word starts at most so many characters after the one before.
REMEMBERED = 20_000_000  # So many bytes of analysed words are kept.

Span = Tuple[int, int]


class Highlighter:
    def __init__(self, manifest: Manifest, query: Query, vocabulary: Vocabulary) -> None:
        self.settings = manifest.settings
        # An n-gram is shown as its words.
        self.analyzer = Analyzer(
            self.settings._replace(ngram=1), manifest.lists._replace(only_terms=None)
        )
        self.has_filter = query.has_filter()
        self.phrases: list[list[tuple[int, set[bytes]]]] = []
        for phrase in query.phrases(with_negated=False):
            placed = phrase.placed_terms(vocabulary)
            self.phrases.append([(offset, set(terms)) for offset, terms in placed])
        self.terms = {term for phrase in self.phrases for _, some in phrase for term in some}
        if self.settings.ngram > 1:
            self.terms = {word for ngram in self.terms for word in ngram.split(b" ")}
            self.phrases = [[(0, {word})] for word in self.terms]
        self.terms_of = lru_cache(None)(self.analyzer.outcomes)
        self.role_of = lru_cache(None)(self.role)

    def terms_in(self, text: str) -> set[bytes]:
        """Return the query's terms that a text has."""
        analyzer = self.analyzer
        found: set[bytes] = set()
        for chunks in analyzer.chunks(analyzer.without_deleted(in_blocks(text))):
            found |= self.terms.intersection(chain.from_iterable(map(self.terms_of, set(chunks))))
            if analyzer.memory.used > REMEMBERED:
                analyzer.forget()
                self.terms_of.cache_clear()
        return found

    def possible_with(self, found: set[bytes]) -> list[list[tuple[int, set[bytes]]]]:
        """Return the query's words and phrases that can be made of these terms."""
        return [phrase for phrase in self.phrases if all(found & terms for _, terms in phrase)]

    def merit(self, line: str) -> tuple[int, int]:
        """How many of the query's words and phrases a line has, and how many of their terms."""
        found = self.terms_in(line)
        possible = self.possible_with(found)
        if all(len(phrase) == 1 for phrase in possible):
            return len(possible), len(found)
        slots = self.analyzer.slots(line)
        return sum(any(occurrences(phrase, slots)) for phrase in possible), len(found)

    def runs(self, line: str) -> Iterator[re.Match[str]]:
        """Find where a line has words, with no gap between them."""
        if isinstance(self.analyzer.cutter, LineCutter):
            return self.analyzer.cutter.pattern.finditer(line)
        roles = {character: self.role_of(character) for character in set(line)}
        return re.finditer("a+", "".join([roles[character] for character in line]))

    def role(self, character: str) -> str:
        """Return a space for a character that separates words, and else "a"."""
        words = [slot.word.lower() for slot in self.analyzer.slots(f"a{character}a")]
        return " " if words == ["a", "a"] else "a"

    def spans(self, line: str) -> Iterator[tuple[Span, Slot]]:
        """Yield each word of a line, and where it is."""
        for run in self.runs(line):
            at, end = run.span()
            text = line[at:end]
            slots = self.analyzer.slots(text) or self.analyzer.slots_as_given(text)
            for slot in slots:
                found = -1
                if len(slots) > 1 or isinstance(self.analyzer.cutter, ScriptCutter):
                    found = line.find(slot.word, at, min(end, at + len(slot.word) + NEARBY))
                if found < 0:  # The word is the whole run, or normalising has changed it.
                    yield (at, end), slot
                else:
                    at = found + len(slot.word)
                    yield (found, at), slot

    def matches(self, slots: list[Slot]) -> list[int]:
        """Return the positions to mark. The first is where the snippet should be cut out."""
        marked = self.covered(slots)
        if not marked:  # A phrase that goes over a line's end is shown by its words.
            return sorted(chain.from_iterable(occurrences([(0, self.terms)], slots)))
        has_phrase = any(len(phrase) > 1 for phrase in self.phrases)
        return marked if has_phrase else sorted(marked)

    def covered(self, slots: list[Slot]) -> list[int]:
        """Return the positions of the query's words and whole phrases, the longest first."""
        marked = []
        for phrase in sorted(self.phrases, key=len, reverse=True):
            for positions in occurrences(phrase, slots):
                marked += positions
        return marked

    def clean(self, text: str) -> str:
        return "".join(self.analyzer.cutter.clean([text]))

    def marks(self, lines: str) -> list[Span]:
        """Find all the matches in a clean text. A phrase may go over a line's end."""
        spans = []
        slots = []
        offset = 0
        for line in lines.split("\n"):
            for (start, end), slot in self.spans(line):
                spans.append((offset + start, offset + end))
                slots.append(slot)
            offset += len(line) + 1
        return [spans[at] for at in self.covered(slots)]

    def cut_out(self, line: str) -> tuple[str, tuple[Span, ...]]:
        line = self.clean(line).replace("\t", " ").strip()
        placed = list(self.spans(line))
        marked = self.matches([slot for _, slot in placed])
        first = 0
        if marked and marked[0] and len(line) > WIDTH:
            (anchor, _), _ = placed[marked[0]]
            first = max(0, anchor - BEFORE)
        marks = [placed[at][0] for at in marked]
        stop = first + WIDTH
        for (start, end), _ in placed:  # Half a word would read as another word.
            if start < first < end < first + LONGEST_DROPPED:
                first = end
            if stop - LONGEST_DROPPED < start < stop < end:
                stop = start
        shown = line[first:stop]
        first += len(shown) - len(shown.lstrip())
        return window(line, marks, first, first + len(shown.strip()))


def window(whole: str, marks: list[Span], first: int, stop: int) -> tuple[str, tuple[Span, ...]]:
    """Return a part of a text with its marks. Those that touch are joined."""
    text = whole[first:stop].replace(UNREADABLE, "\ufffd")
    spans: list[Span] = []
    for start, end in sorted(set(marks)):
        start = max(0, start - first)
        end = min(end - first, len(text))
        if start >= end:
            continue
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return text, tuple(spans)


def occurrences(phrase: list[tuple[int, set[bytes]]], slots: list[Slot]) -> Iterator[list[int]]:
    """The positions that each occurrence covers."""
    first = phrase[0][0]
    last = phrase[-1][0]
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
