"""The files that tasks on Hadoop get, in a folder whose path -files can take."""

from __future__ import annotations

import marshal
import os
import shutil
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER

from invindex.analysis import snowball
from invindex.launch.job import ONLY_TERMS, STOP_LIST, Job
from invindex.scripts import ARCHIVE, FOLDER, PACKAGE
from invindex.settings import Settings
from invindex.tasks.commands import SCRIPTS, own_scripts
from invindex.tasks.run import OWN_FOLDER

TASK_LAYERS = ["hadoop", "inputs", "analysis", "formats", "tasks"]
UNCHECKED = b"\1\0\0\0" + bytes(8)  # a .pyc that is used without a look at its source


def word_files(settings: Settings) -> dict[str, str]:
    """The files that the settings name, by their names in a task's folder."""
    paths = {STOP_LIST: settings.stopwords, ONLY_TERMS: settings.only_terms}
    return {name: path for name, path in paths.items() if path}


def as_shipped(settings: Settings) -> Settings:
    return settings._replace(
        stopwords=settings.stopwords and STOP_LIST, only_terms=settings.only_terms and ONLY_TERMS
    )


def copy_own_scripts(job: Job, folder: str) -> None:
    paths = [*own_scripts(job.settings).values(), *job.request.side_files]
    for path in paths:
        os.makedirs(f"{folder}/{OWN_FOLDER}", exist_ok=True)
        os.chmod(shutil.copyfile(path, f"{folder}/{OWN_FOLDER}/{os.path.basename(path)}"), 0o755)


def ship(job: Job, folder: str) -> list[str]:
    os.mkdir(folder)
    for name, path in {
        **{s: f"{FOLDER}/{s}" for s in SCRIPTS},
        **word_files(job.list_files),
    }.items():
        shutil.copyfile(path, f"{folder}/{name}")
    copy_own_scripts(job, folder)
    write_archive(f"{folder}/{ARCHIVE}", job.settings)
    return sorted(entry.path for entry in os.scandir(folder))


def write_archive(path: str, settings: Settings) -> None:
    """One file, since HDFS is slow to create many. A worker with our Python need not compile it."""
    import zipfile

    modules = {
        f"invindex/{name}.py": f"{PACKAGE}/{name}.py"
        for name in ("__init__", "errors", "messages", "scripts", "settings")
    }
    for layer in TASK_LAYERS:
        names = (name for name in os.listdir(f"{PACKAGE}/{layer}") if name.endswith(".py"))
        modules.update({f"invindex/{layer}/{name}": f"{PACKAGE}/{layer}/{name}" for name in names})
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("core-site.xml", "<configuration/>")  # see hadoop/container.py
        with open(f"{PACKAGE}/tasks/start.py", "rb") as file:
            archive.writestr("__main__.py", file.read())
        if settings.stemmer:
            archive.writestr(f"{snowball.PACKAGE}/__init__.py", "")
            for source in snowball.files_to_ship(settings.stemmer):
                modules[f"{snowball.PACKAGE}/{os.path.basename(source)}"] = source
        for name, source in modules.items():
            loader = SourceFileLoader(name, source)
            archive.writestr(name, loader.get_data(source))
            if code := loader.get_code(name):
                archive.writestr(f"{name}c", MAGIC_NUMBER + UNCHECKED + marshal.dumps(code))
