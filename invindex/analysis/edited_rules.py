"""Notes which rules of mapper.py an index is built with, so that a query gets the same ones."""

from __future__ import annotations

import os
import zlib
from functools import lru_cache

from invindex.analysis.analyzer import LACKING, uses_to_term
from invindex.analysis.rules import UnusableRules
from invindex.analysis.tokenizers import has_default_words
from invindex.inputs.bytes.streams import blocks_of
from invindex.inputs.files.locations import shipped_files
from invindex.scripts import FOLDER, MAPPER, is_edited, read_script
from invindex.settings import Settings


def with_edited_rules(settings: Settings, files: tuple[str, ...]) -> Settings:
    """Fill in the three settings about them. `files` are those that the rules may read."""
    shipped = settings._replace(edited_rules=(), rule_files=(), mapper_checksum=None)
    if not is_edited(MAPPER):
        return shipped
    from invindex.script_fingerprints import IN_WORD, TO_TERM, WORDS, code_of, fingerprint, has_edit

    used = [WORDS, IN_WORD] if has_default_words(settings) else []
    if uses_to_term(settings):
        used.append(TO_TERM)
    edited = tuple(filter(has_edit, used))
    if not edited:
        return shipped
    if not code_of(TO_TERM, read_script(MAPPER)):
        return shipped._replace(edited_rules=edited, mapper_checksum=LACKING)
    sums = [*map(fingerprint, edited), *map(checksum_of_files, files)]
    checksum = f"{zlib.crc32(' '.join(sums).encode()):08x}"
    return settings._replace(edited_rules=edited, rule_files=files, mapper_checksum=checksum)


def checksum_of_files(top: str) -> str:
    sums = []
    for path in shipped_files(top):
        status = os.stat(path)
        sums.append(checksum_of_file(path, status.st_size, status.st_ctime_ns))
    return str(sums)


@lru_cache(1000)
def checksum_of_file(path: str, size: int, changed_at: int) -> int:
    """Each query asks for it, so the file is read again only when it has changed."""
    checksum = 0
    with open(path, "rb") as file:
        for block in blocks_of(file):
            checksum = zlib.crc32(block, checksum)
    return checksum


def with_files_at_hand(settings: Settings) -> Settings:
    """Someone else's index must not choose what runs, so their files must be beside mapper.py."""
    found = []
    for path in settings.rule_files:
        is_own = os.path.isabs(path) and os.path.exists(path)
        if not (is_own and os.stat(path).st_uid == os.geteuid()):
            path = f"{FOLDER}/{os.path.basename(path)}"
        found.append(path)
    return settings._replace(rule_files=tuple(found))


def has_only_whole_checksum(settings: Settings) -> bool:
    """An index from before release 0.9 does not say which part of mapper.py was edited."""
    return bool(settings.mapper_checksum) and not settings.edited_rules


def refuse_other_rules(settings: Settings) -> None:
    if settings.mapper_checksum == LACKING or has_only_whole_checksum(settings):
        return
    for path in settings.rule_files:
        if not os.path.exists(path):
            raise UnusableRules(f"they read {path}, which is missing")
    if with_edited_rules(settings, settings.rule_files) == settings:
        return
    if settings.rule_files:
        names = ", ".join(map(os.path.basename, settings.rule_files))
        raise UnusableRules(f"they have changed, or {names} has")
    raise UnusableRules("they have changed")
