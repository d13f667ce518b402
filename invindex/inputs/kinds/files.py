"""--input files: the whole file is one document."""

from __future__ import annotations

from typing import Iterator

from invindex.inputs.documents import Document, PatternFields, Source, document_name, read_text
from invindex.inputs.kinds.kind import Kind
from invindex.inputs.report import Report
from invindex.settings import Settings


class Files(Kind):
    is_whole_file = True
    counts_repeated_ids = False

    def read(self, source: Source, settings: Settings, report: Report) -> Iterator[Document]:
        if not source.start:
            report.counters["RECORDS"] += 1
        name = document_name(source.name, settings)
        text = read_text(source, settings, report)
        if settings.field:
            fields = PatternFields(settings, report)
            yield Document(name, fields.watch(text), fields.found)
        else:
            yield Document(name, text)

    def file_of(self, name: str, settings: Settings) -> str:
        return name
