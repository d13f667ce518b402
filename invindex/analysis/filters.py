"""The steps from a word to its term. Each is a function, and "" from one leaves the word out."""

from __future__ import annotations

from typing import Callable

from invindex.settings import Settings, is_english

Filter = Callable[[str], str]


def spelling(settings: Settings, lower: Filter) -> Filter:
    """Return `lower`, with what else makes two spellings one."""
    if settings.fold_accents and settings.folding == 1:
        from invindex.analysis.accents import fold_accents_1

        return lambda word: fold_accents_1(lower(word))
    if settings.stemmer == "turkish" and lower is not str:
        return lambda word: lower(word.replace("I", "\u0131"))  # I is the dotless i's capital.
    return lower


def stemmer(settings: Settings) -> Filter | None:
    if settings.stemmer:
        from invindex.analysis import snowball

        return snowball.stemmer(settings.stemmer)
    if settings.stem:
        from invindex.analysis.porter import stem

        return stem
    return None


def accent_folder(settings: Settings) -> Filter | None:
    """The first revision of --fold-accents is a part of spelling()."""
    if settings.fold_accents and settings.folding > 1:
        from invindex.analysis.accents import fold_accents

        return fold_accents
    return None


def in_order(settings: Settings, stem: Filter | None, fold: Filter | None) -> list[Filter]:
    """An English stemmer takes an accented letter for a consonant. The others need the accents."""
    steps = [fold, stem] if is_english(settings) else [stem, fold]
    return [step for step in steps if step]


def at_least(length: int) -> Filter:
    return lambda word: word if len(word) >= length else ""


def only(terms: frozenset[bytes]) -> Filter:
    return lambda term: term if term.encode() in terms else ""
