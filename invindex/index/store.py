"""OUTPUT/.invindex/documents-NNNNN.gz, which docs/stored-format.md specifies.

A file is a row of gzip members, called blocks here. Each holds whole lines of JSON, so search
unpacks only the block that has a document.
"""

from __future__ import annotations

import json
import zlib
from typing import IO, Iterator, NamedTuple

from invindex.index.manifest import an_object, of_type, strings

BLOCK_TEXT = 1 << 16  # A block ends once it has this many bytes of lines.
LARGEST_BLOCK = 1 << 28  # Only damage can make a larger one.
GZIP = zlib.MAX_WBITS + 16
LEVEL = 4
READ_AT_ONCE = 1 << 15
ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False)


class StoredLine(NamedTuple):
    """One line."""

    doc: str
    text: str | None
    fields: dict[str, list[str]] | None  # A line without them is not the last of its record.
    source: tuple[str, int] | None  # It names the file and the byte where it and the next begin.


def file_name(task: int) -> str:
    return f"documents-{task:05}.gz"


class BlockWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.lines = bytearray()
        self.checksum = 0

    def add(self, line: dict[str, object]) -> None:
        # A byte of a file's name that is not UTF-8 becomes an escape of JSON.
        self.lines += ENCODER.encode(line).encode("utf-8", "backslashreplace")
        self.lines += b"\n"
        if len(self.lines) >= BLOCK_TEXT:
            self.end_block()

    def end_block(self) -> None:
        packer = zlib.compressobj(LEVEL, zlib.DEFLATED, GZIP)
        self.file.write(packer.compress(self.lines) + packer.flush())
        self.checksum = zlib.crc32(self.lines, self.checksum)
        self.lines.clear()


def read_blocks(file: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Yield each block as it is stored, and unpacked. Raises ValueError for damage."""
    data = b""
    while data := data or file.read(READ_AT_ONCE):
        unpacker = zlib.decompressobj(GZIP)
        packed = bytearray()
        lines = bytearray()
        while not unpacker.eof:
            if not data or len(lines) > LARGEST_BLOCK:
                raise ValueError("a block does not end")
            try:
                lines += unpacker.decompress(data)
            except zlib.error as error:
                raise ValueError(error) from None
            packed += data[: len(data) - len(unpacker.unused_data)]
            data = unpacker.unused_data if unpacker.eof else file.read(READ_AT_ONCE)
        yield bytes(packed), bytes(lines)


def unpack_block(packed: bytes) -> list[bytes]:
    return zlib.decompress(packed, GZIP).splitlines()


def as_stored_line(line: bytes) -> StoredLine:
    """Raises ValueError for a line that is not of this format."""
    try:
        found = an_object(json.loads(line.decode()))
        text = of_type(str, found["text"]) if "text" in found else None
        fields = None
        if "fields" in found:
            fields = {name: strings(values) for name, values in an_object(found["fields"]).items()}
        source = None
        if "source" in found:
            file, start = of_type(list, found["source"])
            source = of_type(str, file), of_type(int, start)
        return StoredLine(of_type(str, found["doc"]), text, fields, source)
    except (KeyError, TypeError, RecursionError) as error:
        raise ValueError(error) from None
