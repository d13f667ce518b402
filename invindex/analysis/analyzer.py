"""From text to terms, by the functions that the settings ask for."""

from __future__ import annotations

import re
from enum import Enum
from functools import lru_cache
from typing import Callable, Iterable, Iterator, NamedTuple, Union

from invindex.analysis import filters
from invindex.analysis.cutters import LineCutter, PatternCutter, RunCutter, ScriptCutter, chunk_text
from invindex.analysis.rules import NO_RULES, MissingFile, UnusableRules, WordRules, borrowed_rules
from invindex.analysis.tokenizers import choose_tokenizer, has_default_words
from invindex.inputs.bytes.streams import in_blocks
from invindex.inputs.bytes.text import UNREADABLE, split_lines
from invindex.inputs.patterns import compiled
from invindex.scripts import MAPPER
from invindex.settings import Settings, WordLists, is_english

OBJECT_BYTES = 125  # This is for a small object, with its entry in a dictionary.
REFERENCE_BYTES = 11  # This is for an item of a list, with the room that the list keeps free.

LACKING = "none"  # This is the checksum of the rules of a mapper that has none.


class Memory:
    """Estimates the size of some tables. Unlike the system's figure, that never varies."""

    def __init__(self) -> None:
        self.used = 0

    def hold(self, objects: int, characters: int = 0, references: int = 0) -> None:
        self.used += OBJECT_BYTES * objects + characters + REFERENCE_BYTES * references


class Dropped(Enum):
    """Why a word cannot be indexed. Each is the name of a counter."""

    LONG_TOKENS = 1
    UNREADABLE_WORDS = 2


Outcome = Union[bytes, Dropped]  # A word's term is empty if a filter has left the word out.


class Slot(NamedTuple):
    """One position of a text. A character of a script without spaces may begin a pair."""

    word: str
    outcome: Outcome
    pair: bytes = b""

    @property
    def term(self) -> bytes:
        return as_term(self.outcome)


def as_term(outcome: Outcome) -> bytes:
    return b"" if isinstance(outcome, Dropped) else outcome


def uses_to_term(settings: Settings) -> bool:
    """Other tokenizers have their own rule for case, which only an edit replaces."""
    return not settings.keep_case and (has_default_words(settings) or MAPPER in settings.edited)


def needs_rules(settings: Settings) -> bool:
    return has_default_words(settings) or uses_to_term(settings)


def rules_for(settings: Settings) -> WordRules:
    """A mapper that ran as written made its own terms, so its index opens without any rules."""
    if settings.mapper_checksum == LACKING:
        return NO_RULES
    try:
        return borrowed_rules(settings.rule_files)
    except UnusableRules as problem:
        lacks_file = isinstance(problem, MissingFile) and settings.edited_rules
        if needs_rules(settings) and (lacks_file or not settings.mapper):
            raise
        return NO_RULES


def field_analyzer(settings: Settings) -> Analyzer:
    """A field keeps all its words, each by itself. In lang:it, "it" is no stop word."""
    return Analyzer(settings._replace(stop_list="none", min_length=1, ngram=1), WordLists())


class Analyzer:
    """A word meets the stop list, case, --min-length, stemmer and accents, then --only-terms."""

    def __init__(self, settings: Settings, lists: WordLists) -> None:
        self.settings = settings
        self.rules = rules_for(settings)
        self.tokenizer = choose_tokenizer(settings, self.rules)
        self.memory = Memory()  # It counts what callers remember of the results.
        self.known_outcome = lru_cache(None)(self.outcome)
        self.deleted = compiled("--delete", settings.delete) if settings.delete else None
        self.has_deleted = False

        self.lower = filters.spelling(settings, self.tokenizer.lower)
        self.spell = self.lower
        if uses_to_term(settings):
            self.spell = filters.spelling(settings, self.rules.to_term)
        elif settings.keep_case:
            self.spell = filters.spelling(settings, str)
        self.stopwords = frozenset(self.lower(self.plain(word)) for word in lists.stopwords)
        self.removed = frozenset() if settings.stop_list == "queries" else self.stopwords

        self.stem = filters.stemmer(settings)
        fold = filters.accent_folder(settings)
        self.fold = fold or str
        self.folds_after_stem = bool(fold) and not is_english(settings)
        self.reductions = filters.in_order(settings, self.stem, fold)
        self.filters = self.reductions.copy()
        if settings.min_length > 1:
            self.filters.insert(0, filters.at_least(settings.min_length))

        self.cutter: RunCutter | LineCutter
        if settings.token_pattern:
            self.cutter = PatternCutter(settings, self.rules)
        elif "words" in settings.edited_rules and self.rules is not NO_RULES:
            self.cutter = ScriptCutter(self.rules, self.tokenizer)
        else:
            self.cutter = RunCutter(settings, self.tokenizer, self.rules, self.fold)
        self.chunks = self.cutter.chunks

        self.only: frozenset[bytes] | None = None
        if lists.only_terms is not None:
            self.keep_only(lists.only_terms)

    def lower_chunks(self) -> None:
        """Where case cannot matter, make one chunk of Coal and coal, so that fewer are analysed."""
        settings = self.settings
        may_matter = (
            settings.keep_case or MAPPER in settings.edited or settings.stemmer == "turkish"
        )
        if isinstance(self.cutter, RunCutter) and not may_matter:
            self.cutter.table = self.cutter.table.lower()

    def keep_only(self, entries: Iterable[str]) -> None:
        """An entry counts as it stands, and as the term that such text would give."""
        wanted = set()
        for entry in entries:
            wanted.add(entry.encode())
            terms = [slot.term for slot in self.slots(entry) if slot.term]
            if len(terms) == self.settings.ngram:
                wanted.add(b" ".join(terms))
        self.only = frozenset(wanted)
        if self.settings.ngram == 1:
            self.filters.append(filters.only(self.only))
        self.forget()

    def forget(self) -> None:
        self.known_outcome.cache_clear()
        self.memory.used = 0

    # ---- One word ----

    def outcome(self, word: str) -> Outcome:
        self.memory.hold(3, 4 * len(word))  # These are the word, its term and its postings.
        if len(word) > self.rules.MAX_WORD:
            return Dropped.LONG_TOKENS
        if UNREADABLE in word:
            return Dropped.UNREADABLE_WORDS
        if self.lower(word) in self.removed:
            return b""
        term = self.spell(word) or ""
        for step in self.filters:
            if term:
                term = step(term)
        return term.encode()

    def term(self, word: str) -> bytes:
        return as_term(self.outcome(word))

    def reduced(self, word: str) -> str:
        """A word after the stemmer and --fold-accents."""
        for step in self.reductions:
            word = step(word)
        return word

    def plain(self, text: str) -> str:
        """A word of a list or of a query, as cutting text would have left it."""
        if has_default_words(self.settings):
            return "".join(map(self.rules.plain_form, text)).strip()
        return text

    # ---- One chunk ----

    def outcomes(self, chunk: bytes) -> list[Outcome]:
        if chunk.isascii():
            return [self.outcome(chunk.decode())]
        words = self.cutter.words(chunk_text(chunk))
        self.memory.hold(3, len(chunk), len(words))
        return list(map(self.known_outcome, words))

    def chunk_slots(self, chunk: bytes) -> list[Slot]:
        text = chunk_text(chunk)
        if text.isascii():
            return [Slot(text, self.outcome(text))]
        is_pair = re.compile(self.tokenizer.pair).match
        slots: list[Slot] = []
        for word in self.cutter.words(text):
            outcome = self.known_outcome(word)
            if slots and is_pair(word):
                first = slots.pop()
                slots.append(Slot(first.word, first.outcome, as_term(outcome)))
            else:
                slots.append(Slot(word, outcome))
        self.memory.hold(3, len(chunk), 2 * len(slots))
        return slots

    # ---- A text ----

    def without_deleted(self, lines: Iterable[str]) -> Iterable[str]:
        if not self.deleted:
            return lines
        return delete_in_lines(self.deleted, self.cutter.clean(lines), self.note_deletion)

    def note_deletion(self) -> None:
        self.has_deleted = True

    def within_line(self, words: str) -> str:
        """What --delete leaves of some words in the middle of a line."""
        if not self.deleted:
            return words
        return delete_within_line(self.deleted, words)

    def slots(self, words: str) -> list[Slot]:
        """The slots of some words from the middle of a line."""
        return self.slots_as_given(self.within_line(words))

    def slots_as_given(self, text: str) -> list[Slot]:
        slots = []
        for chunks in self.chunks([text]):
            for chunk in chunks:
                slots += self.chunk_slots(chunk)
        return slots


# ---- --delete removes each match of a pattern before the text is cut ----


def delete_in_lines(
    pattern: re.Pattern[str], text: Iterable[str], on_match: Callable[[], None]
) -> Iterator[str]:
    for line in split_lines(text):
        # A bad byte stays, so that its word is dropped and counted.
        kept = UNREADABLE.join([pattern.sub("", piece) for piece in line.split(UNREADABLE)])
        if len(kept) < len(line):
            on_match()
        yield from in_blocks(kept + "\n")


def delete_within_line(pattern: re.Pattern[str], words: str) -> str:
    """Return what is left of some words in the middle of a line, where ^ and $ never match."""
    padded = f" {words} \0"
    kept = []
    start = 1
    for match in pattern.finditer(padded, start):
        kept.append(padded[start : match.start()])
        start = match.end()
    kept.append(padded[start:])
    return "".join(kept).rstrip("\0")
