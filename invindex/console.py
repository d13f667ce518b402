"""What a command says while it works. All of it goes to stderr."""

from __future__ import annotations

import os
import sys
import threading
import time
from contextlib import suppress

from invindex.messages import printable

# These are the seconds between two updates.
TERMINAL_INTERVAL = 0.25
LOG_INTERVAL = 10


class Console:
    """Set `step` to what is under way. A thread shows it, so that no wait is silent."""

    def __init__(self) -> None:
        self.quiet = False
        self.heading = ""  # It goes before anything else but an error.
        self.stage = ""  # It names the pass, if there are several.
        self.step = ""
        self.started = time.monotonic()
        self.on_terminal = sys.stderr.isatty()
        self.erase = ""
        self.lock = threading.RLock()
        threading.Thread(target=self.show_progress, daemon=True).start()

    def write(self, line: str, end: str = "\n") -> None:
        with self.lock, suppress(OSError):  # A closed terminal must not stop the clean-up.
            print(self.erase + printable(line), end=end, file=sys.stderr, flush=True)
            self.erase = "" if end else "\r\x1b[K"

    def say(self, line: str, end: str = "\n") -> None:
        with self.lock:
            heading = self.heading
            self.heading = ""
            if heading:
                self.say(heading)
            if not self.quiet:
                self.write(line, end)

    def show_progress(self) -> None:
        elapsed = 0.0
        while True:
            # In a log, a run of hours gets a line every few minutes.
            time.sleep(TERMINAL_INTERVAL if self.on_terminal else max(LOG_INTERVAL, elapsed / 20))
            elapsed = time.monotonic() - self.started
            with self.lock:
                if self.step:
                    self.show_step(elapsed)

    def show_step(self, elapsed: float) -> None:
        doing = f"{self.stage}, {self.step}" if self.stage else self.step
        line = f"[{elapsed:.0f} s] {doing}"
        if self.on_terminal:
            columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            self.say(line[: columns - 1], end="")
        else:
            self.say(line)

    def end_progress(self) -> None:
        with self.lock:
            self.step = ""
            if self.erase:
                self.write("", end="")
                self.erase = ""
