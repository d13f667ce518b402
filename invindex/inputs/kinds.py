"""The kinds of --input. All that differs between them is in their rows."""

from __future__ import annotations

import codecs
import re
from importlib import import_module
from types import ModuleType
from typing import IO, Callable, Iterator, NamedTuple

from invindex.inputs import extras
from invindex.inputs.calls import read_calls
from invindex.inputs.delimited import read_csv, read_tsv
from invindex.inputs.documents import Document, Source, read_file
from invindex.inputs.encodings import is_like_ascii
from invindex.inputs.fields import as_fields, label_of
from invindex.inputs.json_records import read_jsonl
from invindex.inputs.lines import file_of_line, line_ids_repeat, read_lines
from invindex.inputs.records import as_documents
from invindex.inputs.report import Report
from invindex.settings import Settings

ENCODINGS_WITH_STATE = ("iso2022", "utf-7", "hz")
BEFORE_MARKUP = rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?"
# This is some headers, of which one is found only in mail. An mbox or .emlx has a line before.
MAIL_START = (
    rb"(?:\xef\xbb\xbf)?(?:From .*\n|[0-9]+ *\r?\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*){0,40}?"
    rb"(?i:From:.*(?:@| at )|Received:|Message-ID:|Return-Path:)"
)

Reader = Callable[[Source, Settings, Report], Iterator[Document]]


class Kind(NamedTuple):
    read: Reader
    # These say how documents are named.
    has_ids: bool = False  # The records name themselves, so that a name can come again.
    has_line_ids: bool = False
    counts_repeated_ids: bool = True
    file_of: Callable[[str, Settings], str | None] = lambda name, settings: None
    # These say whether a task can start in the middle of a file.
    is_whole_file: bool = False  # A file is one document, whose markup could be cut in two.
    can_split: bool = True
    may_span_lines: bool = False  # Only reading a file shows whether it can be split.
    # Where records span lines, this yields the byte and the line at which a task may start.
    starts: Callable[[IO[bytes], Settings], Iterator[tuple[int, int]]] | None = None
    is_binary: bool = False  # Hadoop's reader of lines would damage it.
    # These say which options go with it.
    has_paths: bool = False  # It takes --id-field and --text-field.
    has_headers: bool = False  # It takes --id-field, which names a header.
    has_patterns: bool = False  # The path of a --field is a regular expression.
    takes_fields: bool = True
    takes_record: bool = False
    delimiter: str = ""  # It stands between the fields of a table.
    has_own_markup: bool = False  # The reader takes it off, so --strip-html has nothing to do.
    has_own_charsets: bool = False  # Each record declares one, so the file must be like ASCII.
    # A record without one of its text fields is normal, so only a field that all lack is an error.
    checks_text_fields: bool = False
    fields: tuple[str, ...] = ()  # Its documents have these without any --field.
    package: str = ""  # It needs this one of the extra `corpora`.
    parser_memory: int = 0  # That takes so many bytes, which the postings cannot have.
    # These are for messages.
    suffixes: tuple[str, ...] = ()  # Such files are probably meant to be read so.
    signature: bytes = b""  # So are the files whose first bytes match this pattern.
    if_no_record: str = ""  # With this error, an input without any record is refused.

    def recognises(self, head: bytes) -> bool:
        return bool(self.signature and re.match(self.signature, head))


def read_corpus(source: Source, settings: Settings, report: Report) -> Iterator[Document]:
    """The module in corpora/ that has the name of the kind parses the file."""
    kind = input_kind(settings)
    if kind.package:
        extras.load(kind.package, f"--input {settings.input}")
    records = corpus_module(settings).parse(source, settings, report)
    return as_documents(records, source, settings, report, may_refuse=kind.has_paths)


def starts_in_corpus(file: IO[bytes], settings: Settings) -> Iterator[tuple[int, int]]:
    yield from corpus_module(settings).starts(file, settings)


def corpus_module(settings: Settings) -> ModuleType:
    return import_module(f"invindex.inputs.corpora.{settings.input}")


def file_of_message(name: str, settings: Settings) -> str | None:
    return None if settings.id_field else re.sub(r"#\d+\Z", "", name)


KINDS = {
    "files": Kind(
        read_file,
        counts_repeated_ids=False,
        file_of=lambda name, settings: name,
        is_whole_file=True,
        has_patterns=True,
    ),
    "lines": Kind(read_lines, has_line_ids=True, file_of=file_of_line, has_patterns=True),
    "tsv": Kind(read_tsv, has_ids=True, has_paths=True, delimiter="\t", suffixes=(".tsv",)),
    "csv": Kind(
        read_csv, has_ids=True, can_split=False, has_paths=True, delimiter=",", suffixes=(".csv",)
    ),
    "jsonl": Kind(
        read_jsonl,
        has_ids=True,
        may_span_lines=True,
        has_paths=True,
        suffixes=(".jsonl", ".ndjson"),
    ),
    "calls": Kind(
        read_calls,
        has_ids=True,
        counts_repeated_ids=False,
        takes_fields=False,
        if_no_record="the input has no call",
    ),
    "trec": Kind(
        read_corpus,
        has_ids=True,
        starts=starts_in_corpus,
        has_paths=True,
        takes_record=True,
        checks_text_fields=True,
        fields=("title",),
        suffixes=(".trec",),
        signature=BEFORE_MARKUP + rb"(?i:<doc>\s*<)",
    ),
    "wikipedia": Kind(
        read_corpus,
        has_ids=True,
        can_split=False,
        has_own_markup=True,
        fields=("title", "date"),
        package="mwparserfromhell",
        signature=BEFORE_MARKUP + rb"<mediawiki\b|(?:\xff\xfe|\xfe\xff\0)<\0m\0e\0d\0i\0a\0w",
    ),
    "xml": Kind(
        read_corpus,
        has_ids=True,
        can_split=False,
        has_paths=True,
        takes_record=True,
        checks_text_fields=True,
        suffixes=(".xml",),
        signature=rb"\xff\xfe<\0|\xfe\xff\0<|(?:\xef\xbb\xbf)?<\?xml",
    ),
    "mail": Kind(
        read_corpus,
        has_ids=True,
        file_of=file_of_message,
        starts=starts_in_corpus,
        has_headers=True,
        has_own_markup=True,
        has_own_charsets=True,
        fields=("subject", "from", "to", "cc", "date"),
        suffixes=(".mbox", ".eml", ".emlx"),
        signature=MAIL_START,
    ),
    "warc": Kind(
        read_corpus,
        has_ids=True,
        can_split=False,
        is_binary=True,
        has_headers=True,
        has_own_markup=True,
        has_own_charsets=True,
        fields=("title", "date", "host"),
        package="warcio",
        signature=rb"WARC/\d",
    ),
    "parquet": Kind(
        read_corpus,
        has_ids=True,
        can_split=False,
        is_binary=True,
        has_paths=True,
        checks_text_fields=True,
        package="pyarrow",
        parser_memory=60_000_000,
        signature=rb"PAR1[\0-\x1f]",
    ),
}
KIND_OF_SUFFIX = {ending: name for name, kind in KINDS.items() for ending in kind.suffixes}


def input_kind(settings: Settings) -> Kind:
    return KINDS[settings.input]


def field_names(settings: Settings) -> list[str]:
    """A --field takes the place of the usual one of that name, in any case."""
    names = [*input_kind(settings).fields, *(field.name for field in as_fields(settings.field))]
    return list({name.casefold(): name for name in names}.values())


def checked_labels(settings: Settings) -> dict[str, bool]:
    """Return the options that should match in some file. Each says whether the run fails if not.

    A pattern may rightly match nothing, as in the log of a day without errors.
    """
    kind = input_kind(settings)
    labels = {}
    for tag in settings.record:
        labels[label_of("--record", tag)] = True
    if kind.has_headers and settings.id_field:
        labels[label_of("--id-field", settings.id_field)] = True
    for field in as_fields(settings.field):
        labels[field.label] = not kind.has_patterns
    if kind.checks_text_fields:
        for path in settings.text_field:
            labels[label_of("--text-field", path)] = True
    if settings.delete:
        labels[label_of("--delete", settings.delete)] = False
    return labels


def needs_whole_files(settings: Settings, knows_lines: bool) -> str | None:
    """The option, if any, that a mapper starting in the middle of a file could not honour."""
    kind = input_kind(settings)
    needs_our_cuts = kind.has_line_ids or bool(kind.starts)  # Hadoop cuts at any line.
    has_state = codecs.lookup(settings.encoding).name.startswith(ENCODINGS_WITH_STATE)
    reasons = {
        "--positions": settings.positions and not has_separate_records(settings),
        "--ngram": settings.ngram > 1,
        f"--input {settings.input}": (needs_our_cuts and not knows_lines) or not kind.can_split,
        "--header": settings.header,
        "--backslash-escapes": settings.backslash_escapes,
        "--strip-html": settings.strip_html and kind.is_whole_file,
        "--field": settings.field and kind.is_whole_file,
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


def reducers_count_names(settings: Settings, has_further_passes: bool) -> bool:
    """Whether the mapper sends the records of names, which tasks/inverting.py describes."""
    if settings.reducer or (settings.combiner and not settings.positions):
        return False  # Someone's own script would take them for terms.
    return names_repeat(settings) or has_further_passes
