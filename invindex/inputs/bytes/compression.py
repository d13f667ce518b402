"""Unpacks gzip, bzip2, xz, Zstandard and Hadoop's deflate, a block at a time.

The standard library's own readers take a damaged second stream for the end of a bzip2 or xz file.
"""

from __future__ import annotations

import os
import re
import zlib
from typing import Callable, Iterable, Iterator, Protocol, Tuple, Type

from invindex.errors import InputError
from invindex.inputs import extras
from invindex.inputs.bytes.streams import BLOCK, peek

GZIP_HEADER = 16  # Added to the window size, this makes zlib read gzip.
ZSTANDARD = ("zstandard", "a .zst file")  # These are the package, and what needs it.
COMPRESS = ".z"  # Python cannot read Unix's compress and pack, so gzip does.
# Each group has the name of a suffix. A Zstandard file may start with a frame that is skipped.
MAGIC = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&|\x17rE8))|(?P<xz>\xfd7zXZ)"
    rb"|(?P<zst>\(\xb5/\xfd|[P-_]\*M\x18)|(?P<z>\x1f[\x9d\x1e])"
)
LONGEST_MAGIC = 8

# Four bytes of Zstandard can unpack to 128 KB, so this many give at most 8 MB.
ZSTANDARD_STEP = 256
LARGEST_WINDOW = 1 << 31  # `zstd --long=31` needs it, and dumps are often packed so.


class Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, max_length: int) -> bytes: ...


# It returns a decompressor for one stream, and the error that damage makes it raise.
Method = Callable[[], Tuple[Decompressor, Type[Exception]]]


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

    return FrameDecompressor(), ZstdError


def for_deflate() -> tuple[Decompressor, type[Exception]]:
    return zlib.decompressobj(), zlib.error


COMPRESSIONS: dict[str, Method] = {
    ".gz": for_gzip,
    ".bz2": for_bzip2,
    ".xz": for_xz,
    ".zst": for_zstandard,
    ".deflate": for_deflate,
}


def suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()


def has_compressed_name(name: str) -> bool:
    return suffix(name) in COMPRESSIONS or suffix(name) == COMPRESS


def unpacked_name(name: str) -> str:
    return os.path.splitext(name)[0] if has_compressed_name(name) else name


def compression_of(head: bytes, name: str = "") -> str:
    """Go by the first bytes, since names often mislead. Only Hadoop's deflate has no sure ones."""
    if found := MAGIC.match(head):
        return f".{found.lastgroup}"
    return ".deflate" if name.lower().endswith(".deflate") else ""


def unpack(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Return a file's blocks, unpacked if they are compressed."""
    head, rest = peek(blocks, LONGEST_MAGIC)
    method = COMPRESSIONS.get(compression_of(head, name))
    return unpack_streams(rest, method) if method else rest


def unpack_streams(blocks: Iterable[bytes], method: Method) -> Iterator[bytes]:
    """A file may hold several streams, one after another, with zeros as padding after each."""
    decompressor, damage = method()
    size = 0  # This counts the bytes of the file that have come.
    for data in blocks:
        size += len(data)
        has_more_output = False
        while data or has_more_output:
            if decompressor.eof:
                data = data.lstrip(b"\0")
                if not data:
                    break
                decompressor, damage = method()
            try:
                unpacked = decompressor.decompress(data, BLOCK)
            except damage as error:
                raise InputError(f"it is damaged before byte {size:,}: {error}") from None
            yield unpacked
            has_more_output = len(unpacked) >= BLOCK and not decompressor.eof
            if decompressor.eof:
                data = decompressor.unused_data
            else:  # Only zlib hands back the input that it has not used yet.
                data = getattr(decompressor, "unconsumed_tail", b"")
    if not decompressor.eof and size:
        raise InputError(f"it is damaged or cut off at byte {size:,}")


class FrameDecompressor:
    """Gives zstandard's decompressor a limit on its output, as Python's own have."""

    def __init__(self) -> None:
        import zstandard

        self.inner = zstandard.ZstdDecompressor(max_window_size=LARGEST_WINDOW).decompressobj()
        self.packed = bytearray()
        self.unpacked = bytearray()

    @property
    def eof(self) -> bool:
        return self.inner.eof and not self.unpacked

    @property
    def unused_data(self) -> bytes:
        return self.inner.unused_data + self.packed

    def decompress(self, data: bytes, max_length: int) -> bytes:
        self.packed += data
        while self.packed and len(self.unpacked) < max_length and not self.inner.eof:
            self.unpacked += self.inner.decompress(self.packed[:ZSTANDARD_STEP])
            del self.packed[:ZSTANDARD_STEP]
        taken = bytes(self.unpacked[:max_length])
        del self.unpacked[:max_length]
        return taken
