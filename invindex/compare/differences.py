"""What differs between the entries of one term in two outputs."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Iterator, NamedTuple

from invindex.formats.parsing import Entry, Fields, Value

SUMS = ("df", "total")  # These are added up if a term's postings are spread over parts.
MISSING = "missing_postings"
EXTRA = "extra_postings"
DIFFERENT = "differing_postings"
FIELDS = "differing_totals"


class Comparison(NamedTuple):
    tolerance: float
    has_line_for_each: bool  # Each posting has a line of its own.

    def is_same(self, one: Value, other: Value) -> bool:
        if isinstance(one, float) and isinstance(other, float):
            return math.isclose(one, other, rel_tol=self.tolerance)
        return one == other

    def changes(self, expected: Fields, got: Fields) -> str:
        names = [name for name in expected if not self.is_same(expected[name], got[name])]
        return ", ".join(f"{name} is {got[name]}, not {expected[name]}" for name in names)

    def differences(self, expected: list[Entry], got: list[Entry]) -> Iterator[tuple[str, str]]:
        """Yield the kind of each difference, and the difference in words."""
        if changed := self.line_changes(expected, got):
            yield FIELDS, changed
        wanted = by_document(expected)
        found = by_document(got)
        for document in sorted(wanted.keys() | found.keys()):
            ours = wanted[document]
            theirs = found[document]
            for one, other in zip(ours, theirs):
                if changed := self.changes(one, other):
                    yield DIFFERENT, f"{document or 'a posting'}: {changed}"
            if len(ours) == len(theirs):
                continue
            kind = MISSING if len(ours) > len(theirs) else EXTRA
            if ours and theirs:
                yield kind, f"{document or 'postings'} {len(theirs)} times, not {len(ours)}"
            else:
                yield kind, document

    def line_changes(self, expected: list[Entry], got: list[Entry]) -> str:
        wanted = self.of_term(expected)
        found = self.of_term(got)
        if len(wanted) == len(found):
            pairs = list(zip(wanted, found))
        else:  # Each line is then compared with the first of the other side.
            pairs = [(one, found[0]) for one in wanted] + [(wanted[0], other) for other in found]
        for one, other in pairs:
            if changed := self.changes(one, other):
                return changed
        return ""

    def of_term(self, entries: list[Entry]) -> list[Fields]:
        """The fields of each line, with those that describe its part made the whole term's."""
        lines = [dict(entry.fields) for entry in entries]
        if len(lines) > 1 and not self.has_line_for_each:
            whole = over_all_parts(entries)
            lines = [{**line, **whole} for line in lines]
        return sorted(lines, key=lambda line: list(line.values()))


def over_all_parts(entries: list[Entry]) -> Fields:
    whole: Fields = {}
    for name in SUMS:
        if name in entries[0].fields:
            whole[name] = sum(int(entry.fields[name]) for entry in entries)
    if "avg" in entries[0].fields:
        sizes = [len(entry.postings) or int(entry.fields.get("df", 1)) for entry in entries]
        totals = [float(entry.fields["avg"]) * size for entry, size in zip(entries, sizes)]
        whole["avg"] = math.fsum(totals) / sum(sizes)
    return whole


def document_of(posting: Fields) -> str:
    return str(posting.get("doc", ""))


def by_document(entries: list[Entry]) -> dict[str, list[Fields]]:
    found: dict[str, list[Fields]] = defaultdict(list)
    for entry in entries:
        for posting in entry.postings:
            found[document_of(posting)].append(posting)
    for postings in found.values():
        postings.sort(key=lambda posting: list(posting.values()))
    return found
