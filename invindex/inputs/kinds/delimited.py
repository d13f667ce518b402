"""--input tsv and csv: a row is a document."""

from __future__ import annotations

import re
from itertools import chain
from typing import Iterable, Iterator, List, Tuple, Union

from invindex.errors import InputError
from invindex.inputs.bytes.text import MAX_LINE
from invindex.inputs.documents import NO_FIELDS, Fields, Source, as_fields, kept_fields
from invindex.inputs.kinds.kind import RecordKind, Splits
from invindex.inputs.records import (
    ID_LABELS,
    LONGEST_LABEL,
    Record,
    Skip,
    label,
    text_lines,
)
from invindex.inputs.report import Report
from invindex.settings import Settings

# A header is looked for in this many rows or characters.
TOP_ROWS = 20
TOP_SIZE = 1_000_000
SHOWN_OF_ROW = 500  # An error shows this many characters of the first row.
DELIMITERS = {"\t": "a tab", ";": "';'", ",": "','", "|": "'|'"}
QUOTED_BREAKS = r"for quoted line breaks, use --input csv --delimiter '\t'"
# MySQL and PostgreSQL write these after a backslash. Control characters are gaps.
ESCAPED = {"\\": "\\", "n": "\n", "r": "\n", "t": "\t", "N": "N", **dict.fromkeys("0bfvZ", " ")}
ESCAPE = re.compile(r"\\([\\nrtN0bfvZ])")
SHORT_LABEL = r" *[^\d ]{0,30}( [^\d ]{1,20})? *"
NUMBER = r" *[-+]?\d[\d.]* *"
NULL = r"\N"

Row = Tuple[int, Union[List[str], Skip]]


class Tsv(RecordKind):
    options = (*RecordKind.options, "--delimiter")

    def parse(self, source: Source, settings: Settings, report: Report) -> Iterator[Record]:
        delimiter = settings.delimiter or "\t"
        lines = text_lines(source, settings, report)
        if settings.backslash_escapes:  # A row can then go on after a line break.
            rows = csv_rows(lines, delimiter, has_escapes=True, has_quotes=False)
        else:
            rows = tsv_rows(lines, source, delimiter)
        return read_table(rows, delimiter, source, settings, report)


class Csv(Tsv):
    splits = Splits.NEVER

    def parse(self, source: Source, settings: Settings, report: Report) -> Iterator[Record]:
        delimiter = settings.delimiter or ","
        lines = text_lines(source, settings, report)
        rows = csv_rows(lines, delimiter, settings.backslash_escapes, has_quotes=True)
        return read_table(rows, delimiter, source, settings, report)


def tsv_rows(lines: Iterable[str], source: Source, delimiter: str) -> Iterator[Row]:
    """A quote means nothing in TSV, but spreadsheets put a pair around some fields."""
    in_quote = False
    for number, line in enumerate(lines, source.line or 1):
        cells = line.split(delimiter)
        if in_quote and len(cells) == 1 and line.strip():
            yield number, Skip(f"it goes on with a quote from a line above; {QUOTED_BREAKS}")
            in_quote = line.count('"') % 2 == 0
        elif '"' not in line:
            yield number, cells
            in_quote = in_quote and len(cells) == 1
        elif cells[0].endswith('"') and cells[0].count('"') % 2:
            yield number, Skip(f"it ends a quote from a line above; {QUOTED_BREAKS}")
            in_quote = False
        else:
            yield number, [unquoted(cell) for cell in cells]
            in_quote = cells[-1].startswith('"') and cells[-1].count('"') % 2 == 1


def unquoted(cell: str) -> str:
    inner = cell[1:-1]
    if len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in inner.replace('""', ""):
        return inner.replace('""', '"')
    return cell


def csv_rows(
    lines: Iterable[str], delimiter: str, has_escapes: bool, has_quotes: bool
) -> Iterator[Row]:
    import csv

    csv.field_size_limit(MAX_LINE)
    has_backslash_quote = False  # This is about the row that is being read.

    def ended() -> Iterator[str]:
        nonlocal has_backslash_quote
        for line in lines:
            has_backslash_quote |= '\\"' in line and not has_escapes
            # The csv module takes one backslash off, and unescaped() needs to see one.
            if has_escapes:
                line = ESCAPE.sub(lambda escape: escape[0].replace("\\", "\\\\"), line)
            yield line.rstrip(" ") + "\n"

    reader = csv.reader(
        ended(),
        delimiter=delimiter,
        escapechar="\\" if has_escapes else None,
        quoting=csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE,
        strict=True,
        skipinitialspace=True,
    )
    while True:
        number = reader.line_num + 1
        has_backslash_quote = False
        try:
            cells = next(reader)
            if not has_quotes:
                cells = list(map(unquoted, cells))
            yield number, list(map(unescaped, cells)) if has_escapes else cells
        except StopIteration:
            return
        except csv.Error as error:
            if has_backslash_quote:
                advice = r"a quote is written as \", as Spark and MySQL do: add --backslash-escapes"
                raise InputError(f"line {number}: {advice}") from None
            # Skipping it would take the rows that it swallowed, or hide that the file is cut off.
            if reader.line_num > number or "end of data" in str(error):
                raise InputError(f"line {number}: a quote is not closed ({error})") from None
            yield number, Skip(f"bad quoting ({error}); is --delimiter right?")


def unescaped(cell: str) -> str:
    return "" if cell == NULL else ESCAPE.sub(lambda escape: ESCAPED[escape[1]], cell)


def other_delimiter(text: str, delimiter: str) -> str:
    found = next((other for other in DELIMITERS if other != delimiter and other in text), None)
    return f"; it has {DELIMITERS[found]}, so see --delimiter and --input" if found else ""


def read_table(
    all_rows: Iterator[Row], delimiter: str, source: Source, settings: Settings, report: Report
) -> Iterator[Record]:
    rows = (row for row in all_rows if isinstance(row[1], Skip) or any(map(str.strip, row[1])))
    top = [] if source.start else top_rows(rows)
    fields = [settings.id_field or "1", *settings.text_field]
    kept = [field.path for field in as_fields(settings.field)]
    header: list[str] = []
    if settings.header:
        if not top:
            return
        index, header = find_header(top, fields + kept, delimiter)
        for number, _ in top[:index]:
            yield number, Skip("it is above the header", "TITLE_ROWS")
        top = top[index + 1 :]
    labels = [label(cell[:LONGEST_LABEL]) for cell in header]
    id_column, *columns = [column_of(field, labels) for field in fields]
    kept_columns = {path: column_of(path, labels) for path in kept}
    check_top_rows(top, id_column, header, delimiter, settings)
    note_top_rows(top, id_column, settings, report)
    least = max(id_column, *(columns or [1])) + 1  # A row needs an id and some text.
    may_shift = bool(header and (columns or id_column))
    for number, cells in chain(drained(top), rows):
        if isinstance(cells, Skip):
            yield number, cells
        elif cells == header:
            yield number, Skip("it repeats the header", "TITLE_ROWS")
        elif len(cells) < least:
            hint = other_delimiter("".join(cells), delimiter)
            yield number, Skip(f"it has {len(cells)} of the {least} fields needed{hint}")
        elif may_shift and any(map(str.strip, cells[len(header) :])):
            yield number, Skip("it has more fields than the header, so they may have shifted")
        else:
            texts = [cells[column] for column in columns]
            if not columns:
                texts = cells[:id_column] + cells[id_column + 1 :]
            found = row_fields(cells, kept_columns, settings, report) if kept else NO_FIELDS
            yield number, (cells[id_column], "\n".join(texts), found)


def row_fields(
    cells: list[str], columns: dict[str, int], settings: Settings, report: Report
) -> Fields:
    def values_at(path: str) -> list[str]:
        return cells[columns[path] : columns[path] + 1]

    return kept_fields(settings, report, values_at, lambda: [f"{len(cells)} fields"])


def column_of(field: str, labels: list[str]) -> int:
    if field.isdecimal():
        return int(field) - 1
    return labels.index(label(field))


def top_rows(rows: Iterator[Row]) -> list[Row]:
    top = []
    size = 0
    for row in rows:
        top.append(row)
        size += sum(map(len, row[1]))
        if len(top) == TOP_ROWS or size > TOP_SIZE:
            break
    return top


def drained(rows: list[Row]) -> Iterator[Row]:
    while rows:
        yield rows.pop(0)


def find_header(top: list[Row], fields: list[str], delimiter: str) -> tuple[int, list[str]]:
    """The first row with the named fields, or else the first that is wider than a title."""
    names = [field for field in fields if not field.isdecimal()]
    rows = [(index, cells) for index, (_, cells) in enumerate(top) if not isinstance(cells, Skip)]
    first = rows[0][1] if rows else []
    others = [other for other in DELIMITERS if other != delimiter]
    for index, cells in rows:
        labels = [label(cell[:LONGEST_LABEL]) for cell in cells]
        if names:
            if set(labels).issuperset(map(label, names)):
                return index, cells
        elif is_wide(labels):
            if index and any(other in first[0] and other in cells[0] for other in others):
                break  # The row above is the header, and has another delimiter.
            return index, cells
    wanted = "names " + ", ".join(map(repr, names)) if names else "has two fields"
    hint = other_delimiter("".join(first), delimiter) if len(first) == 1 else ""
    shown = delimiter.join(first)[:SHOWN_OF_ROW]
    raise InputError(f"no header {wanted}; the first row is {shown!r}{hint}")


def is_wide(labels: list[str]) -> bool:
    """A title has one field. A header has more, although pandas leaves the first one empty."""
    return len(set(labels) - {""}) > 1 or (len(labels) > 1 and all(labels[1:]))


def check_top_rows(
    top: list[Row], id_column: int, header: list[str], delimiter: str, settings: Settings
) -> None:
    """Refuse the mistakes that give records which look good."""
    labelled_id = [cell for cell in header if label(cell[:LONGEST_LABEL]) in ID_LABELS]
    if labelled_id and not settings.id_field and header[0] not in labelled_id:
        raise InputError(f"the id could be '{header[0]}' or '{labelled_id[0]}': give --id-field")
    rows = [(n, cells) for n, cells in top if not isinstance(cells, Skip) and cells != header]
    ids = [cells[id_column] for _, cells in rows if len(cells) > id_column]
    if delimiter == "," and not settings.delimiter:
        for other in "\t;|":
            if 2 * sum(other in name for name in ids) > len(ids):
                raise InputError(
                    f"most ids hold {DELIMITERS[other]}: name the character between fields with"
                    " --delimiter"
                )
    filled = [(n, cells) for n, cells in rows if sum(map(bool, cells)) > 1 and cells[id_column:]]
    if not filled or settings.no_header or (header and settings.id_field):
        return
    number, first = filled[0]
    is_labelled = label(first[id_column][:200]) in ID_LABELS
    if is_labelled or (not header and heads_numbers(first, [cells for _, cells in filled[1:]])):
        advice = "name the id with --id-field" if header else "add --header, or else --no-header"
        raise InputError(
            f"line {number} looks like a header, with the id '{first[id_column]}': {advice}"
        )


def note_top_rows(top: list[Row], id_column: int, settings: Settings, report: Report) -> None:
    """Point to what may be a mistake, but is not certain enough to be refused."""
    rows = [(number, cells) for number, cells in top if not isinstance(cells, Skip)]
    if not settings.backslash_escapes and any(NULL in cells for _, cells in rows):
        report.hint(rf"a table has {NULL} for NULL, as MySQL writes it: see --backslash-escapes")
    if rows and not (settings.header or settings.no_header):
        number, cells = rows[0]
        name = "".join(cells[id_column : id_column + 1]).strip()
        if name and not name.isdecimal():
            report.skip(report.here("FIRST_ROWS", f"the id is '{name[:80]}'", number))


def heads_numbers(first: list[str], below: list[list[str]]) -> bool:
    """Whether a row of short labels stands above a column of numbers."""
    if not below or not all(re.fullmatch(SHORT_LABEL, cell) for cell in first):
        return False
    for name, column in zip(first, zip(*below)):
        if name.strip() and all(re.fullmatch(NUMBER, cell) for cell in column):
            return True
    return False
