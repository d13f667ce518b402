"""Answers queries for one thread: reads each, ranks it, and says what the user should know."""

from __future__ import annotations

from collections import defaultdict
from typing import Callable, NamedTuple

from invindex.errors import InputError
from invindex.index.reader import Index
from invindex.index.segment import Segment
from invindex.search.query.nodes import Query
from invindex.search.query.parser import parse
from invindex.search.query.terms import Words
from invindex.search.rank.vocabulary import Choice
from invindex.search.ranking import Found, Ranker
from invindex.search.shards import Shards

MOST_SUGGESTIONS = 5  # So many missing words of a query are looked into.
LONGEST_SUFFIX = 12  # A stemmer takes off fewer characters than this.


class Hit(NamedTuple):
    doc: str
    score: float
    snippet: str | None = None
    highlights: tuple[tuple[int, int], ...] = ()  # The query's words are here in the snippet.
    source: str = ""  # This index has the document.


class Session(NamedTuple):
    shards: Shards
    words: Words
    ranker: Ranker
    say: Callable[[str], None]
    patience: float = float("inf")  # The snippets of a query may take so many seconds.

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

    def count(self, query: Query | None) -> int:
        count = 0
        if query:
            count = self.ranker.count(query)
            self.suggest()
        self.tell(query)
        return count

    def find(self, query: Query | None, top: int, sort: str | None) -> list[Found]:
        if sort is None:
            return self.ranker.best(query, top) if query else []
        from invindex.search.sorting import as_order, first_by_field

        order = as_order(sort, self.shards.fields)
        return first_by_field(self.ranker, query, order, top) if query else []

    def hits(
        self, query: Query | None, found: list[Found], with_snippets: bool, is_alone: bool
    ) -> list[Hit]:
        """A suggestion takes longer than a query, so one of many gets it only if it has no hit."""
        owners = self.shards.owners
        names = self.shards.shown_names([(name, segment) for _, name, segment, _ in found])
        hits = [
            Hit(name, 0.0 - score, None, (), owners[segment].location)
            for name, (score, _, segment, _) in zip(names, found)
        ]
        if query and with_snippets:
            hits = self.with_snippets(query, found, hits)
        if query and (is_alone or not hits):
            self.suggest()
        self.tell(query)
        return hits

    def with_snippets(self, query: Query, found: list[Found], hits: list[Hit]) -> list[Hit]:
        from invindex.search.patience import Patience
        from invindex.search.snippets import find_snippets

        shards = self.shards
        wanted: dict[Index, dict[bytes, tuple[Segment, int]]] = defaultdict(dict)
        for _, name, home, number in found:
            wanted[shards.owners[home]][name] = (shards.segments[home], number)
        vocabulary = self.ranker.vocabulary
        notes = self.words.notes
        patience = Patience(self.patience)
        snippets = {
            index: find_snippets(index, own, query, vocabulary, notes, patience)
            for index, own in wanted.items()
        }
        shown = []
        for hit, (_, name, home, _) in zip(hits, found):
            text, highlights = snippets[shards.owners[home]].get(name, (None, ()))
            shown.append(hit._replace(snippet=text, highlights=highlights))
        return shown

    def suggest(self) -> None:
        """Name the terms that are close to the last query's words with no hit."""
        as_typed = self.words.as_typed
        missing = [choice.own for choice in self.ranker.vocabulary.missing() if choice.own]
        settings = self.words.analyzer.settings
        conditions = [index.manifest.settings.where for index in self.shards.indexes]
        condition = next(filter(None, conditions), None)
        for term in missing[:MOST_SUGGESTIONS]:
            from invindex.search.suggestions import suggestion

            word = as_typed.get(term, term.decode())
            if condition:
                self.words.notes.append(f"--where '{condition}' may have left '{word}' out")
            if settings.mapper and settings.edited_rules:  # Its main() may have prepared the rules.
                self.words.notes.append(
                    f"the edited mapper.py may have made another term of '{word}'"
                )
            if close := suggestion(word, term.decode(), self.shards.segments, self.words.analyzer):
                self.words.notes.append(f"'{word}' is not in the index: did you mean '{close}'?")

    def tell(self, query: Query | None) -> None:
        notes = self.words.notes
        if query and self.words.analyzer.stem:
            for choice in query.choices():
                if choice.own is None and (note := self.about_stems(choice)):
                    notes.append(note)
        for note in dict.fromkeys(notes):
            self.say(note)
        notes.clear()

    def about_stems(self, prefix: Choice) -> str | None:
        """navigation is held as navig, which navigati* does not match."""
        typed = prefix.starts[0].decode("utf-8", "replace")
        for end in range(len(typed) - 1, max(1, len(typed) - LONGEST_SUFFIX), -1):
            stem = typed[:end].encode()
            if stem not in prefix.terms and self.shards.has_term(stem):
                return (
                    f"this index holds stems, so {typed}* misses the words whose stem is shorter"
                    f" than that: try {typed[:end]}*"
                )
        if not self.ranker.vocabulary.terms(prefix):
            return f"this index holds stems, and none starts with {typed}"
        return None
