"""The top-level scripts as modules, and the names by which the user runs the commands."""

from __future__ import annotations

import os
import signal
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["FOLDER", "PACKAGE", "VERSION", "InputError", "describe", "mapper", "reducer"]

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
    from mapper import InputError
else:
    mapper, reducer = load("mapper", "map_documents"), load("reducer", "index_line")
    InputError = mapper.InputError


def refuse_windows() -> None:
    """Building and searching need Unix's signals and files. Git Bash runs Windows's Python."""
    if sys.platform == "win32" or not hasattr(signal, "SIGPIPE"):
        raise InputError("this needs Linux or macOS: on Windows, run it in WSL (wsl --install)")


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, ModuleNotFoundError):
        return (
            f"{sys.executable or 'this Python'} was built without its module {error.name}: use"
            " another Python, which the launcher takes as --python"
        )
    return str(error)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def build_command() -> list[str]:
    """How to start the launcher from the current folder."""
    if IS_INSTALLED:
        return ["invindex"]
    script = f"{FOLDER}/run_streaming.sh"
    return ["bash", min(os.path.relpath(script), script, key=len)]
