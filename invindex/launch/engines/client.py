"""Runs the Hadoop client, and reads its log: the progress, the counters, and what failed."""

from __future__ import annotations

import os
import re
import subprocess
import time
from collections import Counter
from contextlib import suppress

from invindex.console import Console
from invindex.errors import InputError
from invindex.hadoop.installation import Hadoop, stop
from invindex.hadoop.paths import glob_escape
from invindex.launch.engines.submission import Submission
from invindex.launch.job import counter_name
from invindex.launch.processes import ignore_stop_signals
from invindex.tasks.protocol import Attempt

MOST_CONNECT_RETRIES = 20  # Each takes a second. Hadoop itself would go on for 15 minutes.
HADOOPS_GROUPS = (
    r"\t|at |File System|Job Counters|Map-Reduce|Shuffle Errors|File (In|Out)put Format"
)

FAILED_TASK = re.compile(r"Task failed task_(\w+)")
# The client shows why an attempt failed only if the task is then tried again.
RETRIED = re.compile(
    r"Task Id : (attempt_\w+), Status : FAILED.*?(?=Task Id : | map \d+% reduce |Job job_|\Z)", re.S
)
LONGEST_HISTORY = 50 << 20  # No more bytes of a job's history are read.


class Client:
    def __init__(self, hadoop: Hadoop, console: Console, log_path: str) -> None:
        self.hadoop = hadoop
        self.console = console
        self.log_path = log_path
        self.offset = 0  # The log's first unread line starts here.
        self.job_id = ""
        self.ended = False
        self.group = ""  # The counters of this group are being listed.
        self.retries = 0
        self.gave_up = ""
        self.counters: Counter[str] = Counter()

    @property
    def yarn_job(self) -> str:
        return "" if self.job_id.startswith("job_local") else self.job_id

    def run(self, submission: Submission, folder: str) -> int:
        """`folder` is made new, since the local runner links the job's files into it."""
        os.mkdir(folder)
        self.console.step = "submitting the job"
        with open(self.log_path, "wb") as log:
            process = subprocess.Popen(
                submission.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=folder,
                env=submission.environment,
                start_new_session=True,
            )
        try:
            while process.poll() is None and not self.gave_up:
                time.sleep(0.02)
                self.catch_up()
        finally:
            if process.poll() != 0:
                ignore_stop_signals()
            stop(process)
            self.catch_up()
            if self.yarn_job and not self.ended:  # A job outlives its client.
                self.console.step = "killing the job"
                if not self.hadoop.kill(self.yarn_job):
                    self.console.write(f"invindex: if it runs on: mapred job -kill {self.yarn_job}")
        return process.returncode

    def log(self) -> str:
        with open(self.log_path, errors="replace") as file:
            return file.read()

    def catch_up(self) -> None:
        with open(self.log_path, "rb") as file:
            file.seek(self.offset)
            while (line := file.readline()).endswith(b"\n"):
                self.offset += len(line)
                self.read(line.decode("utf-8", "replace").rstrip())

    def read(self, line: str) -> None:
        if self.group and (counter := re.fullmatch(r"\t\t(.*)=(-?\d+)", line)):
            self.counters[counter_name(self.group, counter[1])] = int(counter[2])
            return
        is_group = self.ended and line[:1] == "\t"  # Tasks log their own counters, earlier.
        self.group = ""
        if is_group and not re.match(HADOOPS_GROUPS, line[1:]):
            self.group = line[1:]
        if job := re.search(r"(?:Submitting tokens for job|Running job): (job_\w+)", line):
            self.job_id = job[1]
            self.console.step = "waiting for the job to start"
        elif self.yarn_job and (url := re.search(r"The url to track the job: (\S+)", line)):
            self.console.say(f"Tracking {self.yarn_job} at {url[1]}")
        elif progress := re.search(r" (map \d+% reduce \d+%)$", line):
            self.console.step = progress[1]
        elif re.search(r"Job job_\w+ (completed succ|failed with)|Error Launching job", line):
            self.ended = True
        elif not self.job_id and (server := re.search(r"connect to server: (\S+)\. ", line)):
            self.console.step = f"no answer from {server[1]}"
            self.retries += 1
            if self.retries == MOST_CONNECT_RETRIES:
                self.gave_up = f"the resource manager {server[1]} does not answer: is YARN running?"


# ---- The attempt that failed a job. Other attempts fail without harm. ----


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
