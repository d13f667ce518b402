"""--input parquet: each row is a document, read as a JSON object is. pyarrow parses the file."""

from __future__ import annotations

from typing import IO, TYPE_CHECKING, Iterator
from urllib.parse import unquote

from invindex.errors import InputError
from invindex.inputs.bytes.streams import spooled
from invindex.inputs.bytes.text import MAX_LINE
from invindex.inputs.documents import Source, as_fields, label_of
from invindex.inputs.kinds.jsonl import BODIES, ID_KEYS, RecordReader, field
from invindex.inputs.kinds.kind import RecordKind, Splits
from invindex.inputs.records import Record, Skip, label
from invindex.inputs.report import Report, Unreadable
from invindex.settings import Settings

if TYPE_CHECKING:
    from pyarrow import Schema

MAGIC = b"PAR1"
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
ROWS_AT_ONCE = 64
BUFFER = 1 << 20  # With a buffer, pyarrow reads a page at a time, and not a whole column.


class Parquet(RecordKind):
    checked_options = ("--text-field",)
    splits = Splits.BINARY
    package = "pyarrow"
    parser_memory = 60_000_000

    def parse(self, source: Source, settings: Settings, report: Report) -> Iterator[Record]:
        import pyarrow

        reader = RecordReader(source, settings, report)
        with spooled(source.blocks, report) as file:  # The directory of such a file is at its end.
            magic = file.read(len(MAGIC))
            if not magic:
                return
            if magic != MAGIC:
                raise Unreadable("it is not a Parquet file")
            number = 0
            try:
                for number, row in enumerate(rows_of(file, source.name, settings, report), 1):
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


def rows_of(
    file: IO[bytes], name: str, settings: Settings, report: Report
) -> Iterator[dict[str, object]]:
    import pyarrow.parquet

    from invindex.inputs.kinds.parquet_values import values_of

    # As nanoseconds, the timestamps of Spark and Impala would wrap around after the year 2262.
    table = pyarrow.parquet.ParquetFile(
        file, buffer_size=BUFFER, pre_buffer=False, coerce_int96_timestamp_unit="us"
    )
    schema = table.schema_arrow
    columns = needed_columns(schema, settings, report)
    # The others are there, so that a message can say which columns the file has.
    unread: dict[str, object] = dict.fromkeys(schema.names, "")
    for column, value in partitions_of(name).items():
        if label(column) in named_columns(settings):
            unread[column] = value
    for batch in table.iter_batches(ROWS_AT_ONCE, columns=columns, use_threads=False):
        report.progress()
        for values in zip(*map(values_of, batch.columns)):
            row = {**unread, **dict(zip(batch.schema.names, values))}
            for path in settings.text_field:
                is_found = field(row, path) is not None
                report.lookups.note(label_of("--text-field", path), is_found, report.file, row.keys)
            yield row


def named_columns(settings: Settings) -> set[str]:
    paths = [*filter(None, [settings.id_field]), *settings.text_field]
    paths += [kept.path for kept in as_fields(settings.field)]
    return {label(path) for path in paths} | {label(path.partition(".")[0]) for path in paths}


def needed_columns(schema: Schema, settings: Settings, report: Report) -> list[str]:
    """A file may have large columns, such as pictures or embeddings, which no option names."""
    from pyarrow import types

    names: list[str] = schema.names
    has_body = not set(BODIES).isdisjoint(map(label, names))
    if not (settings.text_field or has_body):
        return names
    wanted = named_columns(settings)
    if not settings.id_field:
        wanted.update(ID_KEYS)
    if not settings.text_field:
        wanted.update(["title", *BODIES])
    needed = [name for name in names if label(name) in wanted]
    for column in schema:
        is_text = types.is_string(column.type) or types.is_large_string(column.type)
        if is_text and column.name not in needed and not settings.text_field:
            report.hint(f"the text in '{column.name[:80]}' is not indexed; see --text-field")
    return needed or names


def partitions_of(name: str) -> dict[str, object]:
    """Hive and Spark keep a column's value in the name of a folder, as in lang=en/part-0."""
    found: dict[str, object] = {}
    for folder in name.split("/")[:-1]:
        column, has_value, value = folder.partition("=")
        if has_value:
            found[unquote(column)] = None if value == NULL_PARTITION else unquote(value)
    return found
