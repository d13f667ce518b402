"""Checks --sort-postings and --sort-terms in one part. Ties may stand in any order."""

from __future__ import annotations

from itertools import groupby
from typing import Callable, Iterator, NamedTuple, Tuple

from invindex.compare.differences import document_of
from invindex.errors import InputError
from invindex.formats import names
from invindex.formats.layouts import Layout
from invindex.formats.orders import with_numbers
from invindex.formats.parsing import Entry, Fields

Rank = Tuple[object, ...]
Ranked = Tuple[Rank, str]  # This is what decides the place of a term or a posting, and its name.


class Order(NamedTuple):
    """The orders that were asked for, with the layout in which to look for them."""

    postings: str | None
    terms: str | None
    layout: Layout

    def check_layout(self) -> None:
        fields = self.layout.fields
        has_postings = "postings" in fields
        has_counts = has_postings and (self.layout.repeats or bool(fields & {"tf", "positions"}))
        has_df = has_postings or "df" in fields
        has_total = has_counts or "total" in fields
        is_shown = {
            "count": has_counts,
            "name": "doc" in fields,
            "number": "doc" in fields,
            "term": True,
            "df": has_df,
            "total": has_total,
            "avg": "avg" in fields or (has_df and has_total),
        }
        for option, order in (("--sort-postings", self.postings), ("--sort-terms", self.terms)):
            if order and not is_shown[order.partition(":")[0]]:
                raise InputError(
                    f"{option} {order} cannot be checked, since the lines do not show what it sorts"
                    " by: leave the option out"
                )

    def misplaced_postings(self, entries: list[Entry]) -> str | None:
        """Name the first pair in one line or, with a line for each posting, in one term."""
        if not self.postings:
            return None
        measure, _, direction = self.postings.partition(":")
        ranked = []
        for document, count in self.counts(entries):
            name = as_bytes(document)
            if not self.layout.is_json:
                name = names.from_line(name)
            ranked.append((POSTING_RANKS[measure](name, count), document))
        for before, after in out_of_order(ranked, bool(direction)):
            return f"{entries[0].term}: {before or 'a posting'} is before {after or 'another'}"
        return None

    def misplaced_terms(self, ranked: list[Ranked]) -> Iterator[str]:
        is_descending = (self.terms or "").endswith(":desc")
        for before, after in out_of_order(ranked, is_descending):
            yield f"{before} is before {after}"

    def rank_of_term(self, entries: list[Entry]) -> Rank:
        """A number that the line shows is taken as it stands, so rounded ones can tie."""
        measure = (self.terms or "term").partition(":")[0]
        if measure == "term":
            return (as_bytes(entries[0].term),)
        shown = {**self.computed(entries), **shared_fields(entries[0])}
        if measure in shown:
            return (shown[measure],)
        return (float(shown["total"]) / max(1, float(shown["df"])),)

    def computed(self, entries: list[Entry]) -> Fields:
        counts = self.counts(entries)
        return {"df": len(counts), "total": sum(count for _, count in counts)}

    def counts(self, entries: list[Entry]) -> list[tuple[str, float]]:
        """Return each document with its count, in the order in which they stand."""
        postings = [posting for entry in entries for posting in entry.postings]
        if not self.layout.repeats:
            return [(document_of(posting), count_of(posting)) for posting in postings]
        return [(name, len(list(same))) for name, same in groupby(postings, document_of)]


def shared_fields(entry: Entry) -> Fields:
    """A posting can hold the term's df too."""
    if not entry.postings:
        return entry.fields
    return {**entry.postings[0], **entry.fields}


def count_of(posting: Fields) -> float:
    count = posting.get("tf", posting.get("positions", 1))
    if isinstance(count, str):  # These are the positions.
        return count.count(",") + 1
    return count


def as_bytes(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:  # JSON can spell half of a pair of surrogates.
        return text.encode("utf-8", "surrogatepass")


def out_of_order(ranked: list[Ranked], is_descending: bool) -> Iterator[tuple[str, str]]:
    for (rank, name), (next_rank, next_name) in zip(ranked, ranked[1:]):
        if rank != next_rank and (rank < next_rank) == is_descending:
            yield name, next_name


POSTING_RANKS: dict[str, Callable[[bytes, float], Rank]] = {
    "name": lambda name, count: (name,),
    "number": lambda name, count: with_numbers(name),
    "count": lambda name, count: (-count,),
}
