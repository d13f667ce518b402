"""The tuned map: it inverts many documents in memory, so that a term takes few records.

Two things can be added to the records of mapper.py. With --positions, a posting also says where
its term stands:

    coal<TAB>a.txt 2 17,40

Where names can repeat, or the reducer must count the documents, each name is also a term, after a
space. Its count is that of the records with that name, and its positions are where they start.
"""

from __future__ import annotations

import os
from collections import defaultdict
from typing import Iterable, Iterator

from invindex.analysis.analyzer import Analyzer, Dropped
from invindex.formats import names
from invindex.formats.postings import merge_postings
from invindex.inputs.documents import Document
from invindex.inputs.kinds.kind import input_kind
from invindex.inputs.report import Note, Report
from invindex.tasks.accumulators import Postings, PostingsByTerm, make_accumulator
from invindex.tasks.routes import NAME_MARK

MEMORY_BUDGET = 110_000_000  # Past this many bytes, what is held is written out.


class Inverter:
    def __init__(self, analyzer: Analyzer, report: Report, sends_names: bool) -> None:
        self.analyzer = analyzer
        analyzer.lower_chunks()
        self.report = report
        self.sends_names = sends_names
        self.by_term: PostingsByTerm = defaultdict(Postings)
        self.accumulator = make_accumulator(analyzer, self.by_term, sends_names)
        self.name = ""
        self.document = b""  # This is that name as a record has it.
        # It has the documents since the last flush, and where each of their records starts.
        self.starts: dict[bytes, list[int]] = {self.document: []}
        self.has_repeats = False
        self.is_in_order = True

    def invert(self, documents: Iterable[Document]) -> Iterator[tuple[bytes, bytes]]:
        """Yield each term with its postings. It comes again each time that memory has filled."""
        analyzer = self.analyzer
        budget = MEMORY_BUDGET - input_kind(analyzer.settings).parser_memory
        for name, text, _ in documents:
            self.begin(name)
            for chunks in analyzer.chunks(analyzer.without_deleted(text)):
                self.accumulator.add(chunks)
                if analyzer.memory.used > budget:
                    yield from self.flush()
                    self.forget()
        yield from self.flush()

    def begin(self, name: str) -> None:
        if name != self.name:
            self.accumulator.post(self.document)
            previous = self.document
            self.name = name
            self.document = names.to_record(name)
            if self.document < previous:
                self.is_in_order = False
            if self.document in self.starts:
                self.has_repeats = True
            else:
                self.starts[self.document] = []
                self.analyzer.memory.hold(2, len(name))
        start = self.accumulator.begin(name)
        if self.sends_names:
            self.starts[self.document].append(start)
            self.analyzer.memory.hold(0, references=4)

    def flush(self) -> Iterator[tuple[bytes, bytes]]:
        self.accumulator.post(self.document)
        yield from self.name_terms()
        for term, postings in self.by_term.items():
            if not postings:
                continue
            if not isinstance(term, bytes):
                self.count_dropped(term, postings)
            elif self.has_repeats:
                yield term, merge_postings(postings)
            else:
                if not self.is_in_order:
                    postings.sort()
                yield term, b"\t".join(postings)

    def name_terms(self) -> Iterator[tuple[bytes, bytes]]:
        has_positions = self.analyzer.settings.positions
        for document, starts in self.starts.items():
            if starts:
                posting = b"%s %d" % (document, len(starts))
                if has_positions:
                    posting += b" " + b",".join([b"%d" % start for start in starts])
                yield NAME_MARK + document, posting

    def count_dropped(self, reason: Dropped, postings: list[bytes]) -> None:
        for posting in postings:
            document, count, *_ = posting.split(b" ")
            self.report.counters[reason.name] += int(count)
            if reason is Dropped.LONG_TOKENS:  # The reader has located the other kind by its line.
                name = os.fsdecode(names.from_record(document))
                self.report.locate(Note(reason.name, file=name))

    def forget(self) -> None:
        self.by_term.clear()
        self.accumulator.forget()
        self.analyzer.forget()
        self.starts = {self.document: []}
        self.has_repeats = False
        self.is_in_order = True
