"""Refuses all that can be known to fail, before anything is written, and makes the Job."""

from __future__ import annotations

import os
import shutil
from contextlib import ExitStack

from invindex.analysis.list_checks import notes_on_lists
from invindex.analysis.word_lists import read_lists, stop_list_path
from invindex.errors import InputError
from invindex.hadoop.installation import Hadoop, find_hadoop, temporary_folder
from invindex.inputs import locations
from invindex.inputs.batches import Planner
from invindex.inputs.listing import Input, find_input
from invindex.inputs.selection import Selection
from invindex.launch import output
from invindex.launch.arguments import KEY_FIELDS, SHUFFLE, Request
from invindex.launch.console import Console
from invindex.launch.job import ONLY_TERMS, STOP_LIST, Job, plan_passes
from invindex.launch.processes import cores
from invindex.messages import counted
from invindex.settings import Settings


def check(request: Request, console: Console, cleanup: ExitStack) -> Job:
    request, hadoop, engine = choose_engine(request)
    console.quiet, console.heading = request.quiet, f"Engine: {engine}"
    console.step = "checking INPUT and OUTPUT"
    work = cleanup.enter_context(temporary_folder(for_hadoop=bool(hadoop)))
    source, location = find_input_and_output(request, hadoop)
    settings, list_files = fetch_lists(source.selection.settings, hadoop, work)
    lists = read_lists(list_files)

    shown = " ".join(source.locations[:5]) + (" ..." if source.locations[5:] else "")
    console.say(f"Input:  {shown} ({counted(len(source.files), 'file')})")
    console.say(f"Output: {location}")
    unused = sorted(request.properties.keys() - {"mapreduce.job.maps", KEY_FIELDS})
    if not hadoop and unused:
        use = (
            "Only variables for your scripts" if settings.mapper or settings.reducer else "Not used"
        )
        console.say(f"{use} without Hadoop: -D {', '.join(unused)}")
    if not settings.mapper:
        for note in notes_on_lists(settings, lists):
            console.say(f"Note: {note}")
    passes = plan_passes(request)
    run_id = os.urandom(16).hex()
    return Job(
        run_id,
        request,
        settings,
        lists,
        list_files,
        source,
        location,
        passes,
        hadoop,
        work,
        console,
        cleanup,
    )


def choose_engine(request: Request) -> tuple[Request, Hadoop | None, str]:
    """Return the Hadoop to use, if any, and the engine in words."""
    if hadoop := None if request.insists_on == "local" else find_hadoop(request.properties):
        return (
            request,
            hadoop,
            f"Hadoop ({hadoop.command}, {os.path.basename(hadoop.streaming_jar)})",
        )
    if request.insists_on == "hadoop":
        raise InputError("--hadoop: there is no hadoop command on the PATH or in HADOOP_HOME/bin")
    if request.settings.sequencefile:
        raise InputError("--sequencefile needs Hadoop: local mode writes only text")
    for key in request.properties:
        if SHUFFLE.match(key) and key != KEY_FIELDS:
            raise InputError(f"-D {key} needs Hadoop: local mode knows only {KEY_FIELDS}")
    if request.python:
        if not (python := shutil.which(request.python)):
            raise InputError(f"--python: cannot run {request.python}")
        request = request._replace(python=os.path.abspath(python))
    reason = "" if request.insists_on else " (no Hadoop found)"
    return request, None, f"local sort pipe on {counted(cores(), 'core')}{reason}"


def fetch_lists(settings: Settings, hadoop: Hadoop | None, work: str) -> tuple[Settings, Settings]:
    """Return the settings with where their word lists are, and with local copies of them."""

    def fetch(text: str | None, what: str, name: str) -> tuple[str | None, str | None]:
        if not text:
            return None, None
        location = (
            os.path.abspath(text) if os.path.exists(text) else locations.candidates(text, hadoop)[0]
        )
        try:
            if hadoop and not locations.is_local(location):
                content = hadoop.fs.read(location)
            else:
                with open(location, "rb") as file:
                    content = file.read()
        except OSError as error:
            raise InputError(f"cannot read {what} {location}: {error.strerror}") from None
        if content is None:
            raise InputError(
                f"cannot read {what} {location}: it is neither there nor on the local disk"
            )
        if b"\0" in content or content.decode("utf-8", "ignore").encode() != content:
            raise InputError(f"{what} {location} is not UTF-8 text: save it as UTF-8")
        with open(f"{work}/{name}", "wb") as copy:
            copy.write(content)
        return location, copy.name

    stop_list, stop_copy = fetch(stop_list_path(settings), "the stop list", STOP_LIST)
    only_terms, only_copy = fetch(settings.only_terms, "--only-terms", ONLY_TERMS)
    return (
        settings._replace(stopwords=settings.stopwords and stop_list, only_terms=only_terms),
        settings._replace(stopwords=stop_copy, only_terms=only_copy),
    )


def find_input_and_output(request: Request, hadoop: Hadoop | None) -> tuple[Input, str]:
    with ExitStack() as stack:
        early = None
        if hadoop and hadoop.default_fs:  # each look costs a JVM, so OUTPUT is guessed meanwhile
            from concurrent.futures import ThreadPoolExecutor

            system = locations.file_system(locations.candidates(request.inputs[0], hadoop)[0])
            guess = output.find_output(request.output, system, hadoop)
            pool = stack.enter_context(ThreadPoolExecutor(1))
            early = pool.submit(output.check_output, guess, request.overwrite, hadoop)
        source = find_input(request.inputs, Selection(request.settings), hadoop)
        planner = Planner(source.selection.settings, may_split=True)
        for file in source.files:
            if file.size < 0:
                raise InputError(f"{file.path} is not a regular file")
            planner.document_of(file)  # refuses a name that --doc-pattern does not fit
        location = output.find_output(request.output, locations.file_system(source.root), hadoop)
        if hadoop and hadoop.workers_share_disks:
            output.refuse_awkward_parent(location)
        output.refuse_overlap(source, location, hadoop)
        if early and guess == location:
            early.result()
        else:
            output.check_output(location, request.overwrite, hadoop)
    return source, location
