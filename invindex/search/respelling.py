"""Tries a word of a query with the accents that its stemmer would have looked at.

The French stem of université is univers, but that of universite is universit. Accents are folded
after stemming, so an index can hold either, and a query in either spelling must find both.
"""

from __future__ import annotations

from functools import lru_cache

from invindex.analysis import snowball
from invindex.analysis.accents import fold_accents

ENDING = 8  # A stemmer looks for a suffix within so many letters.
MOST_ACCENTS = 2  # So many of those letters may have an accent.


@lru_cache(None)
def accented_letters(language: str) -> list[tuple[str, str]]:
    """Return pairs of a plain spelling and a letter of the language that is folded to it."""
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
