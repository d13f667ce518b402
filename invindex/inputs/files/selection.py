"""Which names are read: the one rule for folders, HDFS and archives."""

from __future__ import annotations

import re
import shlex
import unicodedata
from typing import Callable, Iterable, NamedTuple

from invindex.inputs.bytes.compression import has_compressed_name, unpacked_name
from invindex.inputs.files import globs
from invindex.inputs.files.locations import is_hidden
from invindex.settings import Settings

TAR = re.compile(r"\.(tar(\.(gz|bz2|xz|zst))?|tgz|tbz2?|txz|tzst)\Z", re.I)
ARCHIVE = re.compile(rf"{TAR.pattern}|\.(zip|wacz)\Z", re.I)
SLASH = re.compile("/")
# These are never documents, even with --hidden.
MAC_LITTER = re.compile(r"(^|/)(__MACOSX|\._[^/]*)\Z")


class Rule(NamedTuple):
    """One use of --include, --exclude or --convert."""

    option: str
    glob: str
    command: str
    matcher: re.Pattern[str]

    @property
    def label(self) -> str:
        return f"--{self.option} {shlex.quote(self.glob)}"


def rules_of(settings: Settings) -> list[Rule]:
    rules = []
    for option in ("include", "exclude"):
        for glob in getattr(settings, option):
            rules.append(Rule(option, glob, "", globs.name_matcher(glob)))
    for text in settings.convert:
        glob, _, command = text.partition("=")
        rules.append(Rule("convert", glob, command, globs.name_matcher(glob)))
    return rules


class Selection:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.rules = rules_of(settings)
        self.matched: set[str] = set()  # A name has matched the rules with these labels.
        # Each typed rule has the labels of all its readings here.
        self.readings = {rule.label: {rule.label} for rule in self.rules}

    def add_readings(self, as_names: Callable[[str], list[str]]) -> None:
        """A glob may be a path, as INPUT is. Add what it then means for names, as further rules."""
        for rule in self.rules[:]:
            for glob in as_names(rule.glob):
                added = rule._replace(glob=glob, matcher=globs.name_matcher(glob))
                self.readings[rule.label].add(added.label)
                if added not in self.rules:
                    self.rules.insert(self.rules.index(rule), added)
        self.settings = self.settings._replace(
            include=tuple(rule.glob for rule in self.rules if rule.option == "include"),
            exclude=tuple(rule.glob for rule in self.rules if rule.option == "exclude"),
            convert=tuple(
                f"{rule.glob}={rule.command}" for rule in self.rules if rule.option == "convert"
            ),
        )

    def unmatched(self, matched_elsewhere: Iterable[str] = ()) -> list[str]:
        """A line for each typed glob that no name has matched."""
        matched = self.matched.union(matched_elsewhere)
        unused = [typed for typed, labels in self.readings.items() if matched.isdisjoint(labels)]
        return [f"{label} matched no file or folder" for label in unused]

    def converter(self, name: str) -> str | None:
        for rule in self.rules:
            if rule.option == "convert" and rule.matcher.search(unicodedata.normalize("NFC", name)):
                return rule.command
        return None

    def is_archive(self, name: str) -> bool:
        return bool(ARCHIVE.search(name)) and not self.converter(name)

    def is_packed(self, name: str) -> bool:
        """Whether the name says that the file's bytes are not yet its text."""
        return has_compressed_name(name) or bool(ARCHIVE.search(name) or self.converter(name))

    def why_omitted(self, name: str, is_folder: bool) -> str | None:
        """The counter of a name that is left out."""
        options = self.matching_options(name, is_folder)
        if is_hidden(name) and (not self.settings.hidden or MAC_LITTER.search(name)):
            return "HIDDEN_FILES"
        if "exclude" in options:
            return "EXCLUDED_FILES"
        if not self.settings.include or "include" in options:
            return None
        may_hold_match = is_folder or self.is_archive(name)
        return None if may_hold_match else "EXCLUDED_FILES"

    def matching_options(self, name: str, is_folder: bool) -> set[str]:
        """A compressed file also goes by the name that it has when it is unpacked."""
        if not self.rules:
            return set()
        spellings = [unicodedata.normalize("NFC", name)]
        while not is_folder and has_compressed_name(spellings[-1]):
            spellings.append(unpacked_name(spellings[-1]))
        rules = [rule for rule in self.rules if any(map(rule.matcher.search, spellings))]
        self.matched.update(rule.label for rule in rules)
        return {rule.option for rule in rules}


def folders_of(name: str, start: int = 0) -> list[str]:
    """The folders above a name, from the top, but those within its first `start` characters."""
    return [name[: slash.start()] for slash in SLASH.finditer(name, start)]
