"""Undoes the chunks and the compression in which a server has sent a page, as far as it can."""

from __future__ import annotations

import io
import re
import zlib
from typing import NamedTuple

from invindex.errors import InputError
from invindex.inputs import extras
from invindex.inputs.decoding import MAX_LINE
from invindex.inputs.not_text import CONTROL_BYTES
from invindex.inputs.streams import BLOCK
from invindex.inputs.unpacking import (
    COMPRESSIONS,
    Decompressor,
    Method,
    compression_of,
    for_deflate,
    unpack_streams,
)

LARGEST_PAGE = MAX_LINE  # This is in bytes.
MOST_CODINGS = 4
SMALL_STEP = 32  # Damage loses all that its step has unpacked, so a second try takes small ones.
FIRST_CHUNK = re.compile(rb"[0-9a-fA-F]+ *(?:;.*)?\r\n")
LAST_CHUNK = re.compile(rb"(?m)^0+ *(?:;.*)?\r?$")
TRAILER = 1000  # The last chunk is within so many bytes of the end.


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
