"""Accounts for a finished job: the checks that no single task can make, and what was left out."""

from __future__ import annotations

import os
import time
from collections import Counter, defaultdict
from gzip import GzipFile
from typing import IO, Iterator

from invindex.errors import InputError
from invindex.hadoop.paths import glob_escape
from invindex.inputs.files.locations import as_uri, is_local
from invindex.inputs.kinds.kind import checked_labels, input_kind, reducers_count_names
from invindex.inputs.records import TALLIES, fault_of_file, worded
from invindex.inputs.report import (
    HINT,
    LEFT_OUT,
    MATCHED,
    NOTICES,
    PLACES_SHOWN,
    SKIPS,
    UNFOUND,
    Note,
    in_reading_order,
)
from invindex.launch.errors import LineFinder
from invindex.launch.job import BuildResult, Job
from invindex.launch.plan import Keys
from invindex.messages import counted
from invindex.scripts import REDUCER
from invindex.tasks.protocol import FOUND, INPUTS, MAPPED_FILES, TERMS


def notes_by_kind(job: Job, result: BuildResult) -> dict[str, list[Note]]:
    """Return each note once, although an attempt that is run again repeats itself."""
    notes = [Note(counter, file=name) for name, counter in job.source.omitted.items()]
    for attempt in result.attempts():
        if not attempt.status:
            notes += attempt.notes
    found = defaultdict(list)
    for note in dict.fromkeys(notes):
        found[note.kind].append(note)
    return found


def account(job: Job, result: BuildResult) -> None:
    """Refuse a result that cannot be right, and add the counts that only the launcher has."""
    counters = result.counters
    settings = job.settings
    read = counters.pop(INPUTS, 0)
    if read != len(job.source.files):
        raise InputError(f"the job read {read} of {len(job.source.files)} files: check -D")
    if_no_record = input_kind(settings).if_no_record
    if if_no_record and not counters["RECORDS"]:
        judge_split_files(job, result)
        raise InputError(if_no_record)
    judge_unmatched_options(job, result)
    if job.plan.mapper.own:
        counters["FILES"] = counters.pop(MAPPED_FILES, 0)
        counters["DOCUMENTS"] = counters["FILES"]
    elif not reducers_count_names(settings, job.plan.passes[0].step == TERMS):
        counters["DOCUMENTS"] = counters["RECORDS"]
    counters.setdefault("FILES", 0)
    counters.setdefault("HIDDEN_FILES", 0)
    counters.update(job.source.omitted.values())


def judge_unmatched_options(job: Job, result: BuildResult) -> None:
    for number, is_required in enumerate(checked_labels(job.settings).values()):
        if result.counters.pop(f"{FOUND}{number}", 0):
            continue
        notes = [note for note in notes_by_kind(job, result)[UNFOUND] if note.records == number]
        if not notes:
            continue
        complaint = min(notes, key=in_reading_order).text
        if is_required:
            raise InputError(complaint)
        result.remarks.append(f"Note: {complaint}")


def judge_split_files(job: Job, result: BuildResult) -> None:
    """Refuse a file of mostly bad records, as the task does that reads a file whole."""
    notes = notes_by_kind(job, result)
    by_file = defaultdict(list)
    for kind in TALLIES:
        for tally in notes[kind]:
            by_file[tally.file].append(tally)
    for name, tallies in sorted(by_file.items()):
        if found := fault_of_file(tallies):
            fault, first_bad = found
            raise InputError(f"{name}: {worded(fault, LineFinder(job).from_start(first_bad))}")


def refuse_empty_result(job: Job, result: BuildResult, parts: list[str]) -> None:
    """A result with nothing in it must not replace an earlier one."""
    kept = f"so {job.output} is kept as it was"
    if result.counters["DROPPED_TERMS"] and not result.counters["TERMS"]:
        raise InputError(f"--where is false for every term, {kept}")
    if not result.counters["DOCUMENTS" if job.plan.writer.own else "TERMS"]:
        raise InputError(f"INPUT has no document with a term, {kept}")
    if job.plan.writer.own and not has_text(job, parts):
        raise InputError(f"{last_script(job)} wrote nothing, {kept}")


def last_script(job: Job) -> str | None:
    return job.settings.reducer if job.plan.writer.script == REDUCER else job.settings.mapper


def has_text(job: Job, parts: list[str]) -> bool:
    """Whether any part holds more than white space."""

    def is_filled(stream: IO[bytes] | GzipFile) -> bool:
        while block := stream.read(4096):
            if not block.isspace():
                return True
        return False

    if job.hadoop and (job.settings.sequencefile or not is_local(parts[0])):
        folder = glob_escape(as_uri(os.path.dirname(parts[0])))
        with job.hadoop.fs.cat([f"{folder}/part-*"], "-text") as stream:
            return is_filled(stream)
    for part in parts:
        with open(part, "rb") as file:
            if is_filled(GzipFile(fileobj=file) if job.settings.compress else file):
                return True
    return False


def summary(job: Job, result: BuildResult) -> Iterator[str]:
    counters = result.counters
    notes = notes_by_kind(job, result)
    yield first_line(job, counters)
    if not (counters["TERMS"] or counters["DROPPED_TERMS"] or job.plan.writer.own):
        yield "Note: no term was found in INPUT, so the index is empty"
    if any(counters[name] for name in [*LEFT_OUT, "ARCHIVES", "CONVERTED_FILES"]):
        yield files_line(counters)
    finder = LineFinder(job)
    for counter, meaning in {**SKIPS, **NOTICES}.items():
        if counters[counter]:
            heading = "Skipped" if counter in SKIPS else "Note"
            yield f"{heading}: {counter}={counters[counter]} ({meaning})"
            for note in sorted(notes[counter], key=in_reading_order)[:PLACES_SHOWN]:
                yield f"  {finder.from_start(note).as_remark()}"
    for line in job.source.selection.unmatched(note.text for note in notes[MATCHED]):
        yield f"Note: {line}"
    for note in notes[HINT]:
        yield f"Note: {note.as_remark()}"
    yield from result.remarks
    for name, count in sorted(counters.items()):
        if "," in name:  # Only the counters of the user's scripts keep their group.
            yield f"Counter: {name}={count}"
    yield f"The {'output' if job.plan.writer.own else 'index'} is in {job.output}"


def first_line(job: Job, counters: Counter[str]) -> str:
    seconds = f"in {time.monotonic() - job.console.started:.1f} s"
    # An edited mapper may name its documents in any way, so only its files can be counted.
    noun = "file" if job.plan.mapper.runs_edited else "document"
    documents = counted(counters["DOCUMENTS"], noun)
    if job.plan.writer.own:
        return f"Ran {last_script(job)} on {documents}, {seconds}"
    terms = counted(counters["TERMS"], "term")
    if job.plan.passes[0].keys is Keys.ROUTED:
        terms += " over all parts"
    postings = counted(counters["POSTINGS"], "posting")
    return f"Indexed {documents}: {terms}, {postings}, {seconds}"


def files_line(counters: Counter[str]) -> str:
    details = [f"{counters['FILES']:,} indexed"]
    if counters["CONVERTED_FILES"]:
        details.append(f"{counters['CONVERTED_FILES']:,} converted")
    if counters["ARCHIVES"]:
        details.append(f"{counted(counters['ARCHIVES'], 'archive')} opened")
    left_out = sum(counters[counter] for counter in LEFT_OUT)
    details.append(f"{left_out:,} left out")
    return f"Files:  {', '.join(details)}"
