"""The launcher's command line: the settings, the -D properties, and how this run is to be made."""

from __future__ import annotations

import argparse
import re
import shlex
from typing import NamedTuple

from invindex import command_line, options
from invindex.errors import InputError
from invindex.scripts import IS_INSTALLED, launcher_path
from invindex.settings import NO_REDUCER, Settings, is_map_only
from invindex.shuffle.keys import ignored_options, parse_options
from invindex.shuffle.properties import (
    CHANGES_RECORDS,
    DEFAULT_TIMEOUT,
    KNOWN_VALUES,
    MAP_FIELDS,
    NEW_NAMES,
    REDUCE_FIELDS,
    TIMEOUT,
    Shuffle,
    only_for_hadoop,
    shuffle_of,
    timeout_in_seconds,
    with_new_names,
)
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

MAPS = ["mapreduce.job.maps", "mapred.map.tasks"]
REDUCERS = ["mapreduce.job.reduces", "mapred.reduce.tasks"]
# These properties would make the parts differ from what index.json says. An option replaces each.
RESERVED = {
    r"mapreduce\.output\.fileoutputformat\.compress$|mapred\.output\.compress$": "--compress",
    r"mapreduce\.output\.fileoutputformat\.compress\.|mapred\.output\.compression\.": "--compress",
    r".*textoutputformat\.separator$": "--line",
    r".*(output\.?format\.class|lazyoutputformat.*)$": "--sequencefile",
}
# These are for Hadoop's own reader, which someone's own mapper never has.
CHANGES_INPUT = re.compile(
    r"stream\.map\.input(\.ignoreKey)?$|textinputformat\.record\.delimiter$"
    r"|.*linerecordreader\.(line\.)?maxlength$"
)


class BuildRequest(NamedTuple):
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


def parse(argv: list[str]) -> BuildRequest:
    parser = command_line.Parser(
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
    return BuildRequest(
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


# ---- -D ----


def as_properties(definitions: list[str]) -> dict[str, str]:
    properties = {}
    for definition in definitions:
        key, has_value, value = definition.partition("=")
        if not (key and has_value):
            raise InputError(f"-D {definition} is not of the form key=value")
        properties[key] = value
    return properties


def number(properties: dict[str, str], names: list[str], default: int) -> int:
    """Return the first of these properties that is set."""
    for name in names:
        if name not in properties:
            continue
        if not re.fullmatch("[0-9]{1,9}", properties[name]):
            raise InputError(f"-D {name} is a number")
        return int(properties[name])
    return default


def check_properties(properties: dict[str, str], settings: Settings) -> None:
    for key, value in properties.items():
        for pattern, option in RESERVED.items():
            says_the_same = value.lower() == str(settings.compress).lower()
            is_for_blocks = settings.sequencefile and ".compress." in key  # The file names it.
            if re.match(pattern, key) and not says_the_same and not is_for_blocks:
                raise InputError(
                    f"-D {key} would change the parts behind the index's back: see {option}"
                )
        if CHANGES_RECORDS.match(key) and not (settings.mapper and settings.reducer):
            raise InputError(f"-D {key} would break the job's records: it is for your own scripts")
        says_the_default = key.endswith("ignoreKey") and value == "true"
        if CHANGES_INPUT.match(key) and settings.mapper and not says_the_default:
            raise InputError(
                f"-D {key} cannot apply: your mapper always gets the lines of one file, and nothing"
                " else; for other input, type the Hadoop job by hand"
            )
    timeout_of(properties)  # This refuses one that is no number.
    if is_map_only(settings) and (unknown := only_for_hadoop(properties)):
        raise InputError(f"-D {unknown} does not work with --reducers 0")


def timeout_of(properties: dict[str, str]) -> float:
    given = with_new_names(properties)
    return timeout_in_seconds(given.get(TIMEOUT, DEFAULT_TIMEOUT))


def unused_without_hadoop(properties: dict[str, str]) -> list[str]:
    used = {*MAPS, TIMEOUT, *KNOWN_VALUES, *NEW_NAMES}
    return sorted(properties.keys() - used)


def notes_on_shuffle(shuffle: Shuffle, has_combiner: bool) -> list[str]:
    """These mistakes give a wrong order on Hadoop, where nothing says so."""
    notes = []
    # Where keys are cut at another separator than lines, a key can have any number of fields.
    has_known_fields = shuffle.key_separator == shuffle.map_separator
    for given in filter(None, [shuffle.partitioner, shuffle.comparator]):
        if ignored := ignored_options(given):
            notes.append(f"Hadoop ignores {ignored[0]} in '{given}': it knows -k, -n, -r and -nr")
        last = max(field.first_field for field in parse_options(given))
        if has_known_fields and last > shuffle.map_fields:
            notes.append(
                f"'{given}' names field {last}, which is not in the key, so Hadoop cannot use it:"
                f" add -D {MAP_FIELDS}={last}"
            )
    if has_combiner and shuffle.reduce_fields < shuffle.map_fields:
        notes.append(
            "Hadoop gives the combiner's lines shorter keys than the mapper's, which can undo their"
            f" order: add -D {REDUCE_FIELDS}={shuffle.map_fields}"
        )
    return notes
