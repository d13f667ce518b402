"""The tables of the cache file, and how they are opened. segment.py says what they hold.

All the SQL of this package must suit SQLite 3.7.17, which CentOS 7 and Amazon Linux 2 have.
"""

from __future__ import annotations

import marshal
import os
import sqlite3
import threading
import zlib
from typing import Any, Tuple, Union

# It is a part of the file's name, so that a cache of another release is not read.
LAYOUT = 6
CHUNK = 1 << 15  # This is in bytes.
SCHEMA = """
CREATE TABLE directory (segments, checksum);
CREATE TABLE chunks (segment, name, number, data, checksum, PRIMARY KEY (segment, name, number));
CREATE TABLE runs (dictionary, term, start, df, key_start, total, first, last, checksum);
"""
INDEX_OF_RUNS = "CREATE INDEX runs_by_term ON runs (dictionary, term)"

Row = Tuple[Any, ...]


class Stale(Exception):
    """What was read is not what was there: the index was replaced, or its cache is damaged."""


def checksum(values: Row) -> int:
    # Later versions of marshal's format depend on which objects are shared.
    return zlib.crc32(marshal.dumps(values, 2))


def sealed(values: Row) -> Row:
    return (*values, checksum(values))


def verified(row: Row) -> Row:
    values = row[:-1]
    if checksum(values) != row[-1]:
        raise Stale
    return values


def as_uri(path: str, options: str) -> str:
    """SQLite is to take no locks, which fail on many of the NFS servers of home folders."""
    quoted = "".join(f"%{byte:02X}" for byte in os.fsencode(path))
    return f"file:{quoted}?{options}&vfs=unix-none"


def open_for_writing(path: str) -> sqlite3.Connection:
    return sqlite3.connect(as_uri(path, "mode=rw"), uri=True)


def fetch(connection: sqlite3.Connection, query: str, values: Row) -> list[Row]:
    try:
        return connection.execute(query, values).fetchall()
    # SQLite's message may quote damaged bytes, and a damaged size may be huge.
    except (sqlite3.Error, UnicodeDecodeError, MemoryError):
        raise Stale from None


class LastOpened(threading.local):
    """Each thread keeps only one file open, so there can be any number of indexes."""

    def __init__(self) -> None:
        self.database: NamedDatabase | None = None
        self.connection: sqlite3.Connection | None = None

    def connection_to(self, database: NamedDatabase) -> sqlite3.Connection:
        if not self.connection or self.database is not database:
            self.close()
            self.connection = sqlite3.connect(database.uri, uri=True)
            self.database = database
        return self.connection

    def close(self) -> None:
        """Call it after each query. An open file would outlive a fork, or an --overwrite."""
        if self.connection:
            self.connection.close()
            self.connection = None


LAST_OPENED = LastOpened()


class NamedDatabase:
    def __init__(self, path: str) -> None:
        self.uri = as_uri(path, "mode=ro&immutable=1")

    def rows(self, query: str, *values: object) -> list[Row]:
        try:
            connection = LAST_OPENED.connection_to(self)
        except sqlite3.Error:
            raise Stale from None
        return fetch(connection, query, values)


class UnnamedDatabase:
    """It lasts only as long as its one connection, which threads take in turns."""

    def __init__(self, is_in_memory: bool) -> None:
        name = ":memory:" if is_in_memory else ""
        self.connection = sqlite3.connect(name, check_same_thread=False)
        self.lock = threading.Lock()

    def rows(self, query: str, *values: object) -> list[Row]:
        with self.lock:
            return fetch(self.connection, query, values)

    def close(self) -> None:
        with self.lock:
            self.connection.close()


Database = Union[NamedDatabase, UnnamedDatabase]
