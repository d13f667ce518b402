"""Refuses all that can be known to fail, before anything is written, and makes the Job."""

from __future__ import annotations

import os
import shutil
import tempfile
from contextlib import ExitStack

from invindex.analysis.word_lists import notes_on_lists, read_lists, stop_list_path, write_list
from invindex.console import Console
from invindex.errors import InputError
from invindex.hadoop.installation import Hadoop, find_hadoop, temporary_folder
from invindex.inputs import extras
from invindex.inputs.bytes.compression import ZSTANDARD, suffix
from invindex.inputs.files import locations
from invindex.inputs.files.listing import Input, find_input
from invindex.inputs.files.selection import Selection
from invindex.inputs.kinds.kind import input_kind
from invindex.launch.arguments import BuildRequest, unused_without_hadoop
from invindex.launch.batcher import Batcher, numbered
from invindex.launch.job import ONLY_TERMS, STOP_LIST, Job
from invindex.launch.output.checks import (
    check_output,
    find_output,
    refuse_awkward_parent,
    refuse_overlap,
)
from invindex.launch.plan import Plan, make_plan
from invindex.launch.processes import cores
from invindex.messages import counted
from invindex.settings import Settings, WordLists
from invindex.shuffle.properties import only_for_hadoop
from invindex.streaming.commands import PYTHON_NAMES, Command

LOCATIONS_SHOWN = 5


def check(request: BuildRequest, console: Console, cleanup: ExitStack) -> Job:
    request, hadoop, engine = choose_engine(request)
    console.quiet = request.quiet
    console.heading = f"Engine: {engine}"
    console.step = "checking INPUT and OUTPUT"
    work = cleanup.enter_context(temporary_folder(for_hadoop=bool(hadoop)))
    plan = make_plan(request, has_network=bool(hadoop))
    source, location = find_input_and_output(request, plan, hadoop)
    if not (request.reducers or source.files):
        raise InputError("INPUT has no file, so a job with 0 reducers would have no part")
    check_extras(request, source)
    if plan.runs_for_each_file:
        source = source._replace(files=numbered(source.files))
    settings, lists = fetch_lists(source.selection.settings, hadoop, work)
    job = Job(
        id=os.urandom(16).hex(),
        request=request,
        settings=settings,
        lists=lists,
        list_files=write_lists(settings, lists, work),
        source=source,
        output=location,
        plan=plan,
        hadoop=hadoop,
        work=work,
        console=console,
        cleanup=cleanup,
    )
    introduce(job)
    return job


def introduce(job: Job) -> None:
    console = job.console
    notes = [] if job.plan.mapper.own else notes_on_lists(job.settings, job.lists)
    shown = job.source.locations[:LOCATIONS_SHOWN]
    if shown != job.source.locations:
        shown.append("...")
    console.say(f"Input:  {' '.join(shown)} ({counted(len(job.source.files), 'file')})")
    console.say(f"Output: {job.output}")
    unused = ", ".join(unused_without_hadoop(job.request.properties))
    if unused and not job.hadoop:
        if job.plan.own:
            console.say(f"Only variables for your scripts without Hadoop: -D {unused}")
        else:
            console.say(f"Not used without Hadoop: -D {unused}")
    for note in [*job.request.notes, *notes]:
        console.say(f"Note: {note}")


def choose_engine(request: BuildRequest) -> tuple[BuildRequest, Hadoop | None, str]:
    """Return the Hadoop to use, if any, and the engine in words."""
    if request.insists_on != "local" and (hadoop := find_hadoop(request.properties)):
        jar = os.path.basename(hadoop.streaming_jar)
        return request, hadoop, f"Hadoop ({hadoop.command}, {jar})"
    if request.insists_on == "hadoop":
        raise InputError("--hadoop: there is no hadoop command on the PATH or in HADOOP_HOME/bin")
    if request.settings.sequencefile:
        raise InputError("--sequencefile needs Hadoop: local mode writes only text")
    if request.commands and (unknown := only_for_hadoop(request.properties)):
        raise InputError(f"-D {unknown} needs Hadoop: local mode cannot give the same result")
    for command in request.commands.values():
        check_program(command)
    if request.python:
        python = shutil.which(request.python)
        if not python:
            raise InputError(f"--python: cannot run {request.python}")
        request = request._replace(python=os.path.abspath(python))
    reason = "" if request.insists_on else " (no Hadoop found)"
    return request, None, f"local sort pipe on {counted(cores(), 'core')}{reason}"


def check_program(command: Command) -> None:
    """On a cluster only a task can tell, since the workers have other programs."""
    program = command.words[0]
    if not (command.script or program in PYTHON_NAMES or shutil.which(program)):
        raise InputError(f"{command.label} is not a file, and there is no program {program}")


def check_extras(request: BuildRequest, source: Input) -> None:
    needed = set()
    if package := input_kind(request.settings).package:
        needed.add((package, f"--input {request.settings.input}"))
    for file in source.files:
        if suffix(file.name) in (".zst", ".tzst") and not source.selection.converter(file.name):
            needed.add(ZSTANDARD)
    for package, purpose in sorted(needed):
        # A compiled package is not shipped, so it is enough that the tasks' own Python has it.
        if package in extras.PURE or not request.python:
            extras.require(package, purpose)


def fetch_lists(settings: Settings, hadoop: Hadoop | None, work: str) -> tuple[Settings, WordLists]:
    """Return the settings with where their word lists are, and the lists."""
    local = settings
    if settings.stopwords:
        location, path = fetch_list(settings.stopwords, "the stop list", hadoop, work)
        settings = settings._replace(stopwords=location)
        local = local._replace(stopwords=path)
    if settings.only_terms:
        location, path = fetch_list(settings.only_terms, "--only-terms", hadoop, work)
        settings = settings._replace(only_terms=location)
        local = local._replace(only_terms=path)
    return settings, read_lists(local)


def fetch_list(typed: str, what: str, hadoop: Hadoop | None, work: str) -> tuple[str, str]:
    """Return the location of a list, and a path on the local disk that has it."""
    if os.path.exists(typed):
        location = os.path.abspath(typed)
    else:
        location = locations.candidates(typed, hadoop)[0]
    if not hadoop or locations.is_local(location):
        return location, location
    copy = f"{tempfile.mkdtemp(dir=work)}/{os.path.basename(location.rstrip('/'))}"
    if not hadoop.fs.get(location, copy):
        raise InputError(
            f"cannot read {what} {location}: it is neither there nor on the local disk"
        )
    return location, copy


def write_lists(settings: Settings, lists: WordLists, work: str) -> Settings:
    """Return the settings with a plain copy of each list, which a task can be given."""
    if stop_list_path(settings):
        settings = settings._replace(stopwords=f"{work}/{STOP_LIST}")
        write_list(f"{work}/{STOP_LIST}", lists.stopwords)
    if lists.only_terms:
        settings = settings._replace(only_terms=f"{work}/{ONLY_TERMS}")
        write_list(f"{work}/{ONLY_TERMS}", lists.only_terms)
    return settings


def find_input_and_output(
    request: BuildRequest, plan: Plan, hadoop: Hadoop | None
) -> tuple[Input, str]:
    with ExitStack() as stack:
        early = None
        if hadoop and hadoop.default_fs:  # Each look costs a JVM, so OUTPUT is checked meanwhile.
            from concurrent.futures import ThreadPoolExecutor

            system = locations.file_system(locations.candidates(request.inputs[0], hadoop)[0])
            guess = find_output(request.output, system, hadoop)
            pool = stack.enter_context(ThreadPoolExecutor(1))
            early = pool.submit(check_output, guess, request.overwrite, hadoop)
        source = find_input(request.inputs, Selection(request.settings), hadoop)
        batcher = Batcher(source.selection.settings, plan)
        for file in source.files:
            if file.size < 0:
                raise InputError(f"{file.path} is not a regular file")
            batcher.document_of(file)  # This refuses a name that --doc-pattern does not fit.
        location = find_output(request.output, locations.file_system(source.root), hadoop)
        if hadoop and hadoop.workers_share_disks:
            refuse_awkward_parent(location)
        refuse_overlap(source, location, hadoop)
        if early and guess == location:
            early.result()
        else:
            check_output(location, request.overwrite, hadoop)
    return source, location
