"""What differs between the entries of one term in two outputs."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Iterator, NamedTuple

from invindex.formats.parsing import Entry, Fields, Value

SUMS = ("df", "total")  # of a term whose postings are spread over parts
MISSING, EXTRA, DIFFERENT = "missing postings", "extra postings", "differing postings"
FIELDS = "terms with other totals"


class Comparison(NamedTuple):
    tolerance: float
    has_line_for_each: bool  # posting

    def is_same(self, one: Value, other: Value) -> bool:
        if isinstance(one, float) and isinstance(other, float):
            return math.isclose(one, other, rel_tol=self.tolerance)
        return one == other

    def changes(self, expected: Fields, got: Fields) -> str:
        names = [name for name in expected if not self.is_same(expected[name], got[name])]
        return ", ".join(f"{name} is {got[name]}, not {expected[name]}" for name in names)

    def differences(self, expected: list[Entry], got: list[Entry]) -> Iterator[tuple[str, str]]:
        """The kind of each, and the difference in words."""
        if changed := self.line_changes(expected, got):
            yield FIELDS, changed
        wanted, found = by_document(expected), by_document(got)
        for document in sorted(wanted.keys() | found.keys()):
            ours, theirs = wanted[document], found[document]
            for one, other in zip(ours, theirs):
                if changed := self.changes(one, other):
                    yield DIFFERENT, f"{document or 'a posting'}: {changed}"
            if ours and theirs and len(ours) != len(theirs):
                kind = MISSING if len(ours) > len(theirs) else EXTRA
                yield kind, f"{document or 'postings'} {len(theirs)} times, not {len(ours)}"
            elif len(ours) != len(theirs):
                yield MISSING if ours else EXTRA, document

    def line_changes(self, expected: list[Entry], got: list[Entry]) -> str:
        wanted, found = self.of_term(expected), self.of_term(got)
        pairs = [(one, found[0]) for one in wanted] + [(wanted[0], other) for other in found]
        if len(wanted) == len(found):
            pairs = list(zip(wanted, found))
        return next(filter(None, (self.changes(*pair) for pair in pairs)), "")

    def of_term(self, entries: list[Entry]) -> list[Fields]:
        """The fields of each line, with those that describe its part made the whole term's."""
        lines = [dict(entry.fields) for entry in entries]
        if len(lines) > 1 and not self.has_line_for_each:
            whole: Fields = {n: sum(int(line[n]) for line in lines) for n in SUMS if n in lines[0]}
            if "avg" in lines[0]:
                sizes = [len(entry.postings) or int(entry.fields.get("df", 1)) for entry in entries]
                whole["avg"] = math.fsum(
                    float(one["avg"]) * n for one, n in zip(lines, sizes)
                ) / sum(sizes)
            lines = [{**line, **whole} for line in lines]
        return sorted(lines, key=lambda line: list(line.values()))


def by_document(entries: list[Entry]) -> dict[str, list[Fields]]:
    found: dict[str, list[Fields]] = defaultdict(list)
    for entry in entries:
        for posting in entry.postings:
            found[str(posting.get("doc", ""))].append(posting)
    for postings in found.values():
        postings.sort(key=lambda posting: list(posting.values()))
    return found
