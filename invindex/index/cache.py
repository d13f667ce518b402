"""Where the cache of an index lives, how it gets there, and when it is removed."""

from __future__ import annotations

import io
import json
import os
import re
import sqlite3
import time
import zlib
from contextlib import closing, contextmanager, suppress
from typing import IO, Callable, Dict, Iterable, Iterator, List

from invindex.errors import InputError
from invindex.index.database import NamedDatabase, Stale, UnnamedDatabase, open_for_writing
from invindex.index.manifest import FOLDER
from invindex.index.segment import Segment, load_segments

# These two are in seconds.
ABANDONED_AFTER = 600  # Where there are no locks, a half-built cache stays this long.
REMOTE_LIFETIME = 30 * 24 * 3600  # The cache of a remote index stays this long without use.
NAME = r"cache-[0-9a-f]{32}-[0-9a-f]{8}"
# Beside a cache that is outside its index, this file has the Stamps of that index.
ORIGIN = "origin.json"
# SQLite says so when a place lacks room or rights. Python gives no error codes before 3.11.
UNUSABLE_PLACE = r"disk is full|disk I/O error|unable to open|readonly database|permission denied"

# It gets an empty database, and a function that opens a temporary file.
Write = Callable[[sqlite3.Connection, Callable[[], IO[bytes]]], None]
Stamps = Dict[str, List[int]]  # Each local file has its size and its time. A remote index has none.


def stamps_of(paths: Iterable[str]) -> Stamps:
    """Raises OSError unless this user can read all the files."""
    stamps = {}
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        status = os.fstat(descriptor)
        os.close(descriptor)
        stamps[path] = [status.st_size, status.st_mtime_ns]
    return stamps


def user_folder() -> str:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.abspath(f"{caches}/invindex")


class Cache:
    def __init__(self, location: str, stamps: Stamps, key: str) -> None:
        self.key = key
        self.stamps = stamps
        self.outside = f"{user_folder()}/{zlib.crc32(os.fsencode(location)):08x}"
        self.homes = [self.outside]
        # In another user's index it would be in the way of that user's --overwrite.
        if stamps and os.stat(f"{location}/{FOLDER}").st_uid == os.geteuid():
            self.homes.insert(0, f"{location}/{FOLDER}")
        self.unnamed: UnnamedDatabase | None = None

    def find(self) -> list[Segment] | None:
        for home in self.homes:
            with suppress(OSError):
                clear_out(home, self.key)
        for home in self.homes:
            with suppress(Stale):
                segments = load_segments(NamedDatabase(f"{home}/{self.key}"))
                if home == self.outside:
                    with suppress(OSError):
                        self.note_origin()
                return segments
        return None

    def note_origin(self) -> None:
        """The time of that file also says when the cache was last used."""
        path = f"{self.outside}/{ORIGIN}"
        if read_origin(self.outside) == self.stamps:
            os.utime(path)
        else:
            with open(path, "w") as file:
                json.dump(self.stamps, file)

    def build(self, write: Write) -> list[Segment]:
        """Build it in the first home that has room, or else in a temporary file, or in memory."""
        for home in self.homes:
            with passing_over_unusable_place():
                return self.build_in(home, write)
            if not are_unchanged(self.stamps):  # The home has gone with the index, which is new.
                raise Stale
        with passing_over_unusable_place():
            return self.build_unnamed(write, is_in_memory=False)
        self.close()
        return self.build_unnamed(write, is_in_memory=True)

    def build_in(self, home: str, write: Write) -> list[Segment]:
        import tempfile

        from invindex.scratch import locked_file

        def scratch() -> IO[bytes]:
            return tempfile.TemporaryFile(prefix=f"{self.key}.", dir=home)

        if home == self.outside:
            os.makedirs(home, 0o700, exist_ok=True)
            self.note_origin()
        with locked_file(f"{self.key}.", home) as building:
            with closing(open_for_writing(building)) as connection:
                write(connection, scratch)
            os.replace(building, f"{home}/{self.key}")
        return load_segments(NamedDatabase(f"{home}/{self.key}"))

    def build_unnamed(self, write: Write, is_in_memory: bool) -> list[Segment]:
        import tempfile

        self.unnamed = UnnamedDatabase(is_in_memory)
        connection = self.unnamed.connection
        if is_in_memory:
            connection.execute("PRAGMA temp_store=MEMORY")
            write(connection, io.BytesIO)
        else:
            write(connection, tempfile.TemporaryFile)
        return load_segments(self.unnamed)

    def close(self) -> None:
        if self.unnamed:
            self.unnamed.close()


@contextmanager
def passing_over_unusable_place() -> Iterator[None]:
    """Any other error of SQLite would come again in every place."""
    try:
        yield
    except OSError:
        pass
    except sqlite3.Error as error:
        if not re.search(UNUSABLE_PLACE, str(error)):
            version = sqlite3.sqlite_version
            raise InputError(f"SQLite {version} cannot build the cache: {error}") from None


def clear_out(home: str, key: str) -> None:
    """Remove the caches of earlier runs and releases, and those that a killed search left."""
    for name in os.listdir(home):
        path = f"{home}/{name}"
        ours = re.fullmatch(rf"{NAME}(\.\w+)?", name)
        with suppress(OSError):
            if not ours or name == key or (ours[1] and is_being_built(path)):
                continue
            remove(path)


def is_being_built(path: str) -> bool:
    from invindex.scratch import State, state_of_file

    state = state_of_file(path)
    if state is State.UNKNOWN:
        return time.time() - os.stat(path).st_mtime < ABANDONED_AFTER
    return state is State.IN_USE


def remove(path: str) -> None:
    """A cache of the first release is a folder."""
    import shutil

    if os.path.isdir(path):
        shutil.rmtree(path)
    else:
        os.remove(path)


def remove_outdated_caches() -> None:
    """A cache holds all the text of its index, so it must not outlive the right to read that."""
    folder = user_folder()
    names = []
    with suppress(OSError):
        names = os.listdir(folder)
    for name in names:
        with suppress(OSError):
            if re.fullmatch("[0-9a-f]{8}", name) and is_outdated(f"{folder}/{name}"):
                remove(f"{folder}/{name}")


def is_outdated(home: str) -> bool:
    stamps = read_origin(home)
    if stamps is None:  # An earlier release has left it, unless a search is just setting it up.
        return any(name != ORIGIN for name in os.listdir(home))
    if not stamps:
        return time.time() - os.stat(f"{home}/{ORIGIN}").st_mtime > REMOTE_LIFETIME
    return not are_unchanged(stamps)


def are_unchanged(stamps: Stamps) -> bool:
    try:
        return stamps_of(stamps) == stamps
    except OSError:
        return False


def read_origin(home: str) -> Stamps | None:
    with suppress(OSError, ValueError, TypeError), open(f"{home}/{ORIGIN}") as file:
        return dict(json.load(file))
    return None
