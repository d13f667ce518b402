"""Looks up the terms of a query in all segments together."""

from __future__ import annotations

from functools import lru_cache
from typing import Iterable, Iterator, NamedTuple

from invindex.errors import InputError
from invindex.index.segment import Dictionary, Run

MOST_EXPANSIONS = 300_000  # A query's prefixes may stand for this many terms.
REMEMBERED = 4096  # The runs of this many terms are kept, since questions have words in common.


class Choice(NamedTuple):
    """The terms that one typed word stands for."""

    terms: tuple[bytes, ...]
    starts: tuple[bytes, ...] = ()  # Each term that starts with one of these counts too.
    own: bytes | None = None  # This is the word's own term. A prefix has none.


def one_term(term: bytes) -> Choice:
    return Choice((term,), own=term)


class Vocabulary:
    """It knows the choices that it has last looked up."""

    def __init__(self, dictionaries: list[Dictionary]) -> None:
        self.dictionaries = dictionaries
        self.runs = lru_cache(REMEMBERED)(Dictionary.runs)
        self.expansions: dict[Choice, list[bytes]] = {}
        self.dfs: dict[bytes, int] = {}

    def look_up(self, choices: Iterable[Choice]) -> None:
        self.expansions = {}
        self.dfs = {}
        for choice in choices:
            if choice not in self.expansions:
                self.expansions[choice] = self.expand(choice)

    def expand(self, choice: Choice) -> list[bytes]:
        terms = []
        for start in choice.starts:
            terms += self.starting_with(start)
        for term in choice.terms:
            if not term.startswith(choice.starts) and (df := self.df(term)):
                self.dfs[term] = df
                terms.append(term)
        return terms

    def df(self, term: bytes) -> int:
        return sum(
            run.df for dictionary in self.dictionaries for run in self.runs(dictionary, term)
        )

    def starting_with(self, start: bytes) -> list[bytes]:
        dfs: dict[bytes, int] = {}
        for dictionary in self.dictionaries:
            for term, runs in dictionary.starting_with(start):
                dfs[term] = dfs.get(term, 0) + sum(run.df for run in runs)
                if len(self.dfs) + len(dfs) > MOST_EXPANSIONS:
                    raise InputError(
                        f"{start.decode(errors='replace')}* stands for over {MOST_EXPANSIONS:,}"
                        " terms of the index, the limit: type more of the word"
                    )
        self.dfs.update(dfs)
        return sorted(dfs)

    def terms(self, choice: Choice) -> list[bytes]:
        """Return those of a choice's terms that the index has."""
        return self.expansions[choice]

    def missing(self) -> list[Choice]:
        return [choice for choice, terms in self.expansions.items() if not terms]

    def runs_in(self, dictionary: Dictionary) -> Iterator[tuple[bytes, list[Run]]]:
        """Yield those of the query's terms that a dictionary has, with their runs."""
        for choice in self.expansions:
            for start in choice.starts:
                yield from dictionary.starting_with(start)
            for term in choice.terms:
                if runs := self.runs(dictionary, term):
                    yield term, runs
