"""--input parquet: each row is a document, read as a JSON object is. pyarrow parses the file."""

from __future__ import annotations

import datetime
import math
from contextlib import suppress
from typing import IO, Iterator

import pyarrow
import pyarrow.parquet

from invindex.errors import InputError
from invindex.inputs.decoding import MAX_LINE
from invindex.inputs.documents import Source
from invindex.inputs.fields import as_fields, label_of
from invindex.inputs.json_records import BODIES, RecordReader, field
from invindex.inputs.json_values import Number
from invindex.inputs.records import Record, Skip, label
from invindex.inputs.report import Report, Unreadable
from invindex.inputs.streams import spooled
from invindex.settings import Settings

MAGIC = b"PAR1"
ROWS_AT_ONCE = 64
BUFFER = 1 << 20  # With a buffer, pyarrow reads a page at a time, and not a whole column.


def parse(source: Source, settings: Settings, report: Report) -> Iterator[Record]:
    reader = RecordReader(source, settings, report)
    with spooled(source.blocks, report) as file:  # The directory of such a file is at its end.
        magic = file.read(len(MAGIC))
        if not magic:
            return
        if magic != MAGIC:
            raise Unreadable("it is not a Parquet file")
        number = 0
        try:
            for number, row in enumerate(rows_of(file, settings, report), 1):
                for content in reader.records(number, row):
                    if isinstance(content, Skip):
                        content = content._replace(reason=f"row {number}: {content.reason}")
                    elif len(content[1]) > MAX_LINE:
                        raise InputError(
                            f"row {number} has over {MAX_LINE:,} characters, the limit"
                        )
                    yield 0, content
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            place = f" after row {number}" if number else ""
            raise InputError(f"it is damaged or cut off{place} ({error})") from None


def rows_of(file: IO[bytes], settings: Settings, report: Report) -> Iterator[dict[str, object]]:
    table = pyarrow.parquet.ParquetFile(file, buffer_size=BUFFER, pre_buffer=False)
    schema = table.schema_arrow
    columns = needed_columns(schema, settings, report)
    # The others are there, so that a message can say which columns the file has.
    unread = dict.fromkeys(schema.names, "")
    for batch in table.iter_batches(ROWS_AT_ONCE, columns=columns, use_threads=False):
        report.progress()
        for values in zip(*map(values_of, batch.columns)):
            row = {**unread, **dict(zip(batch.schema.names, values))}
            for path in settings.text_field:
                is_found = field(row, path) is not None
                report.lookups.note(label_of("--text-field", path), is_found, report.file, row.keys)
            yield row


def needed_columns(schema: pyarrow.Schema, settings: Settings, report: Report) -> list[str]:
    """A file may have large columns, such as pictures or embeddings, which no option names."""
    names: list[str] = schema.names
    has_body = not set(BODIES).isdisjoint(map(label, names))
    if not (settings.text_field or has_body):
        return names
    paths = [settings.id_field or "id", *(settings.text_field or ("title", *BODIES))]
    paths += [kept.path for kept in as_fields(settings.field)]
    wanted = {label(path) for path in paths} | {label(path.partition(".")[0]) for path in paths}
    needed = [name for name in names if label(name) in wanted]
    for column in schema:
        is_text = pyarrow.types.is_string(column.type) or pyarrow.types.is_large_string(column.type)
        if is_text and column.name not in needed and not settings.text_field:
            report.hint(f"the text in '{column.name[:80]}' is not indexed; see --text-field")
    return needed or names


def values_of(column: pyarrow.Array) -> list[object]:
    if pyarrow.types.is_timestamp(column.type):
        # Python has no nanoseconds, and a worker may have no table of time zones.
        zone = "Z" if column.type.tz else ""
        times = column.cast(pyarrow.timestamp("us"), safe=False).to_pylist()
        return [time and time.isoformat() + zone for time in times]
    return list(map(as_json, column.to_pylist()))


def as_json(value: object) -> object:
    """Return what reading the value as JSON would have given."""
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, bytes):  # Some writers do not mark their strings as such.
        with suppress(UnicodeError):
            return value.decode()
        return None
    if isinstance(value, dict):
        return {str(key): as_json(inner) for key, inner in value.items()}
    if isinstance(value, list):
        if value and isinstance(value[0], tuple):  # These are the pairs of a map.
            return as_json(dict(value))
        return list(map(as_json, value))
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, float) and math.isnan(value):
        return None
    return Number(value)
