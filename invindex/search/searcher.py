"""What invindex.open() returns. docs/library.md describes it."""

from __future__ import annotations

import os
from functools import lru_cache, partial
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Callable, Iterable, Iterator, NamedTuple, Sequence

from invindex.errors import InputError, refuse_windows
from invindex.index.shards import Follower, Shards, reading
from invindex.inputs.report import ignore
from invindex.search.query.nodes import Query, Word
from invindex.search.rank.postings import one_term
from invindex.search.session import Hit, Request, Result, Session
from invindex.search.stats import Overview, Stats, TermPostings, overview_of, postings_of, survey

if TYPE_CHECKING:
    from invindex.search.snippets.finder import Excerpt

__all__ = ["Document", "Hit", "Searcher", "Stats"]

TERMS_AT_ONCE = 4096
PATIENCE = 10.0  # results() works this many seconds on its snippets.


class Document(NamedTuple):
    name: str
    text: str | None  # It is None unless the index was built with --store.
    fields: dict[str, str]  # The values of a field that has several are on lines of their own.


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


def check_page(top: int, skip: int = 0) -> None:
    if top < 0:
        raise InputError("top is 0 or more")
    if skip < 0:
        raise InputError("skip is 0 or more")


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
        """Look for changes now, so that for this many seconds no query has to ask Hadoop."""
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
        return self._answer(Request(query, plain, all_words, top, 0, sort, snippets)).hits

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
        request = Request(query, plain, all_words, top, 0, sort, snippets, with_fields=True)
        result = self._answer(request)
        if not result.field_names:
            return [(hit, None) for hit in result.hits]
        return list(zip(result.hits, result.fields_of_hits))

    def results(self, query: str, top: int = 10, skip: int = 0, sort: str | None = None) -> Results:
        """Give all that a page of results needs, from one state of the indexes."""
        request = Request(query, top=top, skip=skip, sort=sort, snippets=True, patience=PATIENCE)
        result = self._answer(request._replace(with_fields=True, with_total=True))
        hits = list(zip(result.hits, result.fields_of_hits))
        terms = {term.decode(): df for term, df in result.dfs.items()}
        return Results(hits, result.total, terms, list(result.field_names))

    def document(self, name: str) -> Document:
        """The fields and the stored text of a document, which is named as a hit names it."""

        def answer(shards: Shards) -> Document:
            home, number = shards.locate(name)
            index = shards.owners[home]
            if not index.manifest.store_files:
                raise InputError(
                    f"{index.location} keeps neither fields nor text; build it again with them:"
                    f" {index.rebuilding(with_text=True)}"
                )
            text = None
            if index.manifest.settings.store:
                text = "".join(shards.segments[home].stored_text(number))
            return Document(name, text, shards.fields_of(home, number))

        return self._indexes.ask(answer)

    def excerpt(
        self, name: str, query: str = "", term: str = "", page: int = 1, seek: bool = False
    ) -> Excerpt:
        """Give a page of a document's stored text, with the matches of a query or of one term."""
        if page < 1:
            raise InputError("page is 1 or more")

        def answer(shards: Shards) -> Excerpt:
            session = self._session(shards)
            wanted: Query | None = None
            if query:
                wanted = session.read(query, plain=False, all_words=False)
            elif term:
                wanted = Word(one_term(term.encode("utf-8", "surrogatepass")))
            return session.excerpt(name, wanted, page, seek)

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
        check_page(top)
        session_of = lru_cache(1)(self._session)

        def answer(request: Request, shards: Shards) -> list[Hit]:
            return session_of(shards).answer(request).hits

        for number, query in enumerate(queries):
            request = Request(query, plain, all_words, top, 0, sort, snippets, is_one_of_many=True)
            yield self._indexes.ask(partial(answer, request), may_ask_hadoop=not number)

    def count(self, query: str, plain: bool = False, all_words: bool = False) -> int:
        """How many documents match."""
        return self._answer(
            Request(query, plain, all_words, with_hits=False, with_total=True)
        ).total

    def postings(self, term: str) -> dict[str, int]:
        """How often each document has a term, spelled as terms() gives it."""
        return self._indexes.ask(lambda shards: postings_of(shards, term, 0, None).counts)

    def some_postings(self, term: str, top: int = 10, skip: int = 0) -> TermPostings:
        """Give a page of what postings() gives, without holding the rest."""
        check_page(top, skip)
        stop = skip + top if top else None
        return self._indexes.ask(lambda shards: postings_of(shards, term, skip, stop))

    def terms(self, prefix: str = "") -> Iterator[str]:
        """The terms that start so, in the order of their UTF-8 bytes."""
        first = prefix.encode("utf-8", "surrogatepass")
        start = first

        def answer(shards: Shards) -> list[bytes]:
            terms = (term for term, _, _ in islice(shards.terms(start), TERMS_AT_ONCE))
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

    def _answer(self, request: Request) -> Result:
        check_page(request.top, request.skip)
        return self._indexes.ask(lambda shards: self._session(shards).answer(request))

    def _session(self, shards: Shards) -> Session:
        return Session(shards, self._recipe.k1, self._recipe.b, self.on_note)
