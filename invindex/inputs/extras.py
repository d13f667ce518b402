"""The packages of the extra `corpora`, and how a task gets at them."""

from __future__ import annotations

import os
import re
import sys
from functools import lru_cache
from importlib import import_module

from invindex.errors import InputError, install_command

# These work as pure Python, so the launcher ships them, each with the modules that it imports.
PURE = {"warcio": ("warcio", "six"), "mwparserfromhell": ("mwparserfromhell",)}
SHIPPED = "invindex-extras.zip"  # A task has them in this file.
# pyarrow would reserve a gigabyte and NumPy some for each core, and YARN limits virtual memory.
THRIFTY = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}
# An older pyarrow runs code that a file holds, and an older brotli cannot limit its output.
OLDEST = {"pyarrow": "14.0.1", "brotli": "1.2.0"}
shipped_paths: list[str] = []  # Only a task of the launcher's may trust that file.


def require(package: str, purpose: str) -> None:
    """Refuse what would need a package that this Python lacks."""
    from importlib.util import find_spec

    if not find_spec(package):
        install = install_command(package)
        raise InputError(f"{purpose} needs {package}, of the extra 'invindex[corpora]': {install}")


@lru_cache(None)
def extend_path() -> None:
    """A worker's own copy of a package comes first, since it may have a compiled part."""
    if sys.flags.no_site:  # Tasks start without site-packages.
        import site

        site.main()
    sys.path += shipped_paths


@lru_cache(None)
def load(package: str, purpose: str) -> None:
    extend_path()
    for name, value in THRIFTY.items():
        os.environ.setdefault(name, value)
    requirement = package
    try:
        module = import_module(package)
        if package in OLDEST and as_numbers(module.__version__) < as_numbers(OLDEST[package]):
            requirement = f"{package}>={OLDEST[package]}"
            raise ImportError(f"its release {module.__version__} is not safe")
    except Exception as error:  # A shipped one may be too new for this Python, and fail in any way.
        raise InputError(
            f"{purpose} needs {requirement}, of the extra 'invindex[corpora]' ({error}): on every"
            f" machine that runs tasks, do `{install_command(requirement)}`, or give the launcher a"
            " --python that has it"
        ) from None


def as_numbers(version: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", version)))
