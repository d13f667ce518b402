"""Reads the stop list, and the list of --only-terms."""

from __future__ import annotations

import os
import re
from typing import Iterable

from invindex.errors import InputError
from invindex.inputs.decoding import read_utf8_lines
from invindex.scripts import FOLDER, STOPWORDS
from invindex.settings import Settings, WordLists

LUCENE_STOPWORDS = (
    "a an and are as at be but by for if in into is it no not of on or such that the their then"
    " there these they this to was will with"
)
COMMENT = re.compile(r"#\S*[ \t]+\S")


def stop_list_path(settings: Settings) -> str | None:
    """The file of stop words, unless there are none or a preset has its own."""
    if settings.stop_list in ("none", "lucene"):
        return None
    return settings.stopwords or os.path.join(FOLDER, STOPWORDS)


def read_lists(settings: Settings) -> WordLists:
    """Read the local files that the settings name."""
    return WordLists(read_stopwords(settings), read_only_terms(settings))


def read_stopwords(settings: Settings) -> tuple[str, ...]:
    if settings.stop_list == "lucene":
        return tuple(LUCENE_STOPWORDS.split())
    path = stop_list_path(settings)
    if not path:
        return ()
    words: set[str] = set()
    for line in read_list(path, "the stop list"):
        if not COMMENT.match(line):
            words.update(line.split())  # Under --tokens whitespace, a word can hold a comma.
            words.update(re.findall(r"[^\s,;]+", line))
    return tuple(sorted(words))


def read_only_terms(settings: Settings) -> tuple[str, ...] | None:
    if not settings.only_terms:
        return None
    lines = read_list(settings.only_terms, "--only-terms")
    terms = {" ".join(line.split()) for line in lines if line.strip()}
    if not terms:
        raise InputError(f"--only-terms {settings.only_terms} lists no term")
    return tuple(sorted(terms))


def read_list(path: str, what: str) -> list[str]:
    try:
        return read_utf8_lines(path)
    except OSError as error:
        raise InputError(f"cannot read {what} {path}: {error.strerror}") from None


def write_stop_list(path: str, words: Iterable[str]) -> None:
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(f"{word}\n" for word in words)
