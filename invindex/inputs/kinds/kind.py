"""What a kind of --input is, which kinds there are, and how a text file is read by its kind.

A new kind is a class in a module of its own, and a row in KINDS.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from enum import Enum, auto
from functools import lru_cache
from importlib import import_module
from typing import IO, Iterable, Iterator, NamedTuple

from invindex.inputs import extras
from invindex.inputs.bytes.compression import suffix, unpacked_name
from invindex.inputs.bytes.streams import peek
from invindex.inputs.documents import Document, Source, as_fields, label_of
from invindex.inputs.records import Record, as_documents
from invindex.inputs.report import Report, Unreadable
from invindex.settings import Settings

BEFORE_MARKUP = rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?"
MEDIAWIKI_START = rb"<mediawiki\b|(?:\xff\xfe|\xfe\xff\0)<\0m\0e\0d\0i\0a\0w"
# This is some headers, of which one is found only in mail. An mbox or .emlx has a line before.
MAIL_START = (
    rb"(?:\xef\xbb\xbf)?(?:From .*\n|[0-9]+ *\r?\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*){0,40}?"
    rb"(?i:From:.*(?:@| at )|Received:|Message-ID:|Return-Path:)"
)

FOR_HTML = (
    "the tags of HTML files are indexed too; see --strip-html. It takes every file for HTML, so"
    " index other files apart, with --include or --exclude, and search both with --also"
)


class Known(NamedTuple):
    """Where a kind is, and how its files look. Such files are probably meant to be read so."""

    module: str
    suffixes: tuple[str, ...] = ()
    signature: bytes = b""  # This pattern matches their first bytes.


KINDS = {
    "files": Known("files"),
    "lines": Known("lines"),
    "tsv": Known("delimited", (".tsv",)),
    "csv": Known("delimited", (".csv",)),
    "jsonl": Known("jsonl", (".jsonl", ".ndjson")),
    "calls": Known("calls"),
    "trec": Known("trec", (".trec",), BEFORE_MARKUP + rb"(?i:<doc>\s*<)"),
    "wikipedia": Known("wikipedia", (), BEFORE_MARKUP + MEDIAWIKI_START),
    "xml": Known("xml", (".xml",), rb"\xff\xfe<\0|\xfe\xff\0<|(?:\xef\xbb\xbf)?<\?xml"),
    "mail": Known("mail", (".mbox", ".eml", ".emlx"), MAIL_START),
    "warc": Known("warc", (), rb"WARC/\d"),
    "parquet": Known("parquet", (), rb"PAR1[\0-\x1f]"),
}
KIND_OF_SUFFIX = {ending: name for name, known in KINDS.items() for ending in known.suffixes}


class Splits(Enum):
    """Where a task can start in the middle of a file."""

    AT_ANY_LINE = auto()
    IF_RECORDS_ARE_LINES = auto()  # Only reading a file shows whether they are.
    AT_OUR_CUTS = auto()  # Hadoop knows neither a line's number, nor where a record starts.
    NEVER = auto()
    BINARY = auto()  # Hadoop's reader of lines would even damage a whole file.


class Kind(ABC):
    options: tuple[str, ...] = ("--field",)  # It takes these, of those that depend on the kind.
    # One record may lack what these name, but the run fails if all records do.
    checked_options: tuple[str, ...] = ()
    splits = Splits.AT_ANY_LINE
    is_whole_file = False  # A file is one document, whose markup could be cut in two.
    has_ids = False  # The records name themselves. Without ids, a --field is a pattern.
    counts_repeated_ids = True
    has_own_markup = False  # The reader takes it off, so --strip-html has nothing to do.
    has_own_charsets = False  # Each record declares one, so the file must be like ASCII.
    fields: tuple[str, ...] = ()  # Its documents have these without any --field.
    package = ""  # It needs this one of the extra `corpora`.
    parser_memory = 0  # That takes this many bytes, which the postings cannot have.
    if_no_record = ""  # With this error, an input without any record is refused.

    @abstractmethod
    def read(self, source: Source, settings: Settings, report: Report) -> Iterator[Document]: ...

    def starts(self, file: IO[bytes], settings: Settings) -> Iterator[tuple[int, int]] | None:
        """Where records span lines, give each byte at which a task may start, with its line."""
        return None

    def file_of(self, name: str, settings: Settings) -> str | None:
        """Return the file that has a document, if the document's name tells that."""
        return None

    def joins_records(self, settings: Settings) -> bool:
        """Whether an option may give several files or records one name."""
        return bool(settings.doc_pattern)


class RecordKind(Kind):
    """Its records name themselves. Those that cannot are counted."""

    options: tuple[str, ...] = ("--field", "--id-field", "--text-field")
    has_ids = True
    may_be_misread = True  # A file of mostly bad records then shows a wrong option.

    @abstractmethod
    def parse(self, source: Source, settings: Settings, report: Report) -> Iterator[Record]: ...

    def read(self, source: Source, settings: Settings, report: Report) -> Iterator[Document]:
        if self.package:
            extras.load(self.package, f"--input {settings.input}")
        records = self.parse(source, settings, report)
        return as_documents(records, source, settings, report, self.may_be_misread)


@lru_cache(None)
def kind_named(name: str) -> Kind:
    """A task imports only the kind that it reads. The class has the kind's name."""
    module = import_module(f"{__package__}.{KINDS[name].module}")
    kind: Kind = getattr(module, name.title())()
    return kind


def input_kind(settings: Settings) -> Kind:
    return kind_named(settings.input)


def has_signature(head: bytes, settings: Settings) -> bool:
    signature = KINDS[settings.input].signature
    return bool(signature and re.match(signature, head))


def field_names(settings: Settings) -> list[str]:
    """A --field takes the place of the usual one of that name, in any case."""
    names = [*input_kind(settings).fields, *(field.name for field in as_fields(settings.field))]
    return list({name.casefold(): name for name in names}.values())


def has_store(settings: Settings) -> bool:
    """Whether the index keeps fields or text beside its parts."""
    return settings.store or bool(field_names(settings))


def checked_labels(settings: Settings) -> dict[str, bool]:
    """Return the options that should match in some file. Each says whether the run fails if not.

    A pattern may rightly match nothing, as in the log of a day without errors.
    """
    kind = input_kind(settings)
    labels = {}
    for tag in settings.record:
        labels[label_of("--record", tag)] = True
    if "--id-field" in kind.checked_options and settings.id_field:
        labels[label_of("--id-field", settings.id_field)] = True
    for field in as_fields(settings.field):
        labels[field.label] = kind.has_ids
    if "--text-field" in kind.checked_options:
        for path in settings.text_field:
            labels[label_of("--text-field", path)] = True
    if settings.delete:
        labels[label_of("--delete", settings.delete)] = False
    return labels


def names_repeat(settings: Settings) -> bool:
    """Whether two files or records may get one name."""
    kind = input_kind(settings)
    return kind.has_ids or kind.joins_records(settings)


def reducers_count_names(settings: Settings, has_further_passes: bool) -> bool:
    """Whether the mapper sends the records of names, which tasks/inverter.py describes."""
    if settings.reducer or (settings.combiner and not settings.positions):
        return False  # Someone's own script would take them for terms.
    return names_repeat(settings) or has_further_passes


# ---- Reading a file ----


def read_documents(source: Source, settings: Settings, report: Report) -> Iterator[Document]:
    kind = input_kind(settings)
    head, blocks = peek(source.blocks, 1)
    source = source._replace(blocks=blocks)
    if kind.is_whole_file and not settings.strip_html:
        suggest_option(source.name, b"" if source.start else head, report)
    documents = kind.read(source, settings, report)
    if settings.strip_html:
        documents = without_html(documents)
    first = FirstText()
    try:
        for document in documents:
            yield document._replace(text=first.watch(document.text))
            if first.is_found:
                break
        yield from documents
    except Unreadable as error:
        report.counters["FILES"] -= 1
        report.skip_unreadable(error, settings.skip_unreadable)
        return
    is_empty = not head and not source.encoding  # A converter sets that, and may write nothing.
    if source.whole and not (first.is_found or is_empty):
        report.skip(report.here("BLANK_FILES"))


class FirstText:
    """Sees whether a file gives anything but white space."""

    is_found = False

    def watch(self, text: Iterable[str]) -> Iterator[str]:
        for block in text:
            if not self.is_found and block.strip():
                self.is_found = True
            yield block


def without_html(documents: Iterator[Document]) -> Iterator[Document]:
    from invindex.inputs.markup.html import strip_html

    for name, text, fields in documents:
        yield Document(name, strip_html(text), fields)


def suggest_option(name: str, head: bytes, report: Report) -> None:
    """Some files are seldom meant to be indexed as plain text."""
    ending = suffix(unpacked_name(name))
    if ending in (".html", ".htm", ".xhtml"):
        report.hint(FOR_HTML)
    elif meant := kind_by_content(head):
        report.hint(
            f"each file that looks like {meant} is one document, indexed as plain text; to read its"
            f" records and their fields, add --input {meant}"
        )
    elif ending in KIND_OF_SUFFIX:
        option = f"--input {KIND_OF_SUFFIX[ending]}"
        report.hint(f"each {ending} file is one document; for one in each record, add {option}")


def kind_by_content(head: bytes) -> str | None:
    match = any_signature().match(head)
    return match.lastgroup if match else None


@lru_cache(None)
def any_signature() -> re.Pattern[bytes]:
    """Every file of a default job meets this, and one pattern is quicker than six."""
    named = [(name.encode(), known.signature) for name, known in KINDS.items() if known.signature]
    return re.compile(b"|".join(b"(?P<%s>%s)" % pair for pair in named))
