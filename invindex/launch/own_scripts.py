"""Works out which scripts are the user's own, and refuses what those could not honour."""

from __future__ import annotations

import os
import shlex

from invindex import options
from invindex.errors import InputError
from invindex.formats.layouts import choose_layout, needs_of
from invindex.scripts import COMBINER, LAUNCHER, MAPPER, REDUCER, is_edited
from invindex.settings import DEFAULTS, Settings
from invindex.tasks.commands import own_scripts
from invindex.tasks.edits import Decision, decide

EDITED_LAUNCHER = (
    f"{LAUNCHER} has been edited, but the job in it runs only where no invindex folder is beside it"
)


def with_own_scripts(settings: Settings) -> Settings:
    """Check --mapper, --combiner and --reducer, and make their paths absolute."""
    if settings.mapper:
        ignored = options_of(settings, [options.RECORDS, options.ANALYSIS])
        if settings.encoding != DEFAULTS.encoding:
            ignored.append("--encoding")
        if settings.preset and settings.reducer:
            ignored.append("--preset")
        refuse_ignored("--mapper", ignored)
    if settings.reducer:
        refuse_ignored("--reducer", options_of(settings, [options.OUTPUT]))
    has_further_passes = any(needs_of(settings, choose_layout(settings)))
    if own_scripts(settings) and (settings.partition == "doc" or has_further_passes):
        raise InputError("--partition doc and further passes work only with invindex's own scripts")
    return settings._replace(
        mapper=settings.mapper and os.path.abspath(settings.mapper),
        combiner=settings.combiner and os.path.abspath(settings.combiner),
        reducer=settings.reducer and os.path.abspath(settings.reducer),
    )


def options_of(settings: Settings, groups: list[str]) -> list[str]:
    """A preset is left out, since it still has an effect on the script that stays ours."""
    words = options.as_arguments(settings, groups)
    return [word for word in words if not word.startswith("--preset")]


def refuse_ignored(script: str, ignored: list[str]) -> None:
    if ignored:
        option = shlex.quote(ignored[0])
        raise InputError(f"your {script} would not know of {option}: leave one of them out")


def with_edits(settings: Settings) -> tuple[Settings, list[Decision]]:
    decisions = []
    for script in (MAPPER, REDUCER, COMBINER):
        if script not in own_scripts(settings) and is_edited(script):
            decisions.append(decide(script, settings))
            settings = decisions[-1].settings
    if is_edited(LAUNCHER):
        decisions.append(Decision(settings, EDITED_LAUNCHER, is_lost=True))
    return settings, decisions


def check_own_files(settings: Settings, side_files: list[str]) -> None:
    scripts = list(own_scripts(settings).values())
    if side_files and not (scripts or settings.edited):
        raise InputError("--file is for --mapper, --combiner and --reducer, and for edited scripts")
    paths = sorted({*scripts, *side_files})
    for path in paths:
        if not os.path.isfile(path):
            raise InputError(f"{path} is not a file")
    for path in scripts:
        with open(path, "rb") as file:
            head = file.read(1000)
        is_binary = b"\0" in head
        if not (path.endswith(".py") or head.startswith(b"#!") or is_binary):
            raise InputError(f"{path} needs a first line that names its program, as #!/bin/sh")
    if len(set(map(os.path.basename, paths))) < len(paths):
        raise InputError("your scripts and their files share one folder, so give each its own name")
