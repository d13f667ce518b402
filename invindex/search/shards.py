"""Several indexes as one. It never changes: when an index does, another is made."""

from __future__ import annotations

import heapq
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Iterable, Iterator

from invindex.analysis.analyzer import make_analyzer
from invindex.errors import InputError
from invindex.formats.metadata import Description
from invindex.search.index import Index
from invindex.search.words import Words

ANALYSIS = "tokens token_pattern delete keep_case fold_accents min_length stem stemmer ngram"


def analysis_of(description: Description) -> dict[str, object]:
    settings, lists = description.settings, description.lists
    return {
        **{f"--{name.replace('_', '-')}": getattr(settings, name) for name in ANALYSIS.split()},
        "rules for --fold-accents": settings.folding,
        "stop words": (
            settings.stop_list == "queries" and bool(lists.stopwords),
            set(lists.stopwords),
        ),
        "--only-terms": lists.only_terms,
        "version of snowballstemmer": description.stemmer_version,
    }


class Shards:
    def __init__(self, indexes: list[Index]) -> None:
        self.indexes = indexes = list(
            {index.description.run_id: index for index in indexes}.values()
        )
        first = analysis_of(indexes[0].description)
        for index in indexes[1:]:
            for name, value in analysis_of(index.description).items():
                if value != first[name]:
                    raise InputError(
                        f"{indexes[0].location} and {index.location} differ in their {name}, so"
                        " they cannot be searched as one: build both with the same options and"
                        " release"
                    )
        self.segments = [segment for index in indexes for segment in index.segments]
        self.owners = [index for index in indexes for _ in index.segments]
        self.without_positions = next((index for index in indexes if not index.has_positions), None)

    def words(self) -> Words:
        """A new one each time, since a stemmer cannot be shared between threads."""
        description, lacking = self.indexes[0].description, self.without_positions
        analyzer = make_analyzer(description.settings, description.lists)
        why_no_phrases = partial(lacking.rebuilding, with_positions=True) if lacking else None
        words = Words(analyzer, self.has_term, why_no_phrases)
        if description.settings.stemmer:
            from invindex.analysis import snowball

            if (installed := snowball.version()) != description.stemmer_version:
                words.notes.append(
                    f"the index was stemmed by snowballstemmer {description.stemmer_version}, and"
                    f" this is {installed}: some words may be missed until it is built again"
                )
        return words

    def has_term(self, term: bytes) -> bool:
        return any(True for segment in self.segments for _ in segment.lines(term))

    def shown_names(self, found: Iterable[tuple[bytes, int]]) -> list[str]:
        """Of documents, each with its segment's number. One in several indexes gets its index."""
        found = list(found)
        if len(self.indexes) == 1:
            return [name.decode("utf-8", "surrogateescape") for name, _ in found]
        names = sorted({name for name, _ in found})
        seen: set[bytes] = set()
        shared: set[bytes] = set()
        for segment in self.segments:
            table = segment.lengths
            for number, some in groupby(names if table.blocks else (), table.block_of):
                here = set(some).intersection(table.block(number)[0])
                shared |= here & seen
                seen |= here
        return [
            f"{self.owners[segment].location}:" * (name in shared)
            + name.decode("utf-8", "surrogateescape")
            for name, segment in found
        ]

    def terms(self, start: bytes = b"") -> Iterator[tuple[bytes, int, int]]:
        """Each term from `start` on, with its df and its total."""
        tables = (part.terms.rows(start) for segment in self.segments for part in segment.parts)
        for term, rows in groupby(heapq.merge(*tables, key=itemgetter(0)), itemgetter(0)):
            dfs, totals = zip(*(numbers[-2:] for _, numbers in rows))
            yield term, sum(dfs), sum(totals)
