"""Reads a job's output, a file or a folder of parts, into the lines of each term."""

from __future__ import annotations

import io
import os
from collections import defaultdict
from itertools import groupby
from typing import Callable, Iterator, NamedTuple, Tuple

from invindex.errors import InputError
from invindex.formats.layouts import Layout
from invindex.formats.line_parser import WHITE_SPACE, Fields, LineParser, TermLine
from invindex.formats.orders import with_numbers
from invindex.formats.postings import from_line
from invindex.inputs.bytes.compression import unpack
from invindex.inputs.bytes.streams import as_stream, blocks_of
from invindex.inputs.files.locations import parts_in

Rank = Tuple[object, ...]
Ranked = Tuple[Rank, str]  # This is what decides the place of a term or a posting, and its name.


class Output:
    def __init__(self, path: str, parser: LineParser, order: Order) -> None:
        self.parser = parser
        self.order = order
        # The lines are parsed again only where they differ.
        self.lines: dict[str, list[str]] = defaultdict(list)
        self.unfit: dict[str, list[str]] = defaultdict(list)  # This has the places of each line.
        self.repeated: set[str] = set()  # These terms have more than one line in a file.
        self.scattered: set[str] = set()  # These have lines in more than one file.
        self.misplaced_postings: list[str] = []
        self.misplaced_terms: list[str] = []
        self.postings = 0
        for file in files_of(path):
            self.read(file)

    def read(self, file: str) -> None:
        seen: dict[str, list[str]] = defaultdict(list)
        terms = []  # This has the terms in their order.
        for number, line in enumerate(read_lines(file), 1):
            if not line:
                continue
            entries = self.parser.parse(line)
            if entries is None:
                self.unfit[line].append(f"{file}, line {number}")
                continue
            self.postings += sum(len(entry.postings) for entry in entries)
            for term in dict.fromkeys(entry.term for entry in entries):
                seen[term].append(line)
                terms.append(term)
        for term, lines in seen.items():
            if term in self.lines:
                self.scattered.add(term)
            if len(lines) > 1 and not self.parser.has_line_for_each:
                self.repeated.add(term)
            self.lines[term] += lines
        if self.order.postings or self.order.terms:
            self.check_order(file, terms, seen)

    def check_order(self, file: str, terms: list[str], lines: dict[str, list[str]]) -> None:
        ranks = {}
        for term, of_term in lines.items():
            entries = self.parsed(term, of_term)
            ranks[term] = self.order.rank_of_term(entries)
            lists = [entries] if self.parser.has_line_for_each else [[entry] for entry in entries]
            for some in lists:
                if fault := self.order.misplaced_postings(some):
                    self.misplaced_postings.append(f"{file}: {fault}")
        if self.order.terms:
            for fault in self.order.misplaced_terms([(ranks[term], term) for term in terms]):
                self.misplaced_terms.append(f"{file}: {fault}")

    def entries(self, term: str) -> list[TermLine]:
        return self.parsed(term, self.lines[term])

    def parsed(self, term: str, lines: list[str]) -> list[TermLine]:
        parsed = (self.parser.parse(line) or [] for line in lines)
        return [entry for entries in parsed for entry in entries if entry.term == term]


def files_of(path: str) -> list[str]:
    if not os.path.isdir(path):
        if "://" in path and not os.path.exists(path):
            raise InputError(f"{path} is not on the local disk: fetch it with hadoop fs -get")
        return [path]
    return parts_in(path)


def read_lines(path: str) -> Iterator[str]:
    with open(path, "rb") as file:
        stream = as_stream(unpack(blocks_of(file), path))
        try:
            for line in io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape"):
                if "\0" in line:
                    raise InputError("it is not UTF-8 text; PowerShell's > writes UTF-16")
                yield line.rstrip(WHITE_SPACE)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None


# ---- --sort-postings and --sort-terms in one part. Ties may stand in any order. ----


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

    def misplaced_postings(self, entries: list[TermLine]) -> str | None:
        """Name the first pair in one line or, with a line for each posting, in one term."""
        if not self.postings:
            return None
        measure, _, direction = self.postings.partition(":")
        ranked = []
        for document, count in self.counts(entries):
            name = as_bytes(document)
            if not self.layout.is_json:
                name = from_line(name)
            ranked.append((POSTING_RANKS[measure](name, count), document))
        for before, after in out_of_order(ranked, bool(direction)):
            return f"{entries[0].term}: {before or 'a posting'} is before {after or 'another'}"
        return None

    def misplaced_terms(self, ranked: list[Ranked]) -> Iterator[str]:
        is_descending = (self.terms or "").endswith(":desc")
        for before, after in out_of_order(ranked, is_descending):
            yield f"{before} is before {after}"

    def rank_of_term(self, entries: list[TermLine]) -> Rank:
        """A number that the line shows is taken as it stands, so rounded ones can tie."""
        measure = (self.terms or "term").partition(":")[0]
        if measure == "term":
            return (as_bytes(entries[0].term),)
        shown = {**self.computed(entries), **shared_fields(entries[0])}
        if measure in shown:
            return (shown[measure],)
        return (float(shown["total"]) / max(1, float(shown["df"])),)

    def computed(self, entries: list[TermLine]) -> Fields:
        counts = self.counts(entries)
        return {"df": len(counts), "total": sum(count for _, count in counts)}

    def counts(self, entries: list[TermLine]) -> list[tuple[str, float]]:
        """Return each document with its count, in the order in which they stand."""
        postings = [posting for entry in entries for posting in entry.postings]
        if not self.layout.repeats:
            return [(document_of(posting), count_of(posting)) for posting in postings]
        return [(name, len(list(same))) for name, same in groupby(postings, document_of)]


def shared_fields(entry: TermLine) -> Fields:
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


def document_of(posting: Fields) -> str:
    return str(posting.get("doc", ""))
