"""The error that every command prints as one line. Any other exception is a bug."""

from __future__ import annotations

import signal
import sys


class InputError(Exception):
    """The one error that invindex raises: for a query, index or file that it cannot use."""

    kind = "ERROR"  # A task sends this to the launcher, which acts on some kinds.


# The last is raised by a Python that lacks the module for a format.
BAD_INPUT = (InputError, OSError, ModuleNotFoundError)


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        if error.filename:
            return f"{error.filename}: {error.strerror}"
        return error.strerror
    if isinstance(error, ModuleNotFoundError):
        return (
            f"{sys.executable or 'this Python'} was built without its module {error.name}: use"
            " another Python, which the launcher takes as --python"
        )
    return str(error)


def install_command(package: str) -> str:
    """Return the command that installs an extra's package into this Python."""
    import shlex

    return shlex.join([sys.executable or "python3", "-m", "pip", "install", package])


def refuse_windows() -> None:
    """Building and searching need Unix's signals and files. Git Bash runs Windows's Python."""
    if sys.platform == "win32" or not hasattr(signal, "SIGPIPE"):
        raise InputError("this needs Linux or macOS: on Windows, run it in WSL (wsl --install)")
