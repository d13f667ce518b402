"""From a text file to its documents, by the table of the kinds of input."""

from __future__ import annotations

import codecs
import re
from collections import deque
from typing import Callable, Iterable, Iterator, NamedTuple

from invindex.errors import InputError
from invindex.inputs import json_records, records, tables
from invindex.inputs.decoding import UNREADABLE, decode, split_lines
from invindex.inputs.encodings import is_like_ascii
from invindex.inputs.patterns import compiled
from invindex.inputs.records import Record, Skip
from invindex.inputs.report import NeedsWholeFile, Report, Source, Tally
from invindex.inputs.selection import COMPRESSED
from invindex.inputs.streams import BLOCK, in_blocks
from invindex.settings import Settings

MAX_ID = 4096  # characters
# Two lines cannot get one name from the whole file name, then text that is no digit, then a number.
DISTINCT_LINE_ID = r"[^{}]*\{file\}[^{}]*[^{}\d]\{(line|offset)(:0\d+d?)?\}[^{}]*"


class Kind(NamedTuple):
    read: Callable[[Iterable[str], Source, Settings, Report], Iterator[Record]] | None
    can_split: bool = True
    has_ids: bool = True  # the records name themselves, so that a name can come again
    has_fields: bool = False
    delimiter: str = ""  # between the fields of a table
    suffixes: tuple[str, ...] = ()  # of files that are probably meant to be read so


KINDS = {
    "files": Kind(None, has_ids=False),
    "lines": Kind(records.read_lines, has_ids=False),
    "tsv": Kind(tables.read_tsv, has_fields=True, delimiter="\t", suffixes=(".tsv",)),
    "csv": Kind(
        tables.read_csv, can_split=False, has_fields=True, delimiter=",", suffixes=(".csv",)
    ),
    "jsonl": Kind(json_records.read, has_fields=True, suffixes=(".jsonl", ".ndjson")),
    "calls": Kind(records.read_calls),
}
HINTS = {
    **{
        suffix: f"each {suffix} file is one document; for one in each record, add --input {name}"
        for name, kind in KINDS.items()
        for suffix in kind.suffixes
    },
    **dict.fromkeys([".html", ".htm"], "the tags of HTML files are indexed too; see --strip-html"),
}
HINTED = re.compile(f"({'|'.join(HINTS)})({'|'.join(COMPRESSED)})?\\Z".replace(".", r"\."), re.I)


def needs_whole_files(settings: Settings, knows_lines: bool) -> str | None:
    """The option, if any, that a mapper starting in the middle of a file could not honour."""
    has_state = codecs.lookup(settings.encoding).name.startswith(("iso2022", "utf-7", "hz"))
    is_lines = settings.input == "lines"
    reasons = {
        "--positions": settings.positions,
        "--ngram": settings.ngram > 1,
        f"--input {settings.input}": not KINDS[settings.input].can_split
        or (is_lines and not knows_lines),
        "--header": settings.header,
        "--backslash-escapes": settings.backslash_escapes,
        "--strip-html": settings.strip_html and settings.input == "files",
        "--mapper": settings.mapper,
        f"--encoding {settings.encoding}": has_state or not is_like_ascii(settings.encoding),
    }
    return next((option for option, applies in reasons.items() if applies), None)


def names_repeat(settings: Settings) -> bool:
    lines_differ = re.fullmatch(DISTINCT_LINE_ID, settings.line_id)
    return bool(settings.doc_pattern) or KINDS[settings.input].has_ids or not lines_differ


def document_name(path: str, settings: Settings) -> str:
    if not settings.doc_pattern:
        return path
    match = compiled("--doc-pattern", settings.doc_pattern).search(path)
    if not (match and match[1]):
        raise InputError(f"--doc-pattern finds no name in '{path}'")
    return match[1]


def read_documents(
    source: Source, settings: Settings, report: Report
) -> Iterator[tuple[str, Iterable[str]]]:
    """Yield each document's name and its text in blocks."""
    if source.start and (reason := needs_whole_files(settings, bool(source.line))):
        raise NeedsWholeFile(reason)
    kind = KINDS[settings.input]
    if not kind.read:
        if (hinted := HINTED.search(source.name)) and not settings.strip_html:
            report.hint(HINTS[hinted[1].lower()])
        report.counters["RECORDS"] += not source.start
        yield document_name(source.name, settings), read_text(source, settings, report)
        return
    offsets = Offsets(source)
    if "{offset" in settings.line_id:
        source = source._replace(blocks=offsets.watch(source.blocks))
    file = source.name if kind.has_ids else document_name(source.name, settings)
    lines = split_lines(read_text(source, settings, report))
    for number, name, text in good(
        kind.read(lines, source, settings, report), source, settings, report
    ):
        if kind.has_ids:
            name = document_name(name, settings)
        else:
            name = settings.line_id.format(file=file, line=number, offset=offsets.of(number))
        if len(text) <= BLOCK:
            yield name, (text,)
        else:
            yield name, in_blocks(text)


def good(
    found: Iterator[Record], source: Source, settings: Settings, report: Report
) -> Iterator[tuple[int, str, str]]:
    """Yield each good record's line, id and text. Count the rest, and refuse a file of them."""
    good = bad = 0
    first_bad = ""
    for number, record in found:
        if not isinstance(record, Skip):
            record = checked(*record)
        if not isinstance(record, Skip):
            good += 1
            yield number, record[0], record[1]
            continue
        report.skip(record.counter, f"{source.label}, line {number}: {record.reason}")
        if record.counter in ("BAD_RECORDS", "LINESKIP"):
            bad += 1
            first_bad = first_bad or f"{source.label}, line {number}: {record.reason}"
    report.counters["RECORDS"] += good
    tally = Tally(source.name, source.start, good, bad, first_bad)
    if source.whole:
        refuse_if_mostly_bad(tally, settings)
    elif KINDS[settings.input].has_ids:
        report.pass_on(tally)


def refuse_if_mostly_bad(
    tally: Tally, settings: Settings, locate: Callable[[str], str] = str
) -> None:
    is_calls = settings.input == "calls"  # a log has any number of other lines
    if tally.bad > tally.good and not (is_calls and tally.good):
        first = locate(tally.first_bad)[len(tally.name) :].lstrip(", ")
        bad = f"{tally.bad} of {tally.bad + tally.good} records are bad"
        raise InputError(f"{'no line is a call' if is_calls else bad} ({first})")


def checked(name: str, text: str) -> tuple[str, str] | Skip:
    name = name.strip()
    if not name:
        return Skip("the id is empty")
    if len(name) > MAX_ID:
        return Skip(f"the id has over {MAX_ID} characters")
    if not name.isprintable() and re.search("[\0\udd00-\udfff\ud800-\udc7f]", name):
        return Skip("the id is not readable text")
    return name, text


def read_text(source: Source, settings: Settings, report: Report) -> Iterable[str]:
    encoding = source.encoding or settings.encoding
    text = decoded(source.blocks, encoding, report)
    if settings.skip_unreadable or settings.unreadable_separates:
        return lenient(text, source, settings, report)
    return strict(text, encoding, source.line or 1)


def strict(text: Iterable[str], encoding: str, line: int) -> Iterator[str]:
    for block in text:
        line += block.partition(UNREADABLE)[0].count("\n")
        if UNREADABLE in block:
            advice = "name the file's --encoding, or drop such words with --skip-unreadable"
            raise InputError(f"line {line} has a byte that is not {encoding} text: {advice}")
        yield block


def decoded(blocks: Iterable[bytes], encoding: str, report: Report) -> Iterator[str]:
    previous = "\n"
    try:
        for block in decode(blocks, encoding):
            report.progress()
            if "\ufeff" in block:  # `cat` puts a byte-order mark at the start of any line
                block = (previous + block).replace("\n\ufeff", "\n")[1:]
            previous = block[-1:] or previous
            yield block
    except UnicodeError as error:
        raise InputError(f"it is not {encoding} text ({error}): see --encoding") from None


def lenient(
    text: Iterable[str], source: Source, settings: Settings, report: Report
) -> Iterator[str]:
    """Locate the first bad byte. Its word is dropped later, or else it is a space."""
    counter = "UNREADABLE_WORDS" if settings.skip_unreadable else "UNREADABLE_BYTES"
    line = source.line or 1
    for block in text:
        if line:
            line += block.partition(UNREADABLE)[0].count("\n")
        if UNREADABLE in block:
            if line:
                report.locate(counter, f"{source.label}, line {line}")
            line = 0
            if not settings.skip_unreadable:
                report.counters[counter] += block.count(UNREADABLE)
                block = block.replace(UNREADABLE, " ")
        yield block


class Offsets:
    """The byte at which each line starts, as Hadoop's reader gives it for a key."""

    def __init__(self, source: Source) -> None:
        self.starts = deque([source.start])
        self.number = source.line  # of the line at starts[0]

    def watch(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        offset, after_cr = self.starts[0], False
        for block in filter(None, blocks):
            ends = [offset + found.end() for found in re.finditer(rb"\r\n?|\n", block)]
            if after_cr and block[:1] == b"\n":
                self.starts.pop()
            self.starts += ends
            offset, after_cr = offset + len(block), block[-1:] == b"\r"
            yield block

    def of(self, number: int) -> int:
        while self.number < number and len(self.starts) > 1:
            self.starts.popleft()
            self.number += 1
        return self.starts[0]
