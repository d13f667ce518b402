"""--input trec: each <DOC> is a document."""

from __future__ import annotations

import re
from typing import IO, Iterator
from xml.etree.ElementTree import Element

from invindex.inputs.bytes.streams import byte_lines
from invindex.inputs.documents import Source, as_fields, read_text
from invindex.inputs.kinds.kind import RecordKind, Splits
from invindex.inputs.markup import elements
from invindex.inputs.markup.sgml import Malformed, SgmlRecords, record_tag
from invindex.inputs.records import Content, Record
from invindex.inputs.report import NeedsWholeFile, Report
from invindex.settings import Settings

RECORD = "DOC"
ID = "DOCNO"
# TREC's collections have these names for a title. The first that a record has is taken.
TITLES = ("title", "headline", "hl", "ti", "doctitle", "head")


class Trec(RecordKind):
    options = (*RecordKind.options, "--record")
    checked_options = ("--text-field",)
    splits = Splits.AT_OUR_CUTS
    fields = ("title",)

    def parse(self, source: Source, settings: Settings, report: Report) -> Iterator[Record]:
        tags = settings.record or [RECORD]
        records = SgmlRecords(tags, known_tags(settings), source.line or 1, report)
        found = set()
        try:
            for line, record in records.read(read_text(source, settings, report)):
                found.add(record.tag.casefold())
                yield line, content_of(record, line, settings, report)
        except Malformed:
            if not source.whole:  # The cut may have been made inside a record.
                raise NeedsWholeFile("a record that may have been cut in two") from None
            if not records.is_of_another_kind:
                raise
        if records.is_of_another_kind and not source.whole:
            raise NeedsWholeFile("text outside the records")
        if found or records.is_of_another_kind:
            elements.require_records(tags, found, records.others, report)

    def starts(self, file: IO[bytes], settings: Settings) -> Iterator[tuple[int, int]]:
        """Yield the byte and the number of each line that follows the end of a record."""
        ends_record = re.compile(
            rf"(?=</){record_tag(settings.record or [RECORD])}\s*\n", re.I
        ).search
        offset = 0
        number = 1
        for line in byte_lines(file):
            offset += len(line)
            number += line.endswith(("\n", "\r"))
            if "</" in line and ends_record(line):
                yield offset, number


def known_tags(settings: Settings) -> set[str]:
    paths = [settings.id_field or ID, *settings.text_field]
    paths += [field.path for field in as_fields(settings.field)]
    named = (name for path in paths for _, name in elements.steps_of(path))
    return {
        *named,
        *TITLES,
        "dochdr",
        "text",
        *map(elements.comparable, settings.record or [RECORD]),
    }


def content_of(record: Element, line: int, settings: Settings, report: Report) -> Content:
    paths = elements.Paths(record, settings, report)
    id_path = settings.id_field or ID
    names = paths.values(id_path)
    if not names:
        return paths.no_id(id_path)
    # An id with no end tag would go on into the text, so only its first line is the name.
    name, _, rest = names[0].partition("\n")
    fields = paths.fields({"title": title_of(record)})
    if settings.text_field:
        return name, paths.chosen_text(line), fields
    if "@" not in id_path:
        replace_content(elements.elements_at(record, id_path, is_loose=True)[0], rest)
    for header in list(record.iter("dochdr")):
        replace_content(header, "")
    return name, elements.text_of(record), fields


def replace_content(element: Element, text: str) -> None:
    element.text = text
    del element[:]


def title_of(record: Element) -> list[str]:
    for tag in TITLES:
        for element in record.iter(tag):
            return [" ".join(elements.text_of(element).split())]
    return []
