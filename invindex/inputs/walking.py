"""Walks a folder on the local disk. It follows links, and has no limit on depth."""

from __future__ import annotations

import os
from typing import Callable, Iterator, NamedTuple

from invindex.errors import InputError


class Folder(NamedTuple):
    path: str
    above: tuple[tuple[int, int], ...]  # This has the device and inode of each folder above it.


def is_hidden(name: str) -> bool:
    """Hadoop skips the same names."""
    return name.rpartition("/")[2].startswith((".", "_"))


def walk(top: str, root: str, omit: Callable[[str, bool], bool]) -> Iterator[str]:
    """Yield each file's path. `omit` gets a name below `root`, and whether it is a folder's."""
    if not os.path.isdir(top):
        yield top
        return
    below_root = len(root.rstrip("/")) + 1
    waiting = [Folder(top, ())]
    while waiting:
        folder = waiting.pop()
        status = os.stat(folder.path)
        identity = (status.st_dev, status.st_ino)
        if identity in folder.above:
            raise InputError(f"{folder.path} is a link to a folder that holds it: use --exclude")
        for entry in list(os.scandir(folder.path)):
            if omit(entry.path[below_root:], entry.is_dir()):
                continue
            if entry.is_dir():
                waiting.append(Folder(entry.path, (*folder.above, identity)))
            elif entry.is_file():
                yield entry.path
            else:
                raise InputError(f"{entry.path} is not a regular file: leave it out with --exclude")


def parts_in(folder: str) -> list[str]:
    """Return the files of a job's output. If none is named as a part is, all of them count."""
    names = sorted(name for name in os.listdir(folder) if not is_hidden(name))
    parts = [name for name in names if name.startswith("part-")] or names
    if not parts:
        raise InputError(f"{folder} holds no part")
    return [os.path.join(folder, name) for name in parts]


def shipped_files(top: str) -> list[str]:
    """Return the files of one --file, which may be a folder. Python's own caches are left out."""
    return sorted(walk(top, top, lambda name, _: os.path.basename(name) == "__pycache__"))
