"""A request that has been checked, with its plan, and what comes of running it."""

from __future__ import annotations

from collections import Counter
from contextlib import ExitStack
from typing import TYPE_CHECKING, Callable, NamedTuple

from invindex.console import Console
from invindex.inputs.files.listing import Input
from invindex.launch.arguments import BuildRequest
from invindex.launch.plan import Pass, Plan
from invindex.settings import Settings, WordLists
from invindex.tasks.protocol import (
    BY_LAUNCHER,
    BY_PASTED_COMMAND,
    DOCUMENTS,
    LINES,
    TERMS,
    Attempt,
    Program,
    Task,
)

if TYPE_CHECKING:
    from invindex.hadoop.installation import Hadoop

# A task has the two lists under these names.
STOP_LIST = "stop-list.txt"
ONLY_TERMS = "only-terms.txt"
PURPOSES = {TERMS: "by term", DOCUMENTS: "lengths and norms, by document", LINES: "the lines"}


class Job(NamedTuple):
    id: str
    request: BuildRequest
    settings: Settings  # These are the request's, with the location of each file that they name.
    lists: WordLists
    list_files: Settings  # These name copies of those files on the local disk.
    source: Input
    output: str
    plan: Plan
    hadoop: Hadoop | None
    work: str  # This is a private folder on the local disk.
    console: Console
    cleanup: ExitStack  # This is done when the run ends, however it ends.

    def task(self, step: Pass, settings: Settings) -> Task:
        """What the tasks of a pass are told. `settings` names files as they find them."""
        source = self.source
        settings = settings._replace(rule_files=())  # A task has those in its own folder.
        task = Task(settings, step.step, step.reducers, source.root, source.is_one_file)
        if self.request.dry_run:
            return task._replace(started_by=BY_PASTED_COMMAND)
        own = self.plan.own.items()
        return task._replace(
            started_by=BY_LAUNCHER,
            id=self.id,
            programs={script: Program(command.label, command.words) for script, command in own},
            shuffle=self.plan.shuffle,
            files=len(source.files),
            has_hadoop=bool(self.hadoop),
            has_tabs=step.has_tabs,
        )

    def announce(self, step: Pass) -> None:
        passes = self.plan.passes
        if len(passes) > 1:
            self.console.stage = f"pass {passes.index(step) + 1} of {len(passes)}"
            self.console.say(f"Running {self.console.stage}: {PURPOSES[step.step]}")


class BuildResult(NamedTuple):
    folder: str  # This is the location of the parts.
    counters: Counter[str]
    attempts: Callable[[], list[Attempt]]  # They may still be on their way.
    remarks: list[str]  # The launcher adds these lines for the summary.


class StartAgain(Exception):
    """The job can only work with every file whole. The argument says why."""

    change = "files unsplit"
    may_bundle = True


class StartAgainUnbundled(StartAgain):
    """Hadoop must run the combiner by itself."""

    change = "a task for each file"
    may_bundle = False


def add_counters(total: Counter[str], of_pass: Counter[str]) -> None:
    del total["CHECKSUM"]  # Only the last pass writes the parts.
    total.update(of_pass)


def counter_name(group: str, name: str) -> str:
    """The counters of the user's own scripts keep their group."""
    return name if group == "invindex" else f"{group},{name}"
