"""What the launcher learns of a task. YARN returns no stderr to it, so this is left in a file."""

from __future__ import annotations

import json
import os
import re
from collections import deque
from contextlib import suppress
from typing import Iterable, NamedTuple

from invindex.errors import InputError
from invindex.inputs.report import Note

# A task starts lines of its stderr with these.
NOTE = "invindex:note:"
ERROR = "invindex:error:"
FAILED = "invindex:failed:"  # The name follows of the script that failed inside this one's task.
READING = "reporter:status:reading "
COUNTER = re.compile(rb"reporter:counter:([^,]*),([^,]*),(-?\d{1,19})\s*")

ATTEMPT_FILES = "ATTEMPT_FILES"  # This counts the files that attempts have left.
LAST_LINES = 40
LONGEST_LINE = 4000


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
