"""Unpacks gzip, bzip2, xz, Zstandard and Hadoop's deflate, a block at a time.

The standard library's own readers take a damaged second stream for the end of a bzip2 or xz file.
"""

from __future__ import annotations

import os
import zlib
from typing import Callable, Iterable, Iterator, Protocol

from invindex.errors import InputError
from invindex.inputs import extras
from invindex.inputs.streams import BLOCK

GZIP_HEADER = 16  # Added to the window size, this makes zlib read gzip.
ZSTANDARD = ("zstandard", "a .zst file")  # These are the package, and what needs it.


class Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, max_length: int) -> bytes: ...


def for_gzip() -> tuple[Decompressor, type[Exception]]:
    return zlib.decompressobj(zlib.MAX_WBITS + GZIP_HEADER), zlib.error


def for_bzip2() -> tuple[Decompressor, type[Exception]]:
    import bz2  # A Python that was built by hand may lack this module, or lzma.

    return bz2.BZ2Decompressor(), OSError


def for_xz() -> tuple[Decompressor, type[Exception]]:
    import lzma

    return lzma.LZMADecompressor(), lzma.LZMAError


def for_zstandard() -> tuple[Decompressor, type[Exception]]:
    extras.load(*ZSTANDARD)
    from zstandard import ZstdError

    from invindex.inputs.zstd import FrameDecompressor

    return FrameDecompressor(), ZstdError


def for_deflate() -> tuple[Decompressor, type[Exception]]:
    return zlib.decompressobj(), zlib.error


# Each function returns a decompressor for one stream, and the error that damage makes it raise.
COMPRESSIONS: dict[str, Callable[[], tuple[Decompressor, type[Exception]]]] = {
    ".gz": for_gzip,
    ".bz2": for_bzip2,
    ".xz": for_xz,
    ".zst": for_zstandard,
    ".deflate": for_deflate,
}


def suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()


def unpack(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Return a file's blocks, unpacked if its name says that it is compressed."""
    if suffix(name) in COMPRESSIONS:
        return unpack_streams(blocks, suffix(name))
    return iter(blocks)


def unpack_streams(blocks: Iterable[bytes], compression: str) -> Iterator[bytes]:
    """A file may hold several streams, one after another, with zeros as padding after each."""
    decompressor, damage = COMPRESSIONS[compression]()
    size = 0  # So many bytes of the file have come.
    for data in blocks:
        size += len(data)
        has_more_output = False
        while data or has_more_output:
            if decompressor.eof:
                data = data.lstrip(b"\0")
                if not data:
                    break
                decompressor, damage = COMPRESSIONS[compression]()
            try:
                unpacked = decompressor.decompress(data, BLOCK)
            except damage as error:
                raise InputError(
                    f"it is damaged, or not what its name says, before byte {size:,}: {error}"
                ) from None
            yield unpacked
            has_more_output = len(unpacked) == BLOCK and not decompressor.eof
            if decompressor.eof:
                data = decompressor.unused_data
            else:  # Only zlib hands back the input that it has not used yet.
                data = getattr(decompressor, "unconsumed_tail", b"")
    if not decompressor.eof and size:
        raise InputError(f"it is damaged or cut off at byte {size:,}")
