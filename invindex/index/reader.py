"""Opens one finished index, on the local disk or on Hadoop, or says how to build it again."""

from __future__ import annotations

import os
import re
import sqlite3
import sys
import time
import zlib
from contextlib import ExitStack, suppress
from typing import IO, Callable

from invindex.analysis.edited_rules import (
    has_only_whole_checksum,
    refuse_other_rules,
    with_files_at_hand,
)
from invindex.analysis.rules import UnusableRules
from invindex.analysis.tokenizers import WORDS, WORDS_1
from invindex.errors import InputError
from invindex.formats.layouts import LAYOUTS, has_templates
from invindex.formats.readers import LineReader
from invindex.index.cache import Cache, Stamps, are_unchanged, stamps_of
from invindex.index.database import LAYOUT, Stale
from invindex.index.location import find, launcher, rebuild
from invindex.index.manifest import FILE, FOLDER, Damaged, Manifest, NotInLayout, parse_manifest
from invindex.index.segment import Segment
from invindex.inputs.files.locations import is_local
from invindex.scripts import MAPPER, REDUCER, build_command, checksum_if_edited
from invindex.settings import WordLists, without_edits

ATTEMPTS = 5  # An index that is being replaced may have to be opened again.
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
            self.folder = find(self.location, start)
            self.manifest = self.read_manifest()
            try:
                self.segments = self.open(distrusts)
                return
            except UnusableRules as problem:
                raise self.lacking_rules(problem) from None
            except (Damaged, FileNotFoundError, Stale) as error:
                # Old settings with new parts look like damage, so see whether it is the same run.
                if self.manifest.run_id == failed_run or attempt == ATTEMPTS - 1:
                    raise self.damaged(error) from None
                failed_run = self.manifest.run_id
                time.sleep(0.02)

    def again(self, distrusts_cache: bool) -> Index:
        """The index that is now in its place."""
        distrusts = self.cache.key if distrusts_cache else ""
        return Index(self.location, self.start, self.on_progress, distrusts)

    def current(self) -> Index:
        """Itself, or the index that has replaced it. It fails if this user may no longer read."""
        folder = find(self.location, self.start)
        is_same_run = folder.manifest == self.folder.manifest
        if is_same_run and folder.rights == self.folder.rights and are_unchanged(self.cache.stamps):
            return self
        return self.again(distrusts_cache=False)

    def read_manifest(self) -> Manifest:
        try:
            manifest = parse_manifest(self.folder.manifest)
        except ValueError as error:
            raise InputError(f"{self.location} is damaged ({FILE}: {error}): {rebuild()}") from None
        return manifest._replace(settings=with_files_at_hand(manifest.settings))

    def lacking_rules(self, problem: UnusableRules) -> InputError:
        return InputError(
            f"queries on {self.location} need the rules for words that mapper.py had when it was"
            f" built, but {problem}: restore them, or build it again: {self.rebuilding()}"
        )

    def damaged(self, error: Exception) -> InputError:
        if isinstance(error, NotInLayout) and REDUCER in self.manifest.settings.edited:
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
        manifest = self.manifest
        if with_text:
            manifest = manifest._replace(settings=manifest.settings._replace(store=True))
        return rebuilding(manifest, self.location, self.folder.is_local, with_positions)

    @property
    def has_positions(self) -> bool:
        settings = self.manifest.settings
        return settings.positions and bool(LAYOUTS[settings.layout].with_positions)

    @property
    def built_at(self) -> int:
        """It is in nanoseconds, and 0 if it is not known."""
        _, time = self.cache.stamps.get(f"{self.folder.path}/{FILE}", (0, 0))
        return time

    def count_documents(self) -> int:
        if self.manifest.settings.mapper:  # The job could count only the files that it gave it.
            return sum(segment.documents for segment in self.segments)
        return self.manifest.counters.get("DOCUMENTS", 0)

    def reader(self) -> LineReader:
        settings = without_edits(self.manifest.settings)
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
            f" order: build another with {launcher()} --layout jsonl"
        )

    def files(self) -> list[str]:
        """Return the paths inside the index of all that the cache is made of."""
        stored = [f"{FOLDER}/{name}" for name in self.manifest.store_files]
        return self.manifest.parts + stored

    def cache_key(self, of_files: Stamps) -> str:
        """It changes with a new run, a local file that is touched, and a remote one's rights."""
        stamps: list[object] = [*of_files.values(), self.folder.rights]
        settings = self.manifest.settings
        if self.manifest.fields:  # They are analysed here, so the rules are a part of the cache.
            is_unchecked = has_only_whole_checksum(settings)
            stamps.append(checksum_if_edited(MAPPER) if is_unchecked else None)
            if settings.stemmer:
                from invindex.analysis import snowball

                stamps.append(snowball.version())
        stamps += [LAYOUT, sys.byteorder]
        return f"cache-{self.manifest.run_id}-{zlib.crc32(repr(stamps).encode()):08x}"

    def open(self, distrusts: str) -> list[Segment]:
        folder = self.folder
        reader = self.reader()
        stamps = {}
        if folder.is_local:
            stamps = stamps_of(f"{folder.path}/{name}" for name in [FILE, *self.files()])
        self.cache = Cache(folder.path, stamps, self.cache_key(stamps))
        if self.cache.key != distrusts:
            segments = self.cache.find()
            if segments is not None:
                return segments
        from invindex.index.compiler import Compiler

        if self.manifest.fields:
            refuse_other_rules(self.manifest.settings)
        with ExitStack() as stack:
            stack.callback(self.on_progress, "")
            self.on_progress("building the cache: fetching the parts")
            local = folder.fetch(self.files(), stack)

            def write(connection: sqlite3.Connection, scratch: Callable[[], IO[bytes]]) -> None:
                compiler = Compiler(connection, scratch, self.on_progress)
                compiler.compile(self.manifest, reader, local)

            return self.cache.build(write)


def rebuilding(manifest: Manifest, location: str, is_here: bool, with_positions: bool) -> str:
    """Return the whole command that builds an index again, ready to paste."""
    import shlex

    from invindex import options
    from invindex.analysis.word_lists import read_lists

    settings = without_edits(manifest.settings)
    lists = manifest.lists
    if settings.tokens == WORDS_1:
        settings = settings._replace(tokens=WORDS)
    if settings.preset == "stems" and not settings.stopwords and lists.stopwords:
        settings = settings._replace(stop_list="lucene")  # Version 1 does not say so.
    if not lists.stopwords:
        settings = settings._replace(stop_list="none", stopwords=None)
    if with_positions:
        settings = settings._replace(positions=True, layout="jsonl")
    # A list whose file has gone or changed is spelled out. Version 1 does not name the file at all.
    on_disk = WordLists()
    with suppress(InputError):
        on_disk = read_lists(settings)
    spelled = []
    if is_local(settings.stopwords or "/") and set(on_disk.stopwords) != set(lists.stopwords):
        settings = settings._replace(stopwords=None)
        spelled = [f"--stopwords <(printf '%s\\n' {shlex.join(lists.stopwords)})"]
    words = [*build_command(), *options.as_arguments(settings, options.ALL_GROUPS), "--overwrite"]
    words += [f"--file={path}" for path in manifest.settings.rule_files]
    if len(manifest.parts) > 1:
        words.append(f"--reducers={len(manifest.parts)}")
    if is_here and is_local(manifest.root):
        words.append("--local")
    if is_here and not location.startswith((".", "/")):  # It could be taken for a path on HDFS.
        location = f"./{location}"
    return " ".join([shlex.join(words), *spelled, shlex.join([*manifest.inputs, location])])
