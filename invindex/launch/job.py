"""A checked request, and its list of passes. Both engines and --dry-run work from these."""

from __future__ import annotations

from collections import Counter
from contextlib import ExitStack
from typing import TYPE_CHECKING, Callable, NamedTuple

from invindex.formats.layouts import choose_layout, needs_of
from invindex.inputs.listing import Input
from invindex.launch.arguments import KEY_FIELDS, Request, number
from invindex.launch.console import Console
from invindex.settings import Settings, WordLists
from invindex.tasks.attempts import Attempt
from invindex.tasks.commands import COMBINER, MAPPER, REDUCER
from invindex.tasks.run import DOCUMENTS, INDEX, LINES, TERMS, Run

if TYPE_CHECKING:
    from invindex.hadoop.installation import Hadoop

STOP_LIST, ONLY_TERMS = "stop-list.txt", "only-terms.txt"  # their names in a task's folder
PURPOSES = {TERMS: "by term", DOCUMENTS: "lengths and norms, by document", LINES: "the lines"}


class Pass(NamedTuple):
    step: str
    mapper: str | None  # None copies the output of the pass before
    combiner: str | None
    reducer: str
    reducers: int
    is_routed: bool  # see tasks/keys.py
    is_last: bool
    has_tabs: bool  # in every line that it writes. Hadoop adds one to a line that has none
    key_fields: int = 1


def plan_passes(request: Request) -> list[Pass]:
    settings, reducers = request.settings, request.reducers
    layout = choose_layout(settings)
    needs = needs_of(settings, layout)
    has_tabs = layout.is_key_and_value or bool(settings.reducer)
    # Ours knows only our records, and lists of positions would not get shorter.
    is_ours = not (settings.mapper or settings.reducer or settings.positions)
    combiner = COMBINER if is_ours or settings.combiner else None
    if any(needs):
        further = [DOCUMENTS, LINES] if needs.lengths or needs.norms else [LINES]
        return [
            Pass(TERMS, MAPPER, combiner, REDUCER, reducers, False, False, True),
            *(
                Pass(
                    step,
                    None,
                    None,
                    REDUCER,
                    reducers,
                    True,
                    step == LINES,
                    has_tabs or step != LINES,
                    2,
                )
                for step in further
            ),
        ]
    if Run(settings, INDEX, reducers).is_by_document:
        return [Pass(INDEX, MAPPER, None, REDUCER, reducers, True, True, has_tabs, 2)]
    key_fields = number(request.properties, [KEY_FIELDS], 1) or 1
    return [Pass(INDEX, MAPPER, combiner, REDUCER, reducers, False, True, has_tabs, key_fields)]


class Job(NamedTuple):
    id: str
    request: Request
    settings: Settings  # the request's, with the locations of the files that it names
    lists: WordLists
    list_files: Settings  # likewise, with copies of those files on the local disk
    source: Input
    output: str
    passes: list[Pass]
    hadoop: Hadoop | None
    work: str  # a private folder on the local disk
    console: Console
    cleanup: ExitStack  # what is to be done when the run ends, however it ends

    def run(self, step: Pass, settings: Settings) -> Run:
        """What a task is told. `settings` names files as that task finds them."""
        source = self.source
        return Run(settings, step.step, step.reducers, source.root, source.is_one_file)

    def announce(self, step: Pass) -> None:
        count = len(self.passes)
        self.console.stage = f"pass {self.passes.index(step) + 1} of {count}" if count > 1 else ""
        if self.console.stage:
            self.console.say(f"Running {self.console.stage}: {PURPOSES[step.step]}")


class Result(NamedTuple):
    folder: str  # the location of the parts
    counters: Counter[str]
    attempts: Callable[[], list[Attempt]]  # They may still be on their way.


class StartAgain(Exception):
    """The job can only work with every file whole. The argument says why."""


def add_counters(total: Counter[str], of_pass: Counter[str]) -> None:
    del total["CHECKSUM"]  # only the last pass writes the parts
    total.update(of_pass)


def counter_name(group: str, name: str) -> str:
    """Those of the user's own scripts keep their group."""
    return name if group == "invindex" else f"{group},{name}"
