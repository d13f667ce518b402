"""A checked request, and its list of passes. Both engines and --dry-run work from these."""

from __future__ import annotations

from collections import Counter
from contextlib import ExitStack
from typing import TYPE_CHECKING, Callable, NamedTuple

from invindex.console import Console
from invindex.formats.layouts import choose_layout, needs_of
from invindex.inputs.listing import Input
from invindex.launch.arguments import Request
from invindex.scripts import COMBINER, MAPPER, REDUCER
from invindex.settings import Settings, WordLists
from invindex.tasks.protocol import (
    BY_LAUNCHER,
    BY_PASTED_COMMAND,
    DOCUMENTS,
    INDEX,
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


class Pass(NamedTuple):
    step: str
    mapper: str | None  # Without one, the output of the pass before is copied.
    combiner: str | None
    reducers: int
    is_last: bool
    has_tabs: bool  # Every line that it writes has a tab. Hadoop adds one to a line that has none.
    is_routed: bool = False  # See tasks/keys.py.

    @property
    def key_fields(self) -> int:
        return 2 if self.is_routed else 1


def plan_passes(request: Request, has_network: bool) -> list[Pass]:
    settings = request.settings
    needs = needs_of(settings, choose_layout(settings))
    # Ours only saves network traffic. It knows only our records, and cannot shorten positions.
    ours_helps = has_network and not (settings.mapper or settings.reducer or settings.positions)
    combiner = COMBINER if ours_helps or settings.combiner else None
    only = Pass(
        INDEX, MAPPER, combiner, request.reducers, is_last=True, has_tabs=has_tabs(settings)
    )
    routed = only._replace(combiner=None, is_routed=True)
    if any(needs):
        passes = [only._replace(step=TERMS, is_last=False, has_tabs=True)]
        if needs.by_document:
            passes.append(
                routed._replace(step=DOCUMENTS, mapper=None, is_last=False, has_tabs=True)
            )
        passes.append(routed._replace(step=LINES, mapper=None))
        return passes
    if Task(settings, INDEX, request.reducers).is_by_document:
        return [routed]
    return [only]


def has_tabs(settings: Settings) -> bool:
    """Whether Hadoop is to take each line of the index for a key and a value."""
    if REDUCER in settings.edited:  # Its lines stay as in the pipe, wherever Hadoop allows that.
        return bool(settings.combiner or settings.sequencefile)
    return bool(settings.reducer) or choose_layout(settings).is_key_and_value


class Job(NamedTuple):
    id: str
    request: Request
    settings: Settings  # These are the request's, with the location of each file that they name.
    lists: WordLists
    list_files: Settings  # These name copies of those files on the local disk.
    source: Input
    output: str
    passes: list[Pass]
    hadoop: Hadoop | None
    work: str  # This is a private folder on the local disk.
    console: Console
    cleanup: ExitStack  # This is done when the run ends, however it ends.
    may_split: bool = True  # A job that starts again reads every file whole.

    def run(self, step: Pass, settings: Settings) -> Task:
        """What a task is told. `settings` names files as that task finds them."""
        source = self.source
        settings = settings._replace(rule_files=())  # A task has those in its own folder.
        return Task(
            settings, step.step, step.reducers, source.root, source.is_one_file, BY_PASTED_COMMAND
        )

    def staged_run(self, step: Pass, settings: Settings) -> Task:
        """The same, with what only a real run has. A command from --dry-run stands alone."""
        commands = self.request.commands.items()
        return self.run(step, settings)._replace(
            started_by=BY_LAUNCHER,
            id=self.id,
            programs={script: Program(own.label, own.words) for script, own in commands},
            shuffle=self.request.shuffle,
            files=len(self.source.files),
            has_hadoop=bool(self.hadoop),
            has_tabs=step.has_tabs,
        )

    def announce(self, step: Pass) -> None:
        if len(self.passes) > 1:
            self.console.stage = f"pass {self.passes.index(step) + 1} of {len(self.passes)}"
            self.console.say(f"Running {self.console.stage}: {PURPOSES[step.step]}")


class Result(NamedTuple):
    folder: str  # This is the location of the parts.
    counters: Counter[str]
    attempts: Callable[[], list[Attempt]]  # They may still be on their way.
    remarks: list[str]  # The launcher adds these lines for the summary.


class StartAgain(Exception):
    """The job can only work with every file whole. The argument says why."""

    change = "files unsplit"


class StartAgainUnbundled(StartAgain):
    """Hadoop must run the combiner by itself."""

    change = "a task for each file"


def add_counters(total: Counter[str], of_pass: Counter[str]) -> None:
    del total["CHECKSUM"]  # Only the last pass writes the parts.
    total.update(of_pass)


def counter_name(group: str, name: str) -> str:
    """The counters of the user's own scripts keep their group."""
    return name if group == "invindex" else f"{group},{name}"
