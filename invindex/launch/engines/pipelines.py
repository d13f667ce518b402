"""Runs local mode's tasks, each a pipeline of processes, and keeps every core busy."""

from __future__ import annotations

import errno
import fcntl
import os
import shutil
import subprocess
import time
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from invindex.errors import InputError
from invindex.hadoop.installation import stop
from invindex.launch.arguments import timeout_of
from invindex.launch.errors import crash, task_error
from invindex.launch.job import Job, counter_name
from invindex.launch.processes import cores
from invindex.scripts import MAPPER
from invindex.shuffle.properties import timed_out
from invindex.tasks.protocol import COUNTER, Attempt, from_log

SET_PIPE_SIZE = 1031  # fcntl has this name only from Python 3.10 on.
POLL_INTERVAL = 0.003
GRACE = 5  # Our mapper gives a status only every few seconds, so it gets this many more.


class Process(NamedTuple):
    """What is to be started for one stage of a pipeline."""

    name: str
    command: list[str]
    folder: str
    variables: dict[str, str]


class Pipeline(NamedTuple):
    processes: list[Process]
    stdin: str
    stdout: str
    variables: dict[str, str]


class Pipelines:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.attempts: list[Attempt] = []
        self.running: dict[int, list[subprocess.Popen[bytes]]] = {}
        self.timeout = timeout_of(job.request.properties)
        self.last_status: dict[int, tuple[int, float]] = {}  # This is a log's size, and its time.

    def run(self, tasks: list[Pipeline], phase: str) -> Counter[str]:
        """A failure ends the tasks after it. Those before go on, so the first error is reported."""
        counters: Counter[str] = Counter()
        started = 0
        end = len(tasks)
        failed = None
        try:
            while started < end or self.running:
                while started < end and len(self.running) < cores():
                    self.start(started, tasks[started])
                    started += 1
                time.sleep(POLL_INTERVAL)
                for number, processes in sorted(self.running.items()):
                    if number >= end:
                        self.end(number)
                    elif all(process.poll() is not None for process in processes):
                        attempts = self.outcome(number, tasks[number], counters)
                        self.attempts += attempts
                        if any(attempt.status for attempt in attempts):
                            end = number
                            failed = attempts
                    else:
                        self.watch(number, tasks[number])
                done = started - len(self.running)
                self.job.console.step = f"{phase}: {done} of {len(tasks)} tasks done"
        finally:
            for number in list(self.running):
                self.end(number)
        if failed:
            raise self.error(failed, phase)
        return counters

    def watch(self, number: int, task: Pipeline) -> None:
        """Time our mapper, which may call an edited to_term(). A task times the user's scripts."""
        is_ours = task.processes[0].name == MAPPER and not self.job.plan.runs_for_each_file
        if not is_ours or self.running[number][0].poll() is not None:
            return
        size = os.path.getsize(self.log(number, 0))
        last_size, since = self.last_status[number]
        if size != last_size:
            self.last_status[number] = (size, time.monotonic())
        elif time.monotonic() - since > self.timeout + GRACE:
            raise timed_out(self.timeout, MAPPER)

    def log(self, task: int, stage: int) -> str:
        return f"{self.job.work}/{task}-{stage}.log"

    def start(self, number: int, task: Pipeline) -> None:
        self.running[number] = []
        self.last_status[number] = (0, time.monotonic())
        pipe = None
        with open(task.stdin, "rb") as first, open(task.stdout, "wb") as last:
            for at, stage in enumerate(task.processes):
                is_last = at == len(task.processes) - 1
                with open(self.log(number, at), "wb") as log:
                    process = subprocess.Popen(
                        stage.command,
                        stdin=pipe or first,
                        stdout=last if is_last else subprocess.PIPE,
                        stderr=log,
                        cwd=stage.folder,
                        env={**os.environ, **task.variables, **stage.variables},
                        start_new_session=True,
                    )
                self.running[number].append(process)
                if pipe:
                    # Only Linux has larger pipes. They save most switches between processes.
                    with suppress(OSError):
                        fcntl.fcntl(pipe, SET_PIPE_SIZE, 1 << 20)
                    pipe.close()
                pipe = process.stdout

    def end(self, number: int) -> None:
        for process in self.running.pop(number):
            stop(process)

    def outcome(self, number: int, task: Pipeline, counters: Counter[str]) -> list[Attempt]:
        """Return the attempt of each stage of a finished task, and add up its counters."""
        attempts = []
        for at, (stage, process) in enumerate(zip(task.processes, self.running[number])):
            with open(self.log(number, at), "rb") as log:
                for line in log:
                    if match := COUNTER.fullmatch(line):
                        group, name, count = map(os.fsdecode, match.groups())
                        counters[counter_name(group, name)] += int(count)
                log.seek(0)
                attempts.append(from_log(stage.name, log)._replace(status=process.returncode))
        self.end(number)
        return attempts

    def error(self, attempts: list[Attempt], phase: str) -> InputError:
        work = self.job.work
        said = "\n".join(line for attempt in attempts for line in attempt.lines)
        if os.strerror(errno.ENOSPC) in said or not shutil.disk_usage(work).free:
            return InputError(f"no space left for OUTPUT, or in {work} (see TMPDIR)")
        if os.strerror(errno.EFBIG) in said:
            return InputError(
                f"the {phase} wrote more than a file may hold here (see ulimit -f): does a script"
                " print without end?"
            )
        if error := task_error(attempts, self.job):
            return error
        return crash([attempt for attempt in attempts if attempt.status][-1], self.job)
