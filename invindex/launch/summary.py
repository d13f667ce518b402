"""Accounts for a finished job: the checks that no single task can make, and what was left out."""

from __future__ import annotations

import json
import os
import re
import time
from collections import Counter, defaultdict
from gzip import GzipFile
from typing import IO, Iterator

from invindex.errors import InputError
from invindex.hadoop.paths import glob_escape
from invindex.inputs.documents import names_repeat, refuse_if_mostly_bad
from invindex.inputs.locations import as_uri, is_local
from invindex.inputs.report import LEFT_OUT, NOTICES, PLACES_SHOWN, SKIPS, Tally
from invindex.launch.explain import LineFinder
from invindex.launch.job import Job, Result
from invindex.messages import counted
from invindex.tasks.notes import MATCHED, NOTES, TALLY
from invindex.tasks.run import TERMS
from invindex.tasks.sources import INPUTS


def remarks_of(job: Job, result: Result) -> dict[str, list[str]]:
    """The texts of each kind. A retried attempt repeats itself."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for name, counter in job.source.omitted.items():
        found[counter][name] = None
    for note in result.notes():
        for kind, text in [] if note.status else note.remarks:
            found[kind][text] = None
    return defaultdict(list, {kind: list(texts) for kind, texts in found.items()})


def account(job: Job, result: Result) -> None:
    """Refuse a result that cannot be right, and add the counts that only the launcher has."""
    counters, settings, files = result.counters, job.settings, len(job.source.files)
    del counters[NOTES]
    if (read := counters.pop(INPUTS, 0)) != files:
        raise InputError(f"the job read {read} of {files} files: check -D")
    if settings.input == "calls" and not counters["RECORDS"]:
        judge_split_files(job, result)
        raise InputError("the input has no call")
    if settings.mapper:
        counters["DOCUMENTS"] = counters["FILES"]
    elif settings.reducer or not (names_repeat(settings) or job.passes[0].step == TERMS):
        counters["DOCUMENTS"] = counters["RECORDS"]
    counters.setdefault("HIDDEN_FILES", 0)
    counters.update(job.source.omitted.values())


def judge_split_files(job: Job, result: Result) -> None:
    """Refuse a file of mostly bad records, as the task does that reads a file whole."""
    found = sorted(Tally(*json.loads(text)) for text in remarks_of(job, result)[TALLY])
    # An attempt that was killed has seen only the start of its piece, so the larger tally counts.
    pieces = {(tally.name, tally.start): tally for tally in found}
    by_file: dict[str, list[Tally]] = defaultdict(list)
    for tally in pieces.values():
        by_file[tally.name].append(tally)
    for name, tallies in by_file.items():
        first = next((tally.first_bad for tally in tallies if tally.bad), "")
        good, bad = sum(tally.good for tally in tallies), sum(tally.bad for tally in tallies)
        try:
            refuse_if_mostly_bad(
                Tally(name, 0, good, bad, first), job.settings, LineFinder(job).absolute
            )
        except InputError as error:
            raise InputError(f"{name}: {error}") from None


def refuse_empty_result(job: Job, result: Result, parts: list[str]) -> None:
    """A result with nothing in it must not replace an earlier one."""
    kept = f"so {job.output} is kept as it was"
    if not result.counters["DOCUMENTS" if job.settings.reducer else "TERMS"]:
        raise InputError(f"INPUT has no document with a term, {kept}")
    if job.settings.reducer and not has_text(job, parts):
        raise InputError(f"{job.settings.reducer} wrote nothing, {kept}")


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


def summary(job: Job, result: Result) -> Iterator[str]:
    counters, remarks = result.counters, remarks_of(job, result)
    seconds = f"in {time.monotonic() - job.console.started:.1f} s"
    documents, terms, postings = (
        counted(counters[f"{name.upper()}S"], name) for name in ("document", "term", "posting")
    )
    if job.passes[0].is_routed:
        terms += " over all parts"
    if job.settings.reducer:
        yield f"Ran {job.settings.reducer} on {documents}, {seconds}"
    else:
        yield f"Indexed {documents}: {terms}, {postings}, {seconds}"
    if any(map(counters.get, [*LEFT_OUT, "ARCHIVES", "CONVERTED_FILES"])):
        yield files_line(counters)
    finder = LineFinder(job)
    for counter, meaning in {**SKIPS, **NOTICES}.items():
        if counters[counter]:
            heading = "Skipped" if counter in SKIPS else "Note"
            yield f"{heading}: {counter}={counters[counter]} ({meaning})"
            for place in sorted(remarks[counter], key=in_reading_order)[:PLACES_SHOWN]:
                yield f"  {finder.absolute(place)}"
    for hint in [*job.source.selection.unmatched(remarks[MATCHED]), *remarks["HINT"]]:
        yield f"Note: {hint}"
    yield from (
        f"Counter: {name}={count}" for name, count in sorted(counters.items()) if "," in name
    )
    yield f"The {'output' if job.settings.reducer else 'index'} is in {job.output}"


def files_line(counters: Counter[str]) -> str:
    details = [f"{counters['FILES']:,} indexed"]
    details += [f"{counters['CONVERTED_FILES']:,} converted"] * bool(counters["CONVERTED_FILES"])
    details += [f"{counted(counters['ARCHIVES'], 'archive')} opened"] * bool(counters["ARCHIVES"])
    details += [f"{sum(counters[counter] for counter in LEFT_OUT):,} left out"]
    return f"Files:  {', '.join(details)}"


def in_reading_order(place: str) -> list[str]:
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", place)]
