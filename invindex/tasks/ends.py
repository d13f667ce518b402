"""Lets the positions of a document go on when another record of it comes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from invindex.analysis.cutting import as_chunk
from invindex.analysis.memory import Memory

if TYPE_CHECKING:
    import sqlite3

GAP = 100  # So many positions lie between two records of a document, so no phrase spans them.
MARKS = 1 << 22


class Ends:
    """Where each document has got to. There may be any number of them, so most are on disk."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.recent: dict[str, int] = {}
        self.database: sqlite3.Connection | None = None
        # A name is marked here when it goes to disk, so a new name is seldom looked for there.
        self.may_be_stored = bytearray(MARKS)

    def next_start(self, name: str) -> int:
        if name in self.recent:
            return self.recent[name] + GAP
        if self.database and self.may_be_stored[hash(name) % MARKS]:
            query = "SELECT position FROM ends WHERE name = ?"
            if row := self.database.execute(query, [as_chunk(name)]).fetchone():
                return int(row[0]) + GAP
        return 0

    def store(self, name: str, position: int) -> None:
        self.recent[name] = position
        self.memory.hold(1, len(name))

    def move_to_disk(self) -> None:
        if not self.database:
            import sqlite3

            self.database = sqlite3.connect("")
            self.database.execute("CREATE TABLE ends (name PRIMARY KEY, position)")
        rows = zip(map(as_chunk, self.recent), self.recent.values())
        self.database.executemany("REPLACE INTO ends VALUES (?, ?)", rows)
        for name in self.recent:
            self.may_be_stored[hash(name) % MARKS] = 1
        self.recent.clear()
