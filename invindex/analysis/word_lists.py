"""Reads and checks the stop list, and that of --only-terms. Either may be a job's output."""

from __future__ import annotations

import json
import os
import re
from typing import Iterable, Iterator

from invindex.analysis.analyzer import Analyzer
from invindex.errors import InputError
from invindex.inputs.bytes.text import read_utf8_lines
from invindex.inputs.files.locations import parts_in
from invindex.messages import counted
from invindex.scripts import FOLDER, STOPWORDS
from invindex.settings import Settings, WordLists

LUCENE_STOPWORDS = (
    "a an and are as at be but by for if in into is it no not of on or such that the their then"
    " there these they this to was will with"
)
COMMENT = re.compile(r"#\S*\s+\S")
JSON_TERM = re.compile(r'\{"term": ("(?:[^"\\]|\\.)*"), "df": ')
# A stop list is a table of counts if most of its lines have one of these forms.
TABLES_OF_COUNTS = (r"\s*([^\s,;]+?):?[\s,;]+\d+[\s,;]*", r"\s*\d+\s+(\S+)\s*")

ENTRIES_SHOWN = 10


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
    for file, lines in read_list(path, "the stop list").items():
        lines = [line for line in lines if not COMMENT.match(line)]
        if settings.stopwords:  # stopwords.txt must be read as mapper.py reads it.
            lines = without_column_of_counts(lines)
        for key in keys_of(lines, file):
            if is_part(file) and len(key.split()) > 1:
                raise InputError(
                    f"{file} has more than a word before a tab ({key[:60]!r}): for a stop list,"
                    " run that job with --layout counts"
                )
            words.update(key.split())  # Under --tokens whitespace, a word can hold a comma.
            words.update(re.findall(r"[^\s,;]+", key))
    return tuple(sorted(words))


def is_part(path: str) -> bool:
    return bool(re.match(r"part-(\w-)?\d", os.path.basename(path)))


def without_column_of_counts(lines: list[str]) -> list[str]:
    rows = list(filter(str.strip, lines))
    for form in TABLES_OF_COUNTS:
        matches = [re.fullmatch(form, row) for row in rows]
        words = [match[1] for match in matches if match]
        if 2 * len(words) > len(rows) and not all(map(str.isdecimal, words)):
            return words + [row for row, match in zip(rows, matches) if not match]
    return lines


def keys_of(lines: list[str], path: str) -> Iterator[str]:
    """A job writes a word, a tab and its counts. In another file, a tab may separate words."""
    is_from_job = is_part(path)
    for line in lines:
        key, *values = line.split("\t")
        if term := JSON_TERM.match(line):
            yield json.loads(term[1], strict=False)
        elif is_from_job or (len(values) == 1 and re.search("[0-9]", values[0])):
            yield key
        else:
            yield line


def read_only_terms(settings: Settings) -> tuple[str, ...] | None:
    if not settings.only_terms:
        return None
    terms: set[str] = set()
    for file, lines in read_list(settings.only_terms, "--only-terms").items():
        terms.update(" ".join(key.split()) for key in keys_of(lines, file) if key.strip())
    if not terms:
        raise InputError(f"--only-terms {settings.only_terms} lists no term")
    return tuple(sorted(terms))


def read_list(path: str, what: str) -> dict[str, list[str]]:
    """Return the lines of each file."""
    try:
        files = parts_in(path) if os.path.isdir(path) else [path]
        return {file: read_utf8_lines(file) for file in files}
    except OSError as error:
        raise InputError(f"cannot read {what} {path}: {error.strerror}") from None


def write_list(path: str, words: Iterable[str]) -> None:
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(f"{word}\n" for word in words)


# ---- Entries that do not do what they seem to ----


def notes_on_lists(settings: Settings, lists: WordLists) -> list[str]:
    analyzer = Analyzer(settings, lists._replace(only_terms=None))
    notes = []
    if not settings.token_pattern:
        notes += about_stop_words(lists.stopwords, analyzer)
    notes += about_only_terms(lists.only_terms or (), analyzer)
    return notes


def listed(entries: list[str], separator: str) -> str:
    more = f" and {len(entries) - ENTRIES_SHOWN} more" if entries[ENTRIES_SHOWN:] else ""
    return separator.join(entries[:ENTRIES_SHOWN]) + more


def words_of(entry: str, analyzer: Analyzer) -> list[str]:
    """Two characters of a script without spaces are also one word: their pair."""
    words = [slot.word for slot in analyzer.slots(entry)]
    if len(words) == 2 and re.match(analyzer.tokenizer.pair, entry):
        return ["".join(words)]
    return words


def about_stop_words(entries: tuple[str, ...], analyzer: Analyzer) -> list[str]:
    """Name the entries that are never one word here, such as don't."""
    useless = []
    for entry in entries:
        if re.search("[,;]", entry):  # Its parts are entries too.
            continue
        words = words_of(entry, analyzer)
        if words and (len(words) > 1 or analyzer.lower(words[0]) not in analyzer.stopwords):
            useless.append(entry)
    if not useless:
        return []
    pieces = " ".join(words_of(useless[0], analyzer))
    return [
        f"these stop words can never match, as {useless[0]} is read as '{pieces}':"
        f" {listed(useless, ' ')}. List their pieces too, or see --delete and --token-pattern"
    ]


def about_only_terms(entries: tuple[str, ...], analyzer: Analyzer) -> list[str]:
    """New York is two terms, and C++ is the term c."""
    size = analyzer.settings.ngram
    never = []
    changed = []
    for entry in entries:
        words = words_of(entry, analyzer)
        kept = [word for word in words if analyzer.term(word)]
        typed = "".join(analyzer.plain(entry).split())
        if len(kept) != size:
            read = counted(len(kept), "word") if kept else "left out"
            never.append(f"'{entry}' ({read})")
        elif len(analyzer.lower("".join(words).replace(" ", ""))) < len(analyzer.lower(typed)):
            changed.append(f"'{entry}' (read as '{' '.join(kept)}')")
    advice = "See --token-pattern, --ngram and --no-stopwords"
    notes = []
    if never:
        notes.append(
            f"these entries of --only-terms can never match: {listed(never, ', ')}. {advice}"
        )
    if changed:
        notes.append(
            f"these entries of --only-terms lose characters: {listed(changed, ', ')}."
            " See --token-pattern"
        )
    return notes
