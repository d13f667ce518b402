"""A tar or zip archive as the folder that unpacking it would give. Nothing is written by name."""

from __future__ import annotations

import os
import posixpath
import re
import stat
import struct
import tarfile
import zipfile
import zlib
from bisect import bisect_left
from contextlib import suppress
from itertools import chain
from typing import IO, Iterator, NamedTuple, Union
from zipfile import ZipInfo

from invindex.errors import InputError
from invindex.inputs.bytes.streams import Allowance, blocks_of, next_blocks
from invindex.inputs.bytes.text import is_like_ascii
from invindex.inputs.files.selection import Selection, folders_of
from invindex.inputs.report import Note, Report, Unreadable

MOST_MEMBERS = 1_000_000
MOST_LINKS = 40  # Linux follows as many on the way to one file.
MOST_FOLDER_LINKS = 8  # More links than this, one inside another's folder, are taken for a circle.
ENCRYPTED = 0x1  # A zip's member has this flag if it needs a password.
MAGIC_FIELD = slice(257, 265)  # These two are fields of a tar's header.
PREFIX_FIELD = slice(345, 500)
GNU_FOLDER_AND_LABEL = (b"D", b"V")  # `tar -g` and `tar -V` write members of these types.
# zipfile raises RuntimeError for a feature that it lacks.
DAMAGE: tuple[type[Exception], ...]
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, UnicodeError, RuntimeError, EOFError, zlib.error)
with suppress(ImportError):  # A Python that was built by hand often lacks it.
    from lzma import LZMAError

    DAMAGE += (LZMAError,)

UTF8_NAMES = 0x800  # A member with this flag has a name in UTF-8.
FROM_DOS = 0  # A member from this system may have backslashes between its folders.
UNICODE_PATH = 0x7075  # The extra field with this number holds the name in UTF-8.
# In an unknown code page, a backslash after a high byte may be the second half of a character.
CERTAIN_BACKSLASH = r"(?<![^\0-\x7f])\\"


class Span(NamedTuple):
    """A plain member of a tar. Its TarInfo would take five times the memory."""

    offset: int
    size: int


File = Union[Span, tarfile.TarInfo, zipfile.ZipInfo]
# A str is a symbolic link's target, and None a device or a link that leads nowhere.
Member = Union[File, str, None]


def clean(path: str) -> str:
    return posixpath.normpath(path.lstrip("/") or ".")


class Archive:
    def __init__(self, file: IO[bytes], prefix: str, report: Report) -> None:
        self.file = file
        self.prefix = prefix
        self.report = report
        self.members: dict[str, Member] = {}
        self.count = 0

    def add(self, path: str, member: Member) -> None:
        self.count += 1
        if self.count > MOST_MEMBERS:
            raise InputError(f"it has over {MOST_MEMBERS:,} members, the limit: split it up")
        self.report.progress()
        if ".." in path.split("/") or clean(path) == ".":
            self.skip(path, "its name leads out of the archive")
            return
        if clean(path) in self.members:
            self.skip(clean(path), "a later member has the same name")
        self.members[clean(path)] = member

    def skip(self, path: str, reason: str) -> None:
        self.report.skip(Note("SKIPPED_MEMBERS", reason, self.prefix + path))

    def read_tar(self) -> None:
        tar = tarfile.open(fileobj=self.file, mode="r:")  # noqa: SIM115
        self.tar = tar
        while info := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]
            name = self.tar_name(info)
            if info.isreg():
                self.add(name, info if info.issparse() else Span(info.offset_data, info.size))
            elif info.islnk():
                self.add(name, self.members.get(clean(info.linkname)))
            elif not info.isdir() and info.type not in GNU_FOLDER_AND_LABEL:
                self.add(name, info.linkname if info.issym() else None)
        # tarfile takes a damaged header, or none, for the end. The real end is zeros and no more.
        self.file.seek(tar.offset)
        rest = blocks_of(self.file)
        first = next(rest, b"")
        if not first or any(block.strip(b"\0") for block in chain([first], rest)):
            raise InputError(f"it is damaged or cut off at byte {tar.offset:,} of the tar")

    def tar_name(self, info: tarfile.TarInfo) -> str:
        """`tar -g` stores a time where other tars store a name's folder. tarfile mixes them up."""
        header = os.pread(self.file.fileno(), tarfile.BLOCKSIZE, info.offset)
        time = os.fsdecode(header[PREFIX_FIELD].partition(b"\0")[0])
        is_gnu = header[MAGIC_FIELD] == tarfile.GNU_MAGIC
        if is_gnu and time and info.name.startswith(f"{time}/"):
            return info.name[len(time) + 1 :]
        return info.name

    def read_zip(self, encoding: str) -> None:
        self.zip = zipfile.ZipFile(self.file)
        for info in self.zip.infolist():
            path = member_name(info, encoding)
            if stat.S_ISLNK(info.external_attr >> 16) and not info.flag_bits & ENCRYPTED:
                with self.zip.open(info) as link:
                    target = link.read(4096)
                self.add(path, decoded_name(target, encoding) or target.decode("cp437"))
            elif not path.endswith("/"):
                self.add(path, info)

    def resolve(self, path: str) -> str | None:
        """The path with every link followed, if it stays inside."""
        for _ in range(MOST_LINKS):
            followed = self.follow_first_link(path)
            if followed is None:
                return None if path.startswith(("/", "../")) else path
            path = followed
        return None

    def follow_first_link(self, path: str) -> str | None:
        for way in [*folders_of(path), path]:
            target = self.members.get(way)
            if isinstance(target, str):
                start = posixpath.join(posixpath.dirname(way), target)
                return posixpath.normpath(start + path[len(way) :])
        return None

    def files(self) -> Iterator[tuple[str, Member]]:
        """Yield each name with its member. A link to a folder gives that folder's files again."""
        paths = sorted(self.members)
        waiting = [(path, path, 0) for path in paths]
        while waiting:
            name, path, links = waiting.pop()
            if not isinstance(self.members[path], str):
                yield name, self.members[path]
                continue
            real = self.resolve(path) or "/"
            folder = f"{real}/"
            # The character after "/" is "0", so the paths inside the folder end before that.
            inside = paths[bisect_left(paths, folder) : bisect_left(paths, f"{real}0")]
            self.count += len(inside)
            is_circle = path.startswith(folder) or links > MOST_FOLDER_LINKS
            if not inside or is_circle or self.count > MOST_MEMBERS:
                yield name, self.members.get(real)
            else:
                waiting += [(name + one[len(real) :], one, links + 1) for one in inside]

    def read(self, member: File) -> Iterator[bytes]:
        if isinstance(member, Span):
            self.file.seek(member.offset)
            yield from next_blocks(self.file, member.size)
            return
        try:
            if isinstance(member, zipfile.ZipInfo):
                yield from blocks_of(self.open_zipped(member))
            elif stream := self.tar.extractfile(member):
                yield from blocks_of(stream)
        except DAMAGE as error:
            raise damaged(error) from None

    def open_zipped(self, member: zipfile.ZipInfo) -> IO[bytes]:
        try:
            return self.zip.open(member)
        except RuntimeError as error:  # It needs a password, or a method that zipfile lacks.
            raise Unreadable(cannot_unpack(error)) from None


def cannot_unpack(error: Exception) -> str:
    reason = "it needs a password" if "password" in str(error) else str(error).partition("\n")[0]
    return f"it cannot be unpacked ({reason})"


def damaged(error: Exception) -> InputError:
    return InputError(f"{cannot_unpack(error)}: leave it out with --exclude")


def choose_members(
    archive: Archive, selection: Selection, report: Report
) -> list[tuple[str, File]]:
    omitted: dict[str, str] = {}
    chosen = []
    for path, member in sorted(archive.files(), key=lambda file: file[0]):
        if found := omitted_at(archive.prefix + path, len(archive.prefix), selection):
            name, counter = found
            omitted[name] = counter
        elif member is None or isinstance(member, str):
            archive.skip(path, "it is neither a file nor a link to one in the archive")
        else:
            chosen.append((path, member))
    for name, counter in omitted.items():
        report.skip(Note(counter, file=name))
    return chosen


def omitted_at(name: str, start: int, selection: Selection) -> tuple[str, str] | None:
    """Return the folder that is left out on the way to a file, or the file, with its counter."""
    for way in [*folders_of(name, start), name]:
        if counter := selection.why_omitted(way, is_folder=way != name):
            return way, counter
    return None


def members(
    file: IO[bytes],
    kind: str,
    prefix: str,
    selection: Selection,
    allowance: Allowance,
    report: Report,
) -> Iterator[tuple[str, Iterator[bytes]]]:
    """The name and the bytes of each file that is selected, in the order of the names."""
    archive = Archive(file, prefix, report)
    try:
        if kind == ".tar":
            archive.read_tar()
        else:
            encoding = selection.settings.encoding
            archive.read_zip(encoding if is_like_ascii(encoding) else "utf-8")
    except DAMAGE as error:
        if archive.count:
            raise damaged(error) from None
        raise Unreadable(cannot_unpack(error)) from None
    chosen = choose_members(archive, selection, report)
    # What was unpacked to get at a tar is paid for, but links and holes make more of it.
    sizes = (m.file_size if isinstance(m, zipfile.ZipInfo) else m.size for _, m in chosen)
    allowance.spend(max(0, sum(sizes) - os.fstat(file.fileno()).st_size))
    return ((prefix + path, archive.read(member)) for path, member in chosen)


# ---- The names in a zip. Windows writes them in its local code page, and does not say so. ----


def member_name(info: ZipInfo, encoding: str) -> str:
    """`encoding` is tried for a name that is not UTF-8. The last resort is zip's own, cp437."""
    stored = info.orig_filename.encode("utf-8" if info.flag_bits & UTF8_NAMES else "cp437")
    name = decoded_name(unicode_path(info.extra, stored) or stored, encoding)
    separator = r"\\"
    if name is None:
        name = stored.decode("cp437")
        separator = CERTAIN_BACKSLASH
    if info.create_system == FROM_DOS:
        name = re.sub(separator, "/", name)
    return name.partition("\0")[0]


def decoded_name(stored: bytes, encoding: str) -> str | None:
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
