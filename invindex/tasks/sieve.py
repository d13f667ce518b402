"""--where keeps the terms whose counts in the whole collection meet a condition.

The first pass has each term's postings, so it usually decides. But only the second pass knows the
number of documents. If the condition needs that, each routed record takes its term's counts along,
in a field after the key: whether it is the term's first record, the df, the total, and the term.
"""

from __future__ import annotations

from collections import Counter
from typing import Iterable, Iterator

from invindex.formats.formulas import Condition
from invindex.formats.postings import count_postings
from invindex.formats.scores import Scores
from invindex.formats.writer import total_count
from invindex.settings import Settings

MOST_VERDICTS = 100_000


class Sieve:
    def __init__(self, settings: Settings, counters: Counter[str]) -> None:
        self.condition = Condition("--where", settings.where or "")
        self.scores = Scores(settings)
        self.width = 3 if settings.positions else 2
        self.counters = counters
        self.verdicts: dict[tuple[int, int], bool] = {}  # Most terms have the counts of another.

    def counts_of(self, postings: bytes) -> tuple[int, int]:
        total = total_count(postings, self.width) if "total" in self.condition.names else 0
        return count_postings(postings), total

    def keeps(self, term: bytes, counts: tuple[int, int], documents: int) -> bool:
        if counts in self.verdicts:
            return self.verdicts[counts]
        df, total = counts
        values: dict[str, float] = {"df": df, "total": total, "docs": documents}
        if "idf" in self.condition.names:
            self.scores.begin(term, documents, df)
            values["idf"] = self.scores.idf()
        verdict = bool(self.condition.value(values, term))
        if len(self.verdicts) < MOST_VERDICTS:
            self.verdicts[counts] = verdict
        return verdict

    def kept_terms(self, terms: Iterable[tuple[bytes, bytes]]) -> Iterator[tuple[bytes, bytes]]:
        for term, postings in terms:
            if self.keeps(term, self.counts_of(postings), documents=0):
                yield term, postings
            else:
                self.counters["DROPPED_TERMS"] += 1

    def with_counts(
        self, term: bytes, postings: bytes, records: Iterable[bytes]
    ) -> Iterator[bytes]:
        df, total = self.counts_of(postings)
        for number, record in enumerate(records):
            route, key, rest = record.split(b"\t", 2)
            yield b"%s\t%s\t%d %d %d %s\t%s" % (route, key, number == 0, df, total, term, rest)

    def kept_records(self, records: Iterable[bytes], documents: int) -> Iterator[bytes]:
        """Undo with_counts(). The terms are counted here, since the first pass could not."""
        for record in records:
            route, key, added, rest = record.split(b"\t", 3)
            is_first, df, total, term = added.split(b" ", 3)
            is_kept = self.keeps(term, (int(df), int(total)), documents)
            if is_kept:
                yield b"%s\t%s\t%s" % (route, key, rest)
            if is_first == b"1" and is_kept:
                self.counters.update(TERMS=1, POSTINGS=int(df))
            elif is_first == b"1":
                self.counters["DROPPED_TERMS"] += 1
