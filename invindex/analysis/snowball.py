"""--stemmer: Snowball's own pure Python package, which the extra `languages` installs."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from typing import Callable

from invindex.errors import InputError, install_command

PACKAGE = "snowballstemmer"


def folder() -> str:
    spec = find_spec(PACKAGE)
    if not spec or not spec.origin:
        install = install_command(PACKAGE)
        raise InputError(f"--stemmer needs the extra 'invindex[languages]', which is: {install}")
    return os.path.dirname(spec.origin)


def check_language(language: str) -> None:
    suffix = "_stemmer.py"
    known = sorted(name[: -len(suffix)] for name in os.listdir(folder()) if name.endswith(suffix))
    if language not in known:
        raise InputError(f"--stemmer: '{language}' is not one of {', '.join(known)}")


def files_to_ship(language: str) -> list[str]:
    """The package's own __init__.py would load every language."""
    return [f"{folder()}/{name}.py" for name in ("among", "basestemmer", f"{language}_stemmer")]


def letters(language: str) -> set[str]:
    """The letters beyond ASCII that a stemmer's rules name. Some releases write them as escapes."""
    with open(f"{folder()}/{language}_stemmer.py", encoding="utf-8") as file:
        source = re.sub(r"\\u([0-9A-Fa-f]{4})", lambda code: chr(int(code[1], 16)), file.read())
    return {c for c in set(source) if c.isalpha() and not c.isascii()}


@lru_cache(None)
def version() -> str:
    from importlib import metadata

    try:
        return metadata.version(PACKAGE)
    except metadata.PackageNotFoundError:  # A bare copy of the folder has no metadata.
        return "unknown"


def stemmer(language: str) -> Callable[[str], str]:
    try:
        module = import_module(f"{PACKAGE}.{language}_stemmer")
    except ImportError:
        check_language(language)
        raise
    stemmer_class = getattr(module, language.title().replace("_", "") + "Stemmer")
    stem: Callable[[str], str] = stemmer_class().stemWord
    return stem
