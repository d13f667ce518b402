"""The command that runs each of a task's scripts: ours, or the user's own in its place."""

from __future__ import annotations

import os

from invindex.settings import Settings
from invindex.tasks.run import OWN_FOLDER, Run

MAPPER, COMBINER, REDUCER = SCRIPTS = "mapper.py", "combiner.py", "reducer.py"


# The map is bound by its misses in large tables, which the kernel's huge pages make cheaper.
QUICK_MEMORY = {"GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")}


def own_scripts(settings: Settings) -> dict[str, str]:
    paths = {MAPPER: settings.mapper, COMBINER: settings.combiner, REDUCER: settings.reducer}
    return {script: path for script, path in paths.items() if path}


def script_command(script: str, run: Run, python: str, work: str) -> tuple[list[str], str]:
    """Also returns the folder to run it in: "." is where our scripts are."""
    ours = [python, "-S", "-X", "utf8"]
    if script not in own_scripts(run.settings):
        return [*ours, script], "."
    if script == MAPPER:
        return [*ours, "-m", "invindex.tasks.own_mapper", f"{work}/{OWN_FOLDER}"], "."
    folder = f"{work}/{OWN_FOLDER}"
    return own_command(
        f"{folder}/{os.path.basename(own_scripts(run.settings)[script])}", python
    ), folder


def own_command(path: str, python: str) -> list[str]:
    """What runs a script from its own folder. Its #! line may end in a CR, or name no Python."""
    with open(path, "rb") as file:
        first = file.readline(1000)
    interpreter = os.fsdecode(first[2:]).split() if first.startswith(b"#!") else []
    name = f"./{os.path.basename(path)}"
    is_python = "python" in " ".join(interpreter) or (not interpreter and name.endswith(".py"))
    if is_python and "python2" not in " ".join(interpreter):
        return [python, "-X", "utf8", name]
    return [*interpreter, name]


def as_exit_status(returncode: int) -> int:
    """Report a death by a signal as a shell does."""
    if returncode < 0:
        return 128 - returncode
    return returncode
