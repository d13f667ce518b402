"""Makes documents of records that name themselves, and accounts for those that cannot.

A parser yields a line number with the record's id, text and fields, or with the reason why it has
none. Where a format has no lines, the number is 0 and the reason says which record it is about.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Callable, Iterable, Iterator, NamedTuple, Tuple, Union

from invindex.errors import InputError
from invindex.inputs.bytes.streams import in_blocks
from invindex.inputs.bytes.text import split_lines
from invindex.inputs.documents import Document, Fields, Source, document_name, label_of, read_text
from invindex.inputs.report import Note, Report, in_reading_order
from invindex.settings import Settings

LONGEST_LABEL = 200  # Only this start of a cell or a key is compared with a field's name.
ID_LABELS = ("id", "docid", "documentid", "docno")  # A field with such a name is the id.
MAX_ID = 4096  # This is in characters.
NOT_TEXT = "[\0\udd00-\udfff\ud800-\udc7f]"  # The other surrogates are bytes of a file's name.
# Each piece of a file gives tallies of these kinds. The last two also locate their first line.
GOOD_TALLY = "GOOD_TALLY"
BAD_TALLY = "BAD_TALLY"
NO_CALL_TALLY = "NO_CALL_TALLY"
TALLIES = (GOOD_TALLY, BAD_TALLY, NO_CALL_TALLY)
TALLY_OF_COUNTER = {"BAD_RECORDS": BAD_TALLY, "LINESKIP": NO_CALL_TALLY}


class Skip(NamedTuple):
    reason: str
    counter: str = "BAD_RECORDS"


Content = Union[Tuple[str, str, Fields], Skip]
Record = Tuple[int, Content]


def text_lines(source: Source, settings: Settings, report: Report) -> Iterator[str]:
    return split_lines(read_text(source, settings, report))


def filled_lines(source: Source, settings: Settings, report: Report) -> Iterator[tuple[int, str]]:
    """Yield each line that is not blank, with its number."""
    for number, line in enumerate(text_lines(source, settings, report), source.line or 1):
        if line and not line.isspace():
            yield number, line


@lru_cache(1024)
def label(field: str) -> str:
    """A field's name, however it was typed."""
    return re.sub(r"[\s_-]+", "", field).casefold()


def as_documents(
    records: Iterable[Record],
    source: Source,
    settings: Settings,
    report: Report,
    may_refuse: bool,
) -> Iterator[Document]:
    """Yield the good records, and count the others. Mostly bad ones may show a wrong option."""
    good = 0
    bad = 0
    first_bad = None
    for number, record in records:
        if not isinstance(record, Skip):
            record = checked(*record)
        if not isinstance(record, Skip):
            name, text, fields = record
            good += 1
            yield Document(document_name(name, settings), in_blocks(text), fields)
            continue
        report.skip(report.here(record.counter, record.reason, number))
        if may_refuse and record.counter in TALLY_OF_COUNTER:
            bad += 1
            if not first_bad:
                first_bad = report.here(TALLY_OF_COUNTER[record.counter], record.reason, number)
    report.counters["RECORDS"] += good
    tallies = [report.here(GOOD_TALLY, line=source.line)._replace(records=good)]
    if first_bad:
        tallies.append(first_bad._replace(records=bad))
    if source.whole:
        if fault := fault_of_file(tallies):
            raise InputError(worded(*fault))
    else:  # Only all its pieces together can say whether a file is mostly bad.
        for tally in tallies:
            report.send(tally)


def checked(name: str, text: str, fields: Fields) -> Content:
    name = name.strip()
    if not name:
        return Skip("the id is empty")
    if len(name) > MAX_ID:
        return Skip(f"the id has over {MAX_ID} characters")
    if not name.isprintable() and re.search(NOT_TEXT, name):
        return Skip("the id is not readable text")
    return name, text, fields


def fault_of_file(tallies: list[Note]) -> tuple[str, Note] | None:
    """Say why one file's tallies show that it is misread, with its first bad record."""
    good = sum(tally.records for tally in tallies if tally.kind == GOOD_TALLY)
    others = [tally for tally in tallies if tally.kind != GOOD_TALLY]
    bad = sum(tally.records for tally in others)
    if bad <= good:
        return None
    first = min(others, key=in_reading_order)
    if first.kind == BAD_TALLY:
        return f"{bad} of {bad + good} records are bad", first
    if good:  # A log may have any number of lines that are not calls.
        return None
    return "no line is a call", first


def worded(fault: str, first_bad: Note) -> str:
    place = f"line {first_bad.line}: " if first_bad.line else ""
    return f"{fault} ({place}{first_bad.text})"


def name_by_header(
    usual: str,
    values: Callable[[str], list[str]],
    available: Callable[[], Iterable[str]],
    settings: Settings,
    report: Report,
) -> str:
    """Name a message or a page by --id-field. One that lacks that header keeps its usual name."""
    if not settings.id_field:
        return usual
    names = [
        name for name in values(settings.id_field) if not isinstance(checked(name, "", {}), Skip)
    ]
    label = label_of("--id-field", settings.id_field)
    report.lookups.note(label, bool(names), report.file, available)
    if names:
        return names[0]
    report.skip(report.here("MISSING_IDS", usual))
    return usual


def too_large(what: str, limit: int, settings: Settings) -> Skip:
    """A mailbox or a crawl cannot easily be mended, so its user may choose to skip a record."""
    problem = f"{what} has over {limit:,} bytes, the limit"
    if not settings.skip_unreadable:
        raise InputError(f"{problem}: skip such records with --skip-unreadable")
    return Skip(problem, "LARGE_RECORDS")
