"""The signals that stop a run, the cores that it may use, and the processes that it leaves."""

from __future__ import annotations

import glob
import os
import signal
from contextlib import suppress
from typing import Callable, Sequence, TypeVar

STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT]
MOST_ROUNDS = 1000

Value = TypeVar("Value")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def side_by_side(calls: Sequence[Callable[[], Value]]) -> list[Value]:
    """Make calls of `hadoop` at the same time, since each mostly waits for a JVM to start."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda call: call(), calls))


def kill_strays(job_id: str) -> None:
    """End what a script has started outside its task's process group. Only Linux shows those.

    Every process of a task inherits a variable that holds the job's id.
    """
    for _ in range(MOST_ROUNDS):  # A process may start another before it is killed.
        strays = [path for path in glob.glob("/proc/[0-9]*") if has_in_environment(path, job_id)]
        if not strays:
            return
        for path in strays:
            with suppress(OSError):
                os.kill(int(os.path.basename(path)), signal.SIGKILL)


def has_in_environment(process_folder: str, text: str) -> bool:
    try:
        with open(f"{process_folder}/environ", "rb") as environment:
            return text.encode() in environment.read()
    except OSError:  # It has ended, or it is another user's.
        return False


class Interrupted(BaseException):
    """A signal asked the run to stop."""


def raise_on_stop_signals() -> None:
    def interrupt(number: int, _frame: object) -> None:
        ignore_stop_signals()
        raise Interrupted(number)

    for number in STOP_SIGNALS:
        # Under nohup, SIGHUP stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)


def ignore_stop_signals() -> None:
    """From here on the run only publishes or cleans up, and neither may be left half done."""
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
