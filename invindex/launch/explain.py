"""Turns tasks' notes and Hadoop's log into one line that names the cause of a failure."""

from __future__ import annotations

import os
import re
import signal
from contextlib import suppress
from typing import Sequence

from invindex.errors import InputError
from invindex.hadoop.causes import known_cause
from invindex.inputs.batches import LARGE, count_lines
from invindex.inputs.containers import HEAD, is_text, not_text
from invindex.inputs.report import NeedsWholeFile
from invindex.launch.job import Job, StartAgain
from invindex.messages import printable
from invindex.scripts import reducer
from invindex.tasks.commands import MAPPER, own_scripts
from invindex.tasks.notes import Note

VICTIMS = (141, -signal.SIGPIPE, -signal.SIGTERM)  # the statuses of scripts that another took down
NEEDS_WHOLE = str(NeedsWholeFile("")).partition(":")[0]
FROM_BYTE = re.compile(r"(?s)(.*?) from byte (\d+)([,:] line )(\d+)(.*)")


class TaskError(InputError):
    """`said` is the stderr of a script that has no message of ours, such as a traceback."""

    def __init__(self, message: str, said: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.said = said


class LineFinder:
    """A task on a split of Hadoop's counts its lines from there. This counts the ones before."""

    def __init__(self, job: Job) -> None:
        self.hadoop = job.hadoop
        large = (file for file in job.source.files if file.size >= LARGE)
        self.files = {one: file for file in large for one in (file.name, printable(file.name))}
        self.lines_before: dict[tuple[str, int], int] = {}

    def absolute(self, place: str) -> str:
        found = FROM_BYTE.fullmatch(place)
        if not (found and self.hadoop and found[1] in self.files):
            return place
        name, start = key = found[1], int(found[2])
        if key not in self.lines_before:
            with suppress(InputError), self.hadoop.fs.cat([self.files[name].path]) as stream:
                if not is_text(name, head := stream.read(min(HEAD, start))):
                    return f"{name}: {not_text(name, name, head)}"
                self.lines_before[key] = count_lines(stream, start, head)[0]
        if key not in self.lines_before:
            return place
        return f"{name}{found[3]}{self.lines_before[key] + int(found[4])}{found[5]}"


def exit_reason(status: int) -> str:
    if 0 <= status <= 128:
        return f"failed with exit status {status}"
    number = -status if status < 0 else status - 128
    hint = ", as happens when memory runs out" if number == signal.SIGKILL else ""
    return f"was killed by signal {number}{hint}"


def task_error(notes: list[Note], job: Job) -> TaskError | None:
    """The error of the first script that failed by itself."""
    failed = [note for note in notes if note.status]
    for note in (note for note in failed if note.status not in VICTIMS):
        prefix = f"{note.script}: "
        last = note.lines[-1] if note.lines else ""
        own = own_scripts(job.settings).get(note.script)
        if note.status == 1 and last.startswith(prefix) and (not own or len(note.lines) == 1):
            if NEEDS_WHOLE in last and note.script == MAPPER:
                raise StartAgain(last[len(prefix) :].partition(",")[0])
            advice = (
                ": give your own --reducer too"
                if job.settings.mapper and last == reducer.NOT_RECORDS
                else ""
            )
            return TaskError(LineFinder(job).absolute(last[len(prefix) :]) + advice)
        where = f" while reading {note.reading}" if note.reading else ""
        where += " or a file after it" if where and not own else ""
        script = os.path.basename(own) if own else note.script
        cause = f": {last}" if 0 < note.status <= 128 and last else ""
        if last.startswith("SyntaxError") and job.request.python and not own:
            cause += "; --python must be 3.8 or later"
        said = note.lines if own or len(note.lines) > 1 else ()
        return TaskError(f"{script} {exit_reason(note.status)}{where}{cause}", said)
    return None


def job_error(log: str, job_id: str) -> str:
    """What Hadoop itself knows, when no task has left a note."""
    if cause := known_cause(log):
        return cause
    codes = re.findall(r"subprocess failed with code (\d+)|[Ee]xit code:? (?:is )?(\d+)", log)
    status = int("".join(codes[-1])) if codes else 0
    if 20 <= status < 38 and codes[-1][0]:  # see tasks/start.py
        return f"a worker has Python {status // 10}.{status % 10}: name 3.8+ with --python"
    application = job_id.replace("job_", "application_")
    stderr = (
        f"its stderr is in `yarn logs -applicationId {application}` or, without log aggregation,"
        f" in userlogs/{application} on the worker"
        if job_id
        else "its stderr is in Hadoop's log"
    )
    if status:
        return f"a task {exit_reason(status)} before it could say why; {stderr}"
    causes = re.findall(r"(?:Caused by|Error Launching job |Error|due to|Exception): +(\S.*)", log)
    last = (causes or log.strip().splitlines() or ["Hadoop did not say why"])[-1][:300]
    return f"the job failed: {last}" + (f"; if a task did, {stderr}" if job_id else "")
