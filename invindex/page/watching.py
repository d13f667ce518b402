"""Asks Hadoop for changes in the background, so that a request does not wait for a JVM."""

from __future__ import annotations

import threading
import time
from contextlib import suppress

from invindex.errors import BAD_INPUT
from invindex.search.searcher import Searcher

INTERVAL = 5  # So many seconds pass between two looks.
TRUSTED_FOR = 15  # A request that comes so many seconds after the last look waits for a new one.
IDLE_AFTER = 300  # So many seconds after the last request, it stops looking.


class Watcher(threading.Thread):
    def __init__(self, index: Searcher) -> None:
        super().__init__(daemon=True)
        self.index = index
        self.used_at = time.monotonic()

    def note_use(self) -> None:
        self.used_at = time.monotonic()

    def run(self) -> None:
        while True:
            if time.monotonic() < self.used_at + IDLE_AFTER:
                with suppress(*BAD_INPUT):  # A request then looks for itself, and shows the error.
                    self.index.refresh(TRUSTED_FOR)
            time.sleep(INTERVAL)
