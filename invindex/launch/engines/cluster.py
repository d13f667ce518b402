"""The job on Hadoop: stage the batches, submit each pass, and collect what the tasks said."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from html import escape as xml_escape
from typing import Callable

from invindex.errors import InputError
from invindex.hadoop.installation import LEAST_SPLIT, Hadoop
from invindex.hadoop.paths import as_argument, in_command_lines
from invindex.index import manifest
from invindex.inputs.files.batches import CHANGED
from invindex.inputs.files.listing import Piece
from invindex.inputs.files.locations import file_system, is_local
from invindex.launch.batcher import MB, Batcher, write_batch, write_pack
from invindex.launch.engines import shipment
from invindex.launch.engines.client import Client, attempts_of_failure, log_of_failure
from invindex.launch.engines.submission import Wiring, as_command, submission, worker_python
from invindex.launch.errors import TaskError, job_error, task_error
from invindex.launch.job import BuildResult, Job, StartAgain, add_counters
from invindex.launch.output.staging import RemoteStaging
from invindex.launch.plan import Pass, Reads
from invindex.launch.processes import cores
from invindex.scripts import ARCHIVE, SCRIPTS
from invindex.tasks.protocol import (
    ATTEMPT_FILES,
    INPUTS,
    PROPERTY,
    STORE_FILES,
    Attempt,
    read_attempts,
)

CLUSTER_SLOTS = 2  # This is Hadoop's own default for mapreduce.job.maps.
RUNNER_SLOTS = min(cores(), 4)  # The local runner's tasks share one heap.
UPLOAD_WAVE = 1 << 30  # No more bytes of packs wait on the local disk at a time.
NEARLY_FULL = 2 << 20  # A client that has filled a disk frees up to this many bytes as it ends.
MAP_HEAP_FULL = re.compile(  # The first form is YARN's, and the second the local runner's.
    r"_m_\w+, Status : FAILED\s+Error: .*heap space|heap space(\n\tat .*)*LineReader"
)


class Cluster:
    """Runs the job with its batches, notes and parts in `remote`, or else in the folder `stage`."""

    def __init__(self, job: Job, hadoop: Hadoop, stage: str, remote: RemoteStaging | None) -> None:
        self.job = job
        self.hadoop = hadoop
        self.stage = stage
        self.remote = remote
        self.staging = remote.location if remote else self.stage
        self.batcher = Batcher(job.settings, job.plan)
        self.large = list(filter(self.batcher.suits_hadoops_reader, job.source.files))

    def run(self) -> BuildResult:
        job = self.job
        source = f"{self.staging}/batches"
        versions = self.versions_of_large_files()
        self.stage_batches()
        files = self.ship()
        result = self.remote.result if self.remote else f"{self.stage}/new/parts"
        counters: Counter[str] = Counter()
        for step in job.plan.passes:
            job.announce(step)
            output = result if step.is_last else f"{self.staging}/{step.step}"
            add_counters(counters, self.run_pass(step, source, output, files))
            source = output
        if counters[STORE_FILES] and len(job.plan.passes) > 1:
            self.move(f"{self.staging}/{job.plan.passes[0].step}/{manifest.FOLDER}", result)
        if versions != self.versions_of_large_files():
            raise InputError(f"{self.large[0].name} or another large file {CHANGED}")
        if not counters.pop(ATTEMPT_FILES, 0):
            return BuildResult(result, counters, attempts=list, remarks=[])
        return BuildResult(result, counters, self.fetching_attempts(), remarks=[])

    def move(self, source: str, folder: str) -> None:
        if self.remote:
            self.hadoop.fs.run("-mv", source, f"{folder}/")
        else:
            shutil.move(source, folder)

    def ship(self) -> list[str]:
        """Hadoop copies no file that is on its default file system, even if that is this disk."""
        if not self.hadoop.workers_share_disks:
            return shipment.ship(self.job, f"{self.job.work}/shipped")
        files = shipment.ship(self.job, f"{self.stage}/shipped")
        if self.remote:
            self.remote.put(self.stage)
        return [f"{self.staging}/shipped/{os.path.basename(path)}" for path in files]

    def fetching_attempts(self) -> Callable[[], list[Attempt]]:
        """Fetching them costs a JVM, which can start while the index is completed."""
        pool = self.job.cleanup.enter_context(ThreadPoolExecutor(1))
        return pool.submit(self.attempts).result

    def versions_of_large_files(self) -> list[str]:
        """A large file could change between two of its splits. A batched file is opened once."""
        versions = []
        for paths in in_command_lines([file.path for file in self.large]):
            versions += self.hadoop.fs.versions(paths)
        return versions

    def plan_batches(self) -> list[list[Piece]]:
        large = set(self.large)
        small = [file for file in self.job.source.files if file not in large]
        if large and not small:
            return []
        if small and self.job.plan.passes[0].reads is Reads.SINGLE_FILES:
            return [[file] for file in small]
        slots = RUNNER_SLOTS if self.hadoop.runs_here else CLUSTER_SLOTS
        return self.batcher.batches(small, self.job.request.maps or slots)

    def stage_batches(self) -> None:
        job = self.job
        remote = self.remote
        stage = self.stage
        planned = self.plan_batches()
        for folder in ("batches", "packs", "notes", "new", "old"):
            os.makedirs(f"{stage}/{folder}")
        needs_packs = is_local(job.source.root) and not self.hadoop.runs_here
        waiting = 0
        for number, pieces in enumerate(planned):
            job.console.step = f"staging batch {number + 1} of {len(planned)}"
            pack = None
            if remote and needs_packs:
                pack = f"{remote.location}/packs/{number}"
                pieces = write_pack(f"{stage}/packs/{number}", pieces)
                waiting += sum(piece.size for piece in pieces)
            write_batch(f"{stage}/batches/{number}", pieces, pack)
            if remote and waiting > UPLOAD_WAVE:
                upload(stage, remote)
                waiting = 0
        if remote:
            upload(stage, remote)

    def run_pass(self, step: Pass, source: str, output: str, files: list[str]) -> Counter[str]:
        job = self.job
        hadoop = self.hadoop
        python = worker_python(job, hadoop)
        commands = {script: as_command([python, "-S", ARCHIVE, script]) for script in SCRIPTS}
        has_large = step.mapper and self.large
        listed = list_inputs(self.large, f"{job.work}/inputs.xml") if has_large else None
        wiring = Wiring(source, output, files, commands, self.properties(step, python), listed)
        descriptor, log_path = tempfile.mkstemp(prefix="invindex-hadoop-", suffix=".log")
        os.close(descriptor)
        client = Client(hadoop, job.console, log_path)
        error: TaskError | None = None
        try:
            if client.run(submission(job, hadoop, step, wiring), f"{job.work}/{step.step}"):
                error = self.failure(client, may_overflow=bool(has_large))
            elif step.mapper and INPUTS not in client.counters:
                error = TaskError("Hadoop reported no counters, so the job cannot be checked")
        finally:
            if not error:
                os.remove(log_path)
        if error:
            raise TaskError(f"{error} (Hadoop's log: {log_path})", error.said)
        return client.counters

    def failure(self, client: Client, may_overflow: bool) -> TaskError:
        if client.gave_up:
            return TaskError(client.gave_up)
        log = log_of_failure(client.log(), self.hadoop)
        if may_overflow and MAP_HEAP_FULL.search(log):
            raise StartAgain("A line is too long for Hadoop's reader")
        attempts = attempts_of_failure(self.attempts(), client.log(), client.job_id)
        if error := task_error(attempts, self.job):
            return error
        folder = os.path.dirname(client.log_path)
        if shutil.disk_usage(folder).free < NEARLY_FULL:  # Then the log itself may be cut off.
            return TaskError(f"no space left in {folder} (see TMPDIR)")
        return TaskError(job_error(log, client.yarn_job))

    def properties(self, step: Pass, python: str) -> dict[str, str]:
        job = self.job
        hadoop = self.hadoop
        task = job.task(step, shipment.as_shipped(job.list_files))
        task = task._replace(notes=f"{self.staging}/notes", locale=hadoop.locale, python=python)
        properties = {PROPERTY: task.as_text()}
        if step.mapper:  # A batch is smaller than this, so it is never split.
            properties[LEAST_SPLIT] = str(8 * MB)
        if step.mapper and not self.large:  # Hadoop cannot see how far a batch has got.
            properties["mapreduce.map.speculative"] = "false"
        if hadoop.runs_here:
            properties["mapreduce.local.map.tasks.maximum"] = str(RUNNER_SLOTS)
            properties["mapreduce.local.reduce.tasks.maximum"] = str(RUNNER_SLOTS)
            # The usual folders are shared between users, and keep what a killed runner leaves.
            properties["mapreduce.cluster.local.dir"] = f"{job.work}/hadoop"
            properties["mapreduce.jobtracker.staging.root.dir"] = f"{job.work}/hadoop-staging"
        if system := file_system(job.source.root):  # Tasks then get its Kerberos tokens.
            properties["mapreduce.job.hdfs-servers"] = system
        return properties

    def attempts(self) -> list[Attempt]:
        folder = f"{self.stage}/notes"
        if self.remote:
            self.hadoop.fs.run_if_found("-get", f"{self.staging}/notes/*", as_argument(folder))
        return read_attempts(folder)


def upload(stage: str, remote: RemoteStaging) -> None:
    remote.put(stage)
    for folder in (f"{stage}/batches", f"{stage}/packs"):
        shutil.rmtree(folder)
        os.mkdir(folder)


def list_inputs(files: list[Piece], path: str) -> str:
    """Name the files in a configuration file, since a command line has a size limit."""
    paths = xml_escape(",".join(file.path for file in files))
    with open(path, "w", encoding="utf-8") as file:
        file.write(
            "<configuration><property><name>mapreduce.input.fileinputformat.inputdir</name>"
            f"<value>{paths}</value></property></configuration>"
        )
    return path
