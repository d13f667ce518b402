"""The launcher's command line: the settings, and how this one run is to be made."""

from __future__ import annotations

import argparse
import os
import re
import shlex
from typing import NamedTuple

from invindex import options
from invindex.errors import InputError
from invindex.formats.layouts import choose_layout, needs_of
from invindex.scripts import IS_INSTALLED
from invindex.settings import Settings
from invindex.tasks.commands import own_scripts

MOST_REDUCERS = 10_000
KEY_FIELDS = "stream.num.map.output.key.fields"
# Properties that would make the parts differ from what index.json says, and what to use instead.
RESERVED = {
    r"mapreduce\.output\.fileoutputformat\.compress$|mapred\.output\.compress$": "--compress",
    r"mapreduce\.output\.fileoutputformat\.compress\.|mapred\.output\.compression\.": "--compress",
    r".*textoutputformat\.separator$": "--line",
    r".*(output\.?format\.class|lazyoutputformat.*)$": "--sequencefile",
}
# These too, unless the scripts that they concern are the user's own.
SHUFFLE = re.compile(
    r"stream\.(num\.)?(map|reduce)\.(out|in)put|.*(partitioner|comparator|groupfn|keypartitioner)"
    r"\.(class|options)$|.*key\.field\.separator$"
)


class Request(NamedTuple):
    settings: Settings
    inputs: list[str]
    output: str
    insists_on: str | None  # "local" or "hadoop"
    reducers: int
    maps: int  # 0 leaves it to the engine
    overwrite: bool
    dry_run: bool
    quiet: bool
    python: str | None
    properties: dict[str, str]
    side_files: list[str]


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
    engine("--local", action="store_true", help="use the sort pipe, even if there is a Hadoop")
    engine("--hadoop", action="store_true", help="fail if there is no Hadoop")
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
    settings = with_own_scripts(parser.settings(given), given.file)
    if malformed := [text for text in given.D if text.find("=") < 1]:
        raise InputError(f"-D {malformed[0]} is not of the form key=value")
    properties = dict(text.split("=", 1) for text in given.D)
    check_properties(properties, settings)
    maps = number(properties, ["mapreduce.job.maps", "mapred.map.tasks"], 0)
    reducers = number(properties, ["mapreduce.job.reduces", "mapred.reduce.tasks"], 1)
    reducers = reducers if given.reducers is None else given.reducers
    if not 1 <= reducers <= MOST_REDUCERS:
        raise InputError(f"--reducers is a number from 1 to {MOST_REDUCERS:,}")
    for key in ("mapreduce.job.reduces", "mapred.reduce.tasks"):
        properties.pop(key, None)
    return Request(
        settings,
        given.paths[:-1],
        given.paths[-1],
        "local" if given.local else "hadoop" if given.hadoop else None,
        reducers,
        maps,
        given.overwrite,
        given.dry_run,
        given.quiet,
        given.python,
        properties,
        list(map(os.path.abspath, given.file)),
    )


def number(properties: dict[str, str], names: list[str], default: int) -> int:
    for name in filter(properties.__contains__, names):
        if not re.fullmatch("[0-9]{1,9}", properties[name]):
            raise InputError(f"-D {name} is a number")
        return int(properties[name])
    return default


def check_properties(properties: dict[str, str], settings: Settings) -> None:
    for key, value in properties.items():
        for pattern, option in RESERVED.items():
            says_the_same = value.lower() == str(settings.compress).lower()
            is_for_blocks = settings.sequencefile and ".compress." in key  # the file says which
            if re.match(pattern, key) and not says_the_same and not is_for_blocks:
                raise InputError(
                    f"-D {key} would change the parts behind the index's back: see {option}"
                )
        if SHUFFLE.match(key) and not (settings.mapper and settings.reducer):
            raise InputError(f"-D {key} would break the job's records: it is for your own scripts")


def with_own_scripts(settings: Settings, side_files: list[str]) -> Settings:
    """Refuse the options that the user's scripts would ignore."""
    own = own_scripts(settings)
    paths = set(map(os.path.abspath, [*own.values(), *side_files]))
    if side_files and not own:
        raise InputError("--file is for --mapper, --combiner and --reducer")
    if missing := [path for path in sorted(paths) if not os.path.isfile(path)]:
        raise InputError(f"{missing[0]} is not a file")
    for path in own.values():
        with open(path, "rb") as file:
            if not (path.endswith(".py") or (head := file.read(1000))[:2] == b"#!" or 0 in head):
                raise InputError(f"{path} needs a first line that names its program, as #!/bin/sh")
    if len(set(map(os.path.basename, paths))) < len(paths):
        raise InputError("your scripts and their files share one folder, so give each its own name")
    for is_own, script, groups in (
        (settings.mapper, "--mapper", (options.RECORDS, options.ANALYSIS)),
        (settings.reducer, "--reducer", (options.OUTPUT,)),
    ):
        words = options.as_arguments(settings, groups)[bool(settings.preset) :]
        if script == "--mapper" and settings.encoding != "utf-8":
            words.append("--encoding")
        if is_own and (words or (settings.preset and settings.mapper and settings.reducer)):
            ignored = shlex.quote(words[0]) if words else "--preset"
            raise InputError(f"your {script} would not know of {ignored}: leave one of them out")
    if own and (settings.partition == "doc" or any(needs_of(settings, choose_layout(settings)))):
        raise InputError("--partition doc and further passes work only with invindex's own scripts")
    return settings._replace(
        mapper=settings.mapper and os.path.abspath(settings.mapper),
        combiner=settings.combiner and os.path.abspath(settings.combiner),
        reducer=settings.reducer and os.path.abspath(settings.reducer),
    )
