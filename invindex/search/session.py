"""Answers queries for one thread: reads each, ranks it, and says what the user should know."""

from __future__ import annotations

from typing import Callable, NamedTuple

from invindex.scripts import InputError
from invindex.search.clauses import Prefix, Query, phrases
from invindex.search.query import parse
from invindex.search.ranking import Ranker
from invindex.search.shards import Shards
from invindex.search.words import Words


class Hit(NamedTuple):
    doc: str
    score: float
    snippet: str | None = None
    highlights: tuple[tuple[int, int], ...] = ()  # where the query's words are in the snippet
    source: str = ""  # the index that has the document


class Session(NamedTuple):
    shards: Shards
    words: Words
    ranker: Ranker
    say: Callable[[str], None]

    def read(self, text: str, plain: bool, all_words: bool) -> Query | None:
        if text.encode("utf-8", "ignore").decode() != text:
            raise InputError("the query is not UTF-8 text: check the terminal's encoding")
        if plain and all_words:
            raise InputError("a plain question is any of its words, so it cannot need all of them")
        query = self.words.plain(text) if plain else parse(text, self.words, all_words)
        if not query and not self.words.notes:
            self.words.notes.append(
                "the query has only stop words, or others that this index leaves out"
            )
        return query

    def count(self, query: Query | None) -> int:
        count = self.ranker.count(query) if query else 0
        self.tell(query)
        return count

    def hits(self, query: Query | None, top: int, with_snippets: bool) -> list[Hit]:
        found, owners = self.ranker.best(query, top) if query else [], self.shards.owners
        names = self.shards.shown_names([(name, segment) for _, name, segment in found])
        hits = [
            Hit(name, 0.0 - score, None, (), owners[segment].location)
            for name, (score, _, segment) in zip(names, found)
        ]
        if query and with_snippets:
            from invindex.search.snippets import Snippets

            for index in self.shards.indexes:
                own = {
                    name: at
                    for at, (_, name, segment) in enumerate(found)
                    if owners[segment] is index
                }
                snippets = Snippets(index.description, query, self.ranker.terms)
                for name, (text, spans) in snippets.find(own, self.words.notes).items():
                    hits[own[name]] = hits[own[name]]._replace(snippet=text, highlights=spans)
        self.tell(query)
        return hits

    def tell(self, query: Query | None) -> None:
        notes = self.words.notes
        if query and self.words.analyzer.stem:
            wanted = (
                one for phrase in phrases(query, with_negated=True) for _, one in phrase.placed
            )
            notes += filter(
                None, (self.about_stems(one) for one in wanted if isinstance(one, Prefix))
            )
        for note in dict.fromkeys(notes):
            self.say(note)
        notes.clear()

    def about_stems(self, prefix: Prefix) -> str | None:
        """navigation is held as navig, which navigati* does not match."""
        typed = prefix.start.decode("utf-8", "replace")
        for end in range(len(typed) - 1, max(1, len(typed) - 12), -1):
            stem = typed[:end].encode()
            if stem != prefix.stem and self.ranker.find(stem):
                return (
                    f"this index holds stems, so {typed}* misses the words whose stem is shorter"
                    f" than that: try {typed[:end]}*"
                )
        return (
            None
            if self.ranker.terms(prefix)
            else f"this index holds stems, and none starts with {typed}"
        )
