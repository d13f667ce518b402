"""Shares the input out among map tasks. inputs/files/batches.py reads what this makes."""

from __future__ import annotations

import json
import math
import re
from typing import IO, Iterator, NamedTuple

from invindex.inputs.bytes.compression import suffix
from invindex.inputs.containers import BINARY, HEAD, is_text
from invindex.inputs.documents import document_name
from invindex.inputs.files.batches import opened
from invindex.inputs.files.listing import Piece
from invindex.inputs.files.locations import is_local, path_of
from invindex.inputs.files.selection import Selection
from invindex.inputs.kinds.kind import input_kind
from invindex.launch.plan import Plan
from invindex.options import needs_whole_files
from invindex.settings import Settings

MB = 1 << 20
MOST_PER_TASK = 128 * MB  # This is one HDFS block.
LEAST_PER_TASK = 1 * MB
FILE_COST = 2048  # Opening a file takes about as long as indexing this many bytes.
REMOTE_FILE_COST = 8192
SCRIPT_COST = 256 << 10  # Starting someone's script takes about as long as indexing these.
LARGE = 32 * MB  # From here on a file on HDFS is worth tasks of its own.
COMPRESSION_RATIO = 3
# Hadoop misreads these in a job's list of inputs.
MANGLED_BY_HADOOP = re.compile(r"[\x00-\x1f\\,*?\[\]{}$:]|/[._][^/]*$")


class Cut(NamedTuple):
    """Where a piece begins. These are fields of its Piece."""

    start: int
    line: int
    records_before: int


class Batcher:
    def __init__(self, settings: Settings, plan: Plan) -> None:
        self.settings = settings
        self.may_split = plan.may_split
        self.script_cost = SCRIPT_COST if plan.runs_for_each_file else 0
        self.selection = Selection(settings)

    def weight(self, piece: Piece) -> int:
        cost = FILE_COST if is_local(piece.path) else REMOTE_FILE_COST
        cost += self.script_cost
        if self.selection.is_packed(piece.name):
            return cost + piece.size * COMPRESSION_RATIO
        return cost + piece.size

    def can_split(self, file: Piece) -> bool:
        return (
            self.may_split
            and not self.selection.is_packed(file.name)
            and suffix(file.name) not in BINARY
            and not needs_whole_files(self.settings, knows_lines=is_local(file.path))
        )

    def suits_hadoops_reader(self, file: Piece) -> bool:
        """Whether to leave a file to Hadoop, which splits it and runs tasks near its blocks."""
        if file.size < LARGE or is_local(file.path):
            return False
        return self.can_split(file) and not MANGLED_BY_HADOOP.search(path_of(file.path))

    def document_of(self, file: Piece) -> str:
        """The file's name, after --doc-pattern where that applies to files."""
        if not self.settings.doc_pattern or input_kind(self.settings).has_ids:
            return file.name
        is_archive = self.selection.is_archive(file.name)
        return file.name if is_archive else document_name(file.name, self.settings)

    def batches(self, files: list[Piece], slots: int) -> list[list[Piece]]:
        """Cut the files, in order, into batches of about equal work: a multiple of `slots`.

        Batches that cover separate ranges of names make the reducer's merge a concatenation.
        """
        ordered = sorted((self.document_of(file), file, self.weight(file)) for file in files)
        total = sum(weight for _, _, weight in ordered)
        count = max(1, min(slots, total // LEAST_PER_TASK))
        count *= max(1, math.ceil(total / (count * MOST_PER_TASK)))
        share = total / count
        batches: list[list[Piece]] = [[]]
        done = 0
        previous = None
        for document, file, weight in ordered:
            for piece in self.cut(file, int(share)):
                work = weight if piece.whole else piece.size
                # One mapper must number all the positions of a document.
                must_stay = self.settings.positions and document == previous and not piece.start
                is_full = done + work / 2 > share * len(batches)
                if batches[-1] and is_full and not must_stay:
                    batches.append([])
                batches[-1].append(piece)
                done += work
                previous = document
        return batches

    def cut(self, file: Piece, share: int) -> Iterator[Piece]:
        """Cut a large local file between lines, or between records that span lines."""
        if file.size <= share or not (is_local(file.path) and self.can_split(file)):
            yield file
            return
        count = math.ceil(file.size / share)
        goals = [file.size * number // count for number in range(1, count)]
        cuts = [Cut(0, 1, 0)]
        with open(file.path, "rb") as stream:
            if is_text(file.name, stream.read(HEAD)):
                stream.seek(0)
                if starts := input_kind(self.settings).starts(stream, self.settings):
                    cuts += cuts_between_records(starts, goals)
                else:
                    cuts += cuts_between_lines(stream, goals)
        cuts = [cut for cut in cuts if cut.start < file.size]
        ends = [cut.start for cut in cuts[1:]] + [file.size]
        for cut, end in zip(cuts, ends):
            yield file._replace(size=end - cut.start, whole=len(cuts) == 1, **cut._asdict())


def cuts_between_lines(stream: IO[bytes], goals: list[int]) -> Iterator[Cut]:
    start = 0
    line = 1
    for goal in goals:
        stream.seek(start)
        lines, size = count_lines(stream, goal - start)
        start += size
        line += lines
        yield Cut(start, line, 0)


def cuts_between_records(starts: Iterator[tuple[int, int]], goals: list[int]) -> Iterator[Cut]:
    """`starts` has the byte and the line of each record but the first."""
    for records_before, (start, line) in enumerate(starts, 1):
        if start >= goals[0]:
            yield Cut(start, line, records_before)
            goals = [goal for goal in goals if goal > start]
            if not goals:
                return


def numbered(files: list[Piece]) -> list[Piece]:
    """Hadoop gives the largest file to its first task."""
    by_size = sorted(files, key=lambda file: (-file.size, file.name))
    numbers = {file: number for number, file in enumerate(by_size)}
    return [file._replace(task=numbers[file]) for file in files]


def count_lines(stream: IO[bytes], size: int, head: bytes = b"") -> tuple[int, int]:
    """Count lines and bytes up to `size`, and on through the next LF. `head` is read already."""

    def read_more() -> bytes:
        if done < size:
            return stream.read(min(MB, size - done))
        return stream.readline(MB)

    lines = 0
    done = 0
    last = b""
    data = head or read_more()
    while data:
        lines += data.count(b"\n")
        if b"\r" in data or last == b"\r":  # A CR ends a line too, but a CRLF ends only one.
            lines += data.count(b"\r") - (last + data).count(b"\r\n")
        done += len(data)
        last = data[-1:]
        if done > size and last == b"\n":
            break
        data = read_more()
    return lines, done


def write_batch(path: str, pieces: list[Piece], pack: str | None = None) -> None:
    with open(path, "w") as file:
        file.write(json.dumps({"pack": pack, "pieces": pieces}) + "\n")


def write_pack(path: str, pieces: list[Piece]) -> list[Piece]:
    """Copy local pieces into one file, since HDFS is slow to create many. Return them as copied."""
    copied = []
    with open(path, "wb") as pack:
        for piece in pieces:
            start = pack.tell()
            with opened(piece) as (blocks, _):
                pack.writelines(blocks)
            copied.append(piece._replace(size=pack.tell() - start))
    return copied
