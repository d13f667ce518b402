"""Who can read all of INPUT. An index gives its text away, so OUTPUT is closed to everyone else."""

from __future__ import annotations

import os
import stat
from typing import Iterable, Iterator, NamedTuple

from invindex.hadoop.paths import glob_escape, in_command_lines
from invindex.index import manifest
from invindex.inputs.files.locations import file_system, is_like_a_disk, is_local, path_of
from invindex.launch.job import Job
from invindex.launch.output.checks import earlier_manifest
from invindex.launch.output.permissions import ENTER, READ, acl_attributes
from invindex.launch.output.staging import Staging

LOCAL_ACL = "system.posix_acl_access"


class Gate(NamedTuple):
    """A file that a reader of INPUT must read, or a folder that is on the way to one."""

    path: str
    needed: int  # These are the rights that it takes, as the three bits of one class of users.
    mode: int
    group: str
    has_acl: bool

    def admits(self, rights: int) -> bool:
        """An ACL can shut out any one user, whatever the mode says."""
        return rights & self.needed == self.needed and not self.has_acl


class Audience(NamedTuple):
    reason: str = ""  # It says why not everyone can read INPUT, and is empty if everyone can.
    group: str = ""  # All the members of this group can, if there is such a group.

    @property
    def name(self) -> str:
        if not self.reason:
            return manifest.EVERYONE
        return f"group {self.group}" if self.group else "owner"


def audience_of(job: Job) -> Audience:
    root = job.source.root
    if not is_like_a_disk(root):
        return Audience(f"{file_system(root)} does not show who may read INPUT")
    gates = local_gates(job) if is_local(root) else remote_gates(job)
    closed_paths = []
    groups = set()
    for gate in gates:
        admits_group = gate.admits(gate.mode >> 3)
        if not (admits_group and gate.admits(gate.mode)):
            closed_paths.append(gate.path)
            groups.add(gate.group if admits_group else "")
    if not closed_paths:
        return Audience()
    # On another file system, a group of the same name may have other members.
    has_one_group = len(groups) == 1 and file_system(root) == file_system(job.output)
    reason = f"not everyone can read {min(closed_paths)}"
    return Audience(reason, groups.pop() if has_one_group else "")


def folders_above(paths: Iterable[str]) -> set[str]:
    folders = set()
    for path in paths:
        while (path := path.rpartition("/")[0] or "/") not in folders:
            folders.add(path)
    return folders


def rights_needed(folders: set[str], job: Job) -> dict[str, int]:
    """A folder that also holds OUTPUT guards both alike, so it is left out."""
    if file_system(job.source.root) == file_system(job.output):
        folders = folders - folders_above([path_of(job.output)])
    tops = set(map(path_of, job.source.tops))
    needed = {}
    for folder in folders:
        is_listed = folder in tops or not tops.isdisjoint(folders_above([folder]))
        needed[folder] = READ | ENTER if is_listed else ENTER
    return needed


def local_gates(job: Job) -> Iterator[Gate]:
    paths = [file.path for file in job.source.files]
    folders = folders_above(paths)
    linked = [os.path.realpath(path) for path in [*folders, *paths] if os.path.islink(path)]
    needed = rights_needed(folders | folders_above(linked), job)
    needed.update(dict.fromkeys(paths, READ))
    for path, rights in needed.items():
        try:
            status = os.stat(path)
        except FileNotFoundError:  # The task that reads it will say so.
            continue
        has_acl = LOCAL_ACL in acl_attributes(path)
        yield Gate(path, rights, stat.S_IMODE(status.st_mode), str(status.st_gid), has_acl)


def remote_gates(job: Job) -> Iterator[Gate]:
    assert job.hadoop
    source = job.source
    needed = rights_needed(folders_above(path_of(file.path) for file in source.files), job)
    entries = list(source.entries)
    unlisted = needed.keys() - {path_of(entry.path) for entry in entries}
    patterns = [glob_escape(file_system(source.root) + path) for path in sorted(unlisted)]
    for some in in_command_lines(patterns):
        entries += job.hadoop.fs.ls("-d", *some).entries
    for entry in entries:
        rights = needed.get(path_of(entry.path), 0) if entry.is_folder else READ
        if rights:
            yield Gate(entry.path, rights, entry.mode, entry.group, entry.has_acl)


def close_result(job: Job, staging: Staging, audience: Audience, is_replacing: bool) -> str:
    """Take their rights from those who cannot read INPUT. Return what the summary must say."""
    if not audience.reason:
        return ""
    if not is_like_a_disk(job.output):
        if not is_like_a_disk(job.source.root):
            return ""
        return f"{audience.reason}, and OUTPUT has no modes: see to it that its store is closed"
    earlier = earlier_manifest(job.output, job.hadoop) if is_replacing else None
    if earlier and earlier.audience == audience.name:
        return ""  # If the earlier index is open, its owner has opened it on purpose.
    folder = staging.access()
    is_for_group = folder.group == audience.group and not folder.acl
    forbidden = 0o007 if is_for_group else 0o077
    if not folder.mode & forbidden:
        return ""
    staging.forbid(forbidden)
    readers = "you and its group" if is_for_group else "you"
    chmod = "chmod" if is_local(job.output) else "hadoop fs -chmod"
    opening = f"`{chmod} -R go+rX` opens it"
    return f"{audience.reason}, so OUTPUT is closed to all but {readers}; {opening}"
