"""The launcher's command line: the settings, and how this one run is to be made."""

from __future__ import annotations

import argparse
import os
import re
from typing import NamedTuple

from invindex import options
from invindex.errors import InputError
from invindex.launch.own_scripts import check_own_files, with_edits, with_own_scripts
from invindex.scripts import IS_INSTALLED
from invindex.settings import Settings
from invindex.tasks.edits import Decision

MOST_REDUCERS = 10_000
MAPS = ["mapreduce.job.maps", "mapred.map.tasks"]
REDUCERS = ["mapreduce.job.reduces", "mapred.reduce.tasks"]
ENGINES = {
    "local": "use the sort pipe, even if there is a Hadoop",
    "hadoop": "fail if there is no Hadoop",
}
KEY_FIELDS = "stream.num.map.output.key.fields"
# These properties would make the parts differ from what index.json says. An option replaces each.
RESERVED = {
    r"mapreduce\.output\.fileoutputformat\.compress$|mapred\.output\.compress$": "--compress",
    r"mapreduce\.output\.fileoutputformat\.compress\.|mapred\.output\.compression\.": "--compress",
    r".*textoutputformat\.separator$": "--line",
    r".*(output\.?format\.class|lazyoutputformat.*)$": "--sequencefile",
}
# These would break the job's records, unless the scripts are the user's own.
SHUFFLE = re.compile(
    r"stream\.(num\.)?(map|reduce)\.(out|in)put|.*(partitioner|comparator|groupfn|keypartitioner)"
    r"\.(class|options)$|.*key\.field\.separator$"
)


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
    edits: list[Decision]  # There is one for each shipped script that has been edited.


def parse(argv: list[str]) -> Request:
    parser = options.Parser(
        "invindex",
        f"{'invindex' if IS_INSTALLED else 'bash run_streaming.sh'} [OPTIONS] INPUT... OUTPUT",
        "Build an inverted index of INPUT, a folder, file, archive or quoted glob, in the new\n"
        "folder OUTPUT. It runs on Hadoop if there is one, and else through a local sort pipe.",
        options.ALL_GROUPS,
    )
    parser.add_argument("paths", nargs="*", help=argparse.SUPPRESS)
    engine = parser.add_mutually_exclusive_group().add_argument
    for name, meaning in ENGINES.items():
        engine(f"--{name}", action="store_const", dest="engine", const=name, help=meaning)
    option = parser.add_argument
    option("--reducers", metavar="N", type=int, help="the number of parts (default: 1)")
    option("--overwrite", action="store_true", help="replace an earlier job's output")
    option("--dry-run", action="store_true", help="check, and print a command to paste")
    option("--quiet", action="store_true", help="say nothing unless it fails")
    option("--python", metavar="PATH", help="Python 3.8+ on the workers (default: python3)")
    option("-D", metavar="key=value", action="append", default=[], help="a Hadoop property")
    option("--file", action="append", default=[], help="a file that your own scripts open")

    given = parser.parse(argv)
    if len(given.paths) < 2:
        parser.error("give an INPUT and an OUTPUT")
    settings, edits = with_edits(with_own_scripts(parser.settings(given)))
    side_files = list(map(os.path.abspath, given.file))
    check_own_files(settings, side_files)
    properties = as_properties(given.D)
    check_properties(properties, settings)
    reducers = number(properties, REDUCERS, 1) if given.reducers is None else given.reducers
    if not 1 <= reducers <= MOST_REDUCERS:
        raise InputError(f"--reducers is a number from 1 to {MOST_REDUCERS:,}")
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
        edits=edits,
    )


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
        if SHUFFLE.match(key) and not (settings.mapper and settings.reducer):
            raise InputError(f"-D {key} would break the job's records: it is for your own scripts")
