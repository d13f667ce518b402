"""Cuts text into chunks, and a chunk into words.

A chunk is the UTF-8 between two ASCII separators. bytes.translate() and split() find the chunks of
a whole block, so Python code runs only for a chunk that is new. An ASCII chunk is one word.
"""

from __future__ import annotations

import re
from functools import cached_property, lru_cache
from itertools import chain, islice
from operator import itemgetter
from typing import Callable, Iterable, Iterator

from invindex.analysis.rules import WordRules
from invindex.analysis.tokenizers import Tokenizer, has_default_words
from invindex.inputs.bytes.text import UNREADABLE, split_lines
from invindex.inputs.patterns import compiled
from invindex.settings import Settings

ESCAPE = "\x1b"
LONGEST_TERMINAL_CODE = 2004
UP_TO_LAST_HAN = r"(?s).+[\u4e00-\u9fff](?=\w)"  # A mark must not follow it.
OVERLAP = "\udffe"  # This follows a character that also begins the next piece of text.
BEFORE_PAIR = "\udffd"  # In a chunk of ScriptCutter, this stands between a character and its pair.
MOST_SHRINKING = 4  # Normalising a text shrinks it by no more than this factor.
TYPOGRAPHIC = "‘’“”–—"  # English text has few other characters beyond ASCII.
MATCHES_AT_ONCE = 512


def as_chunk(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def chunk_text(chunk: bytes) -> str:
    return chunk.decode("utf-8", "surrogatepass")


class RunCutter:
    """--tokens: a word is a run of the characters that belong in one."""

    def __init__(
        self, settings: Settings, tokenizer: Tokenizer, rules: WordRules, fold: Callable[[str], str]
    ) -> None:
        self.tokenizer = tokenizer
        self.rules = rules
        self.fold = fold
        self.is_default = has_default_words(settings)
        self.prepare = tokenizer.keep_case if settings.keep_case else tokenizer.lower
        if self.is_default:
            self.prepare = self.plain_text
        self.keep_or_space = lru_cache(None)(self.work_out_gap)
        ascii_gaps = "".join(self.keep_or_space(chr(code)) for code in range(128))
        self.table = ascii_gaps.encode() + bytes(range(128, 256))

    @cached_property
    def typographic_gaps(self) -> list[str]:
        if not self.is_default:
            return []
        return list(filter(self.is_gap, TYPOGRAPHIC))

    def is_gap(self, character: str) -> bool:
        return self.words(f"a{character}a") == ["a", "a"]

    def work_out_gap(self, character: str) -> str:
        """A bad byte stays in its word, so that the whole word is dropped."""
        if character == UNREADABLE or self.tokenizer.in_word(character):
            return character
        return " "

    def chunks(self, text: Iterable[str]) -> Iterator[list[bytes]]:
        for piece in self.pieces(self.clean(text)):
            if not piece.isascii():  # Otherwise “Yes and Yes” would be analysed as new chunks.
                for sign in self.typographic_gaps:
                    piece = piece.replace(sign, " ")
            yield as_chunk(piece).translate(self.table).split()

    def words(self, chunk: str) -> list[str]:
        spaced = "".join(map(self.keep_or_space, self.prepare(chunk)))
        runs = filter(None, spaced.split(" "))
        words = list(chain.from_iterable(map(self.tokenizer.split_run, runs)))
        if OVERLAP in chunk:
            return words[:-1]
        return words

    def plain_text(self, chunk: str) -> str:
        if UNREADABLE in chunk:  # It must not be taken for a mark on the character before it.
            chunk = re.sub(f"(?<={self.rules.UNSPACED})(?={UNREADABLE})", " ", chunk)
        if self.fold is not str:  # Thai digits would be cut into pairs, as Thai letters are.
            chunk = re.sub(r"\d", lambda digit: self.fold(digit[0]), chunk)
        return self.rules.plain_text(chunk)

    def clean(self, text: Iterable[str]) -> Iterator[str]:
        """Remove the escape sequences of terminals, also one that lies across two blocks."""
        rest = ""
        for block in text:
            block = rest + block
            rest = ""
            if self.is_default and ESCAPE in block:
                block = self.rules.without_terminal_codes(block)
                earliest = max(0, block.rfind("\n"), len(block) - LONGEST_TERMINAL_CODE)
                unfinished = block.find(ESCAPE, earliest)
                if unfinished >= 0:
                    rest = block[unfinished:]
                    block = block[:unfinished]
            yield block
        if rest:
            yield rest

    def pieces(self, text: Iterable[str]) -> Iterator[str]:
        """Regroup blocks of text so that none ends inside a word."""
        rest = ""
        for block in text:
            if rest:
                piece, rest = self.cut_at_last_gap(rest)
                yield piece
            rest += block
        yield rest

    def cut_at_last_gap(self, text: str) -> tuple[str, str]:
        end = max(text.rfind(" "), text.rfind("\n")) + 1
        if not end:
            gaps = filter(self.is_gap, set(text))
            end = max(map(text.rfind, gaps), default=-1) + 1
        if end:
            return text[:end], text[end:]
        if self.is_default and (han := re.match(UP_TO_LAST_HAN, text)):
            return han[0] + OVERLAP, text[han.end() - 1 :]
        if len(text) > MOST_SHRINKING * self.rules.MAX_WORD:  # A shorter word can stand for it.
            return "", "x" * (self.rules.MAX_WORD + 1)
        return "", text


class LineCutter:
    """Cuts each line by itself, and so can take any rule. Each word is a chunk."""

    pattern: re.Pattern[str]  # A snippet looks for the words within its matches.

    def __init__(self, rules: WordRules) -> None:
        self.too_long = rules.MAX_WORD + 1

    def chunks(self, text: Iterable[str]) -> Iterator[list[bytes]]:
        found = chain.from_iterable(map(self.of_line, split_lines(text)))
        while words := [word[: self.too_long] for word in islice(found, MATCHES_AT_ONCE)]:
            # A tab or a line end would end the term.
            yield [as_chunk(word.replace("\t", " ").strip(" \n")) for word in words]

    def of_line(self, line: str) -> Iterator[str]:
        pieces = [line]
        if UNREADABLE in line:  # The rule would see the halves of a broken word as two words.
            pieces = re.split(rf"(?<!\w)\w*{UNREADABLE}[\w{UNREADABLE}]*", line)
        for number, piece in enumerate(pieces):
            if number:
                yield UNREADABLE
            yield from filter(str.strip, self.cut(piece))

    def cut(self, text: str) -> Iterable[str]:
        raise NotImplementedError

    def words(self, chunk: str) -> list[str]:
        return chunk.split(BEFORE_PAIR)

    def clean(self, text: Iterable[str]) -> Iterator[str]:
        return iter(text)


class PatternCutter(LineCutter):
    """--token-pattern: a word is a match."""

    def __init__(self, settings: Settings, rules: WordRules) -> None:
        super().__init__(rules)
        flags = 0 if settings.keep_case else re.IGNORECASE
        self.pattern = compiled("--token-pattern", settings.token_pattern or "", flags)

    def cut(self, text: str) -> Iterable[str]:
        return map(itemgetter(0), self.pattern.finditer(text))


class ScriptCutter(LineCutter):
    """An edited words() of mapper.py, for which RunCutter cannot stand in."""

    pattern = re.compile(r"\S+")

    def __init__(self, rules: WordRules, tokenizer: Tokenizer) -> None:
        super().__init__(rules)
        self.rules = rules
        self.is_pair = re.compile(tokenizer.pair).match

    def cut(self, text: str) -> Iterable[str]:
        words = list(self.rules.words(f"{text}\n"))
        if text.isascii():
            return words
        chunks: list[str] = []
        for before, word, after in zip(["", *words], words, [*words[1:], ""]):
            if word == before + after and before and after and self.is_pair(word):
                chunks[-1] += BEFORE_PAIR + word  # It then shares its first character's position.
            else:
                chunks.append(word)
        return chunks
