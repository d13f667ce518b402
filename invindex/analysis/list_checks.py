"""Names the entries of a stop list, or of --only-terms, that do not do what they seem to."""

from __future__ import annotations

import re

from invindex.analysis.analyzer import Analyzer
from invindex.messages import counted
from invindex.settings import Settings, WordLists

SHOWN = 10  # So many entries are named.


def notes_on_lists(settings: Settings, lists: WordLists) -> list[str]:
    analyzer = Analyzer(settings, lists._replace(only_terms=None))
    notes = []
    if not settings.token_pattern:
        notes += about_stop_words(lists.stopwords, analyzer)
    notes += about_only_terms(lists.only_terms or (), analyzer)
    return notes


def listed(entries: list[str], separator: str) -> str:
    more = f" and {len(entries) - SHOWN} more" if entries[SHOWN:] else ""
    return separator.join(entries[:SHOWN]) + more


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
