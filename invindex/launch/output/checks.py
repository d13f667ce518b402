"""Works out where OUTPUT is, and refuses one that must not be written or replaced."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from invindex.errors import InputError
from invindex.hadoop.installation import PLAIN_PATH, Hadoop
from invindex.hadoop.paths import glob_escape, has_colon
from invindex.hadoop.shell import ColonInName
from invindex.index import manifest
from invindex.index.location import (
    put_back_advice,
    stranded_among,
    stranded_local,
    stranded_pattern,
)
from invindex.inputs.files.listing import Input
from invindex.inputs.files.locations import explicit, file_system, is_local, on_file_system, path_of
from invindex.launch.output.permissions import (
    ITSELF,
    KINDS,
    Permissions,
    by_kind,
    kind_of,
    local_access,
    remote_entries,
)

JOB_MARKS = {"_SUCCESS", manifest.FILE}
PART = r"part-(?:[mr]-)?\d{5,}(?:\.(?:gz|bz2|deflate|snappy|lz4|zst))?"
# A cache of the first release is a folder.
CACHE = (
    r"cache-[0-9a-f]{32}-[0-9a-f]{8}(\.\w+)?(/(lengths\.sqlite|part-[r\d-]+))?|building-\w{8}(/.*)?"
)
OWN_FILE = rf"index\.json|{manifest.STORE_FILE}"
JOB_FILE = re.compile(
    rf"{PART}|_SUCCESS|\.({PART}|_SUCCESS)\.crc|\.DS_Store"
    rf"|\.invindex/({OWN_FILE}|\.({OWN_FILE})\.crc|\.DS_Store|{CACHE})"
)
JOB_FOLDER = re.compile(rf"\.invindex(/({CACHE}))?")


def find_output(text: str, input_system: str, hadoop: Hadoop | None) -> str:
    if re.search(r"[*?\[\]{}\\]", os.path.basename(text.rstrip("/"))):
        raise InputError(f"OUTPUT {text} is a pattern, and must name one new folder")
    location = explicit(text, hadoop)
    if not location and hadoop and input_system:
        location = on_file_system(input_system, text, hadoop)
    location = location or os.path.abspath(text)
    if is_local(location):
        if os.path.islink(location) and not os.path.exists(location):
            raise InputError(f"OUTPUT {location} is a broken link")
        return os.path.realpath(location)
    if re.search(r"[*?\[\]{}\\,$]", location) or has_colon(location):
        raise InputError(
            f"Hadoop would read OUTPUT {location} as a pattern: leave out *?[]{{}}\\,$:"
        )
    return location


def refuse_awkward_parent(output: str) -> None:
    if not PLAIN_PATH.fullmatch(os.path.dirname(path_of(output))):
        raise InputError(
            f"on this cluster the job's files are kept beside OUTPUT, and Hadoop cannot take the"
            f" path of {os.path.dirname(output)}: choose one of ASCII letters, digits and _.@+-"
        )


def refuse_overlap(source: Input, output: str, hadoop: Hadoop | None) -> None:
    if is_local(source.root) != is_local(output):
        return

    def comparable(location: str) -> str:
        path = os.path.realpath(location) if is_local(location) else path_of(location)
        return path.rstrip("/") + "/"

    target = comparable(output)
    linked = [file.path for file in source.files] if os.path.isdir(output) else []
    paths = list(map(comparable, source.tops + linked))
    holds_input = any(path.startswith(target) for path in paths)
    is_inside = any(target.startswith(path) for path in paths)
    if not (holds_input or is_inside) or not is_on(file_system(output), source, hadoop):
        return
    if holds_input:
        raise InputError(f"OUTPUT {output} is INPUT, or holds some of it: choose another")
    raise InputError(f"OUTPUT {output} is inside INPUT: choose a folder outside it")


def is_on(system: str, source: Input, hadoop: Hadoop | None) -> bool:
    """One file system can go by several names, so see whether it has the same file under both."""
    if system == file_system(source.root) or not hadoop:
        return True
    if not source.files:
        return False
    path = source.files[0].path
    try:
        versions = hadoop.fs.versions([path, system + path_of(path)])
    except InputError:  # The other system has no such file.
        return False
    return len(versions) == 2 and versions[0] == versions[1]


def check_output(output: str, overwrite: bool, hadoop: Hadoop | None) -> Permissions | None:
    """Refuse an OUTPUT that must not be replaced. If there is one to replace, say who reads it."""
    if hadoop and not is_local(output):
        return check_remote(output, overwrite, hadoop)
    if not os.path.lexists(output):
        if stranded := stranded_local(output):
            raise InputError(put_back_advice(stranded, output))
        return None
    refuse_without(overwrite, output)
    if not os.path.isdir(output):
        raise not_ours(output, "is a file")
    names = []
    for folder, folders, files in os.walk(output):
        for name in folders + files:
            path = os.path.join(folder, name)
            names.append(check_entry(output, path, os.path.isdir(path)))
    check_marks(output, names)
    parts = {name for name in names if re.fullmatch(PART, name)}
    earlier = earlier_manifest(output, None)
    if earlier and (extra := parts.difference(earlier.parts)):
        raise not_ours(output, f"holds {min(extra)}")
    kept = [ITSELF, *(name for name in names if kind_of(name) in KINDS)]
    return by_kind(output, {name: local_access(f"{output}/{name}") for name in kept})


def earlier_manifest(output: str, hadoop: Hadoop | None) -> manifest.Manifest | None:
    """Return None if it is missing or damaged."""
    location = f"{output}/{manifest.FILE}"
    with suppress(OSError, ValueError, InputError):
        if hadoop and not is_local(location):
            return manifest.parse_manifest(hadoop.fs.read(location) or b"")
        with open(location, "rb") as file:
            return manifest.parse_manifest(file.read())
    return None


def check_remote(output: str, overwrite: bool, hadoop: Hadoop) -> Permissions | None:
    try:
        listing = hadoop.fs.ls("-d", glob_escape(output), stranded_pattern(output))
    except ColonInName:  # A folder beside it has one.
        listing = hadoop.fs.ls("-d", glob_escape(output))
    found = [entry for entry in listing.entries if entry.path == output]
    if not found:
        if stranded := stranded_among([entry.path for entry in listing.entries]):
            raise InputError(put_back_advice(stranded, output, is_local=False))
        return None
    refuse_without(overwrite, output)
    if not found[0].is_folder:
        raise not_ours(output, "is a file")
    listing = hadoop.fs.ls("-R", glob_escape(output))
    for error in listing.denied.values():
        raise InputError(error)
    check_marks(output, [check_entry(output, e.path, e.is_folder) for e in listing.entries])
    return by_kind(output, remote_entries(hadoop.fs, output, found + listing.entries))


def refuse_without(overwrite: bool, output: str) -> None:
    if not overwrite:
        raise InputError(f"OUTPUT {output} exists: choose another, or replace it with --overwrite")


def not_ours(output: str, problem: str) -> InputError:
    return InputError(f"--overwrite replaces only a job's output, and {output} {problem}")


def check_entry(output: str, path: str, is_folder: bool) -> str:
    name = path[len(output) + 1 :]
    if not (JOB_FOLDER if is_folder else JOB_FILE).fullmatch(name):
        raise not_ours(output, f"holds {name}")
    return name


def check_marks(output: str, names: list[str]) -> None:
    if names and JOB_MARKS.isdisjoint(names):
        raise not_ours(output, "has no _SUCCESS")
