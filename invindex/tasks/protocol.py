"""What the launcher tells a task, and what it learns of that task.

A Task travels as JSON in one job property, since Streaming mangles commands. The way back is the
task's stderr. YARN does not return that, so the supervisor leaves each Attempt in a file.
"""

from __future__ import annotations

import json
import os
import re
from collections import deque
from contextlib import suppress
from typing import Iterable, Mapping, NamedTuple

from invindex.errors import InputError
from invindex.inputs.report import Note
from invindex.scripts import ARCHIVE, is_edited
from invindex.settings import DEFAULTS, Settings, updated, without_defaults
from invindex.shuffle.properties import Shuffle

PROPERTY = "invindex.run"
VARIABLE = "invindex_run"  # Hadoop gives a task that property under this name.
OWN_FOLDER = "own"  # A task has the user's scripts and their files here.
# These say what the reducer of a pass does. A job is INDEX alone, or else it is TERMS, maybe
# DOCUMENTS, and LINES.
INDEX = "index"
TERMS = "terms"
DOCUMENTS = "documents"
LINES = "lines"
# These say what has started a task.
BY_USER = "user"  # A script has been given options, in a pipe or in a hand-typed job.
BY_PASTED_COMMAND = "pasted command"  # It is one that --dry-run has printed.
BY_LAUNCHER = "launcher"

TASK = "--task"
CLOSED_PIPE = 141  # A shell gives this status to a program that SIGPIPE has ended.
TASK_VARIABLES = {
    # The map is bound by its misses in large tables, which the kernel's huge pages make cheaper.
    "GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"),
    "PYTHONUTF8": "1",  # The locale must not change how a task reads the names of files.
}

# A task starts lines of its stderr with these.
NOTE = "invindex:note:"
ERROR = "invindex:error:"
FAILED = "invindex:failed:"  # The name follows of the script that failed inside this one's task.
READING = "reporter:status:reading "
COUNTER = re.compile(rb"reporter:counter:([^,]*),([^,]*),(-?\d{1,19})\s*")

ATTEMPT_FILES = "ATTEMPT_FILES"  # This counts the files that attempts have left.
INPUTS = "INPUTS"  # By this counter the launcher knows that every listed file was read.
FOUND = "FOUND_"  # With a field's number, this counts the tasks that have found that field.
STORE_FILES = "STORE_FILES"  # This counts the files of fields and text.
MAPPED_FILES = "MAPPED_FILES"  # This counts the files that were given to someone's own mapper.
LAST_LINES = 40
LONGEST_LINE = 4000


class Program(NamedTuple):
    """A script that runs as it is written."""

    label: str  # Messages call it by this.
    words: list[str]  # This is its command, in a folder that holds its files.


class Task(NamedTuple):
    settings: Settings  # They name files as a task finds them.
    step: str = INDEX
    reducers: int = 1
    root: str = ""  # Documents are named by their paths below this folder.
    is_one_file: bool = False
    started_by: str = BY_USER
    # Only the launcher gives the rest.
    id: str = ""  # It is in the path of every batch.
    notes: str = ""  # Attempts leave their files in this folder.
    locale: str = ""
    python: str = ""
    programs: Mapping[str, Program] = {}  # Each is under the name of the script that it replaces.
    # With this, the programs' records travel in bundles. Without it, Hadoop gets them as they are.
    shuffle: Shuffle | None = None
    files: int = 0  # This is the number of input files.
    has_hadoop: bool = True
    has_tabs: bool = True  # See Pass in launch/plan.py.

    @property
    def has_launcher(self) -> bool:
        return self.started_by == BY_LAUNCHER

    @property
    def is_by_document(self) -> bool:
        """Whether the mapper itself sends each document's postings to that document's part."""
        return self.settings.partition == "doc" and self.step == INDEX and self.reducers > 1

    def as_text(self) -> str:
        text = json.dumps({**self._asdict(), "settings": without_defaults(self.settings)})
        return text.replace("$", r"\u0024")  # Hadoop would expand ${...}.


def this_task() -> Task:
    if VARIABLE not in os.environ:
        raise InputError("--task is only for the commands that run_streaming.sh makes")
    fields = json.loads(os.environ[VARIABLE])
    fields["settings"] = updated(DEFAULTS, fields["settings"])
    task = Task(**fields)
    return task._replace(
        programs={script: Program(*program) for script, program in task.programs.items()},
        shuffle=Shuffle(*task.shuffle) if task.shuffle else None,
    )


def task_arguments(script: str) -> list[str]:
    """A shipped script hands over to the package by itself. An edited one may no longer do so."""
    if is_edited(script):
        return [ARCHIVE, "--script", script, script, TASK]
    return [script, TASK]


def task_command(script: str, python: str) -> list[str]:
    """The package then does the work itself, or runs the user's script."""
    return [python, "-S", *task_arguments(script)]


def as_exit_status(returncode: int) -> int:
    """Report a death by a signal as a shell does."""
    if returncode < 0:
        return 128 - returncode
    return returncode


# ---- What comes back ----


class MovedKey(InputError):
    """Hadoop keeps such a line in the part of its old key, but only if it runs the combiner."""

    kind = "MOVED_KEY"

    def __init__(self) -> None:
        super().__init__("The combiner gives lines a key that belongs to another reducer")


class ScriptFailed(Exception):
    """Someone's own script has ended with a status other than 0."""

    def __init__(self, script: str, status: int) -> None:
        super().__init__(script, status)
        self.script = script
        self.status = status


class Attempt(NamedTuple):
    """One run of one script."""

    script: str
    status: int
    reading: str  # This is the last file that it said it was reading.
    lines: list[str]  # These are the last that it wrote to stderr since then.
    notes: list[Note]
    error: Note | None = None  # Only the package's own tasks send one.
    id: str = ""  # Only Hadoop gives one.


def from_log(script: str, log: Iterable[bytes]) -> Attempt:
    """The attempt of a script that wrote this to stderr, but for its status."""
    reading = ""
    lines: deque[str] = deque(maxlen=LAST_LINES)
    notes = []
    error = None
    for raw in log:
        line = raw.decode("utf-8", "replace").rstrip()
        with suppress(ValueError):  # A script that was killed may have written half a line.
            if line.startswith(READING):
                reading = line[len(READING) :]
                lines.clear()
            elif line.startswith(NOTE):
                notes.append(Note(*json.loads(line[len(NOTE) :])))
            elif line.startswith(ERROR):
                error = Note(*json.loads(line[len(ERROR) :]))
            elif line.startswith(FAILED):
                script = line[len(FAILED) :]
            elif not line.startswith("reporter:"):
                lines.append(line[:LONGEST_LINE])
    return Attempt(script, 0, reading, list(lines), notes, error)


def as_bytes(attempt: Attempt) -> bytes:
    return json.dumps(attempt._asdict()).encode()


def read_attempts(folder: str) -> list[Attempt]:
    attempts = []
    for name in sorted(os.listdir(folder)):
        # An attempt that was killed may have left half a file.
        with suppress(ValueError), open(os.path.join(folder, name), "rb") as file:
            fields = json.load(file)
            fields["notes"] = [Note(*note) for note in fields["notes"]]
            if fields["error"]:
                fields["error"] = Note(*fields["error"])
            attempts.append(Attempt(**fields))
    return attempts
