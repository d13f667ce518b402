"""What a task tells the launcher. YARN returns no stderr to the client, so it is left in a file."""

from __future__ import annotations

import json
import os
import sys
from collections import deque
from contextlib import suppress
from typing import Iterable, NamedTuple

REMARK = "invindex:remark:"
READING = "reporter:status:reading "
NOTES = "NOTES"  # the counter of notes that were left
TALLY = "TALLY"  # the kind of remark that holds a Tally, as JSON
MATCHED = "MATCHED"  # the kind that names a glob which a member of an archive has matched
LAST_LINES = 40


class Note(NamedTuple):
    """One attempt of one script."""

    script: str
    status: int
    reading: str  # the last file that it said it was reading
    lines: list[str]  # the last that it wrote to stderr since then
    remarks: list[list[str]]  # each a kind, such as a counter, and a text
    attempt: str = ""  # on Hadoop


def remark(kind: str, text: str) -> None:
    print(REMARK + json.dumps([kind, text]), file=sys.stderr, flush=True)


def from_log(script: str, log: Iterable[bytes]) -> Note:
    """The note of a script that wrote this to stderr, but for its status."""
    reading, remarks = "", []
    lines: deque[str] = deque(maxlen=LAST_LINES)
    for raw in log:
        line = raw.decode("utf-8", "replace").rstrip()
        if line.startswith(READING):
            reading = line[len(READING) :]
            lines.clear()
        elif line.startswith(REMARK):
            with suppress(ValueError):
                remarks.append(json.loads(line[len(REMARK) :]))
        elif not line.startswith("reporter:"):
            lines.append(line[:4000])
    return Note(script, 0, reading, list(lines), remarks)


def as_bytes(note: Note) -> bytes:
    return json.dumps(note).encode()


def read_notes(folder: str) -> list[Note]:
    notes = []
    for name in sorted(os.listdir(folder)):
        # An attempt that was killed may have left half a note.
        with suppress(ValueError), open(os.path.join(folder, name), "rb") as file:
            notes.append(Note(*json.load(file)))
    return notes
