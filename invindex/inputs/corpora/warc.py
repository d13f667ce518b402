"""--input warc: each page that a crawl has fetched is a document. warcio parses the headers.

Its own iterator does not notice a file that is cut off, and loses its way after a wrong length.
"""

from __future__ import annotations

import io
import re
from contextlib import suppress
from typing import Iterable, Iterator

from warcio.recordloader import ArcWarcRecordLoader
from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParser

from invindex.errors import InputError
from invindex.inputs.corpora.http_bodies import LARGEST_PAGE
from invindex.inputs.corpora.pages import Fetch, content_of
from invindex.inputs.documents import Source
from invindex.inputs.records import Record, Skip
from invindex.inputs.report import Report, Unreadable
from invindex.settings import Settings

LONGEST_HEADERS = 1_000_000  # This is in bytes.
WITH_CONTENT = ("response", "resource", "conversion")
# Crawlers keep their own logs and lookups under such addresses.
NOT_FETCHED = ("metadata:", "urn:", "dns:", "whois:", "ntp:")
START = b"WARC/"
NEXT_RECORD = re.compile(rb"WARC/\d\.\d\d?\r?\n[\w-]+:")
BLANK_LINE = re.compile(rb"\n\r?\n")
NOT_BLANK = re.compile(rb"\S")
OVERLAP = 100  # No match of those patterns is longer.
WRONG_LENGTH = "it does not end where its Content-Length says"


class Records:
    """Cuts a file into records. The length of each is believed if the next one follows there."""

    def __init__(self, blocks: Iterable[bytes], report: Report) -> None:
        self.blocks = iter(blocks)
        self.report = report
        self.buffer = bytearray()
        self.number = 0

    def __iter__(self) -> Iterator[tuple[StatusAndHeaders, bytes, str]]:
        """Yield the headers, the start of the content, and any flaw."""
        parser = StatusAndHeadersParser([START.decode()], verify=False)
        while (start := self.find(NOT_BLANK, LARGEST_PAGE)) is not None:
            self.take(start)
            self.number += 1
            self.fill(len(START))
            if self.number == 1 and not self.buffer.startswith(START):
                raise Unreadable("it is not a WARC file")
            end = self.find(BLANK_LINE, LONGEST_HEADERS)
            if end is None:
                raise self.error("it ends within its headers: is the file cut off?")
            headers = parser.parse(io.BytesIO(self.take(end + 1)))
            self.take(self.buffer.index(b"\n") + 1)
            length = headers.get_header("Content-Length", "").strip()
            is_number = re.fullmatch("[0-9]{1,18}", length)
            yield (headers, *self.content(int(length) if is_number else 0))

    def content(self, length: int) -> tuple[bytes, str]:
        if length > LARGEST_PAGE:
            return self.start_of_large_content(length), ""
        if self.is_end_of_record(length):
            return self.take(length), ""
        end = self.find(NEXT_RECORD, LARGEST_PAGE + LONGEST_HEADERS)
        if end is None and len(self.buffer) < length:
            raise self.cut_off(len(self.buffer), length)
        return self.take(len(self.buffer) if end is None else end).rstrip(b"\r\n"), WRONG_LENGTH

    def is_end_of_record(self, at: int) -> bool:
        self.fill(at + OVERLAP)
        following = self.buffer[at : at + OVERLAP].lstrip()[: len(START)]
        return len(self.buffer) >= at and START.startswith(following)

    def start_of_large_content(self, length: int) -> bytes:
        self.fill(LARGEST_PAGE + 1)
        start = self.take(LARGEST_PAGE + 1)
        size = len(start)
        while size < length:
            if not self.fill(1):
                raise self.cut_off(size, length)
            size += len(self.take(length - size))
        if not self.is_end_of_record(0):
            self.take(self.find(NEXT_RECORD, LARGEST_PAGE) or len(self.buffer))
        return start

    def fill(self, size: int) -> bool:
        """Read until the buffer has so many bytes. Return whether the file had them."""
        while len(self.buffer) < size:
            block = next(self.blocks, None)
            if block is None:
                return False
            self.buffer += block
            self.report.progress()
        return True

    def take(self, size: int) -> bytes:
        taken = bytes(self.buffer[:size])
        del self.buffer[:size]
        return taken

    def find(self, pattern: re.Pattern[bytes], limit: int) -> int | None:
        searched = 0
        while not (found := pattern.search(self.buffer, searched)):
            if len(self.buffer) > limit:
                raise self.error(f"it goes on for over {limit:,} bytes, the limit: is it damaged?")
            searched = max(0, len(self.buffer) - OVERLAP)
            if not self.fill(len(self.buffer) + 1):
                return None
        return found.start()

    def cut_off(self, size: int, length: int) -> InputError:
        return self.error(f"it has {size:,} of its {length:,} bytes: is the file cut off?")

    def error(self, problem: str) -> InputError:
        return InputError(f"record {self.number}: {problem}")


def parse(source: Source, settings: Settings, report: Report) -> Iterator[Record]:
    loader = ArcWarcRecordLoader(verify_http=False)
    for headers, content, flaw in Records(source.blocks, report):
        kind = headers.get_header("WARC-Type")
        # Some releases of wget put the address into brackets.
        address = headers.get_header("WARC-Target-URI", "").strip("<>").replace(" ", "%20")
        if kind == "revisit":
            yield 0, Skip(f"{address}: it had not changed", "FAILED_FETCHES")
        elif not kind:
            yield 0, Skip(f"{address}: it has no WARC-Type")
        elif kind in WITH_CONTENT and not address.startswith(NOT_FETCHED):
            body = io.BytesIO(content)
            http = None
            with suppress(EOFError):
                http = loader.load_http_headers(kind, address, body, None)
            fetch = Fetch(address, headers, http, body.read(), len(content) > LARGEST_PAGE, flaw)
            yield 0, content_of(fetch, settings, report)
