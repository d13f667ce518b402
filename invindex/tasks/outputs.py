"""Where a task writes: its standard output, and the files that are committed beside it."""

from __future__ import annotations

import io
import os
import sys
import zlib
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Iterator

from invindex.hadoop.paths import as_argument
from invindex.inputs.files.locations import path_of
from invindex.inputs.report import Report
from invindex.tasks.messenger import Messenger
from invindex.tasks.protocol import Task

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

BUFFER = 1 << 16


def open_stdout() -> IO[bytes]:
    return open(sys.stdout.fileno(), "wb", buffering=BUFFER, closefd=False)


class ChecksummedFile(io.FileIO):
    checksum = 0

    def write(self, data: ReadableBuffer) -> int:
        written = super().write(data)
        self.checksum = zlib.crc32(memoryview(data)[:written], self.checksum)
        return written


@contextmanager
def open_part(report: Report) -> Iterator[IO[bytes]]:
    """Search verifies the parts against the checksum that this reports."""
    file = ChecksummedFile(sys.stdout.fileno(), "w", closefd=False)
    with io.BufferedWriter(file, BUFFER) as output:
        yield output
    report.counters["CHECKSUM"] = file.checksum


@contextmanager
def committed_folder(task: Task, messenger: Messenger) -> Iterator[str]:
    """Yield a local folder. What it holds reaches the job's output only if the attempt counts."""
    target = os.environ["mapreduce_task_output_dir"]
    if target.startswith("file:"):
        os.makedirs(path_of(target), exist_ok=True)
        yield path_of(target)
        return
    import tempfile
    from concurrent.futures import ThreadPoolExecutor, wait

    with tempfile.TemporaryDirectory(prefix="invindex-") as folder, ThreadPoolExecutor(1) as pool:
        yield folder
        uploading = pool.submit(upload, folder, target, task)
        while wait([uploading], timeout=1).not_done:
            messenger.keep_alive()
        uploading.result()


def upload(folder: str, target: str, task: Task) -> None:
    from invindex.hadoop.shell import HEAP_TO_WRITE, task_shell

    shell = task_shell(task.locale, task.root, HEAP_TO_WRITE)
    shell.run("-mkdir", "-p", target)
    shell.run("-put", *(as_argument(entry.path) for entry in os.scandir(folder)), target)
