"""The reducers of a job whose lines need more than their own term's postings.

Each writes routed records (see keys.py), so the mapper of the next pass is `cat`.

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
from collections import defaultdict
from itertools import chain, groupby, islice
from operator import itemgetter, methodcaller
from typing import IO, Callable, Iterable, Iterator

from invindex.formats.layouts import choose_layout, needs_of
from invindex.formats.orders import term_key, term_of_key
from invindex.formats.scores import Scores
from invindex.formats.writer import Writer, split_slices
from invindex.scripts import reducer
from invindex.tasks import merging
from invindex.tasks.keys import ROUTE_WIDTH, part_of_document, part_of_term, route
from invindex.tasks.run import DOCUMENTS, TERMS, Run

AT_ONCE = 1 << 14  # records that are held as objects
HELD_IN_MEMORY = 1 << 24  # bytes of one document's records


def further_pass(
    records: Iterator[bytes],
    run: Run,
    merge: Callable[[list[bytes]], bytes],
    counters: dict[str, int],
) -> Iterator[bytes]:
    if run.step == TERMS:
        yield from reducer.reduce(records, merge, TermRouter(run).records, counters)
        for part in range(run.reducers) if counters["DOCUMENTS"] else ():
            yield b"%s\t%d\n" % (route(part, run.reducers), counters["DOCUMENTS"])
        return
    documents, own_route = 0, b""
    for first in records:
        if first[ROUTE_WIDTH : ROUTE_WIDTH + 1] != b"\t":
            records = chain([first], records)
            break
        documents, own_route = documents + int(first[ROUTE_WIDTH:]), first[:ROUTE_WIDTH]
    parted = map(methodcaller("split", b"\t", 2), records)
    by_key = ((key, map(itemgetter(2), some)) for key, some in groupby(parted, itemgetter(1)))
    if run.step == DOCUMENTS:
        yield b"%s\t%d\n" % (own_route, documents) if own_route else b""
        yield from with_lengths(by_key, run, documents)
    else:
        yield from lines(by_key, run, documents)


class TermRouter:
    def __init__(self, run: Run) -> None:
        self.settings, self.reducers = run.settings, run.reducers
        needs = needs_of(run.settings, choose_layout(run.settings))
        self.is_by_document = needs.lengths or needs.norms
        self.width = 2 + run.settings.positions

    def records(self, term: bytes, postings: bytes) -> Iterator[bytes]:
        reducers, df = self.reducers, postings.count(b"\t") + 1
        for part, own in self.shares(term, postings).items():
            total = sum(reducer.add_up(some[1 :: self.width]) for some, _ in split_slices(own))
            key = term_key(self.settings.sort_terms, term, own.count(b"\t") + 1, total)
            head = b"%s%s\t%d\t" % (route(part, reducers), key, df)
            for some in reducer.slices(own):
                if not self.is_by_document:
                    yield b"%s%s\n" % (head, some)
                    continue
                for posting in some.split(b"\t"):
                    document, _, rest = posting.partition(b" ")
                    way = route(part_of_document(document, reducers), reducers)
                    yield b"%s%s\t%s%s\n" % (way, document, head, rest)

    def shares(self, term: bytes, postings: bytes) -> dict[int, bytes]:
        """The postings of each part that has a line for this term."""
        if self.settings.partition == "term" or self.reducers == 1:
            return {part_of_term(term, self.reducers): postings}
        shares: dict[int, bytearray] = defaultdict(bytearray)
        for some in reducer.slices(postings):
            for posting in some.split(b"\t"):
                part = part_of_document(posting[: posting.find(b" ")], self.reducers)
                shares[part] += b"\t" + posting
        return {part: bytes(memoryview(shares.pop(part))[1:]) for part in list(shares)}


def with_lengths(
    documents: Iterable[tuple[bytes, Iterator[bytes]]], run: Run, count: int
) -> Iterator[bytes]:
    has_norms = needs_of(run.settings, choose_layout(run.settings)).norms
    scores = Scores(run.settings)

    def squared_weight(record: bytes, length: int) -> float:
        _, key, df, rest = record.split(b"\t")
        scores.begin(term_of_key(run.settings.sort_terms, key), count, int(df))
        weight = scores.weight(int(rest.split(b" ", 1)[0]), length)
        return weight * weight

    with tempfile.SpooledTemporaryFile(HELD_IN_MEMORY) as held:
        for document, records in documents:
            length = 0
            for record in records:
                length += int(record[record.rfind(b"\t") + 1 :].split(b" ", 1)[0])
                held.write(record)
            # fsum is exact, so the order in which the records came does not show.
            norm2 = math.fsum(squared_weight(r, length) for r in again(held)) if has_norms else 0.0
            ending = b" %d %r\n" % (length, norm2) if has_norms else b" %d 0\n" % length
            for record in again(held):
                head, _, rest = record[:-1].rpartition(b"\t")
                yield b"%s\t%s %s%s" % (head, document, rest, ending)
            held.seek(0)
            held.truncate()


def again(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(file)


def lines(
    terms: Iterable[tuple[bytes, Iterator[bytes]]], run: Run, documents: int
) -> Iterator[bytes]:
    writer = Writer(run.settings)
    writer.documents = documents
    line = writer.line_function()
    for key, records in terms:
        lists = []
        while some := list(islice(records, AT_ONCE)):
            start = some[0].index(b"\t") + 1
            writer.df_overall = int(some[0][:start])
            lists.append(merging.merge([record[start:-1] for record in some]))
        yield from line(term_of_key(run.settings.sort_terms, key), merging.merge(lists))
