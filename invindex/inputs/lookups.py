"""Notices an option that matches no record. One record, or one whole file, may well not match."""

from __future__ import annotations

from typing import Callable, Iterable

from invindex.messages import listed

SAMPLES = 100  # The fields of so many records are remembered, to be offered instead.


class Misses:
    """What the records of one file have, in the place of something that they lack."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.samples = 0
        self.offered: dict[str, None] = {}
        self.advice = ""

    def complaint(self, label: str) -> str:
        has = f"{self.file} has {listed(self.offered)}" if self.offered else ""
        problem = f"{label} matches nothing in the whole input"
        return "; ".join(filter(None, [problem, self.advice, has]))


class Lookups:
    """A label is an option with its value, as it was typed."""

    def __init__(self) -> None:
        self.found: set[str] = set()
        self.missed: dict[str, Misses] = {}

    def note(
        self,
        label: str,
        is_found: bool,
        file: str,
        available: Callable[[], Iterable[str]] = tuple,
        advise: Callable[[], str] = str,
    ) -> None:
        if is_found or label in self.found:
            self.found.add(label)
            return
        if label not in self.missed:
            self.missed[label] = Misses(file)
        misses = self.missed[label]
        if not misses.advice:
            misses.advice = advise()
        if file == misses.file and misses.samples < SAMPLES:
            misses.samples += 1
            misses.offered.update(dict.fromkeys(available()))
