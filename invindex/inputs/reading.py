"""Reads a text file by its kind, and suggests another kind if the file looks like one."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Iterable, Iterator

from invindex.inputs.documents import Document, Source
from invindex.inputs.kinds import KIND_OF_SUFFIX, KINDS, input_kind, needs_whole_files
from invindex.inputs.report import NeedsWholeFile, Report, Unreadable
from invindex.inputs.streams import peek
from invindex.inputs.unpacking import suffix, unpacked_name
from invindex.settings import Settings

FOR_HTML = (
    "the tags of HTML files are indexed too; see --strip-html. It takes every file for HTML, so"
    " index other files apart, with --include or --exclude, and search both with --also"
)


def read_documents(source: Source, settings: Settings, report: Report) -> Iterator[Document]:
    if source.start and (reason := needs_whole_files(settings, knows_lines=bool(source.line))):
        raise NeedsWholeFile(reason)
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
    from invindex.inputs.markup import strip_html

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
    named = [(name.encode(), kind.signature) for name, kind in KINDS.items() if kind.signature]
    return re.compile(b"|".join(b"(?P<%s>%s)" % pair for pair in named))
