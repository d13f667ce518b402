"""Scratch files and folders hold users' text, so the next run removes those that a killed one left.

A process keeps a lock on what it uses, and the system releases that however the process ends.
"""

from __future__ import annotations

import fcntl
import glob
import os
import shutil
import stat
import tempfile
from contextlib import contextmanager, suppress
from enum import Enum
from typing import IO, Iterator

PREFIX = "invindex-"
# The lock of a folder is on this file. It names the machine, since some NFS locks reach no other.
CLAIM = ".claim"


class State(Enum):
    IN_USE = "in use"
    ABANDONED = "abandoned"
    UNKNOWN = "unknown"


def lock(file: IO[bytes]) -> None:
    with suppress(OSError):  # Many NFS servers have no locks.
        fcntl.flock(file, fcntl.LOCK_EX)


def state_of_file(path: str) -> State:
    try:
        with open(path, "r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return State.IN_USE
    except OSError:
        return State.UNKNOWN
    return State.ABANDONED


@contextmanager
def locked_file(prefix: str, folder: str) -> Iterator[str]:
    """Yield the path of a new private file. It is removed in the end, unless it was renamed."""
    while True:
        descriptor, path = tempfile.mkstemp(prefix=prefix, dir=folder)
        with open(descriptor, "r+b") as file:
            try:
                lock(file)
                if os.path.exists(path):  # Until it was locked, it looked abandoned.
                    yield path
                    return
            finally:
                with suppress(FileNotFoundError):
                    os.remove(path)


def this_machine() -> bytes:
    return os.fsencode(os.uname().nodename + "\n")


def claim(folder: str) -> IO[bytes]:
    """The folder is in use until the file that this returns is closed."""
    file = open(f"{folder}/{CLAIM}", "wb", buffering=0)  # noqa: SIM115
    lock(file)
    file.write(this_machine())
    return file


def state_of_folder(folder: str) -> State:
    with suppress(OSError), open(f"{folder}/{CLAIM}", "rb") as file:
        if file.read() == this_machine():
            return state_of_file(file.name)
    return State.UNKNOWN


def own_folders(parent: str, prefix: str) -> Iterator[tuple[str, State]]:
    """Yield this user's folders whose names start so."""
    for path in sorted(glob.glob(f"{glob.escape(parent)}/{prefix}*")):
        with suppress(OSError):
            status = os.lstat(path)
            if status.st_uid == os.geteuid() and stat.S_ISDIR(status.st_mode):
                yield path, state_of_folder(path)


@contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[str]:
    """Yield a new private folder, by default in TMPDIR."""
    for folder, state in own_folders(parent or tempfile.gettempdir(), PREFIX):
        if state is State.ABANDONED:
            shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=PREFIX, dir=parent) as folder, claim(folder):
        yield folder
