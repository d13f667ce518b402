"""Reads --mapper, --combiner and --reducer: a file, or a command as Streaming takes it."""

from __future__ import annotations

import codecs
import os
import re
import shutil
from typing import NamedTuple

from invindex.errors import InputError

# A command is cut at spaces. Quotes group, but also end a word, and nothing escapes.
WORD = re.compile(r"""'([^']*)'?|"([^"]*)"?|([^ '"]+)""")
UNQUOTED_OPERATOR = re.compile(r"""'[^']*'|"[^"]*"|(?<= )(\|\|?|&&|;|<|2?>>?)(?= )""")
JAVA_CLASS = re.compile(r"org\.apache\.hadoop\.[\w.]+|aggregate")
# Such a name means a file on this machine: it is a relative path, or it has a script's suffix.
SCRIPT_NAME = re.compile(r"[^/]+/.*|.*\.(py|sh|pl|rb|js|awk|R)")
PYTHON_NAMES = ("python3", "python")  # In a command, these stand for the Python of the tasks.


class Command(NamedTuple):
    label: str  # Messages call it by this.
    words: list[str]  # This runs in a folder that holds its files.
    local_words: list[str]  # This runs anywhere on this machine.
    files: list[str]  # These are to be shipped.
    script: str | None  # This is the one of them that is started by itself, if there is one.


def command_of(option: str, text: str, side_files: list[str]) -> Command:
    if path := named_file(text, side_files):
        return with_script(os.path.basename(path), path, [], side_files)
    words = split_command(text)
    if not words:
        raise InputError(f"{option} needs a file or a command")
    program, *arguments = words
    if JAVA_CLASS.fullmatch(program):
        raise InputError(f"{option} runs no Java class: for an identity class, give cat")
    path = named_file(program, side_files)
    if path and not is_installed(program):
        return with_script(text, path, arguments, side_files)
    if not path and SCRIPT_NAME.fullmatch(program):
        raise InputError(f"{os.path.abspath(program)} is not a file")
    return with_arguments(Command(text, [program], [program], [], None), arguments, side_files)


def split_command(text: str) -> list[str]:
    words = ["".join(found) for found in WORD.findall(text)]
    return [word for word in words if word]


def named_file(word: str, side_files: list[str]) -> str | None:
    """As on Hadoop, a shipped file can be named as the task finds it."""
    for path in side_files:
        if os.path.basename(path) == os.path.normpath(word):
            return path
    is_device = word.startswith(("/dev/std", "/dev/fd/", "/proc/"))  # Each process has its own.
    if os.path.isfile(word) and not is_device:
        return os.path.abspath(word)
    return None


def is_installed(program: str) -> bool:
    """A program such as /usr/bin/python3 works only where it is, so every node must have it."""
    return os.path.isabs(program) and is_binary(program)


def is_binary(path: str) -> bool:
    with open(path, "rb") as file:
        return b"\0" in file.read(1000)


def with_script(label: str, path: str, arguments: list[str], side_files: list[str]) -> Command:
    interpreter = interpreter_of(path)
    if not (interpreter or is_binary(path)):
        raise InputError(f"{path} needs a first line that names its program, as #!/bin/sh")
    words = [*interpreter, f"./{os.path.basename(path)}"]
    command = Command(label, words, [*interpreter, path], [path], path)
    return with_arguments(command, arguments, side_files)


def with_arguments(command: Command, arguments: list[str], side_files: list[str]) -> Command:
    """Add them to the command's lists. A file may also be the value in --name=value."""
    for argument in arguments:
        option = re.match(r"(-[^=]*=)?", argument)
        prefix = option[0] if option else ""
        value = argument[len(prefix) :]
        path = named_file(value, side_files)
        if not path:
            command.words.append(argument)
            command.local_words.append(argument)
            continue
        name = f"./{os.path.basename(path)}" if "/" in value else value
        command.words.append(prefix + name)
        command.local_words.append(prefix + path)
        command.files.append(path)
    return command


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


def has_windows_line_ends(path: str) -> bool:
    with open(path, "rb") as file:
        return file.readline().endswith(b"\r\n") and not is_binary(path)


def notes_on_command(command: Command) -> list[str]:
    notes = []
    if command.script and (flaw := flaw_of(command.script)):
        name = os.path.basename(command.script)
        notes.append(f"{name} has {flaw}: it runs here, but would fail in a hand-typed job")
    if operators := list(filter(None, UNQUOTED_OPERATOR.findall(command.label))):
        notes.append(
            f"as on Hadoop, no shell runs '{command.label}', so {operators[0]} is only an argument:"
            " put the command into a script"
        )
    return notes


def flaw_of(script: str) -> str | None:
    """What would keep the system from starting it."""
    if is_binary(script):
        return None
    with open(script, "rb") as file:
        start = file.read(5)
    if start == codecs.BOM_UTF8 + b"#!":
        return "a byte-order mark before its #! line"
    if not start.startswith(b"#!"):
        return "no #! line"
    if has_windows_line_ends(script):
        return "Windows line ends (CRLF)"
    named = named_interpreter(script)
    if named and named != interpreter_of(script) and not is_at_hand(named):
        return f"a #! line that names a Python which this machine lacks ({' '.join(named)})"
    return None
