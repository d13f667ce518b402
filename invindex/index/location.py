"""Finds an index: in a local folder, on Hadoop, by a glob, or where a crash has left it.

While an index is built, it is in a staging folder beside OUTPUT. That has `new/`, where the result
grows under OUTPUT's own name, and `old/`, for what it replaces. Only between the two renames does
it have both.
"""

from __future__ import annotations

import os
import posixpath
import re
import time
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, NamedTuple

from invindex.errors import InputError
from invindex.hadoop.paths import as_argument, glob_escape, in_command_lines
from invindex.index.manifest import FILE, FOLDER
from invindex.inputs.files import globs
from invindex.inputs.files.locations import URI, is_hidden, path_of, walk
from invindex.scripts import build_command

if TYPE_CHECKING:
    from invindex.hadoop.shell import Shell

# These are the seconds that search waits for a run that is between its two renames.
WAITS = [0.01, 0.05, 0.2, 0.7]

STAGING = ".invindex-"  # The run's id follows.


def launcher() -> str:
    return " ".join(build_command())


def rebuild() -> str:
    return f"build it again with {launcher()} --overwrite, and the options that it had"


class IndexFolder(NamedTuple):
    path: str
    manifest: bytes
    fs: Shell | None = None
    rights: str = ""  # On Hadoop, this changes with any owner, mode or ACL in the folder.

    @property
    def is_local(self) -> bool:
        return not self.fs

    def sizes(self, parts: list[str]) -> dict[str, int]:
        if not self.fs:
            return {part: os.stat(f"{self.path}/{part}").st_size for part in parts}
        listing = self.fs.ls("-d", f"{glob_escape(self.path)}/part-*")
        listed = {posixpath.basename(entry.path): entry.size for entry in listing.entries}
        if set(parts) - listed.keys():
            raise FileNotFoundError
        return {part: listed[part] for part in parts}

    def fetch(self, paths: list[str], stack: ExitStack) -> str:
        """Return a local folder that has these files of the index."""
        if not self.fs:
            return self.path
        from invindex.scratch import scratch_folder

        copy = stack.enter_context(scratch_folder())
        for some in in_command_lines(paths):
            remote = [f"{glob_escape(self.path)}/{path}" for path in some]
            if not self.fs.run_if_found("-get", *remote, as_argument(copy)):
                raise FileNotFoundError
        os.mkdir(f"{copy}/{FOLDER}")
        for path in paths:  # They have all come into one folder.
            os.rename(f"{copy}/{os.path.basename(path)}", f"{copy}/{path}")
        return copy


def shell_for(location: str) -> Shell | None:
    from invindex.hadoop.installation import find_hadoop

    hadoop = None if re.match(r"\.\.?(/|$)", location) else find_hadoop({})
    if URI.match(location) and not hadoop:
        raise InputError(f"{location} needs Hadoop, and there is no hadoop command")
    return hadoop.fs if hadoop else None


def find(location: str, start: str) -> IndexFolder:
    """`start` is the local folder in which a relative path starts."""
    if not location:
        raise InputError("the index's path is empty")
    folder = os.path.realpath(os.path.join(start, location))
    if not URI.match(location) and (found := find_local(location, folder)):
        return found
    if os.path.exists(f"{folder}/_SUCCESS"):
        lack = f"{FILE}, which says how its words were analysed"
        raise InputError(f"{location} has no {lack}: {rebuild()}")
    if os.path.exists(folder):
        raise InputError(f"{location} has no _SUCCESS, so it is no finished index: {rebuild()}")
    if stranded := stranded_local(folder):
        raise InputError(put_back_advice(stranded, folder))
    if (fs := shell_for(location)) and (found := find_remote(location.rstrip("/"), fs)):
        return found
    raise InputError(f"there is no index at {location}: build one with {launcher()}")


def find_local(location: str, folder: str) -> IndexFolder | None:
    for attempt, wait in enumerate([*WAITS, 0]):
        try:
            os.stat(f"{folder}/_SUCCESS")
            with open(f"{folder}/{FILE}", "rb") as file:
                return IndexFolder(folder, file.read())
        except NotADirectoryError:
            message = f"{location} is a file: name the folder that holds the parts"
            raise InputError(message) from None
        except FileNotFoundError:
            if attempt == 0 or is_being_written(folder):
                time.sleep(wait)
    return None


def is_being_written(folder: str) -> bool:
    import glob

    return bool(glob.glob(f"{glob.escape(os.path.dirname(folder))}/{STAGING}*"))


def find_remote(location: str, fs: Shell) -> IndexFolder | None:
    pattern = glob_escape(location)
    stranded = None
    for _ in range(3):  # Each look takes about as long as a rename does.
        if found := look_at_remote(location, fs):
            return found
        beside = stranded_pattern(location if "/" in location else f"./{location}")
        listed = [entry.path for entry in fs.ls("-d", pattern, beside).entries]
        if not listed:
            return None
        stranded = stranded_among([path for path in listed if path.count("/") > 1])
    if stranded:
        raise InputError(put_back_advice(stranded, location, is_local=False))
    raise InputError(f"{location} is no finished index, with _SUCCESS and {FILE}: {rebuild()}")


def look_at_remote(location: str, fs: Shell) -> IndexFolder | None:
    """No quick command says whether the parts can be read, but one shows when that may change."""
    import tempfile
    from concurrent.futures import ThreadPoolExecutor

    pattern = glob_escape(location)
    with tempfile.TemporaryDirectory(prefix="invindex-") as copy, ThreadPoolExecutor(1) as pool:
        listing = pool.submit(fs.call, "-getfacl", "-R", pattern)
        wanted = [f"{pattern}/_SUCCESS", f"{pattern}/{FILE}"]
        if not fs.run_if_found("-get", *wanted, as_argument(copy)):
            return None
        _, printed, _ = listing.result()
        rights = printed.partition("# file: ")[2]  # A site's scripts may print before Hadoop.
        with open(f"{copy}/{os.path.basename(FILE)}", "rb") as file:
            return IndexFolder(location, file.read(), fs, rights)


def expand(location: str, start: str) -> list[str]:
    """The folders that a glob matches, or else the location itself."""
    location = re.sub("^file:(//)?(?=/)", "", location)
    base, glob = globs.split(location.rstrip("/") or location)
    if not glob or os.path.exists(os.path.join(start, location)):
        return [location]
    found = [] if URI.match(location) else local_matches(base, glob, start)
    if not found and (fs := shell_for(location)):
        listing = fs.ls("-d", *(glob_escape(base) + one for one in globs.for_hadoop(glob)))
        matches = globs.compiled(f"(^|/){globs.pattern(glob)}\\Z", glob).search
        folders = (entry.path for entry in listing.entries if entry.is_folder)
        found = [path for path in folders if matches(path_of(path)) and not is_hidden(path)]
    if not found:
        raise InputError(f"there is no index at {location}: no folder matches it")
    return sorted(found)


def local_matches(base: str, glob: str, start: str) -> list[str]:
    matches = globs.compiled(globs.pattern(glob), glob)
    on_the_way = globs.on_the_way(glob)
    root = os.path.abspath(os.path.join(start, base))
    found: set[str] = set()

    def omit(name: str, is_folder: bool) -> bool:
        if not is_folder:
            return True
        if is_hidden(name):
            # Between the two renames of --overwrite, an index is only in the staging folder.
            beside = posixpath.dirname(name)
            moved = (posixpath.join(beside, one) for one in moved_aside(f"{root}/{name}"))
            found.update(base + one for one in moved if matches.fullmatch(one))
            return True
        # ** also matches the folders on the way to an index.
        is_index = "**" not in glob or os.path.exists(f"{root}/{name}/_SUCCESS")
        if matches.fullmatch(name) and is_index:
            found.add(base + name)
            return True
        return not on_the_way.match(name) and "**" not in glob

    if os.path.isdir(root):
        list(walk(root, root, omit))
    return list(found)


def moved_aside(folder: str) -> list[str]:
    """If this is a staging folder, the name of the index that it is replacing."""
    if os.path.basename(folder).startswith(STAGING):
        with suppress(OSError):
            beside = os.path.dirname(folder)
            is_waiting = bool(os.listdir(f"{folder}/new"))
            old = os.listdir(f"{folder}/old")
            return [name for name in old if is_waiting or os.path.exists(f"{beside}/{name}")]
    return []


def stranded_pattern(output: str) -> str:
    parent, name = output.rsplit("/", 1)
    return f"{glob_escape(parent)}/{STAGING}*/*/{glob_escape(name)}"


def stranded_among(paths: list[str]) -> str | None:
    for path in paths:
        staging, kind, name = path.rsplit("/", 2)
        if kind == "old" and f"{staging}/new/{name}" in paths:
            return path
    return None


def stranded_local(output: str) -> str | None:
    import glob

    parent, name = map(glob.escape, output.rsplit("/", 1))
    return stranded_among(glob.glob(f"{parent}/{STAGING}*/*/{name}"))


def put_back_advice(stranded: str, output: str, is_local: bool = True) -> str:
    import shlex

    move = ["mv"] if is_local else ["hadoop", "fs", "-mv"]
    return (
        f"a run was stopped while it replaced {output}; the earlier index is whole, and this"
        f" puts it back: {shlex.join([*move, stranded, output])}"
    )
