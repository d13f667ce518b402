"""Analyses the words of a query as the index's text was, and notes where that changes a meaning."""

from __future__ import annotations

import re
import unicodedata
from typing import Callable

from invindex.analysis.analyzer import Analyzer, Slot, as_term
from invindex.analysis.sequence import Numbering
from invindex.errors import InputError
from invindex.search import timestamps
from invindex.search.clauses import Choice, Phrase, Prefix, Query, Wanted, group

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
        terms: list[Wanted] = []
        if self.analyzer.settings.ngram > 1:
            terms += [term for _, term in self.ngrams(text)]
        else:
            slots = self.slots(text)
            meaningful = [slot for slot in slots if slot.pair or not self.is_stopword(slot.word)]
            for slot in meaningful or slots:
                if slot.term:
                    terms.append(self.respelled(slot) or slot.term)
                if slot.pair:
                    terms.append(slot.pair)
        return group("OR", (Phrase([(0, term)]) for term in terms))

    def respelled(self, slot: Slot) -> Choice | None:
        """The stems of a word under each way to write its accents, if the stemmer sees those."""
        analyzer = self.analyzer
        if not analyzer.folds_after_stem:
            return None
        from invindex.search.respelling import spellings

        words = spellings(analyzer.spell(slot.word), analyzer.settings.stemmer or "")
        stems = {analyzer.reduced(word).encode() for word in words}
        return Choice(tuple(sorted(stems | {slot.term})))

    def typed(self, text: str, is_quoted: bool, is_bare: bool) -> Query | None:
        """Read one typed word, or what stands between quotes. Its terms make a phrase."""
        slots = self.slots(text)
        if term := self.term_as_typed(text, slots):
            return Phrase([(0, term)])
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
            self.check_positions(text)
        return Phrase(placed) if placed else None

    def placed_ngrams(
        self, text: str, slots: list[Slot], prefix: Prefix | None
    ) -> list[tuple[int, Wanted]]:
        size = self.analyzer.settings.ngram
        if prefix:
            words = [slot.term for slot in slots[:-1] if slot.term]
            if len(words) >= size:
                raise WordError("this index holds shorter runs of words than that prefix")
            return [(0, Prefix(b" ".join([*words, prefix.start]), b""))]
        placed: list[tuple[int, Wanted]] = list(self.ngrams(text))
        if not placed:
            raise InputError(f"this index holds runs of {size} words: put {size} or more in quotes")
        return placed

    def check_positions(self, text: str) -> None:
        """The text has several terms, and only positions can show that they stand in a row."""
        if not self.why_no_phrases:
            return
        if len(text.split()) > 1:
            raise InputError(
                f"'{text}' is a phrase, and this index has no positions; build it again with them:"
                f" {self.why_no_phrases()}"
            )
        self.notes.append(
            f"this index has no positions, so '{text}' stands for all of its terms, anywhere in a"
            " document; --positions makes it exact"
        )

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

    def without_star(self, text: str, slots: list[Slot]) -> tuple[str, list[Slot], Prefix | None]:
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
        return start, slots, Prefix(spelled.encode("utf-8", "surrogatepass"), slots[-1].term)

    def placed(self, text: str, slots: list[Slot], is_whole: bool) -> list[tuple[int, Wanted]]:
        """A pair stands for both of its characters. `is_whole` is False if a prefix follows."""
        placed: list[tuple[int, Wanted]] = []
        lost = []
        after_pair = False
        for position, slot in enumerate(slots):
            term = slot.pair or (b"" if after_pair else slot.term)
            if term:
                choice = None if slot.pair else self.respelled(slot)
                if position == 0:
                    choice = timestamps.first_term(text, slot.word, self.analyzer) or choice
                if position == len(slots) - 1 and is_whole:
                    choice = timestamps.last_term(text, slot.word, self.analyzer) or choice
                placed.append((position, choice or term))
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

    def ngrams(self, text: str) -> list[tuple[int, bytes]]:
        numbering = Numbering(self.analyzer, as_term)
        found = []
        for chunks in self.analyzer.chunks([self.after_delete(text)]):
            for terms, positions in numbering.place(chunks):
                found += [(position, term) for position, term in zip(positions, terms) if term]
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
