"""--input lines: each line that is not blank is a document, named by --line-id."""

from __future__ import annotations

import re
from collections import deque
from typing import Iterable, Iterator

from invindex.inputs.bytes.streams import in_blocks
from invindex.inputs.documents import Document, PatternFields, Source, document_name
from invindex.inputs.kinds.kind import Kind, Splits
from invindex.inputs.records import filled_lines
from invindex.inputs.report import Report
from invindex.settings import DEFAULTS, Settings

# Two lines cannot get one name from the whole file name, then text that is no digit, then a number.
DISTINCT_LINE_ID = r"[^{}]*\{file\}[^{}]*[^{}\d]\{(line|offset)(:0\d+d?)?\}[^{}]*"


class Lines(Kind):
    options = ("--field", "--line-id")
    splits = Splits.AT_OUR_CUTS

    def read(self, source: Source, settings: Settings, report: Report) -> Iterator[Document]:
        file = document_name(source.name, settings)
        offsets = Offsets(source)
        if "{offset" in settings.line_id:
            source = source._replace(blocks=offsets.watch(source.blocks))
        count = 0
        for number, line in filled_lines(source, settings, report):
            name = settings.line_id.format(file=file, line=number, offset=offsets.of(number))
            count += 1
            if settings.field:
                fields = PatternFields(settings, report)
                fields.look_in(line)
                yield Document(name, in_blocks(line), fields.found)
            else:
                yield Document(name, in_blocks(line))
        report.counters["RECORDS"] += count

    def file_of(self, name: str, settings: Settings) -> str | None:
        if settings.line_id != DEFAULTS.line_id:
            return None
        return name.rpartition(":")[0]

    def joins_records(self, settings: Settings) -> bool:
        return bool(settings.doc_pattern) or not re.fullmatch(DISTINCT_LINE_ID, settings.line_id)


class Offsets:
    """The byte at which each line starts, as Hadoop's reader gives it for a key."""

    def __init__(self, source: Source) -> None:
        self.starts = deque([source.start])
        self.number = source.line  # This line is at starts[0].

    def watch(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        offset = self.starts[0]
        is_after_cr = False
        for block in filter(None, blocks):
            if is_after_cr and block.startswith(b"\n"):  # One CRLF lies across two blocks.
                self.starts.pop()
            for line_end in re.finditer(rb"\r\n?|\n", block):
                self.starts.append(offset + line_end.end())
            offset += len(block)
            is_after_cr = block.endswith(b"\r")
            yield block

    def of(self, number: int) -> int:
        while self.number < number and len(self.starts) > 1:
            self.starts.popleft()
            self.number += 1
        return self.starts[0]
