"""Notices a field that no record has. One record, or one whole file, may well lack it."""

from __future__ import annotations

from typing import Callable, Iterable

from invindex.messages import listed

SAMPLES = 100  # The fields of so many records are remembered, to be offered instead.


class Lookups:
    """A label is an option with its value, as it was typed."""

    def __init__(self) -> None:
        self.found: set[str] = set()
        self.samples = 0
        self.file = ""  # The samples are from this file.
        self.offered: dict[str, None] = {}

    def note(
        self, label: str, is_found: bool, file: str, available: Callable[[], Iterable[str]]
    ) -> None:
        if is_found:
            self.found.add(label)
            return
        self.file = self.file or file
        if label not in self.found and file == self.file and self.samples < SAMPLES:
            self.samples += 1
            self.offered.update(dict.fromkeys(available()))

    def complaint(self, label: str) -> str:
        if not self.offered:
            return f"{label} matches nothing in any record"
        return f"{label} matches nothing in any record; {self.file} has {listed(self.offered)}"
