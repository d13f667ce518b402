"""Picks out what belongs to the attempt that failed a job. Other attempts fail without harm."""

from __future__ import annotations

import re
from contextlib import suppress

from invindex.errors import InputError
from invindex.hadoop.installation import Hadoop
from invindex.hadoop.paths import glob_escape
from invindex.tasks.protocol import Attempt

FAILED_TASK = re.compile(r"Task failed task_(\w+)")
# The client shows why an attempt failed only if the task is then tried again.
RETRIED = re.compile(
    r"Task Id : (attempt_\w+), Status : FAILED.*?(?=Task Id : | map \d+% reduce |Job job_|\Z)", re.S
)
LONGEST_HISTORY = 50 << 20  # So many bytes of a job's history are read.


def attempts_of_failure(attempts: list[Attempt], log: str, job_id: str) -> list[Attempt]:
    """Return the likeliest first. `attempts` are those of all passes."""
    if task := FAILED_TASK.search(log):
        start = f"attempt_{task[1]}_"
    else:
        start = job_id.replace("job_", "attempt_") + "_"
    retried = set(RETRIED.findall(log))
    own = [one for one in attempts if one.id.startswith(start) and one.id not in retried]

    def rank(attempt: Attempt) -> tuple[bool, int]:
        # A reducer runs only once every map has succeeded, and the last attempt is the fatal one.
        is_map = "_r_" not in attempt.id
        number = int(attempt.id.rpartition("_")[2])
        return is_map, -number

    return sorted(own, key=rank)


def log_of_failure(log: str, hadoop: Hadoop) -> str:
    """The log, with the diagnostics of the failed task's latest attempt and of no other."""
    if not (task := FAILED_TASK.search(log)):
        return log
    own = [found[0] for found in RETRIED.finditer(log) if task[1] in found[1]]
    diagnostics = own[-1] if own else from_history(task[1], hadoop)
    return f"{diagnostics}\n{RETRIED.sub('', log)}"


def from_history(task: str, hadoop: Hadoop) -> str:
    """The part of the job's history file around the last mention of the task's attempts."""
    if not hadoop.default_fs:
        return ""
    job = task.rsplit("_", 2)[0]
    pattern = f"{glob_escape(hadoop.history_folder)}/job_{job}-*.jhist"
    with suppress(InputError), hadoop.fs.cat([pattern]) as stream:
        history = stream.read(LONGEST_HISTORY).decode("latin-1")
        if (end := history.rfind(f"attempt_{task}_")) >= 0:
            return history[max(0, end - 3000) : end + 3000]
    return ""
