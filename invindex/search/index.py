"""Opens one finished index, on the local disk or on Hadoop."""

from __future__ import annotations

import os
import re
import time
import zlib
from contextlib import ExitStack
from typing import IO

from invindex.errors import InputError
from invindex.formats import metadata
from invindex.formats.layouts import LAYOUTS, has_templates
from invindex.formats.metadata import Description
from invindex.formats.readers import Reader
from invindex.search import places
from invindex.search.cache import LAYOUT, Cache, Segment
from invindex.search.tables import Stale

ATTEMPTS = 5  # to open an index that is being replaced


class Index:
    def __init__(self, location: str, start: str, distrusts: str = "") -> None:
        """`start` is where a relative path starts. `distrusts` is the key of a stale cache."""
        self.location, self.start = re.sub("^file:(//)?(?=/)", "", location), start
        failed_run = None
        for attempt in range(ATTEMPTS):
            self.place = places.find(self.location, start)
            self.description = self.read_description()
            try:
                self.segments = self.open(distrusts)
                return
            except (ValueError, EOFError, zlib.error, FileNotFoundError, Stale) as error:
                # Old settings with new parts look like damage, so see whether it is the same run.
                if self.description.run_id == failed_run or attempt == ATTEMPTS - 1:
                    raise self.damaged(error) from None
                failed_run = self.description.run_id
                time.sleep(0.02)

    def again(self, distrusts_cache: bool) -> Index:
        """The index that is now in its place."""
        return Index(self.location, self.start, self.cache.key if distrusts_cache else "")

    def current(self) -> Index:
        """Itself, or the index that has replaced it. The description holds the id of its run."""
        if places.find(self.location, self.start).description == self.place.description:
            return self
        return self.again(distrusts_cache=False)

    def read_description(self) -> Description:
        try:
            return metadata.parse(self.place.description)
        except ValueError as error:
            raise InputError(
                f"{self.location} is damaged ({metadata.FILE}: {error}): {places.rebuild()}"
            ) from None

    def damaged(self, error: Exception) -> InputError:
        is_missing = isinstance(error, FileNotFoundError)
        missing = os.path.basename(getattr(error, "filename", None) or "a part")
        symptom = f"{missing} is missing" if is_missing else str(error) or "it keeps changing"
        return InputError(
            f"{self.location} is damaged ({symptom}); build it again: {self.rebuilding()}"
        )

    def rebuilding(self, *, with_positions: bool = False) -> str:
        from invindex.search.advice import rebuilding

        return rebuilding(self.description, self.location, self.place.is_local, with_positions)

    @property
    def has_positions(self) -> bool:
        settings = self.description.settings
        return settings.positions and bool(LAYOUTS[settings.layout].with_positions)

    def reader(self) -> Reader:
        settings = self.description.settings
        reader = LAYOUTS[settings.layout].reader
        for is_so, what in (
            (settings.mapper or settings.reducer, "was written by your own scripts"),
            (settings.sequencefile, "has the SequenceFile layout"),
            (has_templates(settings), "has the custom layout"),
            (not reader, f"has the {settings.layout} layout"),
            (settings.sort_terms != "term", "is not in the order of its terms"),
        ):
            if is_so:
                raise InputError(
                    f"{self.location} {what}, and search reads frequencies and jsonl, in the usual"
                    f" order: build another with {places.launcher()} --layout jsonl"
                )
        assert reader
        return reader

    def open(self, distrusts: str) -> list[Segment]:
        description, place, reader = self.description, self.place, self.reader()
        # The key changes when the index is built again, and when a local part is touched.
        found = [os.stat(f"{place.folder}/{name}") for name in description.parts if place.is_local]
        stamps = repr([(status.st_size, status.st_mtime_ns) for status in found] + [LAYOUT])
        key = f"cache-{description.run_id}-{zlib.crc32(stamps.encode()):08x}"
        self.cache = Cache(place.folder, place.is_local, key, reader)
        if key != distrusts and (segments := self.cache.find()) is not None:
            return segments
        from gzip import BadGzipFile

        from invindex.search.deriving import derive

        def write(cache: IO[bytes]) -> None:
            try:
                derive(description, reader, folder, place.is_local, cache)
            except (BadGzipFile, EOFError, zlib.error):
                raise ValueError("a part is not whole gzip") from None
            except ValueError as error:
                is_ours = re.search("^(the parts|its terms)", str(error))
                raise ValueError(error if is_ours else "a line is not in its layout") from None

        with ExitStack() as stack:
            folder = place.fetch(description.parts, stack)
            return self.cache.build(write)
