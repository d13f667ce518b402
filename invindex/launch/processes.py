"""The signals that stop a run, and the cores that it may use."""

from __future__ import annotations

import os
import signal
from typing import Callable, Sequence, TypeVar

STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT]

Value = TypeVar("Value")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def side_by_side(calls: Sequence[Callable[[], Value]]) -> list[Value]:
    """Make calls of `hadoop` at the same time, since each mostly waits for a JVM to start."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda call: call(), calls))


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
