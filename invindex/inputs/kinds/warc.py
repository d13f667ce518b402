"""--input warc: each page that a crawl has fetched is a document. warcio parses the headers.

Its own iterator does not notice a file that is cut off, and loses its way after a wrong length.
"""

from __future__ import annotations

import io
import re
import zlib
from contextlib import suppress
from typing import TYPE_CHECKING, Iterable, Iterator, NamedTuple
from urllib.parse import urlsplit

from invindex.errors import InputError
from invindex.inputs import extras
from invindex.inputs.bytes.compression import (
    COMPRESSIONS,
    Decompressor,
    Method,
    compression_of,
    for_deflate,
    unpack_streams,
)
from invindex.inputs.bytes.streams import BLOCK
from invindex.inputs.bytes.text import CONTROL_BYTES, MAX_LINE, marked_encoding
from invindex.inputs.documents import Source, kept_fields
from invindex.inputs.kinds.kind import RecordKind, Splits
from invindex.inputs.markup.charsets import (
    CHARSET,
    as_text,
    codec_for_page,
    codec_in_page,
    with_bad_bytes_noted,
)
from invindex.inputs.markup.html import Tag, shown_text, tokens
from invindex.inputs.records import Content, Record, Skip, name_by_header, too_large
from invindex.inputs.report import Report, Unreadable
from invindex.settings import Settings

if TYPE_CHECKING:
    from warcio.statusandheaders import StatusAndHeaders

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

HTML = ("text/html", "application/xhtml+xml")
PLAIN = ("text/plain", "text/markdown")
HEAD = 1024  # These bytes show what a page is, if its server does not say.

LARGEST_PAGE = MAX_LINE  # This is in bytes.
MOST_CODINGS = 4
SMALL_STEP = 32  # Damage loses all that its step has unpacked, so a second try takes small ones.
FIRST_CHUNK = re.compile(rb"[0-9a-fA-F]+ *(?:;.*)?\r\n")
LAST_CHUNK = re.compile(rb"(?m)^0+ *(?:;.*)?\r?$")
TRAILER = 1000  # The last chunk is within this many bytes of the end.


class Warc(RecordKind):
    options = ("--field", "--id-field")
    checked_options = ("--id-field",)
    splits = Splits.BINARY
    may_be_misread = False
    has_own_markup = True
    has_own_charsets = True
    fields = ("title", "date", "host")
    package = "warcio"

    def parse(self, source: Source, settings: Settings, report: Report) -> Iterator[Record]:
        from warcio.recordloader import ArcWarcRecordLoader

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
                fetch = Fetch(
                    address, headers, http, body.read(), len(content) > LARGEST_PAGE, flaw
                )
                yield 0, content_of(fetch, settings, report)


class Records:
    """Cuts a file into records. The length of each is believed if the next one follows there."""

    def __init__(self, blocks: Iterable[bytes], report: Report) -> None:
        self.blocks = iter(blocks)
        self.report = report
        self.buffer = bytearray()
        self.number = 0

    def __iter__(self) -> Iterator[tuple[StatusAndHeaders, bytes, str]]:
        """Yield the headers, the start of the content, and any flaw."""
        from warcio.statusandheaders import StatusAndHeadersParser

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
        """Read until the buffer has `size` bytes. Return whether the file had them."""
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


# ---- The text and the fields of one page ----


class Fetch(NamedTuple):
    address: str
    warc: StatusAndHeaders
    http: StatusAndHeaders | None
    body: bytes
    is_too_large: bool
    flaw: str

    def header(self, name: str) -> list[str]:
        """Return the values of a header of the record, or else of the server's answer."""
        for headers in filter(None, [self.warc, self.http]):
            values = [value for key, value in headers.headers if key.lower() == name.lower()]
            if values:
                return values
        return []

    def header_names(self) -> list[str]:
        both = filter(None, [self.warc, self.http])
        return [key for headers in both for key, _ in headers.headers]

    def http_header(self, name: str) -> str:
        value: str = self.http.get_header(name, "") if self.http else ""
        return value.strip().lower()

    @property
    def content_type(self) -> str:
        if self.http:
            return self.http_header("Content-Type")
        return "".join(self.header("Content-Type")[:1]).lower()


def content_of(fetch: Fetch, settings: Settings, report: Report) -> Content:
    address = fetch.address
    if fetch.http and not fetch.http.get_statuscode().startswith("2"):
        return Skip(f"{address}: {fetch.http.statusline[:80]}", "FAILED_FETCHES")
    media_type = re.split("[;, ]", fetch.content_type)[0]
    if media_type and media_type not in HTML + PLAIN:
        return Skip(f"{address}: {media_type[:80]}", "NOT_PAGES")
    try:
        body, flaw = decoded(body_as_sent(fetch), fetch.http_header("Content-Encoding"))
    except InputError as error:
        if not settings.skip_unreadable:
            raise InputError(f"{error}; --skip-unreadable skips such pages") from None
        return Skip(f"{address}: {error}")
    if flaw and not body:
        return Skip(f"{address}: {flaw}")
    charset = CHARSET.search(fetch.content_type)
    codec = marked_encoding(body) or codec_for_page(charset[1] if charset else "")
    if is_binary(body[:HEAD], codec):
        return Skip(f"{address}: it is not text", "NOT_PAGES")
    if fetch.is_too_large or len(body) > LARGEST_PAGE:
        return too_large(f"the page {address}", LARGEST_PAGE, settings)

    if media_type in HTML or (not media_type and body[:HEAD].lstrip().startswith(b"<")):
        page = as_text(body, codec or codec_in_page(body) or settings.encoding)
        title = title_of(page)
        text = shown_text(page)
    else:
        text = as_text(body, codec or settings.encoding)
        # The text that a WET file has extracted starts with the page's title.
        title = text.partition("\n")[0] if fetch.header("WARC-Type") == ["conversion"] else ""
    usual = {"title": [title], "date": fetch.header("WARC-Date"), "host": [host_of(address)]}
    fields = kept_fields(settings, report, fetch.header, fetch.header_names, usual)
    if flaw:
        report.skip(report.here("FLAWED_PAGES", f"{address}: {flaw}"))
    name = name_by_header(address, fetch.header, fetch.header_names, settings, report)
    return name, with_bad_bytes_noted(text, report.here("", address), settings, report), fields


def body_as_sent(fetch: Fetch) -> Body:
    body = Body(fetch.body)
    length = fetch.http_header("Content-Length")
    if "chunked" in fetch.http_header("Transfer-Encoding"):
        body = without_chunks(fetch.body)
    elif re.fullmatch("[0-9]{1,18}", length) and len(fetch.body) < int(length):
        body = Body(fetch.body, f"it has {len(fetch.body):,} of its {int(length):,} bytes")
    if fetch.header("WARC-Truncated"):
        body = Body(body.data, "the crawler has kept only its start")
    return Body(body.data, fetch.flaw or body.flaw)


def is_binary(head: bytes, codec: str | None) -> bool:
    """Servers call many pictures and PDFs HTML. A stray NUL is found in real pages too."""
    is_wide = (codec or "").startswith(("utf-16", "utf-32"))
    return head.startswith(b"%PDF-") or (
        b"\0" in head and b"<html" not in head.lower() and not is_wide
    )


def title_of(page: str) -> str:
    pieces: list[str] | None = None
    for token in tokens([page]):
        if not isinstance(token, Tag):
            if pieces is not None:
                pieces.append(token)
        elif pieces is not None or token.name == "svg":  # A drawing has titles of its own.
            break
        elif token.name == "title":
            pieces = []
    return " ".join("".join(pieces or []).split())


def host_of(address: str) -> str:
    with suppress(ValueError):
        return urlsplit(address).hostname or ""
    return ""


# ---- The chunks and the compression in which a server has sent a page ----


class Body(NamedTuple):
    data: bytes
    flaw: str = ""


class BrotliDecompressor:
    unused_data = b""

    def __init__(self) -> None:
        import brotli

        self.inner = brotli.Decompressor()

    @property
    def eof(self) -> bool:
        return bool(self.inner.is_finished())

    def decompress(self, data: bytes, max_length: int) -> bytes:
        return bytes(self.inner.process(data, output_buffer_limit=max_length))


def for_brotli() -> tuple[Decompressor, type[Exception]]:
    extras.load("brotli", "a page in Brotli")
    import brotli

    return BrotliDecompressor(), brotli.error


def for_bare_deflate() -> tuple[Decompressor, type[Exception]]:
    return zlib.decompressobj(-zlib.MAX_WBITS), zlib.error


def without_chunks(data: bytes) -> Body:
    """Many crawlers have joined the chunks, and kept the header that announces them."""
    from warcio.bufferedreaders import ChunkedDataReader

    if not FIRST_CHUNK.match(data):
        return Body(data)
    joined = ChunkedDataReader(io.BytesIO(data)).read()
    is_whole = LAST_CHUNK.search(data, max(0, len(data) - TRAILER))
    return Body(joined, "" if is_whole else "its last chunk is missing")


def decoded(body: Body, content_encoding: str) -> Body:
    """Raises InputError if this Python lacks the package for an encoding."""
    for coding in reversed(content_encoding.split(",")[:MOST_CODINGS]):
        if len(body.data) > LARGEST_PAGE:
            break
        data, flaw = without_coding(body.data, coding.strip())
        body = Body(data, flaw or body.flaw)
    return body


def without_coding(data: bytes, coding: str) -> Body:
    """Crawlers often unpack a page and keep the header, so the bytes have the last word."""
    method = COMPRESSIONS.get(compression_of(data))
    if not method and coding == "br":
        method = for_brotli
    elif not method and coding == "deflate":
        has_header = data[:1] in b"(8HXhx" and int.from_bytes(data[:2], "big") % 31 == 0
        method = for_deflate if has_header else for_bare_deflate
    if method:
        method()  # A package that is missing is no flaw of the page.
        body = unpacked(data, method, BLOCK)
        if not body.flaw:
            return body
    is_packed = re.search(CONTROL_BYTES, data[:BLOCK])
    if method and is_packed:
        return unpacked(data, method, SMALL_STEP)
    if is_packed and coding in ("gzip", "x-gzip", "zstd", "compress", "sdch", "dcb", "dcz"):
        return Body(b"", f"its {coding} cannot be unpacked")
    return Body(data)


def unpacked(data: bytes, method: Method, step: int) -> Body:
    pieces = (data[at : at + step] for at in range(0, len(data), step))
    page = bytearray()
    try:
        for block in unpack_streams(pieces, method):
            page += block
            if len(page) > LARGEST_PAGE:
                break
    except InputError as error:
        return Body(bytes(page), str(error))
    return Body(bytes(page))
