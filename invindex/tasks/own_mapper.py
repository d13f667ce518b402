"""Runs an edited mapper.py, or that of --mapper, once for each file, as Hadoop would feed it."""

from __future__ import annotations

import os
import select
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from typing import IO, Iterable

from invindex.analysis.word_lists import read_stopwords, write_stop_list
from invindex.hadoop.paths import INPUT_VARIABLES, as_input_list
from invindex.inputs.documents import Source
from invindex.inputs.listing import Input
from invindex.inputs.locations import is_local
from invindex.inputs.recoding import as_hadoops_lines, as_utf8, needs_recoding
from invindex.inputs.report import Report
from invindex.inputs.streams import spooled
from invindex.scripts import MAPPER, STOPWORDS
from invindex.settings import DEFAULTS, Settings
from invindex.tasks.attempts import COUNTER
from invindex.tasks.commands import Command, as_exit_status, interpreter_of, own_command, own_copy
from invindex.tasks.messenger import Messenger
from invindex.tasks.run import Run
from invindex.tasks.sources import MAPPED_FILES, open_sources
from invindex.tasks.stdio import BUFFER

REPORT_INTERVAL = 1.0  # So many seconds pass between two signs of progress.
TASK_IDS = ("mapreduce_task_id", "mapreduce_task_attempt_id", "mapred_task_id")


def main(run: Run, files: Input | None, messenger: Messenger) -> int:
    report = messenger.report
    with ExitStack() as stack:
        command = shipped_command(run.settings) if run.id else command_in_pipe(run.settings, stack)
        for number, source in enumerate(open_sources(run, files, report)):
            with spooled(as_hadoops_lines(prepared(source, run.settings, report)), report) as file:
                messenger.say_reading(source.name)
                variables = {}
                if run.root:  # Otherwise Hadoop, or the user, has set them.
                    size = os.fstat(file.fileno()).st_size
                    variables = file_variables(run.root, source.name, size)
                if run.id and number:
                    variables.update(task_variables(number))
                if status := map_file(command._replace(variables=variables), file, messenger):
                    return status
    # The script may count its files too, so our count goes under another name.
    report.counters[MAPPED_FILES] = report.counters.pop("FILES", 0)
    return 0


def shipped_command(settings: Settings) -> Command:
    assert settings.mapper
    path = own_copy(settings.mapper)
    return Command(own_command(path, sys.executable or "python3"), os.path.dirname(path), {})


def command_in_pipe(settings: Settings, stack: ExitStack) -> Command:
    """The script reads the stop list from beside itself, so another list needs another folder."""
    assert settings.mapper
    path = settings.mapper
    if settings.stopwords or settings.stop_list != DEFAULTS.stop_list:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="invindex-"))
        write_stop_list(f"{folder}/{STOPWORDS}", read_stopwords(settings))
        path = f"{folder}/{MAPPER}"
        os.symlink(settings.mapper, path)
    return Command([*interpreter_of(path, sys.executable or "python3"), path], ".", {})


def prepared(source: Source, settings: Settings, report: Report) -> Iterable[bytes]:
    if needs_recoding(settings):
        return as_utf8(source, settings, report)
    return source.blocks


def file_variables(root: str, name: str, size: int) -> dict[str, str]:
    """Return the variables that describe a file, under their new names and their old ones."""
    folder = f"file:{root}" if is_local(root) else root
    found = {}
    for key, value in (("file", f"{folder.rstrip('/')}/{name}"), ("start", "0"), ("length", size)):
        found[f"mapreduce_map_input_{key}"] = str(value)
        found[f"map_input_{key}"] = str(value)
    for variable in INPUT_VARIABLES:
        found[variable] = as_input_list(folder)
    if "?" in folder + name:  # Under another locale, mapper.py would think that Java had put it in.
        found["LC_ALL"] = "C.UTF-8"
    return found


def task_variables(number: int) -> dict[str, str]:
    """Local mode puts many files into a batch, where Hadoop has a task for each."""
    partition = int(os.environ["mapreduce_task_partition"]) + number
    found = dict.fromkeys(["mapreduce_task_partition", "mapred_task_partition"], str(partition))
    for variable in TASK_IDS:
        head, _, tail = os.environ.get(variable, "").partition("_m_")
        found[variable] = f"{head}_m_{partition:06}{tail[6:]}"
    return found


def map_file(command: Command, file: IO[bytes], messenger: Messenger) -> int:
    if messenger.in_job:
        return run_script(command, file.fileno(), None, messenger)
    # The script takes the variables for Hadoop's, but no Hadoop is here to read its counters.
    with tempfile.TemporaryFile() as log:
        status = run_script(command, file.fileno(), log, messenger)
        log.seek(0)
        sys.stderr.buffer.writelines(line for line in log if not COUNTER.fullmatch(line))
    return status


def run_script(command: Command, stdin: int, log: IO[bytes] | None, messenger: Messenger) -> int:
    """As in a hand-typed job, input that it reads and output that it writes count as progress."""
    output = sys.stdout.buffer
    last_block = b"\n"
    written = 0
    reported = (0, 0)
    next_report = time.monotonic() + REPORT_INTERVAL
    with subprocess.Popen(
        command.words,
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=log,
        cwd=command.folder,
        env={**os.environ, **command.variables},
    ) as process:
        assert process.stdout
        while True:
            ready, _, _ = select.select([process.stdout], [], [], REPORT_INTERVAL)
            if ready:
                block = os.read(process.stdout.fileno(), BUFFER)
                if not block:
                    break
                output.write(block)
                written += len(block)
                last_block = block
            read = os.lseek(stdin, 0, os.SEEK_CUR)  # The script shares this offset.
            if time.monotonic() >= next_report and (read, written) != reported:
                messenger.say_status(f"{read} bytes read")
                reported = (read, written)
                next_report = time.monotonic() + REPORT_INTERVAL
    if not last_block.endswith(b"\n"):
        output.write(b"\n")
    output.flush()
    return as_exit_status(process.returncode)
