"""All that differs between two outputs, by its kind, as text or as JSON."""

from __future__ import annotations

import json
import math
import os
from collections import defaultdict
from typing import Iterator, NamedTuple

from invindex.compare.outputs import Output, document_of
from invindex.formats.line_parser import Fields, TermLine, Value
from invindex.messages import counted, printable

SUMS = ("df", "total")  # These are added up if a term's postings are spread over parts.
MISSING = "missing_postings"
EXTRA = "extra_postings"
DIFFERENT = "differing_postings"
FIELDS = "differing_totals"
# Each kind has its name in JSON, and its heading.
KINDS = {
    "unfit_lines": "Lines that do not fit the template",
    "missing_terms": "Missing terms",
    "extra_terms": "Extra terms",
    "repeated_terms": "Terms on several lines of one file, in only one of the two",
    "scattered_terms": "Terms spread over several parts",
    MISSING: "Missing postings",
    EXTRA: "Extra postings",
    DIFFERENT: "Differing postings",
    FIELDS: "Terms with other totals",
    "unsorted_postings": "Terms whose postings are out of order",
    "unsorted_terms": "Terms out of order",
}
EXAMPLES_OF_EACH_KIND = 3
LONGEST_EXAMPLE = 300
# Of a long line, this many characters are shown before its first difference, and in all.
BEFORE_DIFFERENCE = 40
LONGEST_LINE = 120


class Verdict:
    def __init__(self, expected: Output, got: Output, tolerance: float, may_spread: bool) -> None:
        self.expected = expected
        self.got = got
        self.found: dict[str, list[str]] = {kind: [] for kind in KINDS}
        self.shared_unfit = 0  # This counts the lines that fit no template, but are on both sides.
        self.first_terms: dict[str, str] = {}  # This has the term of each kind's first example.
        self.compare_unfit_lines()
        self.compare_terms(may_spread)
        self.compare_postings(tolerance)
        self.found["unsorted_postings"] = got.misplaced_postings
        self.found["unsorted_terms"] = got.misplaced_terms

    @property
    def is_same(self) -> bool:
        return not any(self.found.values())

    def compare_unfit_lines(self) -> None:
        for line in {**self.expected.unfit, **self.got.unfit}:
            wanted = self.expected.unfit.get(line, [])
            written = self.got.unfit.get(line, [])
            shared = min(len(wanted), len(written))
            self.shared_unfit += shared
            for place in wanted[shared:] + written[shared:]:
                self.found["unfit_lines"].append(f"{place}: {line[:100]!r}")

    def compare_terms(self, may_spread: bool) -> None:
        expected = self.expected
        got = self.got
        self.found["missing_terms"] = sorted(expected.lines.keys() - got.lines.keys())
        self.found["extra_terms"] = sorted(got.lines.keys() - expected.lines.keys())
        if not may_spread:
            self.found["repeated_terms"] = sorted(expected.repeated ^ got.repeated)
            self.found["scattered_terms"] = sorted(got.scattered - expected.scattered)
        for kind in ("missing_terms", "extra_terms", "repeated_terms", "scattered_terms"):
            if self.found[kind]:
                self.first_terms[kind] = self.found[kind][0]

    def compare_postings(self, tolerance: float) -> None:
        expected = self.expected
        got = self.got
        comparison = Comparison(tolerance, expected.parser.has_line_for_each)
        for term in sorted(expected.lines.keys() & got.lines.keys()):
            if sorted(expected.lines[term]) != sorted(got.lines[term]):
                for kind, text in comparison.differences(expected.entries(term), got.entries(term)):
                    self.found[kind].append(f"{term}: {text}")
                    self.first_terms.setdefault(kind, term)

    def first_lines(self) -> dict[str, list[str]]:
        """Return each side's lines for the first term that differs."""
        if not self.first_terms:
            return {}
        term = next(self.first_terms[kind] for kind in KINDS if kind in self.first_terms)
        expected = self.expected.lines.get(term, [])
        got = self.got.lines.get(term, [])
        if self.expected.parser.has_line_for_each:  # Most of them would be right.
            shared = set(expected) & set(got)
            expected = [line for line in expected if line not in shared]
            got = [line for line in got if line not in shared]
        same = 0
        if expected and got:
            same = len(os.path.commonprefix([expected[0], got[0]]))  # noqa: RUF071
        return {
            "expected": [excerpt(line, same) for line in expected[:EXAMPLES_OF_EACH_KIND]],
            "got": [excerpt(line, same) for line in got[:EXAMPLES_OF_EACH_KIND]],
        }

    def examples(self, kind: str) -> list[str]:
        return [
            printable(item[:LONGEST_EXAMPLE]) for item in self.found[kind][:EXAMPLES_OF_EACH_KIND]
        ]

    def as_lines(self) -> Iterator[str]:
        for kind, items in self.found.items():
            if items:
                yield f"{KINDS[kind]}: {len(items):,}"
                yield from (f"  {example}" for example in self.examples(kind))
        lines = self.first_lines()
        if all(lines.values()):
            for side, of_side in lines.items():
                yield from (f"{side.upper():8} has: {line}" for line in of_side)
        if not self.is_same:
            yield f"Different: expected {size_of(self.expected)}, got {size_of(self.got)}"
        elif self.shared_unfit:
            others = counted(self.shared_unfit, "other line")
            yield f"Same: {size_of(self.expected)}, and {others} compared as text"
        else:
            yield f"Same: {size_of(self.expected)}"

    def as_json(self) -> str:
        sizes = {}
        for side, output in (("expected", self.expected), ("got", self.got)):
            sizes[side] = {"terms": len(output.lines), "postings": output.postings}
        described = {
            "verdict": "same" if self.is_same else "different",
            **sizes,
            "differences": {kind: len(items) for kind, items in self.found.items()},
            "examples": {kind: self.examples(kind) for kind in KINDS if self.found[kind]},
            "lines": self.first_lines(),
        }
        return json.dumps(described)


def excerpt(line: str, difference: int) -> str:
    """Shorten a long line to the part around a place in it."""
    start = max(0, min(difference - BEFORE_DIFFERENCE, len(line) - LONGEST_LINE))
    end = start + LONGEST_LINE
    return printable(f"{'...' if start else ''}{line[start:end]}{'...' if line[end:] else ''}")


def size_of(output: Output) -> str:
    return f"{counted(len(output.lines), 'term')} and {counted(output.postings, 'posting')}"


class Comparison(NamedTuple):
    """It finds what differs between the lines of one term in two outputs."""

    tolerance: float
    has_line_for_each: bool  # Each posting has a line of its own.

    def is_same(self, one: Value, other: Value) -> bool:
        if isinstance(one, float) and isinstance(other, float):
            return math.isclose(one, other, rel_tol=self.tolerance)
        return one == other

    def changes(self, expected: Fields, got: Fields) -> str:
        names = [name for name in expected if not self.is_same(expected[name], got[name])]
        return ", ".join(f"{name} is {got[name]}, not {expected[name]}" for name in names)

    def differences(
        self, expected: list[TermLine], got: list[TermLine]
    ) -> Iterator[tuple[str, str]]:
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

    def line_changes(self, expected: list[TermLine], got: list[TermLine]) -> str:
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

    def of_term(self, entries: list[TermLine]) -> list[Fields]:
        """The fields of each line, with those that describe its part made the whole term's."""
        lines = [dict(entry.fields) for entry in entries]
        if len(lines) > 1 and not self.has_line_for_each:
            whole = over_all_parts(entries)
            lines = [{**line, **whole} for line in lines]
        return sorted(lines, key=lambda line: list(line.values()))


def over_all_parts(entries: list[TermLine]) -> Fields:
    whole: Fields = {}
    for name in SUMS:
        if name in entries[0].fields:
            whole[name] = sum(int(entry.fields[name]) for entry in entries)
    if "avg" in entries[0].fields:
        sizes = [len(entry.postings) or int(entry.fields.get("df", 1)) for entry in entries]
        totals = [float(entry.fields["avg"]) * size for entry, size in zip(entries, sizes)]
        whole["avg"] = math.fsum(totals) / sum(sizes)
    return whole


def by_document(entries: list[TermLine]) -> dict[str, list[Fields]]:
    found: dict[str, list[Fields]] = defaultdict(list)
    for entry in entries:
        for posting in entry.postings:
            found[document_of(posting)].append(posting)
    for postings in found.values():
        postings.sort(key=lambda posting: list(posting.values()))
    return found
