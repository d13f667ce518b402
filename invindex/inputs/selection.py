"""Which names are read: the one rule for folders, HDFS and archives."""

from __future__ import annotations

import os
import re

from invindex.inputs import globs
from invindex.scripts import mapper
from invindex.settings import Settings

COMPRESSED = (".gz", ".bz2", ".xz", ".deflate")
ARCHIVE = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz|zip)\Z", re.I)
SLASH = re.compile("/")
MAC_LITTER = re.compile(r"(^|/)(__MACOSX|\._[^/]*)\Z")  # never a document, even with --hidden


class Selection:
    def __init__(self, settings: Settings) -> None:
        self.hidden = settings.hidden
        self.included = globs.name_matcher(settings.include) if settings.include else None
        self.excluded = globs.name_matcher(settings.exclude) if settings.exclude else None
        self.converters = [
            (globs.name_matcher([glob]), command)
            for glob, _, command in (text.partition("=") for text in settings.convert)
        ]

    def converter(self, name: str) -> str | None:
        for glob, command in self.converters:
            if glob.search(name):
                return command
        return None

    def is_archive(self, name: str) -> bool:
        return bool(ARCHIVE.search(name)) and not self.converter(name)

    def is_packed(self, name: str) -> bool:
        """Whether the file's bytes are not yet its text."""
        is_compressed = name.lower().endswith(COMPRESSED)
        return is_compressed or bool(ARCHIVE.search(name) or self.converter(name))

    def why_omitted(self, name: str, is_folder: bool) -> str | None:
        """The counter of a name that is left out."""
        if mapper.is_hidden(name) and (not self.hidden or MAC_LITTER.search(name)):
            return "HIDDEN_FILES"
        if self.excluded and self.excluded.search(name):
            return "EXCLUDED_FILES"
        if self.included and not (is_folder or self.included.search(name) or self.is_archive(name)):
            return "EXCLUDED_FILES"
        return None


def folders_of(name: str, start: int = 0) -> list[str]:
    """The folders above a name, from the top, but those within its first `start` characters."""
    return [name[: slash.start()] for slash in SLASH.finditer(name, start)]


def suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()
