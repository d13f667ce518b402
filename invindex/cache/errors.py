"""What can be wrong with the parts, or with the cache that was made of them."""

from __future__ import annotations


class Stale(Exception):
    """What was read is not what was there: the index was replaced, or its cache is damaged."""


class Damaged(Exception):
    """The parts cannot be those of the index. The message says how that shows."""


class NotInLayout(Damaged):
    """A line cannot be read, or is out of order."""

    def __init__(self, symptom: str = "a line is not in its layout") -> None:
        super().__init__(symptom)
