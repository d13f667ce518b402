"""--input calls: a caller is a document, and the numbers that it called are its text."""

from __future__ import annotations

import re
from typing import Iterable, Iterator

from invindex.inputs.documents import Document, Source
from invindex.inputs.fields import NO_FIELDS
from invindex.inputs.records import Record, Skip, as_documents, filled_lines
from invindex.inputs.report import Report
from invindex.settings import Settings

PHONE = r'"?(\+?[0-9]+(?:-[0-9]+)*)"?'
CALL = rf"\s*{PHONE}(?:\s*[,;]\s*|\s+){PHONE}(?:[\s,;]|$)"


def read_calls(source: Source, settings: Settings, report: Report) -> Iterator[Document]:
    records = parse_calls(filled_lines(source, settings, report))
    return as_documents(records, source, settings, report)


def parse_calls(lines: Iterable[tuple[int, str]]) -> Iterator[Record]:
    pattern = re.compile(CALL)
    for number, line in lines:
        if call := pattern.match(line):
            yield number, (call[1], call[2], NO_FIELDS)
        else:
            yield number, Skip("it does not start with two phone numbers", "LINESKIP")
