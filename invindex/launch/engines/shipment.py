"""The files that tasks on Hadoop get, in a folder whose path -files can take."""

from __future__ import annotations

import marshal
import os
import shutil
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER, find_spec
from typing import TYPE_CHECKING

from invindex.analysis import snowball
from invindex.analysis.word_lists import write_list
from invindex.inputs import extras
from invindex.inputs.files.locations import shipped_files
from invindex.inputs.kinds.kind import input_kind
from invindex.launch.job import ONLY_TERMS, STOP_LIST, Job
from invindex.scripts import ARCHIVE, PACKAGE, PATHS, SCRIPTS, STOPWORDS
from invindex.settings import Settings
from invindex.streaming.commands import has_windows_line_ends
from invindex.streaming.own_scripts import own_files
from invindex.tasks.protocol import OWN_FOLDER

if TYPE_CHECKING:
    from zipfile import ZipFile

TASK_MODULES = [
    "__init__.py",
    "entry.py",
    "errors.py",
    "index/__init__.py",
    "index/manifest.py",
    "index/store.py",
    "messages.py",
    "options.py",
    "scratch.py",
    "scripts.py",
    "settings.py",
]
TASK_LAYERS = [
    "hadoop",
    "inputs",
    "analysis",
    "formats",
    "shuffle",
    "streaming",
    "tasks",
]
UNCHECKED = b"\1\0\0\0" + bytes(8)  # Such a .pyc is used without a look at its source.


def word_files(settings: Settings) -> dict[str, str]:
    """The files that the settings name, by their names in a task's folder."""
    paths = {STOP_LIST: settings.stopwords, ONLY_TERMS: settings.only_terms}
    return {name: path for name, path in paths.items() if path}


def as_shipped(settings: Settings) -> Settings:
    return settings._replace(
        stopwords=settings.stopwords and STOP_LIST, only_terms=settings.only_terms and ONLY_TERMS
    )


def copy_own_files(job: Job, folder: str) -> None:
    """Put the user's scripts, and what they open, into a task's folder."""
    own = f"{folder}/{OWN_FOLDER}"
    commands = job.plan.own
    scripts = [command.script for command in commands.values()]
    for path in own_files(commands, job.request.side_files):
        copy = copy_into(own, path)
        if path in scripts and has_windows_line_ends(path):  # A shell would take each CR for text.
            with open(path, "rb") as original, open(copy, "wb") as mended:
                mended.write(original.read().replace(b"\r\n", b"\n"))
    if job.plan.mapper.runs_edited:
        write_list(f"{own}/{STOPWORDS}", job.lists.stopwords)
    elif job.plan.mapper.is_edited:  # Our task then loads it from the task's folder.
        for path in job.request.side_files:
            if not os.path.exists(f"{folder}/{os.path.basename(path)}"):
                copy_into(folder, path)


def copy_into(folder: str, top: str) -> str:
    """Copy a file or a folder. As on Hadoop, every file can then be run."""
    target = f"{folder}/{os.path.basename(top)}"
    os.makedirs(target if os.path.isdir(top) else folder, exist_ok=True)
    for path in shipped_files(top):
        copy = target + path[len(top) :]
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        shutil.copyfile(path, copy)
        os.chmod(copy, 0o755)
    return target


def ship(job: Job, folder: str) -> list[str]:
    os.mkdir(folder)
    for script in SCRIPTS:
        shutil.copyfile(PATHS[script], f"{folder}/{script}")
    for name, path in word_files(job.list_files).items():
        shutil.copyfile(path, f"{folder}/{name}")
    write_archive(f"{folder}/{ARCHIVE}", job.settings)
    copy_own_files(job, folder)
    write_extras(folder, job.settings)
    return sorted(entry.path for entry in os.scandir(folder))


def task_modules(settings: Settings) -> dict[str, str]:
    """The source of each module that a task may import, by its name in the archive."""
    names = list(TASK_MODULES)
    for layer in TASK_LAYERS:
        for folder, _, files in os.walk(f"{PACKAGE}/{layer}"):
            inside = os.path.relpath(folder, PACKAGE)
            names += [f"{inside}/{name}" for name in files if name.endswith(".py")]
    modules = {f"invindex/{name}": f"{PACKAGE}/{name}" for name in names}
    if settings.stemmer:
        for source in snowball.files_to_ship(settings.stemmer):
            modules[f"{snowball.PACKAGE}/{os.path.basename(source)}"] = source
    return modules


def write_archive(path: str, settings: Settings) -> None:
    """Ship the package as one file, since HDFS is slow to create many, and with its bytecode."""
    import zipfile

    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "core-site.xml", "<configuration/>"
        )  # See task_shell() in hadoop/shell.py.
        with open(f"{PACKAGE}/archive_main.py", "rb") as file:
            archive.writestr("__main__.py", file.read())
        if settings.stemmer:
            archive.writestr(f"{snowball.PACKAGE}/__init__.py", "")
        add_modules(archive, task_modules(settings))


def write_extras(folder: str, settings: Settings) -> None:
    """Put the parser that the input needs into a task's folder, if it is pure Python."""
    packages = extras.PURE.get(input_kind(settings).package)
    if not packages:
        return
    import zipfile

    with zipfile.ZipFile(f"{folder}/{extras.SHIPPED}", "w") as archive:
        for package in packages:
            add_modules(archive, modules_of(package))


def modules_of(package: str) -> dict[str, str]:
    spec = find_spec(package)
    if not spec or not spec.origin:  # A later release may do without it.
        return {}
    if not spec.submodule_search_locations:
        return {f"{package}.py": spec.origin}
    top = os.path.dirname(spec.origin)
    modules = {}
    for folder, _, names in os.walk(top):
        for name in names:
            if name.endswith(".py"):
                modules[f"{package}{folder[len(top) :]}/{name}"] = f"{folder}/{name}"
    return modules


def add_modules(archive: ZipFile, modules: dict[str, str]) -> None:
    for name, source in modules.items():
        loader = SourceFileLoader(name, source)
        archive.writestr(name, loader.get_data(source))
        if code := loader.get_code(name):
            archive.writestr(f"{name}c", MAGIC_NUMBER + UNCHECKED + marshal.dumps(code))
