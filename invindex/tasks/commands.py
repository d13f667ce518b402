"""The command that runs each of a task's scripts: ours, or the user's own in its place."""

from __future__ import annotations

import os

from invindex.scripts import ARCHIVE, COMBINER, MAPPER, REDUCER, is_edited
from invindex.settings import Settings, is_map_only

TASK = "--task"
CLOSED_PIPE = 141  # A shell gives this status to a program that SIGPIPE has ended.
TASK_VARIABLES = {
    # The map is bound by its misses in large tables, which the kernel's huge pages make cheaper.
    "GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"),
    "PYTHONUTF8": "1",  # The locale must not change how a task reads the names of files.
}
PYTHON_NAMES = ("python3", "python")  # In a command, these stand for the Python of the tasks.


def own_scripts(settings: Settings) -> dict[str, str]:
    """The path or the command of each script that runs as written, by the name that it replaces."""
    given = {MAPPER: settings.mapper, COMBINER: settings.combiner}
    if not is_map_only(settings):
        given[REDUCER] = settings.reducer
    return {script: text for script, text in given.items() if text}


def task_arguments(script: str) -> list[str]:
    """A shipped script hands over to the package by itself. An edited one may no longer do so."""
    if is_edited(script):
        return [ARCHIVE, "--script", script, script, TASK]
    return [script, TASK]


def task_command(script: str, python: str) -> list[str]:
    """The package then does the work itself, or runs the user's script."""
    return [python, "-S", *task_arguments(script)]


def interpreter_of(path: str) -> list[str]:
    """The #! line is not left to the system, since it may end in a CR or name another Python."""
    named = named_interpreter(path)
    if not named:
        return [PYTHON_NAMES[0]] if path.endswith(".py") else []
    line = " ".join(named)
    if "python" not in line or "python2" in line:
        return named
    if "python3" not in line and is_at_hand(named) and not is_python_3(path):
        return named  # On many older systems, "python" is Python 2.
    return [PYTHON_NAMES[0]]


def named_interpreter(path: str) -> list[str]:
    """Return the words of the #! line, if there is one."""
    with open(path, "rb") as file:
        first = file.readline(1000)
    return os.fsdecode(first[2:]).split() if first.startswith(b"#!") else []


def is_at_hand(named: list[str]) -> bool:
    """Whether this machine has the program of a #! line, and the one that env is to find."""
    import shutil

    programs = named[:2] if named[0].endswith("/env") else named[:1]
    return all(shutil.which(program) for program in programs if not program.startswith("-"))


def is_python_3(path: str) -> bool:
    from invindex.script_fingerprints import parse

    with open(path, "rb") as file:
        return bool(parse(file.read()))


def with_python(words: list[str], python: str) -> list[str]:
    if words[0] in PYTHON_NAMES:
        return [python, "-X", "utf8", *words[1:]]
    return words


def as_exit_status(returncode: int) -> int:
    """Report a death by a signal as a shell does."""
    if returncode < 0:
        return 128 - returncode
    return returncode
