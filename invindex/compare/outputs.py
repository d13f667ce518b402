"""Reads a job's output, a file or a folder of parts, into the lines of each term."""

from __future__ import annotations

import io
import os
from collections import defaultdict
from typing import Iterator

from invindex.compare.orders import Order
from invindex.errors import InputError
from invindex.formats.parsing import WHITE_SPACE, Entry, LineParser
from invindex.inputs.bytes.compression import unpack
from invindex.inputs.bytes.streams import as_stream, blocks_of
from invindex.inputs.files.locations import parts_in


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

    def entries(self, term: str) -> list[Entry]:
        return self.parsed(term, self.lines[term])

    def parsed(self, term: str, lines: list[str]) -> list[Entry]:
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
