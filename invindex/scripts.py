"""Where the top-level scripts are, and whether they are still as they were shipped."""

from __future__ import annotations

import os
import sys
import zlib

VERSION = "0.10.0"

MAPPER = "mapper.py"
COMBINER = "combiner.py"
REDUCER = "reducer.py"
LAUNCHER = "run_streaming.sh"
STOPWORDS = "stopwords.txt"
SCRIPTS = (MAPPER, COMBINER, REDUCER)
# A script with another checksum has been edited. A test prints the new ones.
SHIPPED = {
    MAPPER: "8f4faccc",
    COMBINER: "7d0ed301",
    REDUCER: "e7cbbd77",
    LAUNCHER: "6c01a3c7",
}

PACKAGE = os.path.dirname(os.path.abspath(__file__))
# A task on Hadoop gets the package as a zip with this name, where the scripts look for the folder.
ARCHIVE = "invindex"


def find_folder() -> str:
    """A wheel has the scripts inside the package. A checkout and a task have them beside it."""
    if os.path.exists(f"{PACKAGE}/{MAPPER}"):
        return PACKAGE
    folder = os.path.dirname(PACKAGE)
    is_archive = os.path.isfile(folder)
    return os.path.dirname(folder) if is_archive else folder


FOLDER = find_folder()
IS_WHEEL = FOLDER == PACKAGE
IS_INSTALLED = IS_WHEEL or os.path.basename("".join(sys.argv[:1])).startswith("invindex")
# A script that hands over to the package puts its own path here, since it may be a copy.
PATHS = {script: f"{FOLDER}/{script}" for script in SHIPPED}


def read_script(script: str) -> bytes:
    """Line ends do not count, since Git on Windows changes them."""
    with open(PATHS[script], "rb") as file:
        return file.read().replace(b"\r\n", b"\n")


def checksum(script: str) -> str:
    return f"{zlib.crc32(read_script(script)):08x}"


def is_edited(script: str) -> bool:
    return os.path.exists(PATHS[script]) and checksum(script) != SHIPPED[script]


def checksum_if_edited(script: str) -> str | None:
    return checksum(script) if is_edited(script) else None


def build_command() -> list[str]:
    """How to start the launcher from the current folder."""
    if IS_INSTALLED:
        return ["invindex"]
    return ["bash", launcher_path()]


def launcher_path() -> str:
    script = PATHS[LAUNCHER]
    return min(os.path.relpath(script), script, key=len)
