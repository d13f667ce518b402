"""The names of a zip's members. Windows writes them in its local code page, and does not say so."""

from __future__ import annotations

import re
import struct
import zlib
from contextlib import suppress
from zipfile import ZipInfo

UTF8_NAMES = 0x800  # A member with this flag has a name in UTF-8.
FROM_DOS = 0  # A member from this system may have backslashes between its folders.
UNICODE_PATH = 0x7075  # The extra field with this number holds the name in UTF-8.
# In an unknown code page, a backslash after a high byte may be the second half of a character.
CERTAIN_BACKSLASH = r"(?<![^\0-\x7f])\\"


def member_name(info: ZipInfo, encoding: str) -> str:
    """`encoding` is tried for a name that is not UTF-8. The last resort is zip's own, cp437."""
    stored = info.orig_filename.encode("utf-8" if info.flag_bits & UTF8_NAMES else "cp437")
    name = decoded(unicode_path(info.extra, stored) or stored, encoding)
    separator = r"\\"
    if name is None:
        name = stored.decode("cp437")
        separator = CERTAIN_BACKSLASH
    if info.create_system == FROM_DOS:
        name = re.sub(separator, "/", name)
    return name.partition("\0")[0]


def decoded(stored: bytes, encoding: str) -> str | None:
    for candidate in ("utf-8", encoding):
        with suppress(UnicodeError):
            return stored.decode(candidate)
    return None


def unicode_path(extra: bytes, stored: bytes) -> bytes | None:
    """The field counts only while it has the checksum of the stored name, as a rename ends that."""
    heading = struct.pack("<BI", 1, zlib.crc32(stored))
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        data = extra[4 : 4 + size]
        if kind == UNICODE_PATH and data.startswith(heading):
            return data[len(heading) :]
        extra = extra[4 + size :]
    return None
