"""Terms in the order of the text, for --positions and --ngram.

Every word takes a position, from 0, even one that a filter then removes. A pair of characters
shares the position of its first. An n-gram joins the words that the filters left, and stands at
its first word.
"""

from __future__ import annotations

from collections import deque
from itertools import chain
from typing import Callable, Dict, Generic, Iterable, Sequence, Tuple, TypeVar

from invindex.analysis.analyzer import Analyzer, Outcome

Key = TypeVar("Key")  # The caller chooses what stands for a term.


def itself(outcome: Outcome) -> Outcome:
    return outcome


class ChunkKeys(Dict[bytes, Tuple[Key, ...]]):
    """The term at each position of a chunk. Where there is none, that is the empty term."""

    def __init__(self, analyzer: Analyzer, as_key: Callable[[Outcome], Key]) -> None:
        self.analyzer = analyzer
        self.as_key = as_key
        self.pairs: dict[bytes, tuple[Key, ...]] = {}  # Only the chunks that have any are here.

    def __missing__(self, chunk: bytes) -> tuple[Key, ...]:
        keys: tuple[Key, ...]
        if chunk.isascii():
            keys = (self.as_key(self.analyzer.outcome(chunk.decode())),)
            self.analyzer.memory.hold(0, references=5)
        else:
            slots = self.analyzer.chunk_slots(chunk)
            keys = tuple([self.as_key(slot.outcome) for slot in slots])
            if any(slot.pair for slot in slots):
                self.pairs[chunk] = tuple([self.as_key(slot.pair) for slot in slots])
        self[chunk] = keys
        return keys

    def of(self, chunks: list[bytes]) -> tuple[list[Key], list[Key]]:
        """The terms at each position, and the pairs if there are any."""
        terms = list(chain.from_iterable(map(self.__getitem__, chunks)))
        pairs: list[Key] = []
        if self.pairs and not self.pairs.keys().isdisjoint(chunks):
            no_pair = [self.as_key(b"")]
            for chunk in chunks:
                pairs += self.pairs.get(chunk) or no_pair * len(self[chunk])
        return terms, pairs


class Numbering(Generic[Key]):
    """Numbers the terms of a text, which comes as lists of chunks."""

    def __init__(self, analyzer: Analyzer, as_key: Callable[[Outcome], Key]) -> None:
        self.analyzer = analyzer
        self.as_key = as_key
        self.has_ngrams = analyzer.settings.ngram > 1
        self.position = 0
        self.window: deque[tuple[int, bytes]] = deque(maxlen=analyzer.settings.ngram)
        self.forget()

    def begin(self, position: int) -> None:
        self.position = position
        self.window.clear()

    def forget(self) -> None:
        self.keys = ChunkKeys(self.analyzer, self.as_key)
        self.words = ChunkKeys(self.analyzer, itself)

    def advance(self, count: int) -> range:
        self.position += count
        return range(self.position - count, self.position)

    def place(self, chunks: list[bytes]) -> list[tuple[list[Key], Sequence[int]]]:
        """Return lists of terms, each with where they stand."""
        if self.has_ngrams:
            words, pairs_of_words = self.words.of(chunks)
            if pairs_of_words:
                words = [word or pair for word, pair in zip(words, pairs_of_words)]
            return [self.ngrams(zip(self.advance(len(words)), words))]
        terms, pairs = self.keys.of(chunks)
        positions = self.advance(len(terms))
        if pairs:
            return [(terms, positions), (pairs, positions)]
        return [(terms, positions)]

    def ngrams(self, words: Iterable[tuple[int, Outcome]]) -> tuple[list[Key], list[int]]:
        window = self.window
        only = self.analyzer.only
        terms: list[Outcome] = []
        positions = []
        for position, word in words:
            if not isinstance(word, bytes):  # The neighbours of a dropped word are no neighbours.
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
