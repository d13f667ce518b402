"""--input xml: each element that --record names is a document."""

from __future__ import annotations

from itertools import islice
from typing import Iterator

from invindex.errors import InputError
from invindex.inputs.corpora import elements
from invindex.inputs.corpora.xml_records import XmlRecords
from invindex.inputs.documents import Source
from invindex.inputs.fields import NO_FIELDS
from invindex.inputs.records import Record
from invindex.inputs.report import Report
from invindex.messages import listed
from invindex.settings import Settings

SAMPLED_BLOCKS = 64  # So much of a file is read, to say which tags it has.


def parse(source: Source, settings: Settings, report: Report) -> Iterator[Record]:
    if not settings.record:
        refuse_without_record(source, settings, report)
        return
    records = XmlRecords([elements.comparable(settings.record)], report)
    count = 0
    for count, (line, record) in enumerate(records.read(source, settings), 1):
        names = [f"{source.name}#{count}"]
        if settings.id_field:
            names = elements.values_at(record, settings.id_field)
            if not names:
                yield line, elements.no_id(record, settings.id_field)
                continue
        if settings.text_field:
            text = elements.chosen_text(record, line, settings, report)
        else:
            text = elements.text_of(record)
        yield line, (names[0], text, elements.fields_of(record, NO_FIELDS, settings, report))
    if count or records.others:
        elements.require_record(bool(count), settings.record, records.others, report)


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
