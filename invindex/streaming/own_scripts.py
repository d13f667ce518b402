"""Works out which scripts are the user's own, and refuses what those could not honour."""

from __future__ import annotations

import os
import shlex

from invindex import options
from invindex.errors import InputError
from invindex.formats.layouts import choose_layout, needs_of
from invindex.scripts import COMBINER, MAPPER, REDUCER, is_edited
from invindex.settings import DEFAULTS, NO_REDUCER, Settings, is_map_only
from invindex.streaming.commands import Command, command_of


def own_scripts(settings: Settings) -> dict[str, str]:
    """The path or the command of each script that runs as written, by the name that it replaces."""
    given = {MAPPER: settings.mapper, COMBINER: settings.combiner}
    if not is_map_only(settings):
        given[REDUCER] = settings.reducer
    return {script: text for script, text in given.items() if text}


def with_own_scripts(settings: Settings) -> Settings:
    """Check --mapper, --combiner and --reducer, and make each absolute that is a path."""
    if "" in (settings.mapper, settings.combiner, settings.reducer):
        raise InputError("--mapper, --combiner and --reducer each need a file or a command")
    if settings.mapper:
        ignored = options_of(settings, [options.RECORDS, options.KEPT, options.ANALYSIS])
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
        mapper=absolute(settings.mapper),
        combiner=absolute(settings.combiner),
        reducer=NO_REDUCER if is_map_only(settings) else absolute(settings.reducer),
    )


def absolute(text: str | None) -> str | None:
    if text and os.path.isfile(text):
        return os.path.abspath(text)
    return text


def as_map_only(settings: Settings) -> tuple[Settings, list[str]]:
    """Return the settings under --reducers 0, and a note for each script that will not run."""
    refuse_ignored("--mapper", options_of(settings, [options.OUTPUT]))
    if settings.sequencefile:
        raise InputError("--sequencefile does not work with --reducers 0")
    notes = []
    for script, text in own_scripts(settings).items():
        if script != MAPPER:
            notes.append(f"as on Hadoop, {text} does not run in a job with 0 reducers")
    return settings._replace(combiner=None, reducer=NO_REDUCER), notes


def options_of(settings: Settings, groups: list[str]) -> list[str]:
    """A preset is left out, since it still has an effect on the script that stays ours."""
    words = options.as_arguments(settings, groups)
    return [word for word in words if not word.startswith("--preset")]


def refuse_ignored(script: str, ignored: list[str]) -> None:
    if ignored:
        option = shlex.quote(ignored[0])
        raise InputError(f"your {script} would not know of {option}: leave one of them out")


def with_edits(settings: Settings, side_files: list[str]) -> tuple[Settings, list[str]]:
    """Return the settings under which each edit applies, and a note for each."""
    notes = []
    for script in (MAPPER, REDUCER, COMBINER):
        is_replaced = script in own_scripts(settings) or is_map_only(settings)
        if is_edited(script) and not is_replaced:
            from invindex.streaming.edits import decide

            settings, more = decide(script, settings, tuple(side_files))
            notes += more
    return settings, notes


def side_files_of(given: list[str]) -> list[str]:
    paths = list(dict.fromkeys(map(os.path.abspath, given)))
    for path in paths:
        if not (os.path.isfile(path) or os.path.isdir(path)):
            raise InputError(f"{path} is not a file or a folder")
    refuse_same_names(paths)
    return paths


def refuse_same_names(paths: list[str]) -> None:
    if len(set(map(os.path.basename, paths))) < len(paths):
        raise InputError("your scripts and their files share one folder, so give each its own name")


def own_commands(settings: Settings, side_files: list[str]) -> dict[str, Command]:
    commands = {}
    for script, text in own_scripts(settings).items():
        commands[script] = command_of(f"--{script[: -len('.py')]}", text, side_files)
    if side_files and not (commands or settings.edited):
        raise InputError("--file is for --mapper, --combiner and --reducer, and for edited scripts")
    refuse_same_names(own_files(commands, side_files))
    return commands


def own_files(commands: dict[str, Command], side_files: list[str]) -> list[str]:
    paths = set(side_files)
    for command in commands.values():
        paths.update(command.files)
    return sorted(paths)
