"""The kinds of --input. All that differs between them is in their rows."""

from __future__ import annotations

import codecs
import os
from typing import Callable, Iterator, NamedTuple

from invindex.inputs.calls import read_calls
from invindex.inputs.delimited import read_csv, read_tsv
from invindex.inputs.documents import Document, Source, read_file
from invindex.inputs.encodings import is_like_ascii
from invindex.inputs.json_records import read_jsonl
from invindex.inputs.lines import file_of_line, line_ids_repeat, read_lines
from invindex.inputs.report import NeedsWholeFile, Report
from invindex.inputs.unpacking import COMPRESSIONS, suffix
from invindex.settings import Settings

ENCODINGS_WITH_STATE = ("iso2022", "utf-7", "hz")


class Kind(NamedTuple):
    read: Callable[[Source, Settings, Report], Iterator[Document]]
    # These say how documents are named.
    has_ids: bool = False  # The records name themselves, so that a name can come again.
    has_line_ids: bool = False
    counts_repeated_ids: bool = True
    file_of: Callable[[str, Settings], str | None] = lambda name, settings: None
    # These say whether a task can start in the middle of a file.
    is_whole_file: bool = False  # A file is one document, whose markup could be cut in two.
    can_split: bool = True
    may_span_lines: bool = False  # Only reading a file shows whether it can be split.
    # These say which options and messages go with it.
    has_fields: bool = False
    delimiter: str = ""  # It stands between the fields of a table.
    suffixes: tuple[str, ...] = ()  # Such files are probably meant to be read so.
    if_no_record: str = ""  # With this error, an input without any record is refused.


KINDS = {
    "files": Kind(
        read_file,
        counts_repeated_ids=False,
        file_of=lambda name, settings: name,
        is_whole_file=True,
    ),
    "lines": Kind(read_lines, has_line_ids=True, file_of=file_of_line),
    "tsv": Kind(read_tsv, has_ids=True, has_fields=True, delimiter="\t", suffixes=(".tsv",)),
    "csv": Kind(
        read_csv, has_ids=True, can_split=False, has_fields=True, delimiter=",", suffixes=(".csv",)
    ),
    "jsonl": Kind(
        read_jsonl,
        has_ids=True,
        may_span_lines=True,
        has_fields=True,
        suffixes=(".jsonl", ".ndjson"),
    ),
    "calls": Kind(
        read_calls, has_ids=True, counts_repeated_ids=False, if_no_record="the input has no call"
    ),
}
KIND_OF_SUFFIX = {ending: name for name, kind in KINDS.items() for ending in kind.suffixes}


def input_kind(settings: Settings) -> Kind:
    return KINDS[settings.input]


def read_documents(source: Source, settings: Settings, report: Report) -> Iterator[Document]:
    if source.start and (reason := needs_whole_files(settings, knows_lines=bool(source.line))):
        raise NeedsWholeFile(reason)
    kind = input_kind(settings)
    if kind.is_whole_file and not settings.strip_html:
        suggest_option(source.name, report)
    return kind.read(source, settings, report)


def suggest_option(name: str, report: Report) -> None:
    """Some files are seldom meant to be indexed as plain text."""
    ending = suffix(name)
    if ending in COMPRESSIONS:
        ending = suffix(os.path.splitext(name)[0])
    if ending in KIND_OF_SUFFIX:
        option = f"--input {KIND_OF_SUFFIX[ending]}"
        report.hint(f"each {ending} file is one document; for one in each record, add {option}")
    elif ending in (".html", ".htm"):
        report.hint("the tags of HTML files are indexed too; see --strip-html")


def needs_whole_files(settings: Settings, knows_lines: bool) -> str | None:
    """The option, if any, that a mapper starting in the middle of a file could not honour."""
    kind = input_kind(settings)
    lacks_line_numbers = kind.has_line_ids and not knows_lines
    has_state = codecs.lookup(settings.encoding).name.startswith(ENCODINGS_WITH_STATE)
    reasons = {
        "--positions": settings.positions and not has_separate_records(settings),
        "--ngram": settings.ngram > 1,
        f"--input {settings.input}": lacks_line_numbers or not kind.can_split,
        "--header": settings.header,
        "--backslash-escapes": settings.backslash_escapes,
        "--strip-html": settings.strip_html and kind.is_whole_file,
        "--mapper": settings.mapper,
        "--combiner": settings.combiner,
        f"--encoding {settings.encoding}": has_state or not is_like_ascii(settings.encoding),
    }
    for option, applies in reasons.items():
        if applies:
            return option
    return None


def has_separate_records(settings: Settings) -> bool:
    """Whether each record should be a document of its own. Our reducer notices if it is not."""
    if input_kind(settings).is_whole_file or settings.reducer:
        return False
    return not settings.doc_pattern and not line_ids_repeat(settings)


def names_repeat(settings: Settings) -> bool:
    """Whether two files or records may get one name."""
    return bool(settings.doc_pattern) or input_kind(settings).has_ids or line_ids_repeat(settings)
