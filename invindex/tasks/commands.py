"""The command that runs each of a task's scripts: ours, or the user's own in its place."""

from __future__ import annotations

import os
from typing import NamedTuple

from invindex.scripts import ARCHIVE, COMBINER, MAPPER, REDUCER, is_edited
from invindex.settings import Settings
from invindex.tasks.run import OWN_FOLDER

TASK = "--task"
CLOSED_PIPE = 141  # A shell gives this status to a program that SIGPIPE has ended.
TASK_VARIABLES = {
    # The map is bound by its misses in large tables, which the kernel's huge pages make cheaper.
    "GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"),
    "PYTHONUTF8": "1",  # The locale must not change how a task reads the names of files.
}


class Command(NamedTuple):
    words: list[str]
    folder: str
    variables: dict[str, str]


def own_scripts(settings: Settings) -> dict[str, str]:
    """The path of each script that runs as it is written, by the name of the one it replaces."""
    paths = {MAPPER: settings.mapper, COMBINER: settings.combiner, REDUCER: settings.reducer}
    return {script: path for script, path in paths.items() if path}


def script_command(script: str, settings: Settings, python: str, folder: str) -> Command:
    """`folder` is the task's own, which has our scripts, the package and OWN_FOLDER."""
    own = own_scripts(settings).get(script)
    # The package feeds a mapper its files, and takes the checksum of what an edited reducer writes.
    is_wrapped = script == MAPPER or (script == REDUCER and script in settings.edited)
    if own and not is_wrapped:
        path = own_copy(own, folder)
        return Command(own_command(path, python), os.path.dirname(path), {})
    return Command([python, "-S", *task_arguments(script)], folder, TASK_VARIABLES)


def own_copy(path: str, folder: str = ".") -> str:
    return f"{folder}/{OWN_FOLDER}/{os.path.basename(path)}"


def task_arguments(script: str) -> list[str]:
    """A shipped script hands over to the package by itself. An edited one may no longer do so."""
    if is_edited(script):
        return [ARCHIVE, "--script", script, script, TASK]
    return [script, TASK]


def own_command(path: str, python: str) -> list[str]:
    """The command that runs someone's script from the script's own folder."""
    return [*interpreter_of(path, python), f"./{os.path.basename(path)}"]


def interpreter_of(path: str, python: str) -> list[str]:
    """The #! line is not left to the system, since it may end in a CR or name another Python."""
    with open(path, "rb") as file:
        first = file.readline(1000)
    if first.startswith(b"#!"):
        named = os.fsdecode(first[2:])
        if "python" not in named or "python2" in named:
            return named.split()
    elif not path.endswith(".py"):
        return []
    return [python, "-X", "utf8"]


def as_exit_status(returncode: int) -> int:
    """Report a death by a signal as a shell does."""
    if returncode < 0:
        return 128 - returncode
    return returncode
