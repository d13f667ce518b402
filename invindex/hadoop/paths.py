"""Paths, as Hadoop's commands take them."""

from __future__ import annotations

import os
import re


def glob_escape(path: str) -> str:
    """Hadoop reads every path as a pattern."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path)


def as_argument(path: str) -> str:
    """A local path as -put and -get take it: they parse it as a URI."""
    from urllib.parse import quote

    return "file://" + quote(os.fsencode(path))
