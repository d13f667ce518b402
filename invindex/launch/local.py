"""The job without Hadoop: the same three scripts around `sort`, on all cores.

each batch:    mapper.py | sort | combiner.py [| deal]   > runs
each reducer:  sort -m runs | reducer.py                 > part
"""

from __future__ import annotations

import glob
import os
import shutil
import sys
from collections import Counter

from invindex.analysis import snowball
from invindex.inputs import batches
from invindex.launch import ranges
from invindex.launch.job import Job, Pass, Result, add_counters
from invindex.launch.pipelines import Pipelines, Stage, Task
from invindex.launch.processes import cores
from invindex.launch.shipping import copy_own_scripts
from invindex.scripts import FOLDER, PACKAGE
from invindex.tasks.commands import QUICK_MEMORY, own_scripts, script_command
from invindex.tasks.run import INDEX, VARIABLE


class Local:
    def __init__(self, job: Job, may_split: bool) -> None:
        self.job = job
        self.planner = batches.Planner(job.settings, may_split)
        self.python = job.request.python or sys.executable
        self.pipelines = Pipelines(job)
        self.own = own_scripts(job.settings)
        self.packages = f"{job.work}/packages"

    def run(self, result: str) -> Result:
        """Write the parts into the new folder `result`."""
        job = self.job
        copy_own_scripts(job, job.work)
        self.link_packages()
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

    def link_packages(self) -> None:
        """Tasks get only these on their path. All of site-packages could hide a standard module."""
        os.mkdir(self.packages)
        os.symlink(PACKAGE, f"{self.packages}/invindex")
        if self.job.settings.stemmer:
            os.symlink(snowball.folder(), f"{self.packages}/{snowball.PACKAGE}")

    def write_batches(self) -> list[tuple[int, str]]:
        """Each with the number of its task. With --mapper, every file takes a number."""
        job, written, number = self.job, [], 0
        for pieces in self.planner.plan(job.source.files, job.request.maps or cores()):
            written.append((number, f"{job.work}/{job.id}-{number}"))
            batches.write_batch(written[-1][1], pieces)
            number += max(len(pieces), 1) if job.settings.mapper else 1
        return written

    def script(self, script: str, step: Pass) -> list[Stage]:
        """Ours takes and writes what Hadoop would. Another's gets Hadoop's treatment around it."""
        job = self.job
        run = job.run(step, job.list_files)._replace(id=job.id, python=self.python)
        command, folder = script_command(script, run, self.python, job.work)
        variables = {VARIABLE: run.as_text()}
        if folder == ".":
            folder, variables["PYTHONPATH"] = FOLDER, self.packages
            variables.update(QUICK_MEMORY, PYTHONDONTWRITEBYTECODE="")  # see __main__.py
        stages = [Stage(script, command, folder, variables)]
        if script in self.own:
            is_last = script == step.reducer
            stages.append(self.shuffle("pairs", 1 if is_last else step.key_fields))
            if script != step.mapper:
                stages.insert(0, self.shuffle("mix", step.key_fields))
        return stages

    def shuffle(self, *arguments: object) -> Stage:
        command = [sys.executable, "-S", "-m", "invindex.tasks.shuffle", *map(str, arguments)]
        return Stage("shuffle", command, self.job.work, {"PYTHONPATH": self.packages})

    def sort(self, step: Pass, folder: str, *arguments: str) -> Stage:
        keys = ["-s", "-t", "\t", f"-k1,{step.key_fields}"]
        command = ["sort", *keys, "-S", "100M", "-T", self.job.work, *arguments]
        return Stage("sort", command, folder, {"LC_ALL": "C"})

    def variables(self, step: Pass, kind: str, number: int) -> dict[str, str]:
        """Those of Hadoop's that scripts use, under their new names and their old ones."""
        job, task = self.job, f"local_0001_{kind}_{number:06}"
        found = {
            "".join(c if c.isascii() and c.isalnum() else "_" for c in key): value
            for key, value in job.request.properties.items()
        }
        for new, old, value in (
            ("mapreduce_job_id", "mapred_job_id", "job_local_0001"),
            ("mapreduce_job_reduces", "mapred_reduce_tasks", str(step.reducers)),
            ("mapreduce_task_id", "mapred_tip_id", f"task_{task}"),
            ("mapreduce_task_attempt_id", "mapred_task_id", f"attempt_{task}_0"),
            ("mapreduce_task_ismap", "mapred_task_is_map", str(kind == "m").lower()),
            ("mapreduce_task_partition", "mapred_task_partition", str(number)),
            (
                "mapreduce_output_fileoutputformat_outputdir",
                "mapred_output_dir",
                f"file:{job.output}",
            ),
        ):
            found[new] = found[old] = value
        return found

    def map_task(self, step: Pass, number: int, path: str, runs: str) -> Task:
        variables = {
            **self.variables(step, "m", number),
            "mapreduce_map_input_file": f"file:{path}",
        }
        stages = self.script(step.mapper, step) if step.mapper else []
        stages.append(self.sort(step, runs))
        stages += self.script(step.combiner, step) if step.combiner else []
        if step.reducers == 1:
            return Task(stages, path, f"{runs}/{number}.0", variables)
        fields = 0 if step.is_routed else step.key_fields
        stages.append(self.shuffle("deal", step.reducers, fields, f"{runs}/{number}"))
        return Task(stages, path, os.devnull, variables)

    def reduce(self, step: Pass, runs: str, output: str) -> Counter[str]:
        """With cores to spare, each part is written as ranges of its terms, side by side."""
        compress = self.job.settings.compress and step.is_last
        can_cut = step.step == INDEX and not (step.is_routed or compress or self.own)
        tasks, pieces = [], {}
        for number in range(step.reducers):
            found = sorted(glob.glob(f"{glob.escape(runs)}/*.{number}"))
            part = f"{output}/part-{number:05}{'.gz' if compress else ''}"
            shares = ranges.cut(found, cores() // step.reducers if can_cut else 1)
            pieces[part] = [part, *(f"{runs}/rest-{number}-{at}" for at in range(1, len(shares)))]
            for share, piece in zip(shares, pieces[part]):
                stages = [self.sort(step, runs, "-m", *map(os.path.basename, share))]
                stages += self.script(step.reducer, step)
                stages += [Stage("gzip", ["gzip", "-n"], runs, {})] if compress else []
                tasks.append(Task(stages, os.devnull, piece, self.variables(step, "r", number)))
        counters = self.pipelines.run(tasks, "reduce")
        if len(tasks) > step.reducers:
            counters["CHECKSUM"] = sum(map(ranges.join, pieces.values()))
        return counters
