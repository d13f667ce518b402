"""Looks up the terms of a query in all segments together."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Iterable, Iterator

from invindex.errors import InputError
from invindex.index.segment import Dictionary, Run
from invindex.search.clauses import Choice, Prefix, Query, Wanted, phrases

MOST_EXPANSIONS = 300_000  # A query's prefixes may stand for so many terms.
REMEMBERED = 4096  # The runs of so many terms are kept, since questions have words in common.


class Vocabulary:
    """It knows the query that it has last looked up."""

    def __init__(self, dictionaries: list[Dictionary], documents: int = 0) -> None:
        self.dictionaries = dictionaries
        self.documents = documents
        self.runs = lru_cache(REMEMBERED)(Dictionary.runs)
        self.choices: dict[Wanted, Choice] = {}
        self.expansions: dict[Wanted, list[bytes]] = {}
        self.dfs: dict[bytes, int] = {}

    def look_up(self, query: Query) -> None:
        self.choices = {}
        self.expansions = {}
        self.dfs = {}
        for phrase in phrases(query, with_negated=True):
            for _, wanted in phrase.placed:
                if wanted not in self.choices:
                    self.choices[wanted] = as_choice(wanted)
                    self.expansions[wanted] = self.expand(self.choices[wanted])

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

    def terms(self, wanted: Wanted) -> list[bytes]:
        """Return the terms of the index that something in the query stands for."""
        return self.expansions[wanted]

    def missing(self) -> list[Wanted]:
        return [wanted for wanted, terms in self.expansions.items() if not terms]

    def idf(self, terms: Iterable[bytes]) -> float:
        df = min(self.documents, sum(map(self.dfs.__getitem__, terms)))
        return math.log(1 + (self.documents - df + 0.5) / (df + 0.5))

    def runs_in(self, dictionary: Dictionary) -> Iterator[tuple[bytes, list[Run]]]:
        """Yield those of the query's terms that a dictionary has, with their runs."""
        for choice in self.choices.values():
            for start in choice.starts:
                yield from dictionary.starting_with(start)
            for term in choice.terms:
                if runs := self.runs(dictionary, term):
                    yield term, runs


def as_choice(wanted: Wanted) -> Choice:
    if isinstance(wanted, bytes):
        return Choice((wanted,))
    if isinstance(wanted, Prefix):
        return Choice((wanted.stem,), (wanted.start,))
    return wanted
