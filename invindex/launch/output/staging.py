"""Builds a result aside, so that OUTPUT appears whole or not at all. See index/location.py."""

from __future__ import annotations

import glob
import os
import shlex
import shutil
import stat
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Callable, Iterable

from invindex import scratch
from invindex.errors import InputError
from invindex.hadoop.paths import as_argument, glob_escape
from invindex.hadoop.shell import complaint
from invindex.index import manifest
from invindex.index.location import STAGING, stranded_among
from invindex.inputs.files.locations import is_like_a_disk
from invindex.launch.output.permissions import (
    ITSELF,
    Access,
    Permissions,
    give_local,
    give_remote,
    kind_of,
    local_access,
    remote_access,
)
from invindex.launch.processes import side_by_side

if TYPE_CHECKING:
    from invindex.hadoop.installation import Hadoop

LEFT_OVER = "{} may hold text; unless its run is still going on, remove it: {}"


def refuse_missing(parts: Iterable[str], store_files: list[str], found: Iterable[str]) -> None:
    if missing := {*parts, *store_files}.difference(found):
        raise InputError(
            f"the job ended without {min(missing)}: the site forces a format, for which try"
            " --compress, or an output committer (mapred.output.committer.class) that loses files"
        )


class Staging(ABC):
    def __init__(self, parent: str, name: str, job_id: str) -> None:
        self.parent = parent
        self.output = f"{parent}/{name}"
        self.location = f"{parent}/{STAGING}{job_id}"
        self.result = f"{self.location}/new/{name}"
        self.old = f"{self.location}/old/{name}"
        self.holds_old_output = False

    @abstractmethod
    def move(self, source: str, target: str) -> None:
        """Move a folder to another of the same name, or raise FileExistsError."""

    @abstractmethod
    def complete(self, described: str, parts: dict[str, str], store_files: list[str]) -> None:
        """Give the parts their final names, and add what the local folder `described` holds."""

    @abstractmethod
    def give(self, existing: Permissions) -> None:
        """Give the result the permissions of the OUTPUT that it replaces."""

    @abstractmethod
    def access(self) -> Access:
        """Say who may enter the result's folder."""

    @abstractmethod
    def forbid(self, bits: int) -> None:
        """Take these bits off the mode of the result, and of all that it holds."""

    @abstractmethod
    def clear_leftovers(self) -> list[str]:
        """Remove this user's staging folders of killed runs. Name those that may be needed."""

    @abstractmethod
    def delete(self) -> None: ...

    def publish(self, existing: Permissions | None) -> None:
        if existing:
            self.move(self.output, self.old)
            self.holds_old_output = True
        try:
            self.move(self.result, self.output)
        except FileExistsError:
            self.holds_old_output = False  # The other run has replaced it.
            raise InputError(f"another run made {self.output} meanwhile, and that stays") from None
        except (OSError, InputError):
            if existing:
                self.move(self.old, self.output)
                self.holds_old_output = False
            raise
        self.holds_old_output = False

    def remove(self) -> None:
        if self.holds_old_output:
            raise InputError(f"it holds the earlier output, as {self.old}")
        self.delete()


class LocalStaging(Staging):
    claim: IO[bytes] | None = None

    def create(self) -> None:
        try:
            os.makedirs(self.location, 0o700)
            self.claim = scratch.claim(self.location)
        except OSError as error:
            raise InputError(f"cannot create OUTPUT {self.output}: {error.strerror}") from None
        os.mkdir(f"{self.location}/new")
        os.mkdir(f"{self.location}/old")

    def move(self, source: str, target: str) -> None:
        try:
            os.rename(source, target)
        except OSError:
            if os.path.lexists(target):
                raise FileExistsError(target) from None
            raise

    def complete(self, described: str, parts: dict[str, str], store_files: list[str]) -> None:
        own_folder = f"{self.result}/{manifest.FOLDER}"
        os.makedirs(own_folder, exist_ok=True)
        refuse_missing(parts, store_files, os.listdir(self.result) + os.listdir(own_folder))
        # With a .crc, Hadoop would refuse to read a part after an edit.
        kept = {*parts, *store_files, manifest.FOLDER}
        for entry in [*os.scandir(self.result), *os.scandir(own_folder)]:
            if entry.name in kept:
                continue
            if entry.is_dir():  # Not every committer clears up.
                shutil.rmtree(entry.path)
            else:
                os.remove(entry.path)
        shutil.copytree(described, own_folder, dirs_exist_ok=True)
        open(f"{self.result}/_SUCCESS", "w").close()
        for written, name in parts.items():
            os.rename(f"{self.result}/{written}", f"{self.result}/{name}")
        # Hadoop has a umask of its own.
        for name in [*parts.values(), *(f"{manifest.FOLDER}/{name}" for name in store_files)]:
            shutil.copymode(f"{self.result}/_SUCCESS", f"{self.result}/{name}")
        shutil.copymode(f"{self.location}/new", self.result)

    def give(self, existing: Permissions) -> None:
        own_files = os.listdir(f"{self.result}/{manifest.FOLDER}")
        names = [f"{manifest.FOLDER}/{name}" for name in own_files]
        for name in [*names, *os.listdir(self.result), ITSELF]:
            if access := existing.get(kind_of(name)):
                give_local(f"{self.result}/{name}", access)

    def access(self) -> Access:
        return local_access(self.result)

    def forbid(self, bits: int) -> None:
        for folder, _, names in os.walk(self.result):
            for path in [folder, *(f"{folder}/{name}" for name in names)]:
                os.chmod(path, stat.S_IMODE(os.stat(path).st_mode) & ~bits)

    def clear_leftovers(self) -> list[str]:
        notes = []
        for folder, state in scratch.own_folders(self.parent, STAGING):
            if folder == self.location or state is scratch.State.IN_USE:
                continue
            if stranded := stranded_among(glob.glob(f"{glob.escape(folder)}/*/*")):
                notes.append(f"{stranded} is an earlier index that a killed run was replacing")
                continue
            if state is scratch.State.ABANDONED:
                shutil.rmtree(folder, ignore_errors=True)
            if os.path.exists(folder):
                notes.append(LEFT_OVER.format(folder, shlex.join(["rm", "-r", folder])))
        return notes

    def delete(self) -> None:
        # The claim goes last, so that the next run can finish a removal that was killed.
        for folder in (f"{self.location}/old", f"{self.location}/new"):
            with suppress(FileNotFoundError):
                shutil.rmtree(folder)
        if self.claim:
            self.claim.close()
        with suppress(FileNotFoundError):
            shutil.rmtree(self.location)


class RemoteStaging(Staging):
    def __init__(self, hadoop: Hadoop, parent: str, name: str, job_id: str) -> None:
        super().__init__(parent, name, job_id)
        self.fs = hadoop.fs
        self.user = os.path.basename(hadoop.user_folder)
        self.exists = False
        self.marks_success_late = not is_like_a_disk(parent)

    def put(self, folder: str) -> None:
        """Upload a local folder's contents, readable by their owner alone."""
        put = ["-D", "fs.permissions.umask-mode=077", "-put", "-f"]
        if self.exists:
            self.fs.run(*put, *(as_argument(e.path) for e in os.scandir(folder)), self.location)
            return
        self.exists = True
        if not self.fs.run_if_found(*put, as_argument(folder), self.location):
            self.fs.run("-mkdir", "-p", self.parent)
            self.fs.run(*put, as_argument(folder), self.location)

    def move(self, source: str, target: str) -> None:
        # Given a target that exists, -mv would move the source into it.
        status, _, said = self.fs.call("-mv", source, os.path.dirname(target) + "/")
        if status and "File exists" in said:
            raise FileExistsError(target)
        if status:
            raise InputError(complaint(said))

    def complete(self, described: str, parts: dict[str, str], store_files: list[str]) -> None:
        def call(*arguments: str) -> Callable[[], str]:
            return lambda: self.fs.run(*arguments)

        own_folder = f"{self.result}/{manifest.FOLDER}"
        if store_files:  # The tasks have made the folder, so only its file is added.
            described = f"{described}/{os.path.basename(manifest.FILE)}"
        found: set[str] = set()

        def check() -> None:
            patterns = [f"{self.result}/*", f"{own_folder}/*.gz"]
            found.update(os.path.basename(one.path) for one in self.fs.ls("-d", *patterns).entries)
            refuse_missing(parts, store_files, found)

        side_by_side([check, call("-put", as_argument(described), own_folder)])
        calls = []
        for written, name in parts.items():
            if written != name:
                calls.append(call("-mv", f"{self.result}/{written}", f"{self.result}/{name}"))
        # Not every committer clears up, or marks its success.
        unwanted = ["_temporary", "_SUCCESS"] if self.marks_success_late else ["_temporary"]
        for name in found.intersection(unwanted):
            calls.append(call("-rm", "-r", "-skipTrash", f"{self.result}/{name}"))
        if "_SUCCESS" not in found and not self.marks_success_late:
            calls.append(call("-touchz", f"{self.result}/_SUCCESS"))
        side_by_side(calls)

    def give(self, existing: Permissions) -> None:
        if not self.marks_success_late:  # An object store has no modes.
            give_remote(self.fs, self.result, existing)

    def access(self) -> Access:
        (entry,) = self.fs.ls("-d", self.result).entries
        return remote_access(entry, b"unread" if entry.has_acl else b"")

    def forbid(self, bits: int) -> None:
        self.fs.run("-chmod", "-R", "go-rwx" if bits & stat.S_IRWXG else "o-rwx", self.result)

    def publish(self, existing: Permissions | None) -> None:
        super().publish(existing)
        if self.marks_success_late:
            self.fs.run("-touchz", f"{self.output}/_SUCCESS")

    def clear_leftovers(self) -> list[str]:
        """Nothing shows whether their jobs still run, so none is removed."""
        entries = []
        with suppress(InputError):  # The folder may be one that its users cannot list.
            entries = self.fs.ls("-d", f"{glob_escape(self.parent)}/{STAGING}*").entries
        notes = []
        for entry in entries:
            if entry.path != self.location and entry.owner in (self.user, ""):
                command = shlex.join(["hadoop", "fs", "-rm", "-r", "-skipTrash", entry.path])
                notes.append(LEFT_OVER.format(entry.path, command))
        return notes

    def delete(self) -> None:
        if self.exists:
            self.fs.run("-rm", "-r", "-f", "-skipTrash", glob_escape(self.location))
            self.exists = False
