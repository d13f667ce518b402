"""--input warc: each page that a crawl has fetched is a document. warcio parses the file."""

from __future__ import annotations

import io
import re
from contextlib import suppress
from typing import Iterable, Iterator

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord

from invindex.errors import InputError
from invindex.inputs.corpora.pages import LARGEST_PAGE, Fetch, content_of
from invindex.inputs.documents import Source
from invindex.inputs.records import Record, Skip
from invindex.inputs.report import Report, Unreadable
from invindex.inputs.streams import as_stream, blocks_of
from invindex.settings import Settings

LONGEST_HEADERS = 1_000_000  # This is in bytes.
WITH_CONTENT = ("response", "resource", "conversion")
# Crawlers keep their own logs and lookups under such addresses.
NOT_FETCHED = ("metadata:", "urn:", "dns:", "whois:", "ntp:")


class Progress:
    """Says how far the file has been read, and ends headers that go on for ever."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.record = 1
        self.in_headers: int | None = 0  # So many bytes have come since the last record ended.

    def watch(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self.report.progress()
            if self.in_headers is not None:
                if self.in_headers > LONGEST_HEADERS:
                    raise self.error(f"its headers have over {LONGEST_HEADERS:,} bytes, the limit")
                self.in_headers += len(block)
            yield block

    def error(self, problem: str) -> InputError:
        return InputError(f"record {self.record}: {problem}")


def parse(source: Source, settings: Settings, report: Report) -> Iterator[Record]:
    progress = Progress(report)
    records = WARCIterator(as_stream(progress.watch(source.blocks)), no_record_parse=True)
    try:
        for record in records:
            progress.in_headers = None
            block = read_block(record, progress)
            progress.in_headers = 0
            records.read_to_end()
            if records.err_count:
                raise progress.error("it does not end where its Content-Length says")
            address = record.rec_headers.get_header("WARC-Target-URI", "")
            if record.rec_type == "revisit":
                yield 0, Skip(f"{address}: it had not changed", "FAILED_FETCHES")
            elif record.rec_type in WITH_CONTENT and not address.startswith(NOT_FETCHED):
                body = io.BytesIO(block)
                http = None
                with suppress(EOFError):
                    http = records.loader.load_http_headers(record.rec_type, address, body, None)
                fetch = Fetch(address, record.rec_headers, http, body, len(block) > LARGEST_PAGE)
                yield 0, content_of(fetch, settings, report)
            progress.record += 1
    except ArchiveLoadFailed:
        if progress.record == 1:
            raise Unreadable("it is not a WARC file") from None
        raise progress.error("it does not start with WARC/1.0: is the file damaged?") from None


def read_block(record: ArcWarcRecord, progress: Progress) -> bytes:
    """Return the start of a record's content. warcio itself does not notice a file that is cut."""
    length = record.rec_headers.get_header("Content-Length", "")
    if not re.fullmatch(r"\s*[0-9]{1,18}\s*", length):
        raise progress.error("it has no Content-Length: is the file cut off?")
    block: bytes = record.raw_stream.read(LARGEST_PAGE + 1)
    size = len(block) + sum(map(len, blocks_of(record.raw_stream)))
    if size < int(length):
        raise progress.error(f"it has {size:,} of its {int(length):,} bytes: is the file cut off?")
    return block
