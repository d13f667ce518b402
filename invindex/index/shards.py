"""Several indexes as one. A Follower keeps them open, and follows them when they are replaced."""

from __future__ import annotations

import heapq
import threading
import time
from contextlib import contextmanager
from typing import Callable, Iterable, Iterator, TypeVar

from invindex.errors import InputError, describe
from invindex.index.cache import remove_outdated_caches
from invindex.index.database import LAST_OPENED, Stale
from invindex.index.location import expand
from invindex.index.manifest import Manifest
from invindex.index.reader import ATTEMPTS, Index
from invindex.index.segment import Segment

Answer = TypeVar("Answer")
SECONDS_BETWEEN_LOOKS = 1.0  # Each look at Hadoop starts a JVM.


def differences_in_analysis(one: Manifest, other: Manifest) -> Iterator[str]:
    if one.settings != other.settings:  # Daily indexes have the same, and save this import.
        from invindex.options import Affects, affecting

        for option in affecting(Affects.TERMS):
            if getattr(one.settings, option.field) != getattr(other.settings, option.field):
                yield option.name
    others = further_analysis(other)
    for name, value in further_analysis(one).items():
        if value != others[name]:
            yield name


def further_analysis(manifest: Manifest) -> dict[str, object]:
    """Return what else decides an index's terms, beside the values of options."""
    settings = manifest.settings
    lists = manifest.lists
    return {
        "rules for --fold-accents": settings.folding,
        "stop words": (
            settings.stop_list == "queries" and bool(lists.stopwords),
            set(lists.stopwords),
        ),
        "edits to mapper.py": settings.mapper_checksum,
        "--only-terms": lists.only_terms,
        "version of snowballstemmer": manifest.stemmer_version,
    }


class Shards:
    """It never changes: when an index does, another is made."""

    def __init__(self, indexes: list[Index]) -> None:
        by_run = {index.manifest.run_id: index for index in indexes}  # A copy counts only once.
        self.indexes = list(by_run.values())
        first, *others = self.indexes
        for other in others:
            for name in differences_in_analysis(first.manifest, other.manifest):
                raise InputError(
                    f"{first.location} and {other.location} differ in their {name}, so they cannot"
                    " be searched as one: build both with the same options and release"
                )
        self.segments: list[Segment] = []
        self.owners: list[Index] = []  # This has the index of each segment.
        for index in self.indexes:
            self.segments += index.segments
            self.owners += [index] * len(index.segments)
        named = (name for index in self.indexes for name in index.manifest.fields)
        self.fields = list(dict.fromkeys(named))
        lacking = [index for index in self.indexes if not index.has_positions]
        self.without_positions = lacking[0] if lacking else None

    def has_term(self, term: bytes) -> bool:
        return any(segment.terms.runs(term) for segment in self.segments)

    def shown_names(self, found: Iterable[tuple[bytes, int]]) -> list[str]:
        """Each name comes with its segment's number. One in several indexes gets its index."""
        found = list(found)
        if len(self.indexes) == 1:
            return [name.decode("utf-8", "surrogateescape") for name, _ in found]
        names = sorted({name for name, _ in found})
        seen: set[bytes] = set()
        shared: set[bytes] = set()
        for segment in self.segments:
            here = segment.among(names)
            shared |= here & seen
            seen |= here
        shown = []
        for name, home in found:
            prefix = f"{self.owners[home].location}:" if name in shared else ""
            shown.append(prefix + name.decode("utf-8", "surrogateescape"))
        return shown

    def locate(self, shown: str) -> tuple[int, int]:
        """Return the place of the segment that has a document, and the document's number there."""
        found = []
        for home, (segment, owner) in enumerate(zip(self.segments, self.owners)):
            names = [shown]
            if shown.startswith(f"{owner.location}:") and len(self.indexes) > 1:
                names.insert(0, shown[len(owner.location) + 1 :])
            for name in names:
                number = segment.number_of(name.encode("utf-8", "surrogateescape"))
                if number is not None:
                    found.append((home, number))
                    break
        if not found:
            raise InputError(f"no document is named '{shown}'")
        if len(found) > 1:
            choices = " or ".join(f"'{self.owners[home].location}:{shown}'" for home, _ in found)
            raise InputError(f"several indexes have a document of that name: give {choices}")
        return found[0]

    def fields_of(self, home: int, number: int) -> dict[str, str]:
        """The values of a field that has several are on lines of their own."""
        found = self.segments[home].stored_fields(number)
        return {name: "\n".join(values) for name, values in found.items()}

    def terms(self, start: bytes = b"") -> Iterator[tuple[bytes, int, int]]:
        """Yield each term from `start` on, with its df and its total."""
        current = None
        df = 0
        total = 0
        tables = [segment.terms.totals(start) for segment in self.segments]
        for term, df_of_run, total_of_run in heapq.merge(*tables):
            if term != current:
                if current is not None:
                    yield current, df, total
                current = term
                df = 0
                total = 0
            df += df_of_run
            total += total_of_run
        if current is not None:
            yield current, df, total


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

    def refresh(self, trusted_for: float = SECONDS_BETWEEN_LOOKS) -> None:
        with reading(), self.lock:
            self.look(trusted_for)

    def look(self, trusted_for: float = SECONDS_BETWEEN_LOOKS) -> None:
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

    def use(self, opened: dict[str, Index], trusted_for: float = SECONDS_BETWEEN_LOOKS) -> None:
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
