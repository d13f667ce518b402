"""Runs `hadoop fs`. Each call costs a JVM."""

from __future__ import annotations

import io
import os
import re
import stat
import subprocess
import tempfile
from contextlib import contextmanager
from typing import IO, Callable, Iterator, NamedTuple

from invindex.errors import InputError
from invindex.hadoop.cat_stream import CatStream
from invindex.hadoop.complaints import DENIED, complaint
from invindex.hadoop.paths import as_argument, glob_escape, without_colons

SYSTEM = re.compile(r"\A([\w+.-]+:(?://[^/]*)?)")
MODE = r"^([-d])([-rwxsStT]{9})(\+?) "
# Object stores may leave out the owner and the group.
LISTED = re.compile(rf"{MODE} *\S+ (?:(.*?) )??(\d+) \d{{4}}-\d\d-\d\d \d\d:\d\d ", re.M)
ACL_ENTRY = re.compile(r"^(?:default:)?(?:user|group|mask|other):[^:\n]*:[-rwx]{3}", re.M)
MODE_BITS = str.maketrans("rwxst-ST", "11111000")
MISSING = re.compile(r"^\w+: `.*No such file or directory", re.M)
MARK = b"invindex: what follows is Hadoop's\n"


class ColonInName(InputError):
    """Hadoop cannot match a pattern against a name with a colon, which an object store allows."""


class Entry(NamedTuple):
    path: str
    size: int
    is_folder: bool
    mode: int
    has_acl: bool
    owner: str
    group: str


class Listing(NamedTuple):
    entries: list[Entry]
    is_missing: bool  # A pattern matched nothing.
    denied: dict[str, str]  # This has the error for each path that could not be entered.


@contextmanager
def marker() -> Iterator[str]:
    """A file to read or list first, since a site's scripts may print to stdout before Hadoop."""
    with tempfile.NamedTemporaryFile(prefix="invindex-mark-") as file:
        file.write(MARK)
        file.flush()
        yield file.name


class Shell(NamedTuple):
    command: list[str]
    environment: dict[str, str]

    def call(self, *arguments: str, data: bytes = b"") -> tuple[int, str, str]:
        done = subprocess.run(
            [*self.command, *arguments],
            input=data,
            capture_output=True,
            env=self.environment,
            start_new_session=True,  # Ctrl-C is for the launcher to handle.
        )
        printed = done.stdout.decode("utf-8", "surrogateescape")
        return done.returncode, printed, done.stderr.decode("utf-8", "replace")

    def run(self, *arguments: str) -> str:
        status, printed, said = self.call(*arguments)
        if status:
            raise InputError(complaint(said))
        return printed

    def succeeds(self, *arguments: str) -> bool:
        status, _, _ = self.call(*arguments)
        return not status

    def run_if_found(self, *arguments: str) -> bool:
        status, _, said = self.call(*arguments)
        if status and not MISSING.search(said):
            raise InputError(complaint(said))
        return not status

    def get(self, location: str, copy: str) -> bool:
        """Copy a file or a folder to the local disk. Return whether it was there."""
        return self.run_if_found("-get", glob_escape(location), as_argument(copy))

    def read(self, location: str) -> bytes | None:
        with tempfile.TemporaryDirectory(prefix="invindex-") as folder:
            if not self.get(location, f"{folder}/file"):
                return None
            with open(f"{folder}/file", "rb") as file:
                return file.read()

    @contextmanager
    def cat(
        self, globs: list[str], verb: str = "-cat", progress: Callable[[], None] = lambda: None
    ) -> Iterator[IO[bytes]]:
        """The files' bytes, one after another. A read raises Hadoop's error once there is one."""
        with marker() as mark, tempfile.TemporaryFile() as log:
            mounts, globs = without_colons(globs)
            command = [*self.command, *mounts, verb, glob_escape(f"file://{mark}"), *globs]
            with subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                env=self.environment,
            ) as process:
                try:
                    stream = io.BufferedReader(CatStream(process, log, progress), 1 << 16)
                    for line in stream:
                        if line.endswith(MARK):
                            break
                    yield stream
                finally:
                    process.kill()

    def ls(self, flag: str, *patterns: str) -> Listing:
        """List paths of one file system, with -R or -d."""
        with marker() as mark:
            status, printed, said = self.call("-ls", flag, glob_escape(f"file://{mark}"), *patterns)
        denied = {found[3]: complaint(found[0]) for found in re.finditer(DENIED, said)}
        errors = re.findall(r"^-?ls: .*", said, re.M)
        is_explained = errors and all(MISSING.match(e) or re.search(DENIED, e) for e in errors)
        _, has_mark, listing = printed.partition(f"{os.path.basename(mark)}\n")
        if status and "Relative path in absolute URI" in said:
            raise ColonInName(complaint(said))
        if (status and not is_explained) or not has_mark:
            raise InputError(complaint(said))
        unread, entries = parse_listing(listing, system_of(patterns[0]))
        # A further line is part of a name only if there is such a file.
        long_names = [entry.path for entry in entries if "\n" in entry.path]
        if long_names and not self.succeeds("-ls", "-d", *map(glob_escape, long_names)):
            unread = long_names[0].partition("\n")[2]
        if unread:
            raise InputError(f"hadoop fs -ls printed a line that is no file's: {unread[:200]!r}")
        return Listing(entries, bool(MISSING.search(said)), denied)

    def versions(self, paths: list[str]) -> list[str]:
        """The size and the time of each file, as text."""
        mounts, globs = without_colons(list(map(glob_escape, paths)))
        return re.findall(r"(?m)^at \d+ \d+$", self.run(*mounts, "-stat", "at %b %Y", *globs))

    def acls(self, folder: str) -> dict[str, str]:
        """The ACL of a folder and of all in it, by path, as -setfacl takes one."""
        system = system_of(folder)
        found = {}
        for listed in self.run("-getfacl", "-R", glob_escape(folder)).split("# file: ")[1:]:
            uri, _, entries = listed.partition("\n")
            found[system + SYSTEM.sub("", uri)] = ",".join(ACL_ENTRY.findall(entries))
        return found


def system_of(uri: str) -> str:
    match = SYSTEM.match(uri)
    return match[1] if match else ""


def parse_listing(listing: str, system: str) -> tuple[str, list[Entry]]:
    """Return what stands before the first entry, and the entries.

    Their paths start with `system`, since Hadoop may spell it in another way than the caller.
    """
    unread, *fields = LISTED.split(listing)
    width = LISTED.groups + 1
    entries = []
    for start in range(0, len(fields), width):
        kind, mode, plus, owners, size, uri = fields[start : start + width]
        owner, _, group = (owners or "").strip().partition(" ")
        entry = Entry(
            path=system + SYSTEM.sub("", uri[:-1]),
            size=int(size),
            is_folder=kind == "d",
            mode=as_mode(mode),
            has_acl=bool(plus),
            owner=owner,
            group=group.strip(),
        )
        entries.append(entry)
    return unread, entries


def as_mode(letters: str) -> int:
    sticky = stat.S_ISVTX if letters[-1] in "tT" else 0
    return sticky | int(letters.translate(MODE_BITS), 2)
