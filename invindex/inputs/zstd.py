"""Gives zstandard's decompressor a limit on its output, as Python's own have."""

from __future__ import annotations

import zstandard

# Four bytes can unpack to 128 KB, so this many give at most 8 MB.
STEP = 256
LARGEST_WINDOW = 1 << 31  # `zstd --long=31` needs it, and dumps are often packed so.


class FrameDecompressor:
    def __init__(self) -> None:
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
            self.unpacked += self.inner.decompress(self.packed[:STEP])
            del self.packed[:STEP]
        taken = bytes(self.unpacked[:max_length])
        del self.unpacked[:max_length]
        return taken
