"""The top-level scripts as modules, and the names by which the user runs the commands."""

from __future__ import annotations

import os
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["FOLDER", "PACKAGE", "VERSION", "mapper", "reducer"]

VERSION = "0.3.0"
PACKAGE = os.path.dirname(os.path.abspath(__file__))
ARCHIVE = "invindex.zip"  # the package, as tasks get it


def find_folder() -> str:
    """A wheel has the scripts inside the package. A checkout and a task have them beside it."""
    if os.path.exists(f"{PACKAGE}/mapper.py"):
        return PACKAGE
    folder = os.path.dirname(PACKAGE)
    return os.path.dirname(folder) if os.path.basename(folder) == ARCHIVE else folder


FOLDER = find_folder()
IS_INSTALLED = FOLDER == PACKAGE or os.path.basename("".join(sys.argv[:1])).startswith("invindex")


def load(name: str, function: str) -> ModuleType:
    path, running = f"{FOLDER}/{name}.py", sys.modules["__main__"]
    is_that_script = str(getattr(running, "__file__", "")).endswith(f"{name}.py")
    if is_that_script and hasattr(running, function):
        return running
    module = ModuleType(f"invindex.{name}")
    module.__file__ = path
    loader = SourceFileLoader(module.__name__, path)
    try:
        code = loader.get_code(module.__name__)
    except SyntaxError as error:
        raise ImportError(f"{path}, line {error.lineno}: {error.msg}") from None
    except OSError as error:
        raise ImportError(f"{path}: {error.strerror}") from None
    if not code or function not in code.co_names:  # loading another script would run it
        raise ImportError(
            f"{path} is not invindex's own, on which the package is built. To run yours, rename it"
            f" to my_{name}.py, put ours back (git checkout {name}.py), and add"
            f" --{name} my_{name}.py"
        )
    sys.modules[module.__name__] = module
    loader.exec_module(module)
    return module


if TYPE_CHECKING:
    import mapper
    import reducer
else:
    mapper, reducer = load("mapper", "map_documents"), load("reducer", "index_line")


def build_command() -> list[str]:
    """How to start the launcher from the current folder."""
    if IS_INSTALLED:
        return ["invindex"]
    script = f"{FOLDER}/run_streaming.sh"
    return ["bash", min(os.path.relpath(script), script, key=len)]
