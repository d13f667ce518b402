"""Search, from Python, the indexes that run_streaming.sh builds. See docs/library.md.

    with invindex.open("out") as index:
        for hit in index.search("coal AND mine"):
            print(hit.doc, hit.score)

Every task imports this file, so it loads the rest only when it is asked for.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from invindex.errors import InputError

__all__ = ["Document", "Hit", "InputError", "Searcher", "open"]

if TYPE_CHECKING:
    from invindex.search.searcher import Document, Searcher
    from invindex.search.session import Hit
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'invindex' has no attribute '{name}'")
        from invindex.search import searcher

        return getattr(searcher, name)


def open(
    index: str | os.PathLike[str], *also: str | os.PathLike[str], k1: float = 1.2, b: float = 0.75
) -> Searcher:
    """Open one index, or several as one. Each is a folder, a URI or a glob of folders."""
    from invindex.search.searcher import Searcher

    return Searcher([os.fspath(location) for location in (index, *also)], k1, b)
