"""Works out where a path that the user typed is, and walks a folder on the local disk.

A location is a string: an absolute path on the local disk, or a URI for Hadoop.
"""

from __future__ import annotations

import os
import posixpath
import re
from typing import TYPE_CHECKING, Callable, Iterator, NamedTuple

from invindex.errors import InputError

if TYPE_CHECKING:
    from invindex.hadoop.installation import Hadoop

URI = re.compile(r"([a-zA-Z][\w+.-]+:)(?://([^/]*)|(?=/))(.*)", re.DOTALL)
# Any other file system is taken for an object store, which has no modes and renames by copying.
LIKE_A_DISK = ("/", "hdfs:", "viewfs:", "webhdfs:", "swebhdfs:")


def is_local(location: str) -> bool:
    return location.startswith("/")


def is_like_a_disk(location: str) -> bool:
    return location.startswith(LIKE_A_DISK)


def as_uri(location: str) -> str:
    return f"file://{location}" if is_local(location) else location


def file_system(location: str) -> str:
    """What goes before the path: nothing for the local disk."""
    match = URI.match(location)
    return f"{match[1]}//{match[2] or ''}" if match else ""


def path_of(location: str) -> str:
    return match[3] if (match := URI.match(location)) else location


def on_file_system(name: str, path: str, hadoop: Hadoop) -> str:
    absolute = path if path.startswith("/") else f"{hadoop.user_folder}/{path}"
    return name + posixpath.normpath("/" + absolute.lstrip("/"))


def explicit(text: str, hadoop: Hadoop | None) -> str | None:
    """The location, if the text itself says which file system it is on."""
    if not text:
        raise InputError("a path is empty")
    if re.match(r"\.\.?(/|$)", text):
        return os.path.abspath(text)
    match = URI.match(text)
    if not match:
        return None
    scheme, host, path = match.groups()
    if scheme == "file:":
        if host:
            raise InputError(f"{text} names the host '{host}': write file:/// and an absolute path")
        return os.path.abspath(path)
    if not hadoop:
        raise InputError(f"{text} needs Hadoop, and this run has none")
    if not host and (hadoop.default_fs or "").startswith(scheme):
        return on_file_system(str(hadoop.default_fs), path or "/", hadoop)
    return on_file_system(f"{scheme}//{host or ''}", path or "/", hadoop)


def candidates(text: str, hadoop: Hadoop | None) -> list[str]:
    if location := explicit(text, hadoop):
        return [location]
    if hadoop and hadoop.default_fs:
        return [on_file_system(hadoop.default_fs, text, hadoop), os.path.abspath(text)]
    return [os.path.abspath(text)]


# ---- The files below a local location ----


class Folder(NamedTuple):
    path: str
    above: tuple[tuple[int, int], ...]  # This has the device and inode of each folder above it.


def is_hidden(name: str) -> bool:
    """Hadoop skips the same names."""
    return name.rpartition("/")[2].startswith((".", "_"))


def walk(top: str, root: str, omit: Callable[[str, bool], bool]) -> Iterator[str]:
    """Yield each local file's path. It follows links, and has no limit on depth.

    `omit` gets a name below `root`, and whether it is a folder's.
    """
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
