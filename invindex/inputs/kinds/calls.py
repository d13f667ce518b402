"""--input calls: a caller is a document, and the numbers that it called are its text."""

from __future__ import annotations

import re
from typing import Iterator

from invindex.inputs.documents import NO_FIELDS, Source
from invindex.inputs.kinds.kind import RecordKind
from invindex.inputs.records import Record, Skip, filled_lines
from invindex.inputs.report import Report
from invindex.settings import Settings

PHONE = r'"?(\+?[0-9]+(?:-[0-9]+)*)"?'
CALL = rf"\s*{PHONE}(?:\s*[,;]\s*|\s+){PHONE}(?:[\s,;]|$)"


class Calls(RecordKind):
    options = ()
    counts_repeated_ids = False
    if_no_record = "the input has no call"

    def parse(self, source: Source, settings: Settings, report: Report) -> Iterator[Record]:
        pattern = re.compile(CALL)
        for number, line in filled_lines(source, settings, report):
            if call := pattern.match(line):
                yield number, (call[1], call[2], NO_FIELDS)
            else:
                yield number, Skip("it does not start with two phone numbers", "LINESKIP")
