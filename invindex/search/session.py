"""Answers a request: reads its query, collects the hits, and says what the user should know."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Callable, NamedTuple

from invindex.errors import InputError
from invindex.index.reader import Index
from invindex.index.segment import Segment
from invindex.search.collectors import Best, Collector, Count, FirstByField, Found, collect
from invindex.search.query.hints import about_missing_words, about_prefixes_of_stems
from invindex.search.query.nodes import Query
from invindex.search.query.parser import parse
from invindex.search.query.terms import words_for
from invindex.search.rank.bm25 import Bm25
from invindex.search.shards import Shards


class Hit(NamedTuple):
    doc: str
    score: float
    snippet: str | None = None
    highlights: tuple[tuple[int, int], ...] = ()  # The query's words are here in the snippet.
    source: str = ""  # This index has the document.


class Request(NamedTuple):
    query: str
    plain: bool = False
    all_words: bool = False
    top: int = 0  # With 0 it asks for all the hits.
    skip: int = 0
    sort: str | None = None
    snippets: bool = False
    patience: float = math.inf  # The snippets may take this many seconds.
    with_hits: bool = True
    with_fields: bool = False
    with_total: bool = False
    # A suggestion takes longer than a query, so one of many gets it only if it has no hit.
    is_one_of_many: bool = False


class Result(NamedTuple):
    hits: list[Hit]
    fields_of_hits: list[dict[str, str]]
    total: int
    dfs: dict[bytes, int]  # The query stands for these terms.
    field_names: list[str]  # The indexes have these.


class Session:
    """It serves one thread and one state of the indexes, for any number of requests."""

    def __init__(self, shards: Shards, k1: float, b: float, say: Callable[[str], None]) -> None:
        self.shards = shards
        self.bm25 = Bm25(shards.segments, k1, b)
        self.vocabulary = self.bm25.vocabulary
        self.words = words_for(shards)
        self.say = say

    def answer(self, request: Request) -> Result:
        shards = self.shards
        query = self.read(request.query, request.plain, request.all_words)
        found, total = self.find(query, request)
        names = shards.shown_names([(name, home) for _, name, home, _ in found])
        hits = [
            Hit(name, 0.0 - score, None, (), shards.owners[home].location)
            for name, (score, _, home, _) in zip(names, found)
        ]
        notes = self.words.notes
        if query:
            if request.snippets:
                hits = self.with_snippets(query, found, hits, request.patience)
            if not (request.is_one_of_many and hits):
                notes += about_missing_words(self.vocabulary, self.words, shards)
            if self.words.analyzer.stem:
                notes += about_prefixes_of_stems(query, self.vocabulary, shards)
        for note in dict.fromkeys(notes):
            self.say(note)
        notes.clear()
        fields = []
        if request.with_fields:
            fields = [shards.fields_of(home, number) for _, _, home, number in found]
        return Result(hits, fields, total, self.vocabulary.dfs, shards.fields)

    def read(self, text: str, plain: bool, all_words: bool) -> Query | None:
        if text.encode("utf-8", "ignore").decode() != text:
            raise InputError("the query is not UTF-8 text: check the terminal's encoding")
        if plain and all_words:
            raise InputError("a plain question is any of its words, so it cannot need all of them")
        self.words.as_typed.clear()
        query = self.words.plain(text) if plain else parse(text, self.words, self.shards, all_words)
        if not query and not self.words.notes:
            self.words.notes.append(
                "the query has only stop words, or others that this index leaves out"
            )
        return query

    def find(self, query: Query | None, request: Request) -> tuple[list[Found], int]:
        """Return the documents that are asked for, and the total if that is."""
        stop = request.skip + request.top if request.top else 0
        first: Best | FirstByField = Best(stop)
        if request.sort is not None:
            first = FirstByField(stop, request.sort, self.shards.fields)
        count = Count()
        collectors: list[Collector] = []
        if request.with_hits:
            collectors.append(first)
        if request.with_total:
            collectors.append(count)
        if query:
            collect(query, self.shards.segments, self.bm25, collectors)
        return first.found()[request.skip :], count.total

    def with_snippets(
        self, query: Query, found: list[Found], hits: list[Hit], seconds: float
    ) -> list[Hit]:
        from invindex.search.patience import Patience
        from invindex.search.snippets import find_snippets

        shards = self.shards
        wanted: dict[Index, dict[bytes, tuple[Segment, int]]] = defaultdict(dict)
        for _, name, home, number in found:
            wanted[shards.owners[home]][name] = (shards.segments[home], number)
        notes = self.words.notes
        patience = Patience(seconds)
        snippets = {
            index: find_snippets(index, own, query, self.vocabulary, notes, patience)
            for index, own in wanted.items()
        }
        shown = []
        for hit, (_, name, home, _) in zip(hits, found):
            text, highlights = snippets[shards.owners[home]].get(name, (None, ()))
            shown.append(hit._replace(snippet=text, highlights=highlights))
        return shown
