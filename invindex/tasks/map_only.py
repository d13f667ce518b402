"""A map-only job has a part for each input file, as on Hadoop, although files share a task."""

from __future__ import annotations

import gzip
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import groupby
from typing import Iterable, Iterator

from invindex.hadoop.container import HEAP_TO_WRITE, task_shell
from invindex.hadoop.paths import as_argument
from invindex.inputs.locations import path_of
from invindex.streaming.lines import as_part
from invindex.tasks.messenger import Messenger
from invindex.tasks.run import Run
from invindex.tasks.sources import MapOutput


def write_parts(outputs: Iterable[MapOutput], run: Run, messenger: Messenger) -> None:
    # If the attempt succeeds, Hadoop moves the files of this folder into the job's output.
    target = os.environ["mapreduce_task_output_dir"]
    if target.startswith("file:"):
        os.makedirs(path_of(target), exist_ok=True)
        write_into(path_of(target), outputs, run)
        return
    with tempfile.TemporaryDirectory(prefix="invindex-") as folder, ThreadPoolExecutor(1) as pool:
        write_into(folder, outputs, run)
        uploading = pool.submit(upload, folder, target, run)
        while wait([uploading], timeout=1).not_done:
            messenger.keep_alive()
        uploading.result()


def write_into(folder: str, outputs: Iterable[MapOutput], run: Run) -> None:
    for task, of_file in groupby(outputs, lambda output: output.task):
        path = f"{folder}/part-{task:05}"
        if run.settings.compress:
            with gzip.GzipFile(f"{path}.gz", "wb", mtime=0) as packed:
                packed.writelines(lines_of_part(of_file, run))
        else:
            with open(path, "wb") as part:
                part.writelines(lines_of_part(of_file, run))


def lines_of_part(outputs: Iterable[MapOutput], run: Run) -> Iterator[bytes]:
    """There are several outputs if the file is an archive."""
    assert run.shuffle
    for output in outputs:
        yield from as_part(output.blocks, run.shuffle.map_separator, run.shuffle.map_fields)


def upload(folder: str, target: str, run: Run) -> None:
    shell = task_shell(run.locale, run.root, HEAP_TO_WRITE)
    shell.run("-mkdir", "-p", target)
    shell.run("-put", *(as_argument(entry.path) for entry in os.scandir(folder)), target)
