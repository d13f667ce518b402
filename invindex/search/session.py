"""Answers a request: reads its query, collects the hits, and says what the user should know."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Callable, NamedTuple

from invindex.errors import InputError
from invindex.index.shards import Shards
from invindex.search.collectors import Best, Collector, Count, FirstByField, Found, collect
from invindex.search.query.hints import about_missing_words, about_prefixes_of_stems
from invindex.search.query.nodes import Or, Query
from invindex.search.query.parser import parse
from invindex.search.query.terms import words_for
from invindex.search.rank.bm25 import Bm25

if TYPE_CHECKING:
    from invindex.search.snippets.finder import Excerpt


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
                from invindex.search.snippets.finder import SnippetFinder

                finder = SnippetFinder(query, self.vocabulary, notes, request.patience)
                hits = [
                    hit._replace(snippet=text, highlights=highlights)
                    for hit, (text, highlights) in zip(hits, finder.of_all(found, shards))
                ]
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

    def excerpt(self, name: str, query: Query | None, first: int, seek: bool) -> Excerpt:
        """Give the page `first` or, with `seek`, the first from there on that has a match."""
        from invindex.search.snippets.finder import Excerpt, excerpts_from
        from invindex.search.snippets.highlighter import Highlighter

        shards = self.shards
        home, number = shards.locate(name)
        index = shards.owners[home]
        fields = shards.fields_of(home, number)
        if not index.manifest.settings.store:
            self.say(f"this index has no text; build it again: {index.rebuilding(with_text=True)}")
            return Excerpt(fields)
        query = query or Or([])
        self.vocabulary.look_up(query.choices())
        if shards.without_positions:  # The words of a phrase have then matched anywhere.
            phrases = query.phrases(with_negated=False)
            query = Or([word for phrase in phrases for word in phrase.words()])
        highlighter = Highlighter(index.manifest, query, self.vocabulary)
        text = shards.segments[home].stored_text(number)
        excerpts = excerpts_from(first, text, fields, highlighter)
        asked = next(excerpts, None)
        if not asked:
            raise InputError(f"'{name}' has no page {first:,}")
        if asked.highlights or not seek:
            return asked
        if highlighter.terms:
            for later in excerpts:
                if later.highlights:
                    return later
        if first > 1:
            self.say("the rest of the text has no match")
        return asked
