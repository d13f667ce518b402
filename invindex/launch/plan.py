"""The plan of a job: its passes, and for each its input, its stages and its keys.

Both engines and --dry-run work from the plan, so they decide none of this again.
"""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from invindex.formats.layouts import choose_layout, needs_of
from invindex.inputs.kinds.kind import has_store
from invindex.launch.arguments import BuildRequest
from invindex.scripts import COMBINER, MAPPER, REDUCER
from invindex.settings import Settings, is_map_only
from invindex.shuffle.properties import Shuffle
from invindex.streaming.commands import Command
from invindex.tasks.protocol import DOCUMENTS, INDEX, LINES, TERMS, Task


class Stage(NamedTuple):
    script: str  # It is one of the three.
    own: Command | None  # This runs as it is written, in the place of our tuned task.
    is_edited: bool  # If it has no own command, our task has taken over the edited rules.

    @property
    def runs_edited(self) -> bool:
        return self.is_edited and bool(self.own)


class Reads(Enum):
    """What the map tasks of a pass get."""

    BATCHES = auto()  # Each lists some files. Only a large file on HDFS goes to Hadoop's reader.
    SINGLE_FILES = auto()  # Each batch has one file, since Hadoop must see each script's lines.
    PLAIN_INPUT = auto()  # A command from --dry-run stages nothing, and reads INPUT itself.
    PASS_BEFORE = auto()


class Keys(Enum):
    """How the records of a pass reach their reducers."""

    TERMS = auto()
    ROUTED = auto()  # See tasks/routes.py.
    BUNDLED = auto()  # See shuffle/bundles.py.
    AS_WRITTEN = auto()  # Hadoop gets the lines of someone's own scripts as they are.


class Pass(NamedTuple):
    step: str
    reads: Reads
    mapper: Stage | None  # Without one, the output of the pass before is copied.
    combiner: Stage | None
    reducer: Stage | None  # A map-only job has none.
    reducers: int
    keys: Keys
    is_last: bool
    has_tabs: bool  # Every line that it writes has a tab. Hadoop adds one to a line that has none.
    writes_files: bool  # Its map tasks write fields and text, or parts, beside standard output.

    @property
    def key_fields(self) -> int:
        return 2 if self.keys is Keys.ROUTED else 1

    @property
    def hadoop_combines(self) -> bool:
        """Hadoop cannot run a combiner on bundles, or in a job that writes whole lines."""
        return bool(self.combiner) and self.has_tabs and self.keys is not Keys.BUNDLED


class Plan(NamedTuple):
    passes: list[Pass]
    mapper: Stage  # This one reads INPUT.
    writer: Stage  # This one writes the parts.
    own: dict[str, Command]  # Each is under the name of the script that it replaces.
    shuffle: Shuffle | None  # These are the rules for their keys, unless only Hadoop knows them.
    may_split: bool

    @property
    def runs_for_each_file(self) -> bool:
        """Whether the map starts someone's own script, which then gets one file at a time."""
        return MAPPER in self.own or COMBINER in self.own


def make_plan(
    request: BuildRequest, has_network: bool, may_split: bool = True, may_bundle: bool = True
) -> Plan:
    """A job that has to start again does without splits, or without bundles too."""
    settings = request.settings
    own = request.commands
    mapper, combiner, reducer = (
        Stage(script, own.get(script), script in settings.edited)
        for script in (MAPPER, COMBINER, REDUCER)
    )
    shuffle = request.shuffle if may_bundle else None
    # Ours only saves network traffic. It knows only our records, and cannot shorten positions.
    our_combiner_helps = has_network and not (own or settings.positions)
    first = Pass(
        step=INDEX,
        reads=Reads.BATCHES,
        mapper=mapper,
        combiner=combiner if combiner.own or our_combiner_helps else None,
        reducer=reducer if request.reducers else None,
        reducers=request.reducers,
        keys=Keys.BUNDLED if own else Keys.TERMS,
        is_last=True,
        has_tabs=has_tabs(settings, combiner, reducer),
        writes_files=has_store(settings) or not request.reducers,
    )
    if own and (request.dry_run or not shuffle):
        first = first._replace(keys=Keys.AS_WRITTEN)
    if request.dry_run:
        first = first._replace(reads=Reads.PLAIN_INPUT, writes_files=False)
    elif (mapper.own or combiner.own) and not shuffle:
        first = first._replace(reads=Reads.SINGLE_FILES)
    writer = first.reducer or mapper
    return Plan(with_further_passes(first, settings), mapper, writer, own, shuffle, may_split)


def with_further_passes(first: Pass, settings: Settings) -> list[Pass]:
    needs = needs_of(settings, choose_layout(settings))
    routed = first._replace(combiner=None, keys=Keys.ROUTED)
    if not any(needs):
        return [routed if Task(settings, INDEX, first.reducers).is_by_document else first]
    later = routed._replace(reads=Reads.PASS_BEFORE, mapper=None, writes_files=False)
    passes = [first._replace(step=TERMS, is_last=False, has_tabs=True)]
    if needs.by_document:
        passes.append(later._replace(step=DOCUMENTS, is_last=False, has_tabs=True))
    return [*passes, later._replace(step=LINES)]


def has_tabs(settings: Settings, combiner: Stage, reducer: Stage) -> bool:
    """Whether Hadoop is to take each line of the index for a key and a value."""
    if reducer.is_edited:  # Its lines stay as in the pipe, wherever Hadoop allows that.
        return bool(combiner.own) or settings.sequencefile
    if reducer.own or is_map_only(settings):
        return True
    return choose_layout(settings).is_key_and_value
