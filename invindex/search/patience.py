"""Limits how long a search works on its snippets."""

from __future__ import annotations

import math
import time


def work_done() -> float:
    """It counts this thread's processor time, so other threads do not use up the patience."""
    return time.clock_gettime(time.CLOCK_THREAD_CPUTIME_ID)


class Patience:
    def __init__(self, seconds: float = math.inf) -> None:
        self.seconds = seconds
        self.start = work_done()

    def has_used(self, share: float) -> bool:
        """Without a limit, the clock is not read, since that is done for each record."""
        return self.seconds < math.inf and work_done() - self.start > share * self.seconds

    def is_over(self) -> bool:
        return self.has_used(1)
