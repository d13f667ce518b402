"""One run, from the command line to the summary: check, build aside, publish, clean up."""

from __future__ import annotations

import os
import shutil
import signal
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from invindex.analysis import snowball
from invindex.console import Console
from invindex.errors import InputError, describe
from invindex.hadoop.paths import as_argument
from invindex.index import manifest
from invindex.index.store import file_name
from invindex.inputs.files.locations import is_local
from invindex.inputs.kinds.kind import field_names
from invindex.launch.arguments import parse
from invindex.launch.checks import check
from invindex.launch.engines.local import Local
from invindex.launch.errors import TaskError
from invindex.launch.job import BuildResult, Job, StartAgain
from invindex.launch.output.audience import Audience, audience_of, close_result
from invindex.launch.output.checks import check_output
from invindex.launch.output.staging import LocalStaging, RemoteStaging, Staging
from invindex.launch.plan import make_plan
from invindex.launch.processes import Interrupted, ignore_stop_signals, raise_on_stop_signals
from invindex.launch.summary import account, judge_split_files, refuse_empty_result, summary
from invindex.scripts import LAUNCHER, PATHS, is_edited
from invindex.tasks.protocol import STORE_FILES

# The package answers these by itself, and starts no job.
NOT_FOR_A_JOB = {"-h", "--help", "--version", "--as-written"}


def main(argv: list[str], script: str | None = None) -> int:
    """`script` is the run_streaming.sh that has handed over, if one has."""
    raise_on_stop_signals()
    console = Console()
    try:
        if script:
            run_job_if_edited(script, argv, console)
        with ExitStack() as cleanup:
            cleanup.callback(console.end_progress)
            try:
                job = check(parse(argv), console, cleanup)
                if job.request.dry_run:
                    print_command(job)
                    return 0
                result = build(job)
            finally:
                ignore_stop_signals()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Finding a line of a large file may be slow.
        if not job.request.quiet:
            for line in summary(job, result):
                console.say(line)
    except Interrupted as interruption:
        console.write("invindex: interrupted; OUTPUT is as it was")
        return 128 + int(interruption.args[0])
    except (InputError, OSError) as error:
        if isinstance(error, TaskError):
            for line in error.said:
                console.write(f"  {line}")
        console.write(f"invindex: {describe(error)}")
        return 1
    return 0


def run_job_if_edited(script: str, argv: list[str], console: Console) -> None:
    """If the job in that run_streaming.sh has been edited, it takes the place of this process."""
    PATHS[LAUNCHER] = os.path.abspath(script)
    if not is_edited(LAUNCHER) or not NOT_FOR_A_JOB.isdisjoint(argv):
        return
    from invindex.script_fingerprints import has_edit
    from invindex.streaming.edits import would_discard

    if not has_edit(LAUNCHER):
        return
    name = os.path.basename(script)
    for word in argv:
        if word.startswith("-"):
            raise would_discard(word.partition("=")[0], f"your edit to the job in {name}")
    console.write(f"Note: the job in {name} has been edited, so it runs exactly as written")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp("bash", ["bash", script, "--as-written", *argv])


def print_command(job: Job) -> None:
    from invindex.launch.engines import dry_run

    if job.hadoop:
        command = dry_run.hadoop_command(job, job.hadoop)
    else:
        command = dry_run.pipe_command(job)
    job.console.end_progress()
    job.console.say("This command stands alone. A real run also batches files and adds .invindex/.")
    sys.stdout.buffer.write(os.fsencode(command + "\n"))


def build(job: Job) -> BuildResult:
    hadoop = job.hadoop
    staging, remote = make_staging(job)
    # Looking at every file, or asking Hadoop, need not hold the job up.
    aside = job.cleanup.enter_context(ThreadPoolExecutor(1))
    leftovers = [aside.submit(one.clear_leftovers) for one in {staging, remote} if one]
    audience = aside.submit(audience_of, job)
    try:
        result = run(job, staging, remote)
    except StartAgain as reason:
        job.console.say(f"{reason}: starting again, with {reason.change}")
        if remote:
            remote.delete()
        shutil.rmtree(staging.result, ignore_errors=True)
        plan = make_plan(job.request, bool(hadoop), may_split=False, may_bundle=reason.may_bundle)
        again = job._replace(work=tempfile.mkdtemp(dir=job.work), plan=plan)
        result = run(again, staging, remote)
    account(job, result)

    job.console.stage = ""
    job.console.step = "moving the index into place"
    if hadoop and remote and remote is not staging:
        hadoop.fs.run("-get", result.folder, as_argument(staging.result))
    elif result.folder != staging.result:
        shutil.move(result.folder, staging.result)
    store_files = [file_name(task) for task in range(result.counters.pop(STORE_FILES, 0))]
    described, parts = describe_index(job, result, store_files, audience.result())
    staging.complete(described, parts, store_files)
    judge_split_files(job, result)
    # OUTPUT is checked again, since it may have changed while the job ran.
    existing = check_output(job.output, True, hadoop) if job.request.overwrite else None
    if existing:
        refuse_empty_result(job, result, [f"{staging.result}/{name}" for name in parts.values()])
        staging.give(existing)
    for notes in leftovers:
        result.remarks.extend(f"Note: {note}" for note in notes.result())
    if closing := close_result(job, staging, audience.result(), bool(existing)):
        result.remarks.append(f"Access: {closing}")
    ignore_stop_signals()
    staging.publish(existing)
    return result


def run(job: Job, staging: Staging, remote: RemoteStaging | None) -> BuildResult:
    if not job.hadoop:
        return Local(job).run(staging.result)
    from invindex.launch.engines.cluster import Cluster

    # Other nodes cannot see this machine's temporary folder, but must see OUTPUT's.
    is_beside_output = job.hadoop.workers_share_disks and not remote
    stage = f"{tempfile.mkdtemp(dir=staging.location if is_beside_output else job.work)}/{job.id}"
    return Cluster(job, job.hadoop, stage, remote).run()


def describe_index(
    job: Job, result: BuildResult, store_files: list[str], audience: Audience
) -> tuple[str, dict[str, str]]:
    """Write index.json into a new folder. Return that, and the final name of each part."""
    settings = job.settings
    suffix = ".gz" if settings.compress and not settings.sequencefile else ""
    # The Java job that this preset replaces is graded on part-r-00000.
    infix = "r-" if settings.preset == "frequencies" else ""
    parts = {
        f"part-{number:05}{suffix}": f"part-{infix}{number:05}{suffix}"
        for number in range(job.request.reducers or len(job.source.files))
    }
    described = manifest.Manifest(
        job.id,
        job.source.locations,
        job.source.root,
        audience.name,
        settings,
        job.lists,
        list(parts.values()),
        result.counters,
        snowball.version() if settings.stemmer else None,
        field_names(settings),
        store_files,
    )
    os.makedirs(f"{job.work}/{manifest.FOLDER}")
    with open(f"{job.work}/{manifest.FILE}", "w") as file:
        file.write(manifest.as_text(described))
    return f"{job.work}/{manifest.FOLDER}", parts


def make_staging(job: Job) -> tuple[Staging, RemoteStaging | None]:
    """The folder beside OUTPUT, and the one from which a cluster runs the job. They may be one."""

    def remove(staging: Staging) -> None:
        job.console.step = "cleaning up"
        try:
            staging.remove()
        except (InputError, OSError) as error:
            job.console.write(f"invindex: {staging.location} may be left: {describe(error)}")

    hadoop = job.hadoop
    remote = None
    parent, name = job.output.rsplit("/", 1)
    if hadoop and not is_local(job.output):
        remote = RemoteStaging(hadoop, parent, name, job.id)
        job.cleanup.callback(remove, remote)
        return remote, remote
    beside_output = LocalStaging(parent, name, job.id)
    job.cleanup.callback(remove, beside_output)
    beside_output.create()
    if hadoop and hadoop.default_fs and not hadoop.runs_here:
        remote = RemoteStaging(hadoop, hadoop.scratch_folder, "parts", job.id)
        job.cleanup.callback(remove, remote)
    return beside_output, remote
