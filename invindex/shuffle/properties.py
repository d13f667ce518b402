"""The -D properties that change how lines are split, partitioned and sorted."""

from __future__ import annotations

import re
from typing import NamedTuple

from invindex.errors import InputError

MAP_SEPARATOR = "stream.map.output.field.separator"
MAP_FIELDS = "stream.num.map.output.key.fields"
INPUT_SEPARATOR = "stream.reduce.input.field.separator"
REDUCE_SEPARATOR = "stream.reduce.output.field.separator"
REDUCE_FIELDS = "stream.num.reduce.output.key.fields"
KEY_SEPARATOR = "mapreduce.map.output.key.field.separator"
PARTITIONER_OPTIONS = "mapreduce.partition.keypartitioner.options"
PARTITIONER_FIELDS = "num.key.fields.for.partition"
PARTITIONER_CLASS = "mapred.partitioner.class"
COMPARATOR_OPTIONS = "mapreduce.partition.keycomparator.options"
COMPARATOR_CLASS = "mapreduce.job.output.key.comparator.class"
TIMEOUT = "mapreduce.task.timeout"
DEFAULT_TIMEOUT = "600000"  # These are milliseconds.
NEW_NAMES = {
    "map.output.key.field.separator": KEY_SEPARATOR,
    "mapred.text.key.partitioner.options": PARTITIONER_OPTIONS,
    "mapred.text.key.comparator.options": COMPARATOR_OPTIONS,
    "mapred.output.key.comparator.class": COMPARATOR_CLASS,
    "mapred.task.timeout": TIMEOUT,
}

PARTITIONER = "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"
COMPARATOR = "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator"
NEW_COMPARATOR = "org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator"

# These change what a reducer gets.
CHANGES_RECORDS = re.compile(
    r"stream\.(num\.)?(map|reduce)\.(out|in)put|stream\.io\.|.*key\.field\.separator$"
    r"|.*(partitioner|comparator|groupfn)\.(class|options)$|num\.key\.fields\.for\.partition$"
)
# These change what counts as a failure.
CHANGES_FAILURES = re.compile(r"stream\.(non\.zero|stderr)\.|.*\.failures\.(max)?percent$")
# Hadoop expands ${...}, and its XML cannot hold a control character.
SEPARATOR = r"(?:(?!\$\{)[^\x00-\x08\x0a-\x1f])+"
# This layer gives Hadoop's result for a property if its value fits the pattern.
KNOWN_VALUES = {
    MAP_SEPARATOR: SEPARATOR,
    MAP_FIELDS: r"[0-9]{1,9}",
    INPUT_SEPARATOR: SEPARATOR,
    REDUCE_SEPARATOR: SEPARATOR,
    REDUCE_FIELDS: r"[0-9]{1,9}",
    KEY_SEPARATOR: r"[\t -~]",  # Hadoop miscounts the fields if it has several bytes.
    PARTITIONER_OPTIONS: r"[^$]*",
    PARTITIONER_FIELDS: r"[0-9]{1,9}",
    PARTITIONER_CLASS: re.escape(PARTITIONER),
    COMPARATOR_OPTIONS: r"[^$]*",
    COMPARATOR_CLASS: f"{re.escape(COMPARATOR)}|{re.escape(NEW_COMPARATOR)}",
    "stream.map.output": "text",
    "stream.reduce.input": "text",
    "stream.reduce.output": "text",
    "stream.non.zero.exit.is.failure": "true",
}


class Shuffle(NamedTuple):
    """A line's key ends at the Nth separator. The combiner has the settings of the reducer."""

    map_separator: str = "\t"
    map_fields: int = 1
    input_separator: str = "\t"  # The reducer gets this between a key and its value.
    reduce_separator: str = "\t"
    reduce_fields: int = 1
    key_separator: str = "\t"  # The partitioner and the comparator cut a key at this.
    # These are the options of KeyFieldBasedPartitioner and KeyFieldBasedComparator, if it is used.
    partitioner: str | None = None
    comparator: str | None = None


def with_new_names(properties: dict[str, str]) -> dict[str, str]:
    """Hadoop also drops a property whose value is empty."""
    return {NEW_NAMES.get(key, key): value for key, value in properties.items() if value}


def as_variable(key: str) -> str:
    """A script finds each property in its environment, under this name."""
    return re.sub("[^A-Za-z0-9]", "_", key)


def only_for_hadoop(properties: dict[str, str]) -> str | None:
    """Return the first setting, as key=value, whose effect this layer cannot give."""
    for key, value in with_new_names(properties).items():
        if not (CHANGES_RECORDS.match(key) or CHANGES_FAILURES.match(key)):
            continue
        if key not in KNOWN_VALUES or not re.fullmatch(KNOWN_VALUES[key], value):
            return f"{key}={value}"
    return None


def shuffle_of(properties: dict[str, str]) -> Shuffle | None:
    """Return None if only Hadoop knows what the properties do."""
    if only_for_hadoop(properties):
        return None
    given = with_new_names(properties)
    return Shuffle(
        map_separator=given.get(MAP_SEPARATOR, "\t"),
        map_fields=max(1, int(given.get(MAP_FIELDS, 1))),
        input_separator=given.get(INPUT_SEPARATOR, "\t"),
        reduce_separator=given.get(REDUCE_SEPARATOR, "\t"),
        reduce_fields=max(1, int(given.get(REDUCE_FIELDS, 1))),
        key_separator=given.get(KEY_SEPARATOR, "\t"),
        partitioner=partitioner_options(given),
        comparator=given.get(COMPARATOR_OPTIONS, "" if COMPARATOR_CLASS in given else None),
    )


def partitioner_options(given: dict[str, str]) -> str | None:
    if PARTITIONER_FIELDS in given:  # This old property overrides the options.
        count = int(given[PARTITIONER_FIELDS])
        return f"-k1,{count}" if count else ""
    return given.get(PARTITIONER_OPTIONS, "" if PARTITIONER_CLASS in given else None)


def selected_classes(properties: dict[str, str]) -> dict[str, str]:
    """Hadoop ignores the options of a class unless the class is named too."""
    given = with_new_names(properties)
    classes = {}
    if PARTITIONER_OPTIONS in given or PARTITIONER_FIELDS in given:
        classes[PARTITIONER_CLASS] = given.get(PARTITIONER_CLASS, PARTITIONER)
    if COMPARATOR_OPTIONS in given:
        classes[COMPARATOR_CLASS] = given.get(COMPARATOR_CLASS, COMPARATOR)
    return classes


def timeout_in_seconds(milliseconds: str) -> float:
    """As on Hadoop, zero or less means that there is no timeout."""
    if not re.fullmatch(r"\s*[-+]?[0-9]{1,18}\s*", milliseconds):
        raise InputError(f"-D {TIMEOUT} is a number of milliseconds")
    if int(milliseconds) <= 0:
        return float("inf")
    return int(milliseconds) / 1000


def timed_out(seconds: float, script: str) -> InputError:
    return InputError(
        f"a task timed out, as for {seconds:g} s {script} read no input, wrote no output and gave"
        f" no status: see whether it hangs, or allow more with -D {TIMEOUT}=MILLISECONDS"
    )
