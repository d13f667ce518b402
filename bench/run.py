"""Runs invindex beside its peers and prints Markdown tables. Start it with bench/run.sh."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path
from typing import Callable

from building import local, runner, scale, scripts, yarn
from contenders import ROOT, Bench
from corpus_kinds import corpora, store
from searching import quality, search, shards
from short_records import passages

SECTIONS: list[Callable[[Bench], None]] = [
    runner,
    local,
    passages,
    corpora,
    store,
    scripts,
    scale,
    search,
    shards,
    quality,
    yarn,
]


def main() -> None:
    sections = {section.__name__: section for section in SECTIONS}
    parser = argparse.ArgumentParser(prog="bench/run.sh", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(sections)} (default: all)")
    parser.add_argument(
        "--data", type=Path, default=ROOT.parent / "shared/data", help="the archives"
    )
    parser.add_argument("--repeats", type=int, default=5, help="runs of a short job (default: 5)")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(sections):
        parser.error(f"no such section: {', '.join(unknown)}")
    if not options.data.is_dir():
        parser.error(f"{options.data} is not a folder: name the corpora's with --data")
    with tempfile.TemporaryDirectory(prefix="bench-") as work:
        for name in options.sections or sections:
            sections[name](Bench(options.data.resolve(), Path(work), options.repeats))


if __name__ == "__main__":
    main()
