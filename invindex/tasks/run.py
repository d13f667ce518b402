"""What the launcher tells its tasks. It is one job property, since Streaming mangles commands."""

from __future__ import annotations

import json
import os
from typing import NamedTuple

from invindex.errors import InputError
from invindex.settings import Settings, updated

PROPERTY, VARIABLE = "invindex.run", "invindex_run"
# The release that last changed the fields of Run. A saved --dry-run command holds them.
FIELDS_SINCE = "0.2.0"
# What the reducer of a pass does. A job is INDEX alone, or TERMS, maybe DOCUMENTS, and LINES.
INDEX, TERMS, DOCUMENTS, LINES = "index", "terms", "documents", "lines"
OWN_FOLDER = "own"  # in a task's folder, for the user's scripts and their files


class Run(NamedTuple):
    settings: Settings  # with the files that it names as a task finds them
    step: str = INDEX
    reducers: int = 1
    root: str = ""  # documents are named by their paths below it
    is_one_file: bool = False
    # A command from --dry-run has none of the rest.
    id: str = ""  # it is in the path of every batch
    notes: str = ""  # the folder for them
    locale: str = ""
    python: str = ""

    @property
    def is_by_document(self) -> bool:
        """Whether the mapper itself sends each document's postings to that document's part."""
        return self.settings.partition == "doc" and self.step == INDEX and self.reducers > 1

    def as_text(self) -> str:
        settings = zip(Settings._fields, self.settings, Settings())
        changed = {name: value for name, value, default in settings if value != default}
        fields = {**self._asdict(), "settings": changed, "version": FIELDS_SINCE}
        return json.dumps(fields).replace("$", r"\u0024")  # Hadoop expands ${...}


def this_run() -> Run | None:
    if VARIABLE not in os.environ:
        return None
    fields = json.loads(os.environ[VARIABLE])
    if fields.pop("version", None) != FIELDS_SINCE:
        raise InputError("this command is from another release: print it again with --dry-run")
    return Run(**{**fields, "settings": updated(Settings(), fields["settings"])})
