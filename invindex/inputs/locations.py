"""Works out where a path that the user typed is.

A location is a string: an absolute path on the local disk, or a URI for Hadoop.
"""

from __future__ import annotations

import os
import posixpath
import re
from typing import TYPE_CHECKING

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
