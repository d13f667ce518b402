"""Opens one finished index, on the local disk or on Hadoop."""

from __future__ import annotations

import os
import re
import sys
import time
import zlib
from contextlib import ExitStack
from functools import partial
from typing import Callable

from invindex.analysis.edited_rules import (
    has_only_whole_checksum,
    refuse_other_rules,
    with_files_at_hand,
)
from invindex.analysis.rules import UnusableRules
from invindex.cache.database import LAYOUT
from invindex.cache.errors import Damaged, NotInLayout, Stale
from invindex.cache.homes import Cache, Stamps, are_unchanged, stamps_of
from invindex.cache.segments import Segment
from invindex.errors import InputError
from invindex.formats import metadata
from invindex.formats.layouts import LAYOUTS, has_templates
from invindex.formats.metadata import Description
from invindex.formats.readers import Reader
from invindex.scripts import MAPPER, REDUCER, checksum_if_edited
from invindex.search import locating
from invindex.settings import without_edits

ATTEMPTS = 5  # An index that is being replaced is opened so many times.
EXAMPLE_LINE = "coal<TAB><a.txt,4>;<total,4>."


class Index:
    def __init__(
        self, location: str, start: str, on_progress: Callable[[str], None], distrusts: str = ""
    ) -> None:
        """`start` is where a relative path starts. `distrusts` is the key of a stale cache."""
        self.location = re.sub("^file:(//)?(?=/)", "", location)
        self.start = start
        self.on_progress = on_progress
        failed_run = None
        for attempt in range(ATTEMPTS):
            self.place = locating.find(self.location, start)
            self.description = self.read_description()
            try:
                self.segments = self.open(distrusts)
                return
            except UnusableRules as problem:
                raise self.lacking_rules(problem) from None
            except (Damaged, FileNotFoundError, Stale) as error:
                # Old settings with new parts look like damage, so see whether it is the same run.
                if self.description.run_id == failed_run or attempt == ATTEMPTS - 1:
                    raise self.damaged(error) from None
                failed_run = self.description.run_id
                time.sleep(0.02)

    def again(self, distrusts_cache: bool) -> Index:
        """The index that is now in its place."""
        distrusts = self.cache.key if distrusts_cache else ""
        return Index(self.location, self.start, self.on_progress, distrusts)

    def current(self) -> Index:
        """Itself, or the index that has replaced it. It fails if this user may no longer read."""
        place = locating.find(self.location, self.start)
        is_same_run = place.description == self.place.description
        if is_same_run and place.rights == self.place.rights and are_unchanged(self.cache.stamps):
            return self
        return self.again(distrusts_cache=False)

    def read_description(self) -> Description:
        try:
            description = metadata.parse(self.place.description)
        except ValueError as error:
            raise InputError(
                f"{self.location} is damaged ({metadata.FILE}: {error}): {locating.rebuild()}"
            ) from None
        return description._replace(settings=with_files_at_hand(description.settings))

    def lacking_rules(self, problem: UnusableRules) -> InputError:
        return InputError(
            f"queries on {self.location} need the rules for words that mapper.py had when it was"
            f" built, but {problem}: restore them, or build it again: {self.rebuilding()}"
        )

    def damaged(self, error: Exception) -> InputError:
        if isinstance(error, NotInLayout) and REDUCER in self.description.settings.edited:
            return InputError(
                f"{self.location} cannot be searched, since an edit to reducer.py has changed the"
                f" line of the index ({error}): search reads only lines such as {EXAMPLE_LINE}, in"
                " the order of their terms, which the original reducer.py writes"
            )
        if isinstance(error, FileNotFoundError):
            symptom = f"{os.path.basename(error.filename or 'a file')} is missing"
        else:
            symptom = str(error) or "it keeps changing"
        return InputError(
            f"{self.location} is damaged ({symptom}); build it again: {self.rebuilding()}"
        )

    def rebuilding(self, *, with_positions: bool = False, with_text: bool = False) -> str:
        from invindex.search.advice import rebuilding

        description = self.description
        if with_text:
            description = description._replace(settings=description.settings._replace(store=True))
        return rebuilding(description, self.location, self.place.is_local, with_positions)

    @property
    def has_positions(self) -> bool:
        settings = self.description.settings
        return settings.positions and bool(LAYOUTS[settings.layout].with_positions)

    @property
    def built_at(self) -> int:
        """It is in nanoseconds, and 0 if it is not known."""
        _, time = self.cache.stamps.get(f"{self.place.folder}/{metadata.FILE}", (0, 0))
        return time

    def count_documents(self) -> int:
        if self.description.settings.mapper:  # The job could count only the files that it gave it.
            return sum(segment.documents for segment in self.segments)
        return self.description.counters.get("DOCUMENTS", 0)

    def reader(self) -> Reader:
        settings = without_edits(self.description.settings)
        reader = LAYOUTS[settings.layout].reader
        if settings.mapper or settings.reducer:
            problem = "was written by your own scripts"
        elif settings.sequencefile:
            problem = "has the SequenceFile layout"
        elif has_templates(settings):
            problem = "has the custom layout"
        elif not reader:
            problem = f"has the {settings.layout} layout"
        elif settings.sort_terms != "term":
            problem = "is not in the order of its terms"
        else:
            return reader
        raise InputError(
            f"{self.location} {problem}, and search reads frequencies and jsonl, in the usual"
            f" order: build another with {locating.launcher()} --layout jsonl"
        )

    def files(self) -> list[str]:
        """Return the paths inside the index of all that the cache is made of."""
        stored = [f"{metadata.FOLDER}/{name}" for name in self.description.store_files]
        return self.description.parts + stored

    def cache_key(self, of_files: Stamps) -> str:
        """It changes with a new run, a local file that is touched, and a remote one's rights."""
        stamps: list[object] = [*of_files.values(), self.place.rights]
        settings = self.description.settings
        if self.description.fields:  # They are analysed here, so the rules are a part of the cache.
            is_unchecked = has_only_whole_checksum(settings)
            stamps.append(checksum_if_edited(MAPPER) if is_unchecked else None)
            if settings.stemmer:
                from invindex.analysis import snowball

                stamps.append(snowball.version())
        stamps += [LAYOUT, sys.byteorder]
        return f"cache-{self.description.run_id}-{zlib.crc32(repr(stamps).encode()):08x}"

    def open(self, distrusts: str) -> list[Segment]:
        place = self.place
        reader = self.reader()
        stamps = {}
        if place.is_local:
            stamps = stamps_of(f"{place.folder}/{name}" for name in [metadata.FILE, *self.files()])
        self.cache = Cache(place.folder, stamps, self.cache_key(stamps))
        if self.cache.key != distrusts:
            segments = self.cache.find()
            if segments is not None:
                return segments
        from invindex.cache.compiler import write_cache

        if self.description.fields:
            refuse_other_rules(self.description.settings)
        with ExitStack() as stack:
            stack.callback(self.on_progress, "")
            self.on_progress("building the cache: fetching the parts")
            folder = place.fetch(self.files(), stack)
            write = partial(write_cache, self.description, reader, folder, self.on_progress)
            return self.cache.build(write)
