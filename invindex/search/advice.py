"""The whole command that builds an index again, ready to paste."""

from __future__ import annotations

import shlex
from contextlib import suppress

from invindex import options
from invindex.analysis.tokenizers import WORDS, WORDS_1
from invindex.analysis.word_lists import read_lists
from invindex.errors import InputError
from invindex.formats.metadata import Description
from invindex.inputs.locations import is_local
from invindex.scripts import build_command
from invindex.settings import WordLists, without_edits


def rebuilding(description: Description, location: str, is_here: bool, with_positions: bool) -> str:
    settings = without_edits(description.settings)
    lists = description.lists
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
    words += [f"--file={path}" for path in description.settings.rule_files]
    if len(description.parts) > 1:
        words.append(f"--reducers={len(description.parts)}")
    if is_here and is_local(description.root):
        words.append("--local")
    if is_here and not location.startswith((".", "/")):  # It could be taken for a path on HDFS.
        location = f"./{location}"
    return " ".join([shlex.join(words), *spelled, shlex.join([*description.inputs, location])])
