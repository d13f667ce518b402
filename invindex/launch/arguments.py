"""The launcher's command line: the settings, and how this one run is to be made."""

from __future__ import annotations

import argparse
import shlex
from typing import NamedTuple

from invindex import options
from invindex.errors import InputError
from invindex.launch.properties import (
    MAPS,
    REDUCERS,
    as_properties,
    check_properties,
    notes_on_shuffle,
    number,
)
from invindex.scripts import IS_INSTALLED, launcher_path
from invindex.settings import NO_REDUCER, Settings
from invindex.shuffle.properties import Shuffle, shuffle_of
from invindex.streaming.commands import Command, notes_on_command
from invindex.streaming.own_scripts import (
    as_map_only,
    own_commands,
    side_files_of,
    with_edits,
    with_own_scripts,
)

MOST_REDUCERS = 10_000
ENGINES = {
    "local": "use the sort pipe, even if there is a Hadoop",
    "hadoop": "fail if there is no Hadoop",
}


class Request(NamedTuple):
    settings: Settings
    inputs: list[str]
    output: str
    insists_on: str | None  # This is one of ENGINES.
    reducers: int
    maps: int  # With 0, the engine decides.
    overwrite: bool
    dry_run: bool
    quiet: bool
    python: str | None
    properties: dict[str, str]
    side_files: list[str]
    commands: dict[str, Command]  # Each is under the name of the script that it replaces.
    shuffle: Shuffle | None  # See Plan.
    notes: list[str]


def parse(argv: list[str]) -> Request:
    parser = options.Parser(
        "invindex",
        f"{'invindex' if IS_INSTALLED else 'bash run_streaming.sh'} [OPTIONS] INPUT... OUTPUT",
        "Build an inverted index of INPUT, a folder, file, archive or quoted glob, in the new\n"
        "folder OUTPUT. It runs on Hadoop if there is one, and else through a local sort pipe.",
        options.ALL_GROUPS,
    )
    parser.add_argument("paths", nargs="*", help=argparse.SUPPRESS)
    engine = parser.common.add_mutually_exclusive_group().add_argument
    for name, meaning in ENGINES.items():
        engine(f"--{name}", action="store_const", dest="engine", const=name, help=meaning)
    option = parser.common.add_argument
    option(
        "--reducers", metavar="N", type=int, help="the number of parts (default: 1); 0: only map"
    )
    option("--overwrite", action="store_true", help="replace an earlier job's output")
    option = parser.sections[options.JOB].add_argument
    option("--dry-run", action="store_true", help="check, and print a command to paste")
    option("--as-written", action="store_true", help="run the job in run_streaming.sh itself")
    option("--quiet", action="store_true", help="say nothing unless it fails")
    option("--python", metavar="PATH", help="Python 3.8+ on the workers (default: python3)")
    option("-D", metavar="key=value", action="append", default=[], help="a Hadoop property")
    option("--file", action="append", default=[], help="a file or folder for your own scripts")

    given = parser.parse(argv)
    if given.as_written:  # run_streaming.sh hands over only if it stands in another place.
        typed = shlex.join(["bash", launcher_path(), "--as-written"])
        raise InputError(f"--as-written takes no other option: type {typed} INPUT OUTPUT")
    if len(given.paths) < 2:
        parser.error("give an INPUT and an OUTPUT")
    properties = as_properties(given.D)
    reducers = reducers_of(given, properties)
    settings = parser.settings(given)
    notes: list[str] = []
    if not reducers:
        settings, notes = as_map_only(settings)
    side_files = side_files_of(given.file)
    settings, about_edits = with_edits(with_own_scripts(settings), side_files)
    notes += about_edits
    commands = own_commands(settings, side_files)
    check_properties(properties, settings)
    shuffle = shuffle_of(properties) if commands else None
    for script, command in commands.items():
        if script not in settings.edited:  # run_streaming.sh mends those, even without the package.
            notes += notes_on_command(command)
    if shuffle:
        notes += notes_on_shuffle(shuffle, bool(settings.combiner))
    return Request(
        settings=settings,
        inputs=given.paths[:-1],
        output=given.paths[-1],
        insists_on=given.engine,
        reducers=reducers,
        maps=number(properties, MAPS, 0),
        overwrite=given.overwrite,
        dry_run=given.dry_run,
        quiet=given.quiet,
        python=given.python,
        properties={key: value for key, value in properties.items() if key not in REDUCERS},
        side_files=side_files,
        commands=commands,
        shuffle=shuffle,
        notes=list(dict.fromkeys(notes)),
    )


def reducers_of(given: argparse.Namespace, properties: dict[str, str]) -> int:
    if given.reducer == NO_REDUCER:
        reducers = 0
    elif given.reducers is None:
        reducers = number(properties, REDUCERS, 1)
    else:
        reducers = given.reducers
    least = 0 if given.mapper else 1
    if not least <= reducers <= MOST_REDUCERS:
        raise InputError(f"--reducers is a number from 1 to {MOST_REDUCERS:,}, or 0 with --mapper")
    return reducers
