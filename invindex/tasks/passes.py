"""The reducers of a job whose lines need more than their own term's postings.

Each writes routed records (see routes.py), so the mapper of the next pass is `cat`.

TERMS merges each term's postings. It knows the df, the line's part, and its key in --sort-terms:
    route of the part, key, df, postings           or, if lengths or norms are needed, for each:
    route of the document, document, route of the part, key, df, the rest of the posting
DOCUMENTS adds each document's length and norm to its postings, and writes the first form.
LINES writes the index.

The number of documents travels as `route, "", count`, which reaches each reducer before the rest.
"""

from __future__ import annotations

import math
import tempfile
from collections import Counter, defaultdict
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import IO, Iterable, Iterator

from invindex.formats.formulas import Condition, Scores
from invindex.formats.layouts import choose_layout, needs_of
from invindex.formats.orders import term_key, term_of_key
from invindex.formats.postings import count_postings, document_of, merge, one_by_one, slices
from invindex.formats.writer import Writer, total_count
from invindex.settings import Settings
from invindex.tasks.protocol import LINES, Task
from invindex.tasks.routes import ROUTE_WIDTH, part_of_document, part_of_term, route

RECORDS_AT_ONCE = 1 << 14
HELD_IN_MEMORY = 1 << 24  # Past this many bytes, the records of one document go to a file.

MOST_VERDICTS = 100_000


def route_terms(
    terms: Iterable[tuple[bytes, bytes]], task: Task, counters: Counter[str]
) -> Iterator[bytes]:
    """This is the reducer of TERMS. The documents are counted while `terms` is read."""
    router = TermRouter(task)
    sieve = late_sieve(task, counters)
    for term, postings in terms:
        records = router.records(term, postings)
        yield from sieve.with_counts(term, postings, records) if sieve else records
    if counters["DOCUMENTS"]:
        for part in range(task.reducers):
            yield b"%s\t%d\n" % (route(part, task.reducers), counters["DOCUMENTS"])


def late_sieve(task: Task, counters: Counter[str]) -> Sieve | None:
    """Return it for the first two passes, if the second decides on --where."""
    needs = needs_of(task.settings, choose_layout(task.settings))
    is_third_pass = task.step == LINES and needs.by_document
    if not needs.late_condition or is_third_pass:
        return None
    return Sieve(task.settings, counters)


def reduce_routed(records: Iterator[bytes], task: Task, counters: Counter[str]) -> Iterator[bytes]:
    """This is the reducer of DOCUMENTS and of LINES."""
    documents = 0
    own_route = b""
    for record in records:
        if not record.startswith(b"\t", ROUTE_WIDTH):
            records = chain([record], records)
            break
        documents += int(record[ROUTE_WIDTH:])
        own_route = record[:ROUTE_WIDTH]
    if sieve := late_sieve(task, counters):
        records = sieve.kept_records(records, documents)
    if task.step == LINES:
        yield from lines(by_key(records), task, documents)
        return
    if own_route:
        yield b"%s\t%d\n" % (own_route, documents)
    yield from with_lengths(by_key(records), task, documents)


def by_key(records: Iterable[bytes]) -> Iterator[tuple[bytes, Iterator[bytes]]]:
    """Yield each key with what follows it in its records."""
    parted = (record.split(b"\t", 2) for record in records)
    for key, some in groupby(parted, itemgetter(1)):
        yield key, map(itemgetter(2), some)


class TermRouter:
    def __init__(self, task: Task) -> None:
        self.settings = task.settings
        self.reducers = task.reducers
        self.is_by_document = needs_of(task.settings, choose_layout(task.settings)).by_document
        self.width = 3 if task.settings.positions else 2

    def records(self, term: bytes, postings: bytes) -> Iterator[bytes]:
        reducers = self.reducers
        df = count_postings(postings)
        for part, own in self.shares(term, postings).items():
            total = total_count(own, self.width)
            key = term_key(self.settings.sort_terms, term, count_postings(own), total)
            head = b"%s%s\t%d\t" % (route(part, reducers), key, df)
            if not self.is_by_document:
                for some in slices(own):
                    yield b"%s%s\n" % (head, some)
                continue
            for posting in one_by_one(own):
                document, _, rest = posting.partition(b" ")
                to_document = route(part_of_document(document, reducers), reducers)
                yield b"%s%s\t%s%s\n" % (to_document, document, head, rest)

    def shares(self, term: bytes, postings: bytes) -> dict[int, bytes]:
        """The postings of each part that has a line for this term."""
        if self.settings.partition == "term" or self.reducers == 1:
            return {part_of_term(term, self.reducers): postings}
        growing: dict[int, bytearray] = defaultdict(bytearray)
        for posting in one_by_one(postings):
            share = growing[part_of_document(document_of(posting), self.reducers)]
            if share:
                share += b"\t"
            share += posting
        return {part: bytes(growing.pop(part)) for part in list(growing)}


def with_lengths(
    documents: Iterable[tuple[bytes, Iterator[bytes]]], task: Task, count: int
) -> Iterator[bytes]:
    has_norms = needs_of(task.settings, choose_layout(task.settings)).norms
    scores = Scores(task.settings)

    def squared_weight(record: bytes, length: int) -> float:
        _, key, df, rest = record.split(b"\t")
        scores.begin(term_of_key(task.settings.sort_terms, key), count, int(df))
        weight = scores.weight(int(rest.split(b" ", 1)[0]), length)
        return weight * weight

    with tempfile.SpooledTemporaryFile(HELD_IN_MEMORY) as held:
        for document, records in documents:
            length = 0
            for record in records:
                length += int(record[record.rfind(b"\t") + 1 :].split(b" ", 1)[0])
                held.write(record)
            ending = b" %d 0\n" % length
            if has_norms:  # fsum is exact, so the order in which the records came does not show.
                norm2 = math.fsum(squared_weight(record, length) for record in again(held))
                ending = b" %d %r\n" % (length, norm2)
            for record in again(held):
                head, _, rest = record[:-1].rpartition(b"\t")
                yield b"%s\t%s %s%s" % (head, document, rest, ending)
            held.seek(0)
            held.truncate()


def again(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(file)


def lines(
    terms: Iterable[tuple[bytes, Iterator[bytes]]], task: Task, documents: int
) -> Iterator[bytes]:
    writer = Writer(task.settings)
    writer.documents = documents
    line = writer.line_function()
    for key, records in terms:
        lists = []
        while some := list(islice(records, RECORDS_AT_ONCE)):
            start = some[0].index(b"\t") + 1
            writer.df_overall = int(some[0][:start])
            lists.append(merge([record[start:-1] for record in some]))
        yield from line(term_of_key(task.settings.sort_terms, key), merge(lists))


class Sieve:
    """--where keeps the terms whose counts in the whole collection meet a condition.

    The first pass has each term's postings, so it usually decides. But only the second pass knows
    the number of documents. If the condition needs that, each routed record takes its term's counts
    along, in a field after the key: whether it is the term's first record, the df, the total, and
    the term.
    """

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
