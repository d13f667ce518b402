"""Paths, as Hadoop's commands take them."""

from __future__ import annotations

import os
import re
from typing import Iterator

# A task finds the list of the job's inputs under both these names.
INPUT_VARIABLES = ("mapreduce_input_fileinputformat_inputdir", "mapred_input_dir")
PATHS_AT_ONCE = 1000


def as_input_list(uri: str) -> str:
    """That list has commas between its entries, so a comma in a name is escaped."""
    return uri.replace(",", "\\,")


def glob_escape(path: str) -> str:
    """Hadoop reads every path as a pattern."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path)


def glob_unescape(text: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", text)


def as_argument(path: str) -> str:
    """A local path as -put and -get take it: they parse it as a URI."""
    from urllib.parse import quote

    return "file://" + quote(os.fsencode(path))


def has_colon(uri: str) -> bool:
    """Whether its path has one."""
    return ":" in uri.split("/", 3)[-1]


def without_colons(globs: list[str]) -> tuple[list[str], list[str]]:
    """Return options for `hadoop fs`, and globs that name the same files under those options.

    Hadoop takes the colon in a name such as 10:00.log for the end of a scheme. So each such file is
    mounted under another name in viewfs, where Hadoop reads the target as one whole URI.
    """
    from urllib.parse import quote

    options = []
    usable = []
    for number, glob in enumerate(globs):
        if not has_colon(glob):
            usable.append(glob)
            continue
        scheme, _, host, escaped = glob.split("/", 3)
        path = glob_unescape(escaped)
        target = f"{scheme}//{host}/{quote(os.fsencode(path))}"
        # The file's own name is kept in it, so that Hadoop's errors show it.
        name = f"{number}-" + re.sub(r"[^a-zA-Z0-9.-]", "_", os.path.basename(path))
        options.append(f"-Dfs.viewfs.mounttable.invindex.link./{name}={target}")
        usable.append(f"viewfs://invindex/{name}")
    return options, usable


def in_command_lines(paths: list[str]) -> Iterator[list[str]]:
    """Yield some at a time, since a command line has a size limit."""
    for at in range(0, len(paths), PATHS_AT_ONCE):
        yield paths[at : at + PATHS_AT_ONCE]
