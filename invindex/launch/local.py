"""The job without Hadoop: the same scripts around `sort`, on all cores.

each batch:    mapper.py | sort [| the user's combiner] [| deal]   > runs
each reducer:  sort -m runs | reducer.py                           > part
"""

from __future__ import annotations

import glob
import os
import re
import shutil
import sys
from collections import Counter, defaultdict

from invindex.analysis import snowball
from invindex.inputs import batches
from invindex.launch import ranges
from invindex.launch.job import Job, Pass, Result, add_counters
from invindex.launch.pipelines import Pipelines, Stage, Task
from invindex.launch.processes import cores
from invindex.launch.shipping import copy_own_files
from invindex.scripts import ARCHIVE, MAPPER, PACKAGE, PATHS, REDUCER, SCRIPTS
from invindex.tasks.commands import own_scripts, script_command
from invindex.tasks.run import INDEX, VARIABLE


class Local:
    def __init__(self, job: Job, may_split: bool) -> None:
        self.job = job
        self.planner = batches.Planner(job.settings, may_split)
        self.python = job.request.python or sys.executable
        self.pipelines = Pipelines(job)
        self.own = own_scripts(job.settings)
        self.folder = f"{job.work}/tasks"  # The scripts run here, as in a task's folder on Hadoop.

    def run(self, result: str) -> Result:
        """Write the parts into the new folder `result`."""
        job = self.job
        self.make_task_folder()
        inputs = self.write_batches()
        counters: Counter[str] = Counter()
        for step in job.passes:
            job.announce(step)
            runs = f"{job.work}/runs"
            output = result if step.is_last else f"{job.work}/{step.step}"
            os.mkdir(runs)
            os.mkdir(output)
            maps = [self.map_task(step, number, path, runs) for number, path in inputs]
            of_pass = self.pipelines.run(maps, "map")
            for _, path in inputs:
                os.remove(path)
            of_pass.update(self.reduce(step, runs, output))
            add_counters(counters, of_pass)
            shutil.rmtree(runs)
            inputs = list(enumerate(sorted(entry.path for entry in os.scandir(output))))
        return Result(result, counters, self.pipelines.attempts.copy)

    def make_task_folder(self) -> None:
        os.mkdir(self.folder)
        links = {script: PATHS[script] for script in SCRIPTS}
        links[ARCHIVE] = PACKAGE
        if self.job.settings.stemmer:  # The tasks' Python may be another, which lacks it.
            links[snowball.PACKAGE] = snowball.folder()
        for name, path in links.items():
            os.symlink(path, f"{self.folder}/{name}")
        copy_own_files(self.job, self.folder)

    def write_batches(self) -> list[tuple[int, str]]:
        """Return each with the number of its task. With --mapper, every file takes a number."""
        job = self.job
        written = []
        number = 0
        for pieces in self.planner.plan(job.source.files, job.request.maps or cores()):
            path = f"{job.work}/{job.id}-{number}"
            batches.write_batch(path, pieces)
            written.append((number, path))
            number += max(len(pieces), 1) if job.settings.mapper else 1
        return written

    def script(self, script: str, step: Pass) -> list[Stage]:
        """Ours takes and writes what Hadoop would. Another's gets Hadoop's treatment around it."""
        job = self.job
        run = job.run(step, job.list_files)._replace(id=job.id)
        command = script_command(script, job.settings, self.python, self.folder)
        variables = {**command.variables, VARIABLE: run.as_text()}
        stages = [Stage(script, command.words, command.folder, variables)]
        if script not in self.own:
            return stages
        if script != MAPPER:
            stages.insert(0, self.shuffle("mix", step.key_fields))
        if script != REDUCER:
            stages.append(self.shuffle("pairs", step.key_fields))
        elif step.has_tabs:
            stages.append(self.shuffle("pairs", 1))
        return stages

    def shuffle(self, *arguments: object) -> Stage:
        command = [sys.executable, "-S", "-m", "invindex.tasks.shuffle", *map(str, arguments)]
        return Stage("shuffle", command, self.job.work, {"PYTHONPATH": self.folder})

    def sort(self, step: Pass, folder: str, *arguments: str) -> Stage:
        keys = ["-s", "-t", "\t", f"-k1,{step.key_fields}"]
        command = ["sort", *keys, "-S", "100M", "-T", self.job.work, *arguments]
        return Stage("sort", command, folder, {"LC_ALL": "C"})

    def variables(self, step: Pass, kind: str, number: int) -> dict[str, str]:
        """Return those of Hadoop's that scripts use, under their new names and their old ones."""
        job = self.job
        task = f"local_0001_{kind}_{number:06}"
        found = {}
        for key, value in job.request.properties.items():
            found[re.sub("[^A-Za-z0-9]", "_", key)] = value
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

    def map_task(self, step: Pass, number: int, path: str, runs: str) -> Task:
        variables = self.variables(step, "m", number)
        variables["mapreduce_map_input_file"] = f"file:{path}"
        stages = []
        if step.mapper:
            stages += self.script(step.mapper, step)
        stages.append(self.sort(step, runs))
        if step.combiner:
            stages += self.script(step.combiner, step)
        if step.reducers == 1:
            return Task(stages, path, f"{runs}/{number}.0", variables)
        fields = 0 if step.is_routed else step.key_fields
        stages.append(self.shuffle("deal", step.reducers, fields, f"{runs}/{number}"))
        return Task(stages, path, os.devnull, variables)

    def reduce(self, step: Pass, runs: str, output: str) -> Counter[str]:
        """With cores to spare, each part is written as ranges of its terms, side by side."""
        compress = self.job.settings.compress and step.is_last
        can_cut = step.step == INDEX and not (step.is_routed or compress or self.own)
        ranges_of_part = cores() // step.reducers if can_cut else 1
        tasks = []
        pieces = defaultdict(list)
        for number in range(step.reducers):
            found = sorted(glob.glob(f"{glob.escape(runs)}/*.{number}"))
            part = f"{output}/part-{number:05}{'.gz' if compress else ''}"
            for at, share in enumerate(ranges.cut(found, ranges_of_part)):
                piece = f"{runs}/rest-{number}-{at}" if at else part
                pieces[part].append(piece)
                stages = [self.sort(step, runs, "-m", *map(os.path.basename, share))]
                stages += self.script(REDUCER, step)
                if compress:
                    stages.append(Stage("gzip", ["gzip", "-n"], runs, {}))
                tasks.append(Task(stages, os.devnull, piece, self.variables(step, "r", number)))
        counters = self.pipelines.run(tasks, "reduce")
        if len(tasks) > step.reducers:
            counters["CHECKSUM"] = sum(map(ranges.join, pieces.values()))
        return counters
