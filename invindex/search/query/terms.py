"""Analyses the words of a query as the index's text was, and notes where that changes a meaning."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache, partial
from typing import Callable, Iterator

from invindex.analysis.analyzer import Analyzer, Slot, as_term, needs_rules
from invindex.analysis.edited_rules import has_only_whole_checksum, refuse_other_rules
from invindex.analysis.filters import fold_accents
from invindex.analysis.rules import UnusableRules
from invindex.analysis.sequence import Numbering
from invindex.errors import InputError
from invindex.index.manifest import Manifest
from invindex.index.shards import Shards
from invindex.scripts import MAPPER, checksum_if_edited
from invindex.search.query.nodes import Or, Phrase, Query, ScatteredPhrase, Word, joined
from invindex.search.rank.postings import Choice, one_term

STARS = ("*", "＊")
SIGNS_AT_EDGE = r"(?<!\S)[^\w\s]+|(?<=\w)[^\w\s]+(?!\S)"


class WordError(Exception):
    """The parser says where."""


class Words:
    def __init__(
        self,
        analyzer: Analyzer,
        is_indexed: Callable[[bytes], bool],
        why_no_phrases: Callable[[], str] | None,
    ) -> None:
        """`why_no_phrases` gives the command that adds positions, if the index has none."""
        self.analyzer = analyzer
        self.is_indexed = is_indexed
        self.why_no_phrases = why_no_phrases
        self.has_stopwords = analyzer.settings.stop_list == "queries"
        self.notes: list[str] = []
        self.as_typed: dict[bytes, str] = {}  # It has the word that gave each term.

    def is_stopword(self, word: str) -> bool:
        return self.analyzer.lower(word) in self.analyzer.stopwords

    def note_if_stopword(self, text: str) -> None:
        slots = self.slots(text)
        if len(slots) == 1 and self.is_stopword(slots[0].word) and not text.endswith(STARS):
            how = f'type "{text}" to insist' if self.has_stopwords else "the index leaves it out"
            self.notes.append(f"the stop word '{text}' is ignored: {how}")

    def slots(self, text: str) -> list[Slot]:
        slots = self.analyzer.slots_as_given(self.after_delete(text))
        self.as_typed.update({slot.term: slot.word for slot in slots})
        return slots

    def after_delete(self, text: str) -> str:
        """What --delete does may depend on the rest of the line, which a query does not have.

        So the words are read as in the middle of a line, unless only another reading is indexed.
        """
        analyzer = self.analyzer
        if not analyzer.deleted:
            return text
        usual = analyzer.within_line(text)
        other = text
        if analyzer.slots_as_given(usual):
            other = "".join(analyzer.without_deleted([text]))
        for reading in (usual, other):
            terms = [slot.term for slot in analyzer.slots_as_given(reading) if slot.term]
            if terms and all(map(self.is_indexed, terms)):
                return reading
        return usual

    def plain(self, text: str) -> Query | None:
        """Any of the terms of a question, in which nothing is an operator."""
        choices = []
        if self.analyzer.settings.ngram > 1:
            choices += [choice for _, choice in self.ngrams(text)]
        else:
            slots = self.slots(text)
            meaningful = [slot for slot in slots if slot.pair or not self.is_stopword(slot.word)]
            for slot in meaningful or slots:
                if slot.term:
                    choices.append(self.respelled(slot) or one_term(slot.term))
                if slot.pair:
                    choices.append(one_term(slot.pair))
        return joined(Or, map(Word, choices))

    def respelled(self, slot: Slot) -> Choice | None:
        """The stems of a word under each way to write its accents, if the stemmer sees those."""
        analyzer = self.analyzer
        if not analyzer.folds_after_stem:
            return None
        words = spellings(analyzer.spell(slot.word), analyzer.settings.stemmer or "")
        stems = {analyzer.reduced(word).encode() for word in words}
        return Choice(tuple(sorted(stems | {slot.term})), own=slot.term)

    def typed(self, text: str, is_quoted: bool, is_bare: bool) -> Phrase | None:
        """Read one typed word, or what stands between quotes. Its terms make a phrase."""
        slots = self.slots(text)
        if term := self.term_as_typed(text, slots):
            return Word(one_term(term))
        prefix = None
        if not (is_quoted and any("*" in slot.word for slot in slots)):
            text, slots, prefix = self.without_star(text, slots)
        self.note_lost_signs(text, slots)
        if is_bare and not prefix and len(slots) == 1 and self.is_stopword(slots[0].word):
            return None
        if self.analyzer.settings.ngram > 1:
            placed = self.placed_ngrams(text, slots, prefix)
        elif prefix:
            placed = self.placed(text, slots[:-1], is_whole=False)
            placed.append((len(slots) - 1, prefix))
        else:
            placed = self.placed(text, slots, is_whole=True)
        if len(placed) > 1:
            return self.phrase(text, placed)
        return Word(placed[0][1]) if placed else None

    def placed_ngrams(
        self, text: str, slots: list[Slot], prefix: Choice | None
    ) -> list[tuple[int, Choice]]:
        size = self.analyzer.settings.ngram
        if prefix:
            words = [slot.term for slot in slots[:-1] if slot.term]
            if len(words) >= size:
                raise WordError("this index holds shorter runs of words than that prefix")
            return [(0, Choice((b"",), (b" ".join([*words, *prefix.starts]),)))]
        placed = self.ngrams(text)
        if not placed:
            raise InputError(f"this index holds runs of {size} words: put {size} or more in quotes")
        return placed

    def phrase(self, text: str, placed: list[tuple[int, Choice]]) -> Phrase:
        """The text has several terms, and only positions can show that they stand in a row."""
        if not self.why_no_phrases:
            return Phrase(placed)
        if len(text.split()) > 1:
            raise InputError(
                f"'{text}' is a phrase, and this index has no positions; build it again with them:"
                f" {self.why_no_phrases()}"
            )
        self.notes.append(
            f"this index has no positions, so '{text}' stands for all of its terms, anywhere in a"
            " document; --positions makes it exact"
        )
        return ScatteredPhrase(placed)

    def term_as_typed(self, text: str, slots: list[Slot]) -> bytes | None:
        """A mapper that ran as written can make terms that no rule gives, such as "big dog"."""
        if not self.analyzer.settings.mapper:
            return None
        if len(slots) == 1 and self.is_indexed(slots[0].term):
            return None
        for spelling in (text, text.lower()):
            if self.is_indexed(spelling.encode()):
                return spelling.encode()
        return None

    def without_star(self, text: str, slots: list[Slot]) -> tuple[str, list[Slot], Choice | None]:
        text = text.rstrip()
        start = text[:-1] if text.endswith(STARS) else text
        if any(star in start for star in STARS) or (start != text and not start[-1:].strip()):
            raise WordError("a * can only end a word")
        if start == text:
            return text, slots, None
        analyzer = self.analyzer
        if analyzer.settings.token_pattern:  # The start of a match need not be a match.
            *before, last = start.split()
            slots = [*analyzer.slots(" ".join(before)), Slot(last, analyzer.outcome(last))]
        elif not (slots := self.slots(start)):
            raise WordError("a * must follow the start of a word")
        # After 10.0.0. the word is whole, and a Chinese one is found inside longer ones anyway.
        elif len(analyzer.slots(f"{start}a")) > len(slots):
            return start, slots, None
        spelled = analyzer.spell(slots[-1].word) or slots[-1].word
        spelled = analyzer.fold(spelled) or spelled
        # The stem of "mining" is "mine", which mining* must find too.
        return start, slots, Choice((slots[-1].term,), (spelled.encode("utf-8", "surrogatepass"),))

    def placed(self, text: str, slots: list[Slot], is_whole: bool) -> list[tuple[int, Choice]]:
        """A pair stands for both of its characters. `is_whole` is False if a prefix follows."""
        placed: list[tuple[int, Choice]] = []
        lost = []
        after_pair = False
        for position, slot in enumerate(slots):
            term = slot.pair or (b"" if after_pair else slot.term)
            if term:
                choice = None if slot.pair else self.respelled(slot)
                if position == 0:
                    choice = first_term(text, slot.word, self.analyzer) or choice
                if position == len(slots) - 1 and is_whole:
                    choice = last_term(text, slot.word, self.analyzer) or choice
                placed.append((position, choice or one_term(term)))
            elif not after_pair:
                lost.append(slot.word[:40])
            after_pair = bool(slot.pair)
        if lost:
            has_others = len(slots) > len(lost)
            effect = "any word can stand there" if has_others else "it is ignored"
            self.notes.append(
                f"the index leaves out {', '.join(map(repr, lost))}, so in '{text[:80]}' {effect}"
            )
        return placed

    def ngrams(self, text: str) -> list[tuple[int, Choice]]:
        numbering = Numbering(self.analyzer, as_term)
        found = []
        for chunks in self.analyzer.chunks([self.after_delete(text)]):
            for terms, positions in numbering.place(chunks):
                found += [(at, one_term(term)) for at, term in zip(positions, terms) if term]
        return found

    def note_lost_signs(self, text: str, slots: list[Slot]) -> None:
        """C++ and C# are both c. Quotes, brackets and a sentence's punctuation are no loss."""
        if text.isalnum():
            return
        edges = "".join(re.findall(SIGNS_AT_EDGE, self.analyzer.plain(text)))
        signs = [c for c in edges if unicodedata.category(c)[0] == "S" or c in "#@%&"]
        signs += re.findall(r"^(?:\.|--?)(?=\w)", text)
        kept = "".join(slot.word for slot in slots)
        if not slots and text.strip():
            self.notes.append(f"'{text}' holds no word, so it is ignored")
        elif lost := "".join(sign for sign in signs if sign not in kept):
            read = " ".join(slot.word for slot in slots)
            self.notes.append(
                f"'{text}' is searched as '{read}', since the index does not hold {lost}"
            )


def words_for(shards: Shards) -> Words:
    """Make a new one each time, since a stemmer cannot be shared between threads."""
    manifest = shards.indexes[0].manifest
    try:
        refuse_other_rules(manifest.settings)
        analyzer = Analyzer(manifest.settings, manifest.lists)
    except UnusableRules as problem:
        raise shards.indexes[0].lacking_rules(problem) from None
    why_no_phrases = None
    if shards.without_positions:
        why_no_phrases = partial(shards.without_positions.rebuilding, with_positions=True)
    words = Words(analyzer, shards.has_term, why_no_phrases)
    words.notes += notes_on_analysis(manifest)
    return words


def notes_on_analysis(manifest: Manifest) -> Iterator[str]:
    """Say what may make a query's terms differ from those of the index."""
    settings = manifest.settings
    if settings.stemmer:
        from invindex.analysis import snowball

        if snowball.version() != manifest.stemmer_version:
            yield (
                f"the index was stemmed by snowballstemmer {manifest.stemmer_version}, and this"
                f" is {snowball.version()}: some words may be missed until it is built again"
            )
    may_differ = needs_rules(settings) and has_only_whole_checksum(settings)
    if may_differ and settings.mapper_checksum != checksum_if_edited(MAPPER):
        yield (
            "mapper.py is not the one that built this index, and its rules for words apply to the"
            " query: some words may be missed until the index is built again"
        )


# ---- Timestamps ----
#
# The terms of 2025-06-09T08:30:00Z are 2025, 06, 09t08, 30 and 00z. So the first and the last term
# of a typed date or time may be only a part of a term in the index.

STARTS_WITH_TIME = r"\W*[Tt]?\d\d:\d"
HOUR = r"[Tt]?(\d\d)"
ENDS_WITH_DATE = r"(\d\d-\d\d|\d{4}[./]\d\d[./]\d\d|\d{8})[Tt]?\W?$"
ENDS_WITH_TIME = r"(\d\d:\d\d|\d[Tt]\d{2,6})([.,]\d{1,12})?\W?$"


def first_term(text: str, word: str, analyzer: Analyzer) -> Choice | None:
    """What the first word of a text stands for, if it is an hour."""
    hour = re.fullmatch(HOUR, word)
    if not hour or not re.match(STARTS_WITH_TIME, text):
        return None
    after_days = [f"{day:02}T{hour[1]}" for day in range(1, 32)]
    terms = set(map(analyzer.term, [word, f"T{hour[1]}", *after_days]))
    return Choice(tuple(sorted(terms)), own=analyzer.term(word))


def last_term(text: str, word: str, analyzer: Analyzer) -> Choice | None:
    """What the last word of a text stands for, if it ends a date or a time."""
    own = analyzer.term(word)
    if re.search(ENDS_WITH_DATE, text):
        before_time = analyzer.spell(word.rstrip("Tt") + "T")
        return Choice((own,), (before_time.encode(),), own)
    if re.search(ENDS_WITH_TIME, text):
        return Choice((own, analyzer.term(f"{word}Z")), own=own)
    return None


# ---- Accents ----
#
# The French stem of université is univers, but that of universite is universit. Accents are folded
# after stemming, so an index can hold either, and a query in either spelling must find both.

ENDING = 8  # A stemmer looks for a suffix within this many letters.
MOST_ACCENTS = 2  # No more of those letters may have an accent.


@lru_cache(None)
def accented_letters(language: str) -> list[tuple[str, str]]:
    """Return pairs of a plain spelling and a letter of the language that is folded to it."""
    from invindex.analysis import snowball

    pairs = [(fold_accents(letter), letter) for letter in sorted(snowball.letters(language))]
    return [(plain, letter) for plain, letter in pairs if plain and plain != letter]


def spellings(word: str, language: str) -> set[str]:
    """The word itself, the word without accents, and the ways to put accents on its ending."""
    newest = {fold_accents(word)}
    found = {word, *newest}
    for _ in range(MOST_ACCENTS):
        newest = {one for spelling in newest for one in with_another_accent(spelling, language)}
        found |= newest
    return found


def with_another_accent(word: str, language: str) -> list[str]:
    found = []
    for at in range(max(0, len(word) - ENDING), len(word)):
        for plain, letter in accented_letters(language):
            if word.startswith(plain, at):
                found.append(word[:at] + letter + word[at + len(plain) :])
    return found
