"""Lists INPUT, in one way on the local disk and on Hadoop's file systems."""

from __future__ import annotations

import os
import posixpath
import stat
from collections import Counter
from typing import TYPE_CHECKING, Callable, Iterator, NamedTuple, Sequence

from invindex.errors import InputError
from invindex.hadoop.paths import glob_escape, has_colon
from invindex.inputs.files import globs
from invindex.inputs.files.locations import candidates, file_system, is_local, path_of, walk
from invindex.inputs.files.selection import Selection, folders_of

if TYPE_CHECKING:
    from invindex.hadoop.installation import Hadoop
    from invindex.hadoop.shell import FileStatus, Listing


class Piece(NamedTuple):
    """A file, or a range of its lines."""

    name: str
    path: str
    size: int
    version: int = 0  # Only a file on the local disk has one.
    start: int = 0
    line: int = 1  # This is the number of its first line.
    whole: bool = True
    # This counts the entries of its folder on Hadoop. It is 0 if no pattern can pick it.
    siblings: int = 0
    task: int = 0  # A hand-typed job would give the file to the map task with this number.
    records_before: int = 0  # They are counted only for kinds whose records span lines.


def version_of(status: os.stat_result) -> int:
    """Changes when a file is written to or replaced."""
    return status.st_mtime_ns + 1_000_003 * status.st_size + 999_999_937 * status.st_ino


class Input(NamedTuple):
    locations: list[str]  # They are as typed, but absolute, and may be globs.
    root: str  # Names are the paths below this folder.
    files: list[Piece]
    omitted: dict[str, str]  # This has the counter of each name that is left out.
    tops: list[str]  # The locations match these files and folders.
    selection: Selection
    entries: list[
        FileStatus
    ]  # On Hadoop, these are the folders, and one file for each set of rights.

    @property
    def is_one_file(self) -> bool:
        return [file.path for file in self.files] == self.locations


class Argument(NamedTuple):
    """What was found for one INPUT."""

    base: str  # It is a file or a folder.
    glob: str  # It picks files below the base. If it is empty, all are read.
    is_folder: bool
    remote: Listing | None = None

    @property
    def location(self) -> str:
        return posixpath.join(glob_escape(self.base), self.glob) if self.glob else self.base


def find_input(texts: Sequence[str], selection: Selection, hadoop: Hadoop | None) -> Input:
    arguments = [find(text, hadoop) for text in dict.fromkeys(texts)]
    systems = {file_system(argument.base) for argument in arguments}
    if len(systems) > 1:
        places = " and ".join(sorted(system or "the local disk" for system in systems))
        raise InputError(f"the INPUTs are on {places}: put them on one file system")
    folders = [path_of(a.base if a.is_folder else posixpath.dirname(a.base)) for a in arguments]
    root = systems.pop() + posixpath.commonpath([folder or "/" for folder in folders])
    named_from = [root]
    if len(arguments) == 1 and not arguments[0].is_folder:  # It may be an archive.
        named_from.append(arguments[0].base)
    selection.add_readings(lambda glob: as_names(glob, named_from, hadoop))
    lister = Lister(root, selection, is_alone=len(arguments) == 1)
    for argument in arguments:
        lister.add(argument)
    files = sorted(lister.files.values())
    omitted = {
        name: why for name, why in sorted(lister.omitted.items()) if name not in lister.files
    }
    locations = [argument.location for argument in arguments]
    entries = list(lister.entries.values())
    return Input(locations, root, files, omitted, sorted(lister.tops), selection, entries)


def as_names(glob: str, roots: list[str], hadoop: Hadoop | None) -> list[str]:
    """Read a glob as a path. Return the globs that match the same files by their names."""
    # A glob such as **/test must not match INPUT's own path.
    if not globs.is_path(glob) or glob.startswith("*"):
        return []
    starts = [hadoop.user_folder, "/"] if hadoop and not is_local(roots[0]) else [os.getcwd()]
    typed = os.path.expanduser(path_of(glob))
    paths = {posixpath.normpath(posixpath.join(glob_escape(start), typed)) for start in starts}
    folders = set(map(path_of, roots))
    if is_local(roots[0]):  # Either of the two may have been typed through a link.
        folders.update(map(os.path.realpath, roots))
        paths.update([with_links_followed(path) for path in paths])
    found = {name for folder in folders for path in paths for name in globs.below(folder, path)}
    return sorted(f"./{name}" for name in found)


def with_links_followed(glob: str) -> str:
    """Follow the links in the folders that lead to the matches."""
    folder, rest = globs.split(glob)
    if not rest:
        folder = posixpath.dirname(folder)
        rest = posixpath.basename(glob)
    return posixpath.join(glob_escape(os.path.realpath(folder)), rest)


def find(text: str, hadoop: Hadoop | None) -> Argument:
    # Only what was typed is a pattern, not the name of the current folder.
    folder, glob = globs.split(text)
    glob = glob.rstrip("/")
    tried = candidates(text, hadoop)
    for location, base in zip(tried, candidates(folder or "any/..", hadoop)):
        if hadoop and not is_local(location):
            found = find_remote(base, glob, hadoop)
            if not found and base != location:  # What looks like a glob may be a plain name.
                found = find_remote(location, "", hadoop)
            if found:
                return found
        elif os.path.exists(location):
            return Argument(location, "", os.path.isdir(location))
        elif os.path.isdir(base) or (os.path.exists(base) and not glob):
            return Argument(base, glob, os.path.isdir(base))
    raise InputError(f"INPUT does not exist: {' or '.join(tried)}")


def find_remote(base: str, glob: str, hadoop: Hadoop) -> Argument | None:
    from invindex.hadoop.shell import ColonInName

    escaped = glob_escape(base)
    patterns = [posixpath.join(escaped, part) for part in globs.for_hadoop(glob)] if glob else []
    try:
        listing = hadoop.fs.ls("-R", *(patterns or [escaped]))
    except ColonInName:
        listing = list_from_above(base, hadoop)
    if listing.is_missing and not listing.entries and not listing.denied:
        return None
    is_file = [entry.path for entry in listing.entries] == [base]
    return Argument(base, glob, not is_file, listing)


def list_from_above(base: str, hadoop: Hadoop) -> Listing:
    """All that is at or below `base`, with no pattern and no colon in the argument."""
    folder = base
    while has_colon(folder):
        folder = folder.rpartition("/")[0]
        folder += "/" if folder == file_system(base) else ""
    listing = hadoop.fs.ls("-R", glob_escape(folder))
    inside = f"{base.rstrip('/')}/"
    entries = [entry for entry in listing.entries if f"{entry.path}/".startswith(inside)]
    entries = [entry for entry in entries if not (entry.is_folder and entry.path == base)]
    return listing._replace(entries=entries, is_missing=not entries)


class Lister:
    def __init__(self, root: str, selection: Selection, is_alone: bool) -> None:
        self.root = root
        self.selection = selection
        self.is_alone = is_alone
        self.below_root = len(root.rstrip("/")) + 1
        self.files: dict[str, Piece] = {}
        self.omitted: dict[str, str] = {}
        self.tops: set[str] = set()
        self.entries: dict[object, FileStatus] = {}

    def add(self, argument: Argument) -> None:
        own_name = argument.base[self.below_root :]
        if own_name and self.leaves_out_input(own_name, argument.is_folder):
            return
        matched: set[str] = set() if argument.glob else {argument.base}
        omit = self.within_glob(argument, matched) if argument.glob else self.omit
        known = len(self.omitted)
        list_files = self.remote if argument.remote else self.local
        for file in list_files(argument, omit):
            self.files[file.name] = file
        self.tops |= matched
        if not matched and len(self.omitted) == known:
            raise InputError(f"INPUT does not exist: nothing matches {argument.location}")

    def leaves_out_input(self, name: str, is_folder: bool) -> bool:
        """Only --exclude leaves out the only INPUT. For an archive, it means the members."""
        if self.is_alone:
            if self.selection.is_archive(name):
                return False
            if "exclude" not in self.selection.matching_options(name, is_folder):
                return False
        return self.omit(name, is_folder)

    def omit(self, name: str, is_folder: bool) -> bool:
        if counter := self.selection.why_omitted(name, is_folder):
            self.omitted[name] = counter
        return bool(counter)

    def within_glob(self, argument: Argument, matched: set[str]) -> Callable[[str, bool], bool]:
        matches = globs.compiled(f"{globs.pattern(argument.glob)}(?=/|\\Z)", argument.glob)
        on_the_way = globs.on_the_way(argument.glob)
        below_base = len(argument.base.rstrip("/")) + 1 - self.below_root

        def omit(name: str, is_folder: bool) -> bool:
            match = matches.match(name, below_base)
            if not match and not (is_folder and on_the_way.match(name, below_base)):
                return True  # It is no part of INPUT, so it is not counted either.
            if self.omit(name, is_folder):
                return True
            if match:
                matched.add(posixpath.join(self.root, name[: match.end()]))
            return False

        return omit

    def local(self, argument: Argument, omit: Callable[[str, bool], bool]) -> Iterator[Piece]:
        for path in walk(argument.base, self.root, omit):
            status = os.stat(path)
            size = status.st_size if stat.S_ISREG(status.st_mode) else -1  # A pipe has no size.
            yield Piece(path[self.below_root :], path, size, version_of(status))

    def remote(self, argument: Argument, omit: Callable[[str, bool], bool]) -> Iterator[Piece]:
        assert argument.remote
        start = len(argument.base.rstrip("/")) + 1 - self.below_root

        def is_left_out(path: str, is_folder: bool) -> bool:
            name = path[self.below_root :]
            if len(name) < start:  # It is the INPUT itself.
                return False
            if any(omit(above, True) for above in folders_of(name, start)):
                return True
            return omit(name, is_folder)

        for path, error in argument.remote.denied.items():
            location = file_system(argument.base) + path
            if not location.startswith(f"{argument.base}/") or not is_left_out(location, True):
                raise InputError(error)
        entries = argument.remote.entries
        siblings = Counter(entry.path.rpartition("/")[0] for entry in entries)
        if argument.glob:  # Its listing may have only some entries of a folder.
            siblings.clear()
        for entry in entries:
            if has_colon(entry.path):  # No pattern can be matched in its folder.
                del siblings[entry.path.rpartition("/")[0]]
        for entry in entries:
            if is_left_out(entry.path, entry.is_folder):
                continue
            if entry.is_folder:
                self.entries[entry.path] = entry
            else:
                self.entries.setdefault((entry.mode, entry.group, entry.has_acl), entry)
                known = siblings[entry.path.rpartition("/")[0]]
                yield Piece(entry.path[self.below_root :], entry.path, entry.size, siblings=known)
