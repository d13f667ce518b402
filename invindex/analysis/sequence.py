"""Terms in the order of the text, for --positions and --ngram.

Every word takes a position, from 0, even one that a filter then removes. A pair of characters
shares the position of its first. An n-gram joins the words that the filters left, and stands at
its first word.
"""

from __future__ import annotations

from collections import deque
from itertools import chain
from typing import Callable, Dict, Generic, Iterable, Sequence, Tuple, TypeVar

from invindex.analysis.analyzer import DROPPED, Analyzer

Key = TypeVar("Key")  # what stands for a term


class ChunkKeys(Dict[bytes, Tuple[Key, ...]]):
    """The term at each position of a chunk. Where there is none, that is the empty term."""

    def __init__(self, analyzer: Analyzer, as_key: Callable[[bytes], Key]) -> None:
        self.analyzer, self.as_key = analyzer, as_key
        self.pairs: dict[bytes, tuple[Key, ...]] = {}  # likewise, for the chunks that have any

    def __missing__(self, chunk: bytes) -> tuple[Key, ...]:
        if chunk.isascii():
            keys: tuple[Key, ...] = (self.as_key(self.analyzer.term(chunk.decode())),)
            self.analyzer.size += 50
        else:
            slots = self.analyzer.chunk_slots(chunk)
            keys = tuple([self.as_key(slot.term) for slot in slots])
            if any(slot.pair for slot in slots):
                self.pairs[chunk] = tuple([self.as_key(slot.pair) for slot in slots])
            self.analyzer.size += 300 + len(chunk) + 16 * len(slots)
        self[chunk] = keys
        return keys

    def of(self, chunks: list[bytes]) -> tuple[list[Key], list[Key]]:
        """The terms at each position, and the pairs if there are any."""
        pairs: list[Key] = []
        terms = list(chain.from_iterable(map(self.__getitem__, chunks)))
        if self.pairs and not self.pairs.keys().isdisjoint(chunks):
            none = [self.as_key(b"")]
            for chunk in chunks:
                pairs += self.pairs.get(chunk) or none * len(self[chunk])
        return terms, pairs


class Numbering(Generic[Key]):
    """Numbers the terms of a text, which comes as lists of chunks."""

    def __init__(self, analyzer: Analyzer, as_key: Callable[[bytes], Key]) -> None:
        self.analyzer, self.as_key = analyzer, as_key
        self.has_ngrams = analyzer.settings.ngram > 1
        self.position = 0
        self.window: deque[tuple[int, bytes]] = deque(maxlen=analyzer.settings.ngram)
        self.forget()

    def begin(self, position: int) -> None:
        self.position = position
        self.window.clear()

    def forget(self) -> None:
        self.keys, self.words = (
            ChunkKeys(self.analyzer, self.as_key),
            ChunkKeys(self.analyzer, bytes),
        )

    def advance(self, count: int) -> range:
        self.position += count
        return range(self.position - count, self.position)

    def place(self, chunks: list[bytes]) -> list[tuple[list[Key], Sequence[int]]]:
        """Lists of terms, each with where they stand."""
        if self.has_ngrams:
            words, others = self.words.of(chunks)
            words = [word or pair for word, pair in zip(words, others)] if others else words
            return [self.ngrams(zip(self.advance(len(words)), words))]
        terms, pairs = self.keys.of(chunks)
        positions = self.advance(len(terms))
        return [(terms, positions), (pairs, positions)] if pairs else [(terms, positions)]

    def ngrams(self, words: Iterable[tuple[int, bytes]]) -> tuple[list[Key], list[int]]:
        window, only = self.window, self.analyzer.only
        terms, positions = [], []
        for position, word in words:
            if word in DROPPED:  # its neighbours were not neighbours
                window.clear()
                terms.append(word)
                positions.append(position)
            elif word:
                window.append((position, word))
                if len(window) == window.maxlen:
                    term = b" ".join([word for _, word in window])
                    if only is None or term in only:
                        terms.append(term)
                        positions.append(window[0][0])
        return list(map(self.as_key, terms)), positions
