"""Who may read an OUTPUT. --overwrite gives the new one the same owner, group, modes and ACLs."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from typing import TYPE_CHECKING, Dict, NamedTuple

from invindex.errors import InputError
from invindex.hadoop.paths import glob_escape
from invindex.index import manifest

if TYPE_CHECKING:
    from invindex.hadoop.shell import FileStatus, Shell

ITSELF = "."
PARTS = "part-*"
STORE = f"{manifest.FOLDER}/documents-*"
# Each kind of entry, and the kind whose permissions it takes if the old OUTPUT had no such entry.
KINDS = {
    ITSELF: ITSELF,
    manifest.FOLDER: ITSELF,
    PARTS: PARTS,
    STORE: PARTS,
    manifest.FILE: PARTS,
    "_SUCCESS": PARTS,
}
READ = 0o4
ENTER = 0o1


class Access(NamedTuple):
    owner: str  # On the local disk, the owner and the group are numbers.
    group: str
    mode: int
    acl: tuple[tuple[str, bytes], ...] = ()  # Each comes with the name of its attribute.


Permissions = Dict[str, Access]  # There is one for each kind of entry.


def kind_of(name: str) -> str:
    for kind in (PARTS, STORE):
        if name.startswith(kind.rstrip("*")):
            return kind
    return name


def by_kind(output: str, entries: dict[str, Access]) -> Permissions:
    """The new parts are not the old ones, so each gets what all of those allowed."""
    found: Permissions = {}
    for name, access in sorted(entries.items()):
        others = found.get(kind_of(name), access)
        if others._replace(mode=access.mode) != access:
            raise InputError(
                f"{output}/{kind_of(name)} differ in their owner, group or ACL, so --overwrite"
                " cannot tell who may read the new ones: make them alike, or delete OUTPUT yourself"
            )
        found[kind_of(name)] = access._replace(mode=access.mode & others.mode)
    for kind, model in KINDS.items():
        if kind not in found and model in found:
            found[kind] = found[model]
    if PARTS in found:
        found[STORE] = stricter(found[STORE], found[PARTS])
    return found


def stricter(store: Access, parts: Access) -> Access:
    """Someone who has made the parts private may not have known of the text beside them."""
    if store._replace(mode=parts.mode) == parts:
        return store._replace(mode=store.mode & parts.mode)
    is_open_to_all = store.mode & READ and not store.acl
    return parts if is_open_to_all else store


def mode_to_give(old: Access, owner: str, group: str, is_folder: bool) -> int:
    """The old mode. Refuses an owner or a group under which it would let other people read."""
    needed = READ | ENTER if is_folder else READ
    of_group = old.mode >> 3 & needed
    of_others = old.mode & needed
    # With an ACL the bits of the group are only a mask, and say nothing about the group itself.
    group_reads = of_group == needed and (not old.acl or of_others == needed)
    mode = old.mode | (0o700 if is_folder else 0o600)
    if owner != old.owner and not group_reads:
        raise cannot_keep("owner", old.owner)
    if group != old.group:
        if of_group != of_others or old.acl:
            raise cannot_keep("group", old.group)
        mode = mode & ~0o070 | (mode & 0o007) << 3
    return mode


def cannot_keep(role: str, name: str) -> InputError:
    return InputError(
        f"you cannot give the new index the old one's {role} ({name}), and that would change who"
        " can read it: choose another OUTPUT, or delete this one yourself"
    )


def local_access(path: str) -> Access:
    status = os.stat(path)
    acl = tuple((name, os.getxattr(path, name)) for name in acl_attributes(path))
    return Access(str(status.st_uid), str(status.st_gid), stat.S_IMODE(status.st_mode), acl)


def acl_attributes(path: str) -> list[str]:
    """Linux keeps POSIX and NFS ACLs as attributes. Some file systems have no attributes."""
    names = []
    if hasattr(os, "listxattr"):
        with suppress(OSError):
            names = os.listxattr(path)
    return sorted(name for name in names if name.startswith("system.") and "acl" in name)


def give_local(path: str, old: Access) -> None:
    for owner, group in ((-1, int(old.group)), (int(old.owner), -1)):
        with suppress(OSError):  # What came of it is judged below.
            os.chown(path, owner, group)
    new = local_access(path)
    mode = mode_to_give(old, new.owner, new.group, os.path.isdir(path))
    for inherited in dict(new.acl).keys() - dict(old.acl).keys():
        os.removexattr(path, inherited)
    for name, value in old.acl:
        os.setxattr(path, name, value)
    if not old.acl or stat.S_IMODE(os.stat(path).st_mode) != mode:  # It may reset an NFS ACL.
        os.chmod(path, mode)


def remote_access(entry: FileStatus, acl: bytes = b"") -> Access:
    return Access(entry.owner, entry.group, entry.mode, (("hdfs", acl),) if acl else ())


def remote_entries(fs: Shell, folder: str, entries: list[FileStatus]) -> dict[str, Access]:
    """The access to each entry, by its name below the folder."""
    acls = fs.acls(folder) if any(entry.has_acl for entry in entries) else {}
    found = {}
    for entry in entries:
        name = entry.path[len(folder) + 1 :] or ITSELF
        found[name] = remote_access(entry, acls[entry.path].encode() if entry.has_acl else b"")
    return found


def give_remote(fs: Shell, folder: str, permissions: Permissions) -> None:
    """Each call costs a JVM, so it changes only what differs, and all that are alike at once."""
    changes: dict[tuple[Access, Access, bool], set[str]] = {}
    for entry in fs.ls("-R", glob_escape(os.path.dirname(folder))).entries:
        kind = kind_of(entry.path[len(folder) + 1 :] or ITSELF)
        if kind in permissions:
            new = remote_access(entry, b"inherited" if entry.has_acl else b"")
            paths = changes.setdefault((permissions[kind], new, entry.is_folder), set())
            paths.add(folder if kind == ITSELF else f"{folder}/{kind}")
    for (old, new, is_folder), paths in changes.items():
        owner = new.owner
        group = new.group
        if group != old.group and fs.succeeds("-chgrp", old.group, *paths):
            group = old.group
        if owner != old.owner and fs.succeeds("-chown", old.owner, *paths):
            owner = old.owner
        mode = mode_to_give(old, owner, group, is_folder)
        for path in paths:  # The command -setfacl takes only one path.
            if new.acl:
                fs.run("-setfacl", "-b", path)
            for _, entries in old.acl:
                fs.run("-setfacl", "--set", entries.decode(), path)
        if mode != new.mode or old.acl or new.acl:
            fs.run("-chmod", f"{mode:04o}", *paths)
