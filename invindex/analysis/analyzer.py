"""The Analyzer of mapper.py, given the functions that the settings ask for."""

from __future__ import annotations

import re
from itertools import chain, islice
from operator import itemgetter
from typing import Callable, Iterable, Iterator, NamedTuple

from invindex.analysis.tokenizers import TOKENIZERS, WORDS
from invindex.inputs.decoding import UNREADABLE, split_lines
from invindex.inputs.patterns import compiled
from invindex.inputs.streams import in_blocks
from invindex.scripts import mapper
from invindex.settings import Settings, WordLists, is_english

UNREADABLE_WORD = b"\tunreadable"  # the term of a word with such a mark, which is then dropped
DROPPED = {UNREADABLE_WORD: "UNREADABLE_WORDS", mapper.TOO_LONG: "LONG_TOKENS"}


class Slot(NamedTuple):
    """One position of a text. A character of a script without spaces may begin a pair."""

    word: str
    term: bytes  # empty if the word is left out
    pair: bytes = b""


class Analyzer(mapper.Analyzer):
    """Filters apply in this order: case, stop list, length, stemmer and accents, --only-terms."""

    def __init__(self, settings: Settings, lists: WordLists) -> None:
        self.settings = settings
        self.tokenizer = tokenizer = TOKENIZERS[
            "whitespace" if settings.token_pattern else settings.tokens
        ]
        self.is_default = tokenizer is TOKENIZERS[WORDS]
        if not self.is_default:
            self.up_to_han = "(?!)"
        self.lower = spelling(settings, tokenizer.lower)
        self.spell = spelling(settings, str) if settings.keep_case else self.lower
        self.stopwords = frozenset(self.lower(self.plain(word)) for word in lists.stopwords)
        self.stem = stemmer(settings)
        self.fold: Callable[[str], str] = str
        self.folds = settings.fold_accents and settings.folding > 1
        if self.folds:
            from invindex.analysis.accents import fold_accents

            self.fold = fold_accents
        # An English stemmer takes an accented letter for a consonant. The others need the accents.
        self.folds_after_stem = self.folds and not is_english(settings)
        self.deleted = compiled("--delete", settings.delete) if settings.delete else None
        self.only: frozenset[bytes] | None = None
        self.has_only = lists.only_terms is not None
        super().__init__(lambda c: c == UNREADABLE or tokenizer.in_word(c), self.term_function())
        if lists.only_terms is not None:
            self.only = frozenset(chain.from_iterable(map(self.spellings, lists.only_terms)))
            self.known_term.cache_clear()

    def term_function(self) -> Callable[[str], str]:
        settings, spell = self.settings, self.spell
        removed = frozenset() if settings.stop_list == "queries" else self.stopwords
        mark = UNREADABLE_WORD.decode()

        def usual(word: str) -> str:
            return mark if UNREADABLE in word else mapper.to_term(word, removed, spell)

        def filtered(word: str) -> str:
            if (term := usual(word)) == mark:
                return mark
            if len(term) < settings.min_length or (
                settings.keep_case and self.lower(word) in removed
            ):
                return ""
            term = self.reduced(term)
            return (
                term
                if self.only is None or settings.ngram > 1 or term.encode() in self.only
                else ""
            )

        has_filters = settings.keep_case or settings.min_length > 1 or self.has_only
        return filtered if has_filters or self.stem or self.folds else usual

    def reduced(self, word: str) -> str:
        """A word after the stemmer and --fold-accents."""
        if not self.stem:
            return self.fold(word)
        if self.folds_after_stem:
            return self.fold(self.stem(word))
        return self.stem(self.fold(word))

    def plain(self, text: str) -> str:
        """A word of a list or of a query, as cutting text would have left it."""
        return "".join(map(mapper.plain_form, text)).strip() if self.is_default else text

    def spellings(self, entry: str) -> list[bytes]:
        """An entry of --only-terms as it stands, and as the term that such text would give."""
        terms = [slot.term for slot in self.slots(entry) if slot.term]
        fits = len(terms) == self.settings.ngram
        return [entry.encode(), b" ".join(terms)] if fits else [entry.encode()]

    def shown(self, text: Iterable[str]) -> Iterable[str]:
        """A document's text without its markup. A query has none."""
        if not self.settings.strip_html:
            return text
        from invindex.analysis.markup import strip_html

        return strip_html(text)

    def clean(self, text: Iterable[str]) -> Iterator[str]:
        return super().clean(text) if self.is_default else iter(text)

    def without_deleted(self, text: Iterable[str]) -> Iterable[str]:
        """Whole lines, after --delete."""
        if not self.deleted:
            return text
        return self.deleting(split_lines(self.clean(text)), self.deleted)

    def deleting(self, lines: Iterable[str], pattern: re.Pattern[str]) -> Iterator[str]:
        for line in lines:
            # A bad byte stays, so that its word is dropped and counted.
            pieces = [pattern.sub("", piece) for piece in line.split(UNREADABLE)]
            yield from in_blocks(UNREADABLE.join(pieces) + "\n")

    def within_line(self, words: str) -> str:
        """What --delete leaves of some words in the middle of a line, where ^ and $ never match."""
        if not self.deleted:
            return words
        padded = f" {words} \0"
        kept, start = [], 1
        for match in self.deleted.finditer(padded, 1):
            kept.append(padded[start : match.start()])
            start = match.end()
        kept.append(padded[start:])
        return "".join(kept).rstrip("\0")

    def words(self, chunk: str) -> list[str]:
        if self.is_default:
            if UNREADABLE in chunk:  # it is no mark of the character before it
                chunk = re.sub(f"(?<={mapper.UNSPACED})(?={UNREADABLE})", " ", chunk)
            if self.folds:  # Thai digits would be cut into pairs, as Thai letters are
                chunk = re.sub(r"\d", lambda digit: self.fold(digit[0]), chunk)
            return super().words(chunk)
        tokenizer = self.tokenizer
        text = (tokenizer.keep_case if self.settings.keep_case else tokenizer.lower)(chunk)
        runs = filter(None, "".join(map(self.or_space, text)).split(" "))
        return list(chain.from_iterable(map(tokenizer.cut_run, runs)))

    def chunk_slots(self, chunk: bytes) -> list[Slot]:
        text = chunk.decode("utf-8", "surrogatepass")
        if text.isascii():
            return [Slot(text, self.term(text))]
        slots: list[Slot] = []
        for word in self.words(text):
            if slots and self.tokenizer.pair and re.match(self.tokenizer.pair, word):
                slots[-1] = Slot(slots[-1].word, slots[-1].term, self.known_term(word))
            else:
                slots.append(Slot(word, self.known_term(word)))
        return slots

    def slots(self, words: str) -> list[Slot]:
        """Those of some words from the middle of a line."""
        return self.slots_as_given(self.within_line(words))

    def slots_as_given(self, text: str) -> list[Slot]:
        chunks = chain.from_iterable(self.chunks([text]))
        return list(chain.from_iterable(map(self.chunk_slots, chunks)))


class PatternAnalyzer(Analyzer):
    """--token-pattern: each match within a line is a chunk, and one word."""

    def __init__(self, settings: Settings, lists: WordLists) -> None:
        flags = 0 if settings.keep_case else re.IGNORECASE
        self.pattern = compiled("--token-pattern", settings.token_pattern or "", flags)
        super().__init__(settings, lists)

    def chunks(self, text: Iterable[str]) -> Iterator[list[bytes]]:
        matches = chain.from_iterable(map(self.matches, split_lines(self.clean(text))))
        while batch := [match[: mapper.MAX_WORD + 1] for match in islice(matches, 512)]:
            # A tab would end the term.
            yield [m.replace("\t", " ").strip(" ").encode("utf-8", "surrogatepass") for m in batch]

    def matches(self, line: str) -> Iterator[str]:
        if UNREADABLE not in line:
            return filter(str.strip, map(itemgetter(0), self.pattern.finditer(line)))
        # The pattern would see the halves of a broken word as two good ones.
        pieces = re.split(rf"(?<!\w)\w*{UNREADABLE}[\w{UNREADABLE}]*", line)
        rest = (chain([UNREADABLE], self.matches(piece)) for piece in pieces[1:])
        return chain(self.matches(pieces[0]), chain.from_iterable(rest))

    def words(self, chunk: str) -> list[str]:
        return [chunk]


def make_analyzer(settings: Settings, lists: WordLists) -> Analyzer:
    return (PatternAnalyzer if settings.token_pattern else Analyzer)(settings, lists)


def spelling(settings: Settings, lower: Callable[[str], str]) -> Callable[[str], str]:
    """`lower`, and what else makes two spellings one."""
    if settings.fold_accents and settings.folding == 1:
        from invindex.analysis.accents import fold_accents_1

        return lambda word: fold_accents_1(lower(word))
    if settings.stemmer == "turkish" and lower is not str:
        return lambda word: lower(word.replace("I", "\u0131"))  # I is the capital of the dotless i
    return lower


def stemmer(settings: Settings) -> Callable[[str], str] | None:
    if settings.stemmer:
        from invindex.analysis import snowball

        return snowball.stemmer(settings.stemmer)
    if settings.stem:
        from invindex.analysis.porter import stem

        return stem
    return None
