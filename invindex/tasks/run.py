"""What the launcher tells its tasks. It is one job property, since Streaming mangles commands."""

from __future__ import annotations

import json
import os
from typing import Mapping, NamedTuple

from invindex.errors import InputError
from invindex.settings import DEFAULTS, Settings, updated
from invindex.shuffle.properties import Shuffle

PROPERTY = "invindex.run"
VARIABLE = "invindex_run"  # Hadoop gives a task that property under this name.
OWN_FOLDER = "own"  # A task has the user's scripts and their files here.
# These say what the reducer of a pass does. A job is INDEX alone, or else it is TERMS, maybe
# DOCUMENTS, and LINES.
INDEX = "index"
TERMS = "terms"
DOCUMENTS = "documents"
LINES = "lines"


class Program(NamedTuple):
    """A script that runs as it is written."""

    label: str  # Messages call it by this.
    words: list[str]  # This is its command, in a folder that holds its files.


class Run(NamedTuple):
    settings: Settings  # They name files as a task finds them.
    step: str = INDEX
    reducers: int = 1
    root: str = ""  # Documents are named by their paths below this folder.
    is_one_file: bool = False
    # A command from --dry-run has none of the rest.
    id: str = ""  # It is in the path of every batch.
    notes: str = ""  # Attempts leave their files in this folder.
    locale: str = ""
    python: str = ""
    programs: Mapping[str, Program] = {}  # Each is under the name of the script that it replaces.
    # With this, the programs' records travel in bundles. Without it, Hadoop gets them as they are.
    shuffle: Shuffle | None = None
    files: int = 0  # The input has so many.
    has_hadoop: bool = True
    has_tabs: bool = True  # See Pass in launch/job.py.

    @property
    def is_by_document(self) -> bool:
        """Whether the mapper itself sends each document's postings to that document's part."""
        return self.settings.partition == "doc" and self.step == INDEX and self.reducers > 1

    def as_text(self) -> str:
        settings = self.settings._asdict().items()
        changed = {name: value for name, value in settings if value != getattr(DEFAULTS, name)}
        text = json.dumps({**self._asdict(), "settings": changed})
        return text.replace("$", r"\u0024")  # Hadoop would expand ${...}.


def this_run() -> Run:
    if VARIABLE not in os.environ:
        raise InputError("--task is only for the commands that run_streaming.sh makes")
    fields = json.loads(os.environ[VARIABLE])
    fields["settings"] = updated(DEFAULTS, fields["settings"])
    run = Run(**fields)
    return run._replace(
        programs={script: Program(*program) for script, program in run.programs.items()},
        shuffle=Shuffle(*run.shuffle) if run.shuffle else None,
    )
