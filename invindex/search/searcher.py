"""What invindex.open() returns. docs/library.md describes it."""

from __future__ import annotations

import os
from functools import lru_cache
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Callable, Iterable, Iterator, NamedTuple, Sequence

from invindex.errors import InputError, refuse_windows
from invindex.inputs.report import ignore
from invindex.search.documents import Document, document_named, fields_of
from invindex.search.following import Follower, reading
from invindex.search.overview import Overview, Stats, overview_of, survey
from invindex.search.query.nodes import Query, Word
from invindex.search.query.terms import words_for
from invindex.search.rank.vocabulary import one_term
from invindex.search.ranking import Ranker
from invindex.search.session import Hit, Session
from invindex.search.shards import Shards
from invindex.search.term_postings import TermPostings, postings_of

if TYPE_CHECKING:
    from invindex.search.excerpts import Excerpt

__all__ = ["Document", "Hit", "Searcher", "Stats"]

PAGE = 4096  # So many terms are read at a time.
PATIENCE = 10.0  # results() works so many seconds on its snippets.


class Results(NamedTuple):
    hits: list[tuple[Hit, dict[str, str]]]  # Each comes with its fields.
    total: int
    terms: dict[str, int]  # The query stands for these terms. Each comes with its df.
    fields: list[str]  # The indexes have these.


class Recipe(NamedTuple):
    """All that another process needs in order to open the same indexes."""

    locations: list[str]
    start: str  # Relative paths start in this folder.
    k1: float
    b: float
    is_closed: bool = False


def check_top(top: int) -> None:
    if top < 0:
        raise InputError("top is 0 or more")


def end_of_page(top: int, skip: int) -> int:
    """It is 0 if all the rest is wanted."""
    check_top(top)
    if skip < 0:
        raise InputError("skip is 0 or more")
    return skip + top if top else 0


def log(note: str) -> None:
    import logging

    logging.getLogger("invindex").warning("%s", note)


class Searcher:
    """One index, or several as one. Threads may share it, and it can be pickled."""

    def __init__(
        self,
        locations: Sequence[str],
        k1: float,
        b: float,
        on_progress: Callable[[str], None] = ignore,
    ) -> None:
        """`on_progress` gets what is under way while a cache is built, and "" at the end."""
        refuse_windows()
        if not (0 <= k1 < float("inf") and 0 <= b <= 1):
            raise InputError("k1 is 0 or more, and b is from 0 to 1")
        with reading():
            start = os.getcwd()  # The program may change its folder later.
        self.__setstate__(Recipe(list(locations), start, k1, b))
        self._indexes.on_progress = on_progress
        self._indexes.refresh()

    def __getstate__(self) -> Recipe:
        return self._recipe._replace(is_closed=self._indexes.is_closed)

    def __setstate__(self, recipe: Recipe) -> None:
        """The first query opens it, since a pool of processes hangs if unpickling fails."""
        self.on_note: Callable[[str], None] = log
        self._recipe = recipe
        self._overview_of = lru_cache(1)(overview_of)
        self._indexes = Follower(recipe.locations, recipe.start, ignore)
        self._indexes.is_closed = recipe.is_closed

    def __enter__(self) -> Searcher:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._indexes.close()

    def refresh(self, trusted_for: float) -> None:
        """Look for changes now, so that for so many seconds no query has to ask Hadoop."""
        self._indexes.refresh(trusted_for)

    def search(
        self,
        query: str,
        top: int = 10,
        snippets: bool = False,
        plain: bool = False,
        all_words: bool = False,
        sort: str | None = None,
    ) -> list[Hit]:
        """The best `top` documents, or all if that is 0."""
        check_top(top)

        def answer(shards: Shards) -> list[Hit]:
            session = self._session(shards)
            parsed = session.read(query, plain, all_words)
            return session.hits(parsed, session.find(parsed, top, sort), snippets, is_alone=True)

        return self._indexes.ask(answer)

    def search_with_fields(
        self,
        query: str,
        top: int = 10,
        snippets: bool = False,
        plain: bool = False,
        all_words: bool = False,
        sort: str | None = None,
    ) -> list[tuple[Hit, dict[str, str] | None]]:
        """Give each hit with its fields, or with None if the indexes have no fields at all."""
        check_top(top)

        def answer(shards: Shards) -> list[tuple[Hit, dict[str, str] | None]]:
            session = self._session(shards)
            parsed = session.read(query, plain, all_words)
            found = session.find(parsed, top, sort)
            hits = session.hits(parsed, found, snippets, is_alone=True)
            return [
                (hit, fields_of(shards, home, number) if shards.fields else None)
                for hit, (_, _, home, number) in zip(hits, found)
            ]

        return self._indexes.ask(answer)

    def results(self, query: str, top: int = 10, skip: int = 0, sort: str | None = None) -> Results:
        """Give all that a page of results needs, from one state of the indexes."""
        stop = end_of_page(top, skip)

        def answer(shards: Shards) -> Results:
            session = self._session(shards)._replace(patience=PATIENCE)
            parsed = session.read(query, plain=False, all_words=False)
            found = session.find(parsed, stop, sort)[skip:]
            hits = session.hits(parsed, found, with_snippets=True, is_alone=True)
            fields = [fields_of(shards, home, number) for _, _, home, number in found]
            total = session.ranker.count(parsed) if parsed else 0
            terms = {term.decode(): df for term, df in session.ranker.vocabulary.dfs.items()}
            return Results(list(zip(hits, fields)), total, terms, list(shards.fields))

        return self._indexes.ask(answer)

    def document(self, name: str) -> Document:
        """The fields and the stored text of a document, which is named as a hit names it."""
        return self._indexes.ask(lambda shards: document_named(shards, name))

    def excerpt(
        self, name: str, query: str = "", term: str = "", page: int = 1, seek: bool = False
    ) -> Excerpt:
        """Give a page of a document's stored text, with the matches of a query or of one term."""
        from invindex.search.excerpts import excerpt_of

        if page < 1:
            raise InputError("page is 1 or more")

        def answer(shards: Shards) -> Excerpt:
            session = self._session(shards)
            wanted: Query | None = None
            if query:
                wanted = session.read(query, plain=False, all_words=False)
            elif term:
                wanted = Word(one_term(term.encode("utf-8", "surrogatepass")))
            return excerpt_of(session, name, wanted, page, seek)

        return self._indexes.ask(answer)

    def search_each(
        self,
        queries: Iterable[str],
        top: int = 10,
        snippets: bool = False,
        plain: bool = False,
        all_words: bool = False,
        sort: str | None = None,
    ) -> Iterator[list[Hit]]:
        """Do what search() does for each query, but quicker."""
        check_top(top)
        session_of = lru_cache(1)(self._session)
        for number, text in enumerate(queries):

            def answer(shards: Shards, text: str = text) -> list[Hit]:
                session = session_of(shards)
                query = session.read(text, plain, all_words)
                return session.hits(query, session.find(query, top, sort), snippets, is_alone=False)

            yield self._indexes.ask(answer, may_ask_hadoop=not number)

    def count(self, query: str, plain: bool = False, all_words: bool = False) -> int:
        """How many documents match."""

        def answer(shards: Shards) -> int:
            session = self._session(shards)
            return session.count(session.read(query, plain, all_words))

        return self._indexes.ask(answer)

    def postings(self, term: str) -> dict[str, int]:
        """How often each document has a term, spelled as terms() gives it."""
        return self._indexes.ask(lambda shards: postings_of(shards, term, 0, None).counts)

    def some_postings(self, term: str, top: int = 10, skip: int = 0) -> TermPostings:
        """Give a page of what postings() gives, without holding the rest."""
        stop = end_of_page(top, skip)
        return self._indexes.ask(lambda shards: postings_of(shards, term, skip, stop or None))

    def terms(self, prefix: str = "") -> Iterator[str]:
        """The terms that start so, in the order of their UTF-8 bytes."""
        first = prefix.encode("utf-8", "surrogatepass")
        start = first

        def answer(shards: Shards) -> list[bytes]:
            terms = (term for term, _, _ in islice(shards.terms(start), PAGE))
            return list(takewhile(lambda term: term.startswith(first), terms))

        while page := self._indexes.ask(answer):
            yield from map(bytes.decode, page)
            start = page[-1] + b"\0"

    def stats(self, top: int = 10) -> Stats:
        return self._indexes.ask(lambda shards: survey(shards, top)[0])

    def overview(self, top: int = 10) -> Overview:
        """It is kept until an index changes, since it takes a pass over all the terms."""
        return self._indexes.ask(lambda shards: self._overview_of(shards, top))

    def export_ciff(self, path: str | os.PathLike[str]) -> None:
        """Write the Common Index File Format into a new file."""
        from invindex.search.ciff import export

        self._indexes.ask(lambda shards: export(shards, os.fspath(path)))

    def _session(self, shards: Shards) -> Session:
        recipe = self._recipe
        ranker = Ranker(shards.segments, recipe.k1, recipe.b)
        return Session(shards, words_for(shards), ranker, self.on_note)
