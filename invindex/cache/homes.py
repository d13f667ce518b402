"""Where the cache of an index lives, and how it gets there."""

from __future__ import annotations

import io
import os
import re
import sqlite3
import zlib
from contextlib import closing, suppress
from typing import IO, Callable

from invindex.cache.database import NamedDatabase, UnnamedDatabase, open_for_writing
from invindex.cache.errors import Stale
from invindex.cache.segments import Segment, load_segments
from invindex.formats.metadata import FOLDER

ABANDONED_AFTER = 600  # A half-built cache that is so many seconds old is removed.
NAME = r"cache-[0-9a-f]{32}-[0-9a-f]{8}"
NO_ROOM = (OSError, sqlite3.OperationalError)

# It gets an empty database, and a function that opens a temporary file.
Write = Callable[[sqlite3.Connection, Callable[[], IO[bytes]]], None]


class Cache:
    def __init__(self, location: str, is_local: bool, key: str) -> None:
        self.key = key
        user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        own_folder = f"{user_cache}/invindex/{zlib.crc32(os.fsencode(location)):08x}"
        self.homes = [os.path.abspath(own_folder)]
        # In another user's index it would be in the way of that user's --overwrite.
        if is_local and os.stat(f"{location}/{FOLDER}").st_uid == os.geteuid():
            self.homes.insert(0, f"{location}/{FOLDER}")
        self.unnamed: UnnamedDatabase | None = None

    def find(self) -> list[Segment] | None:
        for home in self.homes:
            with suppress(Stale):
                return load_segments(NamedDatabase(f"{home}/{self.key}"))
        return None

    def build(self, write: Write) -> list[Segment]:
        """Build it in the first home that has room, or else in a temporary file, or in memory."""
        for home in self.homes:
            with suppress(*NO_ROOM):
                return self.build_in(home, write)
        with suppress(*NO_ROOM):
            return self.build_unnamed(write, is_in_memory=False)
        self.close()
        return self.build_unnamed(write, is_in_memory=True)

    def build_in(self, home: str, write: Write) -> list[Segment]:
        import tempfile

        def scratch() -> IO[bytes]:
            return tempfile.TemporaryFile(prefix=f"{self.key}.", dir=home)

        if home == self.homes[-1]:
            os.makedirs(home, 0o700, exist_ok=True)
        descriptor, building = tempfile.mkstemp(prefix=f"{self.key}.", dir=home)
        try:
            os.close(descriptor)
            with closing(open_for_writing(building)) as connection:
                write(connection, scratch)
            clear_out(home, keep=building)
            os.replace(building, f"{home}/{self.key}")
        finally:
            with suppress(FileNotFoundError):
                os.remove(building)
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


def clear_out(home: str, keep: str) -> None:
    """Remove the caches of earlier runs and releases, and those that a killed search left."""
    import shutil
    import time

    key = os.path.basename(keep).partition(".")[0]
    for entry in os.scandir(home):
        with suppress(OSError):
            is_ours = re.fullmatch(rf"{NAME}(\.\w+)?", entry.name)
            age = time.time() - entry.stat().st_mtime
            is_in_use = entry.name.startswith(key) and age < ABANDONED_AFTER
            if is_ours and entry.is_dir():
                shutil.rmtree(entry.path)
            elif is_ours and not is_in_use:
                os.remove(entry.path)
