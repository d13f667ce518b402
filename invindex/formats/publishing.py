"""Where an index is while it is built and replaced, and how to find one that a crash left there.

A staging folder beside OUTPUT has `new/`, where the result grows under OUTPUT's own name, and
`old/`, for what it replaces. Only between the two renames does it have both.
"""

from __future__ import annotations

import glob
import shlex

from invindex.hadoop.paths import glob_escape

STAGING = ".invindex-"  # The run's id follows.


def stranded_pattern(output: str) -> str:
    parent, name = output.rsplit("/", 1)
    return f"{glob_escape(parent)}/{STAGING}*/*/{glob_escape(name)}"


def stranded_among(paths: list[str]) -> str | None:
    for path in paths:
        staging, kind, name = path.rsplit("/", 2)
        if kind == "old" and f"{staging}/new/{name}" in paths:
            return path
    return None


def stranded_local(output: str) -> str | None:
    parent, name = map(glob.escape, output.rsplit("/", 1))
    return stranded_among(glob.glob(f"{parent}/{STAGING}*/*/{name}"))


def put_back_advice(stranded: str, output: str, is_local: bool = True) -> str:
    move = ["mv"] if is_local else ["hadoop", "fs", "-mv"]
    return (
        f"a run was stopped while it replaced {output}; the earlier index is whole, and this"
        f" puts it back: {shlex.join([*move, stranded, output])}"
    )
