"""Reads a job's output, a file or a folder of parts, into the lines of each term."""

from __future__ import annotations

import io
import os
from collections import defaultdict
from typing import Iterator

from invindex.errors import InputError
from invindex.formats.parsing import Entry, LineParser
from invindex.inputs.streams import as_stream, blocks_of
from invindex.inputs.unpacking import unpack
from invindex.inputs.walking import is_hidden


class Output:
    def __init__(self, path: str, parser: LineParser) -> None:
        self.parser = parser
        # The lines are parsed again only where they differ.
        self.lines: dict[str, list[str]] = defaultdict(list)
        self.unfit: list[str] = []
        self.repeated: set[str] = set()  # These terms have more than one line in a file.
        self.postings = 0
        for file in files_of(path):
            self.read(file)

    def read(self, file: str) -> None:
        seen: set[str] = set()
        for number, line in enumerate(read_lines(file), 1):
            if not line:
                continue
            entries = self.parser.parse(line)
            if entries is None:
                self.unfit.append(f"{file}, line {number}: {line[:100]!r}")
                continue
            self.postings += sum(len(entry.postings) for entry in entries)
            for term in {entry.term for entry in entries}:
                self.lines[term].append(line)
                if term in seen and not self.parser.has_line_for_each:
                    self.repeated.add(term)
                seen.add(term)

    def entries(self, term: str) -> list[Entry]:
        parsed = (self.parser.parse(line) or [] for line in self.lines[term])
        return [entry for entries in parsed for entry in entries if entry.term == term]


def files_of(path: str) -> list[str]:
    if not os.path.isdir(path):
        if "://" in path and not os.path.exists(path):
            raise InputError(f"{path} is not on the local disk: fetch it with hadoop fs -get")
        return [path]
    names = sorted(name for name in os.listdir(path) if not is_hidden(name))
    parts = [name for name in names if name.startswith("part-")] or names
    if not parts:
        raise InputError(f"{path} holds no part")
    return [os.path.join(path, name) for name in parts]


def read_lines(path: str) -> Iterator[str]:
    with open(path, "rb") as file:
        stream = as_stream(unpack(blocks_of(file), path))
        try:
            for line in io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape"):
                if "\0" in line:
                    raise InputError("it is not UTF-8 text; PowerShell's > writes UTF-16")
                yield line.rstrip("\n")
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
