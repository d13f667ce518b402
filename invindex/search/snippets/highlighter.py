"""Finds the line of a text that best shows a query, and cuts the snippet out with its matches."""

from __future__ import annotations

import math
import re
import time
from functools import lru_cache
from itertools import chain
from typing import Iterable, Iterator, Tuple

from invindex.analysis.analyzer import Analyzer, Slot
from invindex.analysis.cutters import LineCutter, ScriptCutter
from invindex.index.manifest import Manifest
from invindex.inputs.bytes.streams import BLOCK, in_blocks
from invindex.inputs.bytes.text import UNREADABLE
from invindex.search.query.nodes import Query
from invindex.search.rank.postings import Vocabulary

WIDTH = 160  # A snippet has up to this many characters.
BEFORE = 50  # This many of them are before the first match.
LONGEST_DROPPED = 30  # A piece of a word at either end is left out if it is shorter than this.
NEARBY = 8  # Within a run, a word starts at most this many characters after the one before.
MOST_REMEMBERED_BYTES = 20_000_000  # This is for the words that have been analysed.

Span = Tuple[int, int]

PASSAGE = 4000  # A long line is judged in pieces of about this many characters.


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
            if analyzer.memory.used > MOST_REMEMBERED_BYTES:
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


class Reading:
    """What has been found in one document so far."""

    def __init__(self, attainable: int) -> None:
        self.attainable = attainable  # No line can have more of the query's words and phrases.
        self.fingerprint = 0
        self.merit = (0, 0)
        self.line = ""
        self.problem = ""  # This says why it can have no snippet.

    def is_best(self) -> bool:
        return bool(self.line) and self.merit[0] >= self.attainable


def look_for_best(lines: str, reading: Reading, highlighter: Highlighter) -> None:
    if highlighter.has_filter and not reading.line:  # The text need not have any word of the query.
        reading.line = lines.lstrip()[:PASSAGE].partition("\n")[0]
    if reading.is_best() or not highlighter.terms_in(lines):
        return
    for line in lines.split("\n"):
        for passage in passages(line):
            if (merit := highlighter.merit(passage)) > reading.merit:
                reading.merit = merit
                reading.line = passage
            if reading.is_best():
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


def work_done() -> float:
    """It counts this thread's processor time, so other threads do not use up the patience."""
    return time.clock_gettime(time.CLOCK_THREAD_CPUTIME_ID)


class Patience:
    def __init__(self, seconds: float = math.inf) -> None:
        self.seconds = seconds
        self.start = work_done()

    def has_used(self, share: float) -> bool:
        """Without a limit, the clock is not read, since this is asked for each record."""
        return self.seconds < math.inf and work_done() - self.start > share * self.seconds

    def is_over(self) -> bool:
        return self.has_used(1)
