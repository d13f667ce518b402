"""Checks the user's -D properties, and says where they will not do what they seem to."""

from __future__ import annotations

import re

from invindex.errors import InputError
from invindex.settings import Settings, is_map_only
from invindex.shuffle import properties as streaming
from invindex.shuffle.keys import ignored_options, parse_options
from invindex.shuffle.properties import Shuffle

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
        if streaming.CHANGES_RECORDS.match(key) and not (settings.mapper and settings.reducer):
            raise InputError(f"-D {key} would break the job's records: it is for your own scripts")
        says_the_default = key.endswith("ignoreKey") and value == "true"
        if CHANGES_INPUT.match(key) and settings.mapper and not says_the_default:
            raise InputError(
                f"-D {key} cannot apply: your mapper always gets the lines of one file, and nothing"
                " else; for other input, type the Hadoop job by hand"
            )
    timeout_of(properties)  # This refuses one that is no number.
    if is_map_only(settings) and (unknown := streaming.only_for_hadoop(properties)):
        raise InputError(f"-D {unknown} does not work with --reducers 0")


def timeout_of(properties: dict[str, str]) -> float:
    given = streaming.with_new_names(properties)
    return streaming.timeout_in_seconds(given.get(streaming.TIMEOUT, streaming.DEFAULT_TIMEOUT))


def unused_without_hadoop(properties: dict[str, str]) -> list[str]:
    used = {*MAPS, streaming.TIMEOUT, *streaming.KNOWN_VALUES, *streaming.NEW_NAMES}
    return sorted(properties.keys() - used)


def notes_on_shuffle(shuffle: Shuffle, has_combiner: bool) -> list[str]:
    """These mistakes give a wrong order on Hadoop, where nothing says so."""
    notes = []
    # Where keys are cut at another separator than lines, a key can have any number of fields.
    has_known_fields = shuffle.key_separator == shuffle.map_separator
    for options in filter(None, [shuffle.partitioner, shuffle.comparator]):
        if ignored := ignored_options(options):
            notes.append(f"Hadoop ignores {ignored[0]} in '{options}': it knows -k, -n, -r and -nr")
        last = max(field.first_field for field in parse_options(options))
        if has_known_fields and last > shuffle.map_fields:
            notes.append(
                f"'{options}' names field {last}, which is not in the key, so Hadoop cannot use it:"
                f" add -D {streaming.MAP_FIELDS}={last}"
            )
    if has_combiner and shuffle.reduce_fields < shuffle.map_fields:
        notes.append(
            "Hadoop gives the combiner's lines shorter keys than the mapper's, which can undo their"
            f" order: add -D {streaming.REDUCE_FIELDS}={shuffle.map_fields}"
        )
    return notes
