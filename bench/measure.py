"""Times a command and samples its memory, on Linux."""

from __future__ import annotations

import os
import re
import statistics
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Callable, Mapping, NamedTuple, Sequence

MB = 1 << 20


class Measurement(NamedTuple):
    seconds: float
    total_mb: float  # This is the command's whole process tree.
    python_mb: float  # This is its largest Python process, or that of a YARN task.
    container_mb: float  # This is the largest YARN task: its JVM and all below it.


class Sampler(threading.Thread):
    def __init__(self, root: int) -> None:
        super().__init__()
        self.root = root
        self.done = threading.Event()
        self.total = 0
        self.python = 0
        self.container = 0
        self.seen: set[int] = set()

    def run(self) -> None:
        while not self.done.wait(0.1):
            self.sample()

    def sample(self) -> None:
        children = defaultdict(list)
        resident = {}
        names = {}
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with suppress(OSError):
                head, _, rest = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")
                fields = rest.split()
                children[int(fields[1])].append(pid)
                # Between fork and exec a child shows all of its parent's memory.
                resident[pid] = int(fields[21]) * os.sysconf("SC_PAGE_SIZE") * (pid in self.seen)
                names[pid] = head.partition("(")[2]
        self.seen = set(resident)

        def tree(pid: int) -> list[int]:
            return [pid, *(below for child in children[pid] for below in tree(child))]

        def size(pids: list[int]) -> int:
            for pid in pids:
                if names.get(pid, "").startswith("python") and resident[pid]:
                    peak = re.search(r"VmHWM:\s*(\d+)", read_proc(pid, "status"))
                    self.python = max(self.python, int(peak[1]) * 1024 if peak else 0)
            return sum(resident.get(pid, 0) for pid in pids)

        self.total = max(self.total, size(tree(self.root)))
        for pid, name in names.items():
            if name == "java" and "YarnChild" in read_proc(pid, "cmdline"):
                self.container = max(self.container, size(tree(pid)))


def read_proc(pid: int, name: str) -> str:
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def measure(command: Sequence[object], cwd: Path, samples_memory: bool = True) -> Measurement:
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=log,
            stderr=log,
            cwd=cwd,
        )
        sampler = Sampler(process.pid)
        if not samples_memory:
            sampler.done.set()
        sampler.start()
        status = process.wait()
        seconds = time.perf_counter() - start
        sampler.done.set()
        sampler.join()
        log.seek(0)
        output = log.read()
    if status:
        raise SystemExit(f"{command} failed:\n{output[-3000:]}")
    return Measurement(seconds, sampler.total / MB, sampler.python / MB, sampler.container / MB)


def median_seconds(ways: Mapping[str, Callable[[], object]], times: int = 21) -> dict[str, float]:
    """The ways take turns, so that a change in the machine's speed affects them all."""
    taken: dict[str, list[float]] = {label: [] for label in ways}
    for _ in range(times):
        for label, way in ways.items():
            start = time.perf_counter()
            way()
            taken[label].append(time.perf_counter() - start)
    return {label: statistics.median(all_times) for label, all_times in taken.items()}
