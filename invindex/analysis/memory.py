"""Estimates how much memory the tables of terms and postings take."""

from __future__ import annotations

OBJECT = 125  # A small object takes about so many bytes, with its entry in a dictionary.
REFERENCE = 11  # An item of a list takes about so many, with the room that the list keeps free.


class Memory:
    """An estimate is the same in every run, while what the system reports is not."""

    def __init__(self) -> None:
        self.used = 0

    def hold(self, objects: int, characters: int = 0, references: int = 0) -> None:
        self.used += OBJECT * objects + characters + REFERENCE * references
