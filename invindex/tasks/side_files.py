"""Files that a task writes beside its standard output."""

from __future__ import annotations

import os
import tempfile
from contextlib import contextmanager
from typing import Iterator

from invindex.hadoop.paths import as_argument
from invindex.inputs.locations import path_of
from invindex.tasks.messenger import Messenger
from invindex.tasks.run import Run


@contextmanager
def committed_folder(run: Run, messenger: Messenger) -> Iterator[str]:
    """Yield a local folder. What it holds reaches the job's output only if the attempt counts."""
    target = os.environ["mapreduce_task_output_dir"]
    if target.startswith("file:"):
        os.makedirs(path_of(target), exist_ok=True)
        yield path_of(target)
        return
    from concurrent.futures import ThreadPoolExecutor, wait

    with tempfile.TemporaryDirectory(prefix="invindex-") as folder, ThreadPoolExecutor(1) as pool:
        yield folder
        uploading = pool.submit(upload, folder, target, run)
        while wait([uploading], timeout=1).not_done:
            messenger.keep_alive()
        uploading.result()


def upload(folder: str, target: str, run: Run) -> None:
    from invindex.hadoop.container import HEAP_TO_WRITE, task_shell

    shell = task_shell(run.locale, run.root, HEAP_TO_WRITE)
    shell.run("-mkdir", "-p", target)
    shell.run("-put", *(as_argument(entry.path) for entry in os.scandir(folder)), target)
