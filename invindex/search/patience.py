"""Limits how long a search works on its snippets."""

from __future__ import annotations

import math
import time


def work_done() -> float:
    """It counts this thread's processor time, so other threads do not use up the patience."""
    return time.clock_gettime(time.CLOCK_THREAD_CPUTIME_ID)


class Patience:
    def __init__(self, seconds: float = math.inf) -> None:
        self.end = work_done() + seconds

    def is_over(self) -> bool:
        return self.end < math.inf and work_done() > self.end
