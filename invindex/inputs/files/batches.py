"""Reads a batch of files inside a map task, so that small files do not cost a task each.

A batch is one line of JSON, which Hadoop hands to the mapper as its input:

    {"pack": null, "pieces": [[the fields of a Piece], ...]}

With a "pack", the pieces' bytes stand one after another in that file, as they were uploaded.
"""

from __future__ import annotations

import json
import os
import re
from contextlib import contextmanager
from itertools import groupby
from typing import IO, TYPE_CHECKING, Callable, Iterable, Iterator, Optional, Tuple

from invindex.errors import InputError
from invindex.hadoop.paths import glob_escape, without_colons
from invindex.inputs.bytes.streams import blocks_of, next_blocks
from invindex.inputs.documents import Source
from invindex.inputs.files.listing import Piece, version_of
from invindex.inputs.files.locations import is_local
from invindex.inputs.report import Report

if TYPE_CHECKING:
    from invindex.hadoop.shell import Shell

# A listing pays for a folder whose number of entries is between these.
FEW_FILES = 20
SMALL_FOLDER = 3000
# Each word of a command line also takes a pointer, an end, and maybe a longer number.
WORD_COST = 16
CHANGED = "changed while the job ran: start again when nothing writes to it"

Fed = Tuple[Source, Optional[IO[bytes]]]  # The open file comes with it if it is local.


def read_batches(
    lines: Iterable[bytes], shell: Callable[[], Shell], report: Report
) -> Iterator[Fed]:
    for line in lines:
        batch = json.loads(line)
        pieces = [Piece(*piece) for piece in batch["pieces"]]
        if batch["pack"]:
            yield from read_remote([glob_escape(batch["pack"])], pieces, shell(), report)
        elif pieces and not is_local(pieces[0].path):
            for group in command_lines(pieces):
                yield from read_remote(list(patterns(group)), group, shell(), report)
        else:
            yield from read_local(pieces)


def as_source(piece: Piece, blocks: Iterable[bytes]) -> Source:
    return Source(
        piece.name,
        blocks,
        piece.start,
        piece.line,
        piece.whole,
        task=piece.task,
        records_before=piece.records_before,
    )


def read_local(pieces: Iterable[Piece]) -> Iterator[Fed]:
    for piece in pieces:
        with opened(piece) as (blocks, file):
            yield as_source(piece, blocks), file


@contextmanager
def opened(piece: Piece) -> Iterator[tuple[Iterator[bytes], IO[bytes] | None]]:
    """Read one version of a file: for a piece the listed one, for a whole file the one opened."""
    with open(piece.path, "rb", buffering=0) as file:
        if piece.size < 0:  # It is a pipe.
            yield blocks_of(file), None
            return
        version = piece.version
        if piece.whole:
            version = version_of(os.fstat(file.fileno()))
            yield blocks_of(file), file
        else:
            refuse_change(file, version, piece)
            file.seek(piece.start)
            yield next_blocks(file, piece.size), None
        refuse_change(file, version, piece)


def refuse_change(file: IO[bytes], version: int, piece: Piece) -> None:
    if version_of(os.fstat(file.fileno())) != version:
        raise InputError(f"{piece.name} {CHANGED}")


def read_remote(
    globs: list[str], pieces: list[Piece], shell: Shell, report: Report
) -> Iterator[Fed]:
    """Cut the output of one `hadoop fs -cat` by size, since each call costs a JVM."""
    with shell.cat(globs, progress=report.progress) as stream:
        for piece in pieces:
            blocks = next_blocks(stream, piece.size)
            yield as_source(piece, blocks), None
            for _ in blocks:  # This skips what the caller did not read.
                pass
        if stream.read(1):
            raise InputError(
                f"a file from {pieces[0].name} to {pieces[-1].name} is larger than it was listed:"
                " is it still being written?"
            )


def patterns(pieces: list[Piece]) -> Iterator[str]:
    """Hadoop looks each path up by itself, but finds {a,b,c} in one listing of their folder."""
    for folder, group in groupby(pieces, lambda piece: piece.path.rpartition("/")[0]):
        files = list(group)
        names = [file.path[len(folder) + 1 :] for file in files]
        is_cheap = FEW_FILES < files[0].siblings <= min(SMALL_FOLDER, 4 * len(files))
        # Matches come sorted. For such names Java's order is ours.
        is_plain = re.fullmatch(r"[\w.-]{1,60000}", "".join(names), re.A)
        is_in_order = is_plain and names == sorted(names)
        if is_cheap and is_in_order:
            yield f"{glob_escape(folder)}/{{{','.join(names)}}}"
        else:
            yield from (glob_escape(file.path) for file in files)


def command_lines(pieces: list[Piece]) -> Iterator[list[Piece]]:
    limit = os.sysconf("SC_ARG_MAX") // 2
    group: list[Piece] = []
    length = 0
    for piece in pieces:
        mounts, globs = without_colons([glob_escape(piece.path)])
        needed = sum(len(os.fsencode(word)) + WORD_COST for word in mounts + globs)
        if group and length + needed > limit:
            yield group
            group = []
            length = 0
        group.append(piece)
        length += needed
    yield group
