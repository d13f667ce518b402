"""Keeps the indexes of a Searcher open, and follows them when they are replaced."""

from __future__ import annotations

import threading
import time
from contextlib import contextmanager
from typing import Callable, Iterator, TypeVar

from invindex.errors import InputError, describe
from invindex.index.cache import remove_outdated_caches
from invindex.index.database import LAST_OPENED, Stale
from invindex.index.location import expand
from invindex.index.reader import ATTEMPTS, Index
from invindex.search.shards import Shards

Answer = TypeVar("Answer")
# So many seconds pass between two looks at Hadoop, since each look starts a JVM.
REMOTE_INTERVAL = 1.0


@contextmanager
def reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(describe(error)) from None
    finally:
        LAST_OPENED.close()


class Follower:
    def __init__(
        self, locations: list[str], start: str, on_progress: Callable[[str], None]
    ) -> None:
        """Relative paths start in the folder `start`. Nothing is opened until the first look."""
        self.locations = locations
        self.start = start
        self.on_progress = on_progress
        self.is_closed = False
        self.lock = threading.Lock()  # It is held to change what is open, and not to read it.
        self.opened: dict[str, Index] = {}
        self.shards: Shards | None = None
        self.trusted_until = 0.0

    def close(self) -> None:
        self.is_closed = True
        with self.lock:
            self.shards = None
            for index in self.opened.values():
                index.cache.close()

    def refuse_closed(self) -> None:
        if self.is_closed:
            raise InputError("the index is closed")

    def show_progress(self, step: str) -> None:
        """A cache that another thread is building is given up when the index is closed."""
        self.on_progress(step)
        self.refuse_closed()

    def refresh(self, trusted_for: float = REMOTE_INTERVAL) -> None:
        with reading(), self.lock:
            self.look(trusted_for)

    def look(self, trusted_for: float = REMOTE_INTERVAL) -> None:
        """Open what the locations lead to now. An index that has not changed stays open."""
        self.refuse_closed()
        opened = None
        try:
            opened = self.open_all()
        finally:
            if opened != self.opened:
                remove_outdated_caches()
        self.use(opened, trusted_for)

    def open_all(self) -> dict[str, Index]:
        found = (one for typed in self.locations for one in expand(typed, self.start))
        opened = {}
        for location in dict.fromkeys(found):
            known = self.opened.get(location)
            if known:
                opened[location] = known.current()
            else:
                opened[location] = Index(location, self.start, self.show_progress)
        return opened

    def use(self, opened: dict[str, Index], trusted_for: float = REMOTE_INTERVAL) -> None:
        if opened != self.opened:
            self.shards = Shards(list(opened.values()))
            self.opened = opened
        self.trusted_until = time.monotonic() + trusted_for

    def should_look(self, may_ask_hadoop: bool) -> bool:
        if all(index.folder.is_local for index in self.opened.values()):
            return True
        return may_ask_hadoop and time.monotonic() > self.trusted_until

    def current(self, may_ask_hadoop: bool) -> Shards:
        if self.should_look(may_ask_hadoop):
            with self.lock:
                if self.should_look(may_ask_hadoop):  # Another thread may have looked meanwhile.
                    self.look()
        shards = self.shards
        self.refuse_closed()
        assert shards
        return shards

    def ask(self, answer: Callable[[Shards], Answer], may_ask_hadoop: bool = True) -> Answer:
        """An index that is replaced meanwhile is opened again, and a damaged cache is rebuilt."""
        with reading():
            for attempt in range(ATTEMPTS):
                shards = self.current(may_ask_hadoop)
                try:
                    return answer(shards)
                except Stale:
                    with self.lock:
                        if self.shards is shards:
                            opened = self.opened.items()
                            self.use({name: index.again(attempt > 0) for name, index in opened})
        raise InputError("the index keeps changing while it is read: try again")
