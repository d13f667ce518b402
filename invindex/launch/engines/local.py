"""The job without Hadoop: the same scripts around `sort`, on all cores.

each batch:    mapper.py | sort [| deal]   > runs
each reducer:  sort -m runs | reducer.py   > part

With the user's own scripts there is no `sort`, since the tasks then follow Hadoop's rules for keys.
"""

from __future__ import annotations

import glob
import os
import shutil
import sys
import zlib
from collections import Counter, defaultdict
from typing import IO

from invindex.analysis import snowball
from invindex.launch.batcher import Batcher, write_batch
from invindex.launch.engines.pipelines import Pipeline, Pipelines, Process
from invindex.launch.engines.shipment import copy_own_files, write_extras
from invindex.launch.job import BuildResult, Job, add_counters
from invindex.launch.plan import Keys, Pass
from invindex.launch.processes import cores, kill_strays
from invindex.scripts import ARCHIVE, MAPPER, PACKAGE, PATHS, REDUCER, SCRIPTS
from invindex.shuffle.properties import as_variable, with_new_names
from invindex.tasks.protocol import INDEX, TASK_VARIABLES, VARIABLE, task_command

LEAST_RANGE = 1 << 20  # This many bytes of records are worth a process of their own.
LONGEST_TERM = 1 << 18  # This many bytes of a line are sure to hold its whole term.


class Local:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.batcher = Batcher(job.settings, job.plan)
        self.python = job.request.python or sys.executable
        self.pipelines = Pipelines(job)
        self.folder = f"{job.work}/tasks"  # The scripts run here, as in a task's folder on Hadoop.

    def run(self, result: str) -> BuildResult:
        """Write the parts into the new folder `result`."""
        job = self.job
        if job.plan.own:
            job.cleanup.callback(kill_strays, job.id)
        self.make_task_folder()
        inputs = self.write_batches()
        counters: Counter[str] = Counter()
        os.mkdir(result)
        for step in job.plan.passes:
            job.announce(step)
            runs = f"{job.work}/runs"
            output = result if step.is_last else f"{job.work}/{step.step}"
            os.mkdir(runs)
            os.makedirs(output, exist_ok=True)
            maps = [self.map_task(step, at, path, runs, result) for at, path in enumerate(inputs)]
            of_pass = self.pipelines.run(maps, "map")
            for path in inputs:
                os.remove(path)
            if step.reducers:
                of_pass.update(self.reduce(step, runs, output))
            add_counters(counters, of_pass)
            shutil.rmtree(runs)
            inputs = sorted(entry.path for entry in os.scandir(output))
        return BuildResult(result, counters, self.pipelines.attempts.copy, remarks=[])

    def make_task_folder(self) -> None:
        os.mkdir(self.folder)
        links = {script: PATHS[script] for script in SCRIPTS}
        links[ARCHIVE] = PACKAGE
        if self.job.settings.stemmer:  # The tasks' Python may be another, which lacks it.
            links[snowball.PACKAGE] = snowball.folder()
        for name, path in links.items():
            os.symlink(path, f"{self.folder}/{name}")
        copy_own_files(self.job, self.folder)
        write_extras(self.folder, self.job.settings)

    def write_batches(self) -> list[str]:
        job = self.job
        paths: list[str] = []
        for pieces in self.batcher.batches(job.source.files, job.request.maps or cores()):
            paths.append(f"{job.work}/{job.id}-{len(paths)}")
            write_batch(paths[-1], pieces)
        return paths

    def script(self, script: str, step: Pass) -> Process:
        task = self.job.task(step, self.job.list_files)
        variables = {**TASK_VARIABLES, VARIABLE: task.as_text()}
        return Process(script, task_command(script, self.python), self.folder, variables)

    def deal(self, step: Pass, prefix: str) -> Process:
        first_field = "term" if step.keys is Keys.TERMS else "route"
        command = [sys.executable, "-S", "-m", "invindex.tasks.routes"]
        command += [str(step.reducers), first_field, prefix]
        return Process("dealing", command, self.job.work, {"PYTHONPATH": self.folder})

    def gather(self, step: Pass, runs: str, paths: list[str]) -> Process:
        names = list(map(os.path.basename, paths))
        if step.keys is Keys.BUNDLED:
            return Process("cat", ["cat", *names], runs, {})
        return self.sort(step, runs, "-m", *names)

    def sort(self, step: Pass, folder: str, *arguments: str) -> Process:
        keys = ["-s", "-t", "\t", f"-k1,{step.key_fields}"]
        command = ["sort", *keys, "-S", "100M", "-T", self.job.work, *arguments]
        return Process("sort", command, folder, {"LC_ALL": "C"})

    def variables(self, step: Pass, kind: str, number: int) -> dict[str, str]:
        """Return those of Hadoop's that scripts use, under their new names and their old ones."""
        job = self.job
        task = f"local_0001_{kind}_{number:06}"
        found = {"TMPDIR": job.work}  # What a script leaves there is then removed.
        properties = job.request.properties
        for key, value in {**properties, **with_new_names(properties)}.items():
            found[as_variable(key)] = value
        output = f"file:{job.output}"
        for new, old, value in (
            ("mapreduce_job_id", "mapred_job_id", "job_local_0001"),
            ("mapreduce_job_reduces", "mapred_reduce_tasks", str(step.reducers)),
            ("mapreduce_task_id", "mapred_tip_id", f"task_{task}"),
            ("mapreduce_task_attempt_id", "mapred_task_id", f"attempt_{task}_0"),
            ("mapreduce_task_ismap", "mapred_task_is_map", str(kind == "m").lower()),
            ("mapreduce_task_partition", "mapred_task_partition", str(number)),
            ("mapreduce_output_fileoutputformat_outputdir", "mapred_output_dir", output),
        ):
            found[new] = value
            found[old] = value
        return found

    def map_task(self, step: Pass, number: int, path: str, folder: str, result: str) -> Pipeline:
        """It writes its runs into `folder`, and any other files into `result`."""
        variables = self.variables(step, "m", number)
        variables["mapreduce_map_input_file"] = f"file:{path}"
        variables["mapreduce_task_output_dir"] = f"file:{result}"
        stages = []
        if step.mapper:
            stages.append(self.script(MAPPER, step))
        if step.keys is not Keys.BUNDLED:
            stages.append(self.sort(step, folder))
        if step.reducers == 1:
            return Pipeline(stages, path, f"{folder}/{number}.0", variables)
        if step.reducers:
            stages.append(self.deal(step, f"{folder}/{number}"))
        return Pipeline(stages, path, os.devnull, variables)

    def reduce(self, step: Pass, runs: str, output: str) -> Counter[str]:
        """With cores to spare, each part is written as ranges of its terms, side by side."""
        compress = self.job.settings.compress and step.is_last
        can_cut = step.step == INDEX and step.keys is Keys.TERMS and not compress
        ranges_of_part = cores() // step.reducers if can_cut else 1
        tasks = []
        pieces = defaultdict(list)
        for number in range(step.reducers):
            found = sorted(glob.glob(f"{glob.escape(runs)}/*.{number}"))
            part = f"{output}/part-{number:05}{'.gz' if compress else ''}"
            for at, share in enumerate(cut_into_ranges(found, ranges_of_part)):
                piece = f"{runs}/rest-{number}-{at}" if at else part
                pieces[part].append(piece)
                stages = [self.gather(step, runs, share), self.script(REDUCER, step)]
                if compress:
                    stages.append(Process("gzip", ["gzip", "-n"], runs, {}))
                tasks.append(Pipeline(stages, os.devnull, piece, self.variables(step, "r", number)))
        counters = self.pipelines.run(tasks, "reduce")
        if len(tasks) > step.reducers:
            counters["CHECKSUM"] = sum(map(join_pieces, pieces.values()))
        return counters


# ---- Ranges of one reducer's terms ----


def term_after(run: IO[bytes], offset: int) -> tuple[bytes | None, int]:
    """The term of the first line that starts at or after an offset, and where it starts."""
    run.seek(max(0, offset - 1))
    while offset:
        skipped = run.readline(LONGEST_TERM)
        if not skipped or skipped.endswith(b"\n"):
            break
    start = run.tell()
    line = run.readline(LONGEST_TERM)
    if not line:
        return None, start
    return line.partition(b"\t")[0], start


def start_of(run: IO[bytes], wanted: bytes) -> int:
    """Where the first line starts whose term is not before `wanted`."""
    low = 0
    high = run.seek(0, os.SEEK_END)
    while low < high:
        middle = (low + high) // 2
        term, start = term_after(run, middle)
        if term is not None and term < wanted:
            low = start + 1
        else:
            high = middle
    return term_after(run, low)[1]


def cut_into_ranges(runs: list[str], count: int) -> list[list[str]]:
    """Return the runs of each range. The given files keep the first."""
    count = min(count, sum(map(os.path.getsize, runs)) // LEAST_RANGE)
    if count < 2:
        return [runs]
    with open(max(runs, key=os.path.getsize), "rb") as largest:
        size = largest.seek(0, os.SEEK_END)
        found = {term_after(largest, size * share // count)[0] for share in range(1, count)}
    bounds = sorted(filter(None, found))
    for path in runs:
        with open(path, "r+b") as run:
            for number, bound in reversed(list(enumerate(bounds))):
                start = start_of(run, bound)
                run.seek(start)
                with open(f"{path}-{number}", "wb") as rest:
                    shutil.copyfileobj(run, rest, 1 << 20)
                run.truncate(start)
    shares = [runs]
    for number in range(len(bounds)):
        shares.append([f"{path}-{number}" for path in runs])
    return shares


def join_pieces(pieces: list[str]) -> int:
    """Add the others to the first, and return its checksum."""
    checksum = 0
    with open(pieces[0], "ab") as part:
        for path in pieces:
            with open(path, "rb") as piece:
                while block := piece.read(1 << 20):
                    checksum = zlib.crc32(block, checksum)
                    if path != pieces[0]:
                        part.write(block)
    return checksum
