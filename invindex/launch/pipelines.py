"""Runs local mode's tasks, each a pipeline of processes, and keeps every core busy."""

from __future__ import annotations

import fcntl
import os
import re
import shutil
import subprocess
import time
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from invindex.errors import InputError
from invindex.hadoop.installation import stop
from invindex.launch.explain import TaskError, exit_reason, task_error
from invindex.launch.job import Job, counter_name
from invindex.launch.processes import cores
from invindex.tasks import notes
from invindex.tasks.commands import own_scripts

SET_PIPE_SIZE = 1031  # fcntl has the name only from Python 3.10
COUNTER = re.compile(rb"reporter:counter:([^,]*),([^,]*),(-?\d+)\s*")


class Stage(NamedTuple):
    name: str
    command: list[str]
    folder: str
    variables: dict[str, str]


class Task(NamedTuple):
    stages: list[Stage]
    stdin: str
    stdout: str
    variables: dict[str, str]


class Pipelines:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.notes: list[notes.Note] = []
        self.running: dict[int, list[subprocess.Popen[bytes]]] = {}

    def run(self, tasks: list[Task], phase: str) -> Counter[str]:
        """A failure ends the tasks after it. Those before go on, so the first error is reported."""
        counters: Counter[str] = Counter()
        started, end, failed = 0, len(tasks), None
        try:
            while started < end or self.running:
                while started < end and len(self.running) < cores():
                    self.start(started, tasks[started])
                    started += 1
                time.sleep(0.003)
                for number, processes in sorted(self.running.items()):
                    if number >= end:
                        self.end(number)
                    elif None not in [process.poll() for process in processes]:
                        found = self.outcome(number, tasks[number], counters)
                        if any(note.status for note in found):
                            end, failed = number, found
                        self.notes += found
                done = started - len(self.running)
                self.job.console.step = f"{phase}: {done} of {len(tasks)} tasks done"
        finally:
            for number in list(self.running):
                self.end(number)
        if failed:
            raise self.error(failed)
        return counters

    def log(self, task: int, stage: int) -> str:
        return f"{self.job.work}/{task}-{stage}.log"

    def start(self, number: int, task: Task) -> None:
        processes = self.running[number] = []
        with open(task.stdin, "rb") as first, open(task.stdout, "wb") as last:
            for at, stage in enumerate(task.stages):
                pipe = processes[-1].stdout if processes else None
                with open(self.log(number, at), "wb") as log:
                    processes.append(
                        subprocess.Popen(
                            stage.command,
                            stdin=pipe or first,
                            stdout=last if at == len(task.stages) - 1 else subprocess.PIPE,
                            stderr=log,
                            cwd=stage.folder,
                            env={**os.environ, **task.variables, **stage.variables},
                            start_new_session=True,
                        )
                    )
                if pipe:
                    with suppress(OSError):  # it is Linux's, and saves most switches of process
                        fcntl.fcntl(pipe, SET_PIPE_SIZE, 1 << 20)
                    pipe.close()

    def end(self, number: int) -> None:
        for process in self.running.pop(number):
            stop(process)

    def outcome(self, number: int, task: Task, counters: Counter[str]) -> list[notes.Note]:
        """The note of each stage of a finished task. Its counters are added up."""
        found = []
        for at, (stage, process) in enumerate(zip(task.stages, self.running[number])):
            with open(self.log(number, at), "rb") as log:
                for group, name, count in (m.groups() for m in map(COUNTER.fullmatch, log) if m):
                    counters[counter_name(os.fsdecode(group), os.fsdecode(name))] += int(count)
                log.seek(0)
                found.append(notes.from_log(stage.name, log)._replace(status=process.returncode))
        self.end(number)
        return found

    def error(self, found: list[notes.Note]) -> InputError:
        work = self.job.work
        said = "\n".join(line for note in found for line in note.lines)
        if "No space left" in said or not shutil.disk_usage(work).free:
            return InputError(f"no space left for OUTPUT, or in {work} (see TMPDIR)")
        last = [note for note in found if note.status][-1]
        following = found[min(found.index(last) + 1, len(found) - 1)]
        # Only a broken pipe is left, so the stage after it did not read all of its input.
        own = own_scripts(self.job.settings).get(following.script)
        early = f"{own} ended before it had read all of its input"
        early = early if own else f"{last.script} {exit_reason(last.status)}"
        return task_error(found, self.job) or TaskError(early)
