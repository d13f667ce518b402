"""Turns tasks' notes and Hadoop's log into one line that names the cause of a failure."""

from __future__ import annotations

import re
import signal
from typing import Sequence

from invindex.analysis.rules import ONLY_NAMED_FILES
from invindex.errors import InputError
from invindex.formats.postings import NotRecords
from invindex.hadoop.shell import known_cause
from invindex.inputs.bytes.compression import compression_of
from invindex.inputs.containers import HEAD, is_text, not_text
from invindex.inputs.report import NeedsWholeFile, Note, OverlappingPositions
from invindex.launch.batcher import LARGE, LEAST_PER_TASK, Batcher, count_lines
from invindex.launch.job import Job, StartAgain, StartAgainUnbundled
from invindex.tasks.protocol import CLOSED_PIPE, Attempt, MovedKey

# A script ends with one of these statuses when another has failed first.
VICTIMS = (CLOSED_PIPE, -signal.SIGPIPE, -signal.SIGTERM)
OLD_PYTHONS = range(20, 38)  # Under Python 2.0 to 3.7, archive_main.py ends with such a status.


class TaskError(InputError):
    """`said` is the stderr of a script that has no message of ours, such as a traceback."""

    def __init__(self, message: str, said: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.said = said


class LineFinder:
    """A task on a split of Hadoop's counts its lines from there. This counts the ones before."""

    def __init__(self, job: Job) -> None:
        self.hadoop = job.hadoop
        self.paths = {file.name: file.path for file in job.source.files if file.size >= LARGE}
        self.lines_before: dict[tuple[str, int], int] = {}

    def from_start(self, note: Note) -> Note:
        """Return the note with its line counted from the start of the file, if that can be done."""
        name = note.file
        start = note.counted_from
        if not (start and note.line and self.hadoop and name in self.paths):
            return note
        if (name, start) not in self.lines_before:
            try:
                with self.hadoop.fs.cat([self.paths[name]]) as stream:
                    head = stream.read(min(HEAD, start))
                    # Only the task on the first split can see these.
                    if compression_of(head):
                        return Note(NeedsWholeFile.kind, file=name)
                    if not is_text(name, head):
                        return Note(note.kind, not_text(name, name, head), name)
                    self.lines_before[name, start], _ = count_lines(stream, start, head)
            except InputError:
                return note
        return note._replace(line=self.lines_before[name, start] + note.line, counted_from=0)


def exit_reason(status: int) -> str:
    if 0 <= status <= 128:
        return f"failed with exit status {status}"
    number = -status if status < 0 else status - 128
    if number == signal.SIGKILL:
        return f"was killed by signal {number}, as happens when memory runs out"
    return f"was killed by signal {number}"


def task_error(attempts: list[Attempt], job: Job) -> TaskError | None:
    """The error of the first script that failed by itself."""
    for attempt in attempts:
        if attempt.error:
            return reported_error(attempt.error, job)
        if attempt.status and attempt.status not in VICTIMS:
            return crash(attempt, job)
    return None


def may_have_split(job: Job) -> bool:
    batcher = Batcher(job.settings, job.plan)
    return any(file.size >= LEAST_PER_TASK and batcher.can_split(file) for file in job.source.files)


def reported_error(note: Note, job: Job) -> TaskError:
    note = LineFinder(job).from_start(note)
    if note.kind == NeedsWholeFile.kind:
        raise StartAgain(f"{note.file} must be read whole")
    if note.kind == OverlappingPositions.kind and may_have_split(job):
        raise StartAgain("An id comes in several splits of the input")
    if note.kind == MovedKey.kind:
        raise StartAgainUnbundled(note.text)
    if note.kind == NotRecords.kind and job.plan.mapper.is_edited:
        return TaskError(
            f"{note.text}: keep that form in mapper.py, and print anything else to sys.stderr; or"
            " edit reducer.py to read yours"
        )
    if note.kind == NotRecords.kind and job.plan.mapper.own:
        return TaskError(f"{note.text}: give your own --reducer too")
    return TaskError(note.as_error())


def crash(attempt: Attempt, job: Job) -> TaskError:
    """Describe a script that failed without a note of ours."""
    own = job.plan.own.get(attempt.script)
    script = own.label if own else attempt.script
    message = f"{script} {exit_reason(attempt.status)}"
    if attempt.reading:
        message += f" while reading {attempt.reading}"
        if not own:  # Our tasks say what they read only every few seconds.
            message += " or a file after it"
    last = attempt.lines[-1] if attempt.lines else ""
    if last and 0 < attempt.status <= 128:
        message += f": {last}"
    if last.startswith("SyntaxError") and job.request.python and not own:
        message += "; --python must be 3.8 or later"
    if last.startswith("SyntaxError: Missing parentheses") and own and own.script:
        message += " If it is for Python 2, make its first line #!/usr/bin/env python2"
    if last.startswith(("FileNotFoundError", "ModuleNotFoundError")) and (
        own or job.settings.edited
    ):
        message += f"; {ONLY_NAMED_FILES}"
    if len(attempt.lines) > 1:
        return TaskError(message, said=attempt.lines)
    return TaskError(message)


def job_error(log: str, job_id: str) -> str:
    """What Hadoop itself knows, when no task has left a note."""
    if cause := known_cause(log):
        return cause
    codes = re.findall(r"subprocess failed with code (\d+)|[Ee]xit code:? (?:is )?(\d+)", log)
    of_script, of_container = codes[-1] if codes else ("", "")
    status = int(of_script or of_container or 0)
    if of_script and status in OLD_PYTHONS:
        return f"a worker has Python {status // 10}.{status % 10}: name 3.8+ with --python"
    if status:
        return f"a task {exit_reason(status)} before it could say why; {where_stderr_is(job_id)}"
    causes = re.findall(r"(?:Caused by|Error Launching job |Error|due to|Exception): +(\S.*)", log)
    lines = causes or log.strip().splitlines() or ["Hadoop did not say why"]
    message = f"the job failed: {lines[-1][:300]}"
    if job_id:
        message += f"; if a task did, {where_stderr_is(job_id)}"
    return message


def where_stderr_is(job_id: str) -> str:
    if not job_id:
        return "its stderr is in Hadoop's log"
    application = job_id.replace("job_", "application_")
    return (
        f"its stderr is in `yarn logs -applicationId {application}` or, without log aggregation, in"
        f" userlogs/{application} on the worker"
    )
