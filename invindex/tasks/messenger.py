"""Says what a task has to say: to the launcher, to Hadoop, or to the person at the terminal."""

from __future__ import annotations

import json
import os
import sys
import time

from invindex.errors import InputError
from invindex.inputs.records import TALLIES, fault_of_file, worded
from invindex.inputs.report import HINT, MATCHED, Note, Report
from invindex.messages import printable
from invindex.tasks.protocol import ERROR, FAILED, NOTE, READING

JOB_VARIABLES = ("mapreduce_task_attempt_id", "mapreduce_map_input_file", "map_input_file")
SECONDS_BETWEEN_STATUSES = 2
FEW_BAD = 100  # A split with fewer bad records than this is no evidence about its file.


def write(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


class Messenger:
    def __init__(self, script: str) -> None:
        self.script = script
        self.has_launcher = False
        self.in_job = any(variable in os.environ for variable in JOB_VARIABLES)
        self.next_status = 0.0
        self.tallies: list[Note] = []
        self.report = Report(self.send, self.show_progress)

    def say(self, message: str) -> None:
        write(f"{self.script}: {printable(message)}")

    def send(self, note: Note) -> None:
        if self.has_launcher:
            write(NOTE + json.dumps(note))
        elif note.kind in TALLIES:
            self.tallies.append(note)
        elif note.kind == HINT:
            self.say(note.as_remark())
        elif note.kind != MATCHED:
            self.say(f"{note.kind}: {note.as_remark()}")

    def show_progress(self, file: str) -> None:
        """Hadoop kills a task that stays silent for ten minutes."""
        if self.is_time_for_status():
            self.say_reading(file)

    def keep_alive(self) -> None:
        """The task times someone's script by itself, so Hadoop must not."""
        if self.is_time_for_status():
            write("reporter:status:running the script")

    def is_time_for_status(self) -> bool:
        """If it is, the next interval begins."""
        if not self.in_job or time.monotonic() <= self.next_status:
            return False
        self.next_status = time.monotonic() + SECONDS_BETWEEN_STATUSES
        return True

    def say_reading(self, file: str) -> None:
        if self.in_job:
            write(READING + printable(file))

    def finish(self) -> None:
        self.refuse_split_without_records()
        for counter, count in self.report.counters.items():
            if self.in_job:
                write(f"reporter:counter:invindex,{counter},{count}")
            elif self.report.places[counter]:
                self.say(f"{counter}={count} in all")

    def refuse_split_without_records(self) -> None:
        """In a hand-typed job, no launcher adds up the tallies of a file's splits."""
        seen = sum(tally.records for tally in self.tallies)
        fault = fault_of_file(self.tallies)
        if fault and seen >= FEW_BAD and not self.report.counters["RECORDS"]:
            raise InputError(worded(*fault))

    def blame(self, script: str) -> None:
        if self.has_launcher:
            write(FAILED + script)

    def fail(self, error: BaseException) -> None:
        note = self.report.failure(error)
        if self.has_launcher:
            write(ERROR + json.dumps(note))
        self.say(note.as_error())
