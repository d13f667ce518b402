"""Runs one script in a task of Hadoop's, and leaves a note if it failed or had remarks."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from typing import IO, Iterator

from invindex.tasks import protocol
from invindex.tasks.protocol import (
    ATTEMPT_FILES,
    TASK_VARIABLES,
    Attempt,
    Task,
    as_exit_status,
    task_command,
    this_task,
)


def main(script: str) -> int:
    task = this_task()
    os.environ.setdefault("PATH", f"/usr/local/bin:{os.defpath}")  # A container may have none.
    child = subprocess.Popen(
        task_command(script, sys.executable or task.python),
        stderr=subprocess.PIPE,
        env={**os.environ, **TASK_VARIABLES},
    )
    os.close(0)  # Otherwise, if the script died, Hadoop would go on writing into the pipe.
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    assert child.stderr
    attempt = protocol.from_log(script, passed_on(child.stderr))
    attempt = attempt._replace(status=child.wait())
    if attempt.status or attempt.notes:
        leave(attempt, task)
    return as_exit_status(attempt.status)


def passed_on(log: IO[bytes]) -> Iterator[bytes]:
    for line in log:
        sys.stderr.buffer.write(line)
        sys.stderr.buffer.flush()
        yield line


def leave(attempt: Attempt, task: Task) -> None:
    print(f"\nreporter:counter:invindex,{ATTEMPT_FILES},1", file=sys.stderr, flush=True)
    attempt = attempt._replace(id=os.environ["mapreduce_task_attempt_id"])
    data = protocol.as_bytes(attempt)
    path = f"{task.notes}/{attempt.id}-{os.getpid()}"
    if path.startswith("/"):
        with open(path, "wb") as file:
            file.write(data)
        return
    from invindex.hadoop.shell import HEAP_TO_WRITE, task_shell

    shell = task_shell(task.locale, task.root, HEAP_TO_WRITE)
    status, _, said = shell.call("-put", "-", path, data=data)
    if status:  # The launcher needs every note, so this attempt must not count.
        sys.exit(f"invindex: the task could not leave its note: {said}")
