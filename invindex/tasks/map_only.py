"""A map-only job has a part for each input file, as on Hadoop, although files share a task."""

from __future__ import annotations

import gzip
from itertools import groupby
from typing import Iterable, Iterator

from invindex.shuffle.keys import as_part
from invindex.tasks.messenger import Messenger
from invindex.tasks.run import Run
from invindex.tasks.side_files import committed_folder
from invindex.tasks.sources import MapOutput


def write_parts(outputs: Iterable[MapOutput], run: Run, messenger: Messenger) -> None:
    with committed_folder(run, messenger) as folder:
        write_into(folder, outputs, run)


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
