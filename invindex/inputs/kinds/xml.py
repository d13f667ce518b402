"""--input xml: each element that --record names is a document."""

from __future__ import annotations

from itertools import islice
from typing import Iterator

from invindex.errors import InputError
from invindex.inputs.documents import NO_FIELDS, Source
from invindex.inputs.kinds.kind import RecordKind, Splits
from invindex.inputs.markup import elements
from invindex.inputs.markup.xml import XmlRecords
from invindex.inputs.records import Record
from invindex.inputs.report import Report
from invindex.messages import listed
from invindex.settings import Settings

SAMPLED_BLOCKS = 64  # This much of a file is read, to say which tags it has.


class Xml(RecordKind):
    options = (*RecordKind.options, "--record")
    checked_options = ("--text-field",)
    splits = Splits.NEVER

    def parse(self, source: Source, settings: Settings, report: Report) -> Iterator[Record]:
        if not settings.record:
            refuse_without_record(source, settings, report)
            return
        records = XmlRecords(set(map(elements.comparable, settings.record)), report)
        found = set()
        for count, (line, record) in enumerate(records.read(source, settings), 1):
            found.add(record.tag.casefold())
            paths = elements.Paths(record, settings, report)
            names = [f"{source.name}#{count}"]
            if settings.id_field:
                names = paths.values(settings.id_field)
                if not names:
                    yield line, paths.no_id(settings.id_field)
                    continue
            if settings.text_field:
                text = paths.chosen_text(line)
            else:
                text = elements.text_of(record)
            yield line, (names[0], text, paths.fields(NO_FIELDS))
        if found or records.others:
            elements.require_records(settings.record, found, records.others, report)


def refuse_without_record(source: Source, settings: Settings, report: Report) -> None:
    """Only the file can say what the user may choose from."""
    records = XmlRecords([], report)
    start = source._replace(blocks=islice(source.blocks, SAMPLED_BLOCKS))
    try:
        list(records.read(start, settings))
    except InputError:  # The sample ends in the middle of the file.
        if not records.others:
            raise
    if records.others:
        raise InputError(
            "--input xml needs --record TAG, for the element that is a document; its tags are"
            f" {listed(records.others)}"
        )
