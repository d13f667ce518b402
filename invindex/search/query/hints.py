"""Says why a word of a query may have found nothing, and which term was probably meant."""

from __future__ import annotations

from collections import Counter
from string import ascii_lowercase
from typing import Iterator

from invindex.analysis.analyzer import Analyzer
from invindex.analysis.rules import is_unspaced
from invindex.index.segment import Segment
from invindex.index.shards import Shards
from invindex.search.query.nodes import Query
from invindex.search.query.terms import Words
from invindex.search.rank.postings import Vocabulary

MOST_SUGGESTIONS = 5  # No more of a query's missing words are looked into.
LONGEST_SUFFIX = 12  # A stemmer takes off fewer characters than this.
LEAST_LETTERS = 3  # A number or a shorter word is close to too many terms.
LONGEST_WORD = 40
LONG_WORD = 7  # A word of this many characters may have two typing errors, and a shorter word one.
MOST_SCANNED = 1_000_000  # After this many terms, no further segment is looked through.
WIDEST_CHARACTER = 4  # UTF-8 takes up to this many bytes for one.


def about_missing_words(vocabulary: Vocabulary, words: Words, shards: Shards) -> Iterator[str]:
    """Name the terms that are close to those of the last query's words that no document has."""
    missing = [choice.own for choice in vocabulary.missing() if choice.own]
    settings = words.analyzer.settings
    conditions = (index.manifest.settings.where for index in shards.indexes)
    condition = next(filter(None, conditions), None)
    for term in missing[:MOST_SUGGESTIONS]:
        word = words.as_typed.get(term, term.decode())
        if condition:
            yield f"--where '{condition}' may have left '{word}' out"
        if settings.mapper and settings.edited_rules:  # Its main() may have prepared the rules.
            yield f"the edited mapper.py may have made another term of '{word}'"
        if close := suggestion(word, term.decode(), shards.segments, words.analyzer):
            yield f"'{word}' is not in the index: did you mean '{close}'?"


def about_prefixes_of_stems(query: Query, vocabulary: Vocabulary, shards: Shards) -> Iterator[str]:
    """navigation is held as navig, which navigati* does not match."""
    for prefix in query.choices():
        if prefix.own is not None:
            continue
        typed = prefix.starts[0].decode("utf-8", "replace")
        for end in range(len(typed) - 1, max(1, len(typed) - LONGEST_SUFFIX), -1):
            stem = typed[:end].encode()
            if stem not in prefix.terms and shards.has_term(stem):
                yield (
                    f"this index holds stems, so {typed}* misses the words whose stem is shorter"
                    f" than that: try {typed[:end]}*"
                )
                break
        else:
            if not vocabulary.terms(prefix):
                yield f"this index holds stems, and none starts with {typed}"


def suggestion(word: str, term: str, segments: list[Segment], analyzer: Analyzer) -> str | None:
    """Return the closest term, and of those the one that most documents have."""
    if sum(map(str.isalpha, term)) < LEAST_LETTERS or len(word) > LONGEST_WORD:
        return None
    if not term.isascii() and is_unspaced(term):
        return None
    segments = largest(segments)
    for errors in (1, 2) if len(term) >= LONG_WORD else (1,):
        dfs = close_terms(term, errors, segments)
        if analyzer.stem and errors == 1:
            dfs |= stems_of_close_words(word, segments, analyzer)
        if dfs:
            return as_query(min(dfs, key=lambda close: (-dfs[close], close)), analyzer)
    return None


def largest(segments: list[Segment]) -> list[Segment]:
    chosen = []
    terms = 0
    for segment in sorted(segments, key=lambda segment: -segment.shape.terms.rows):
        if terms < MOST_SCANNED:
            chosen.append(segment)
            terms += segment.shape.terms.rows
    return chosen


def close_terms(term: str, errors: int, segments: list[Segment]) -> Counter[str]:
    """SQLite picks the terms that have an intact piece of it, which leaves few to compare."""
    step = (len(term) + 1) / (errors + 1)
    # A character is left out between two pieces, so that one swap cannot spoil both.
    pieces = [term[int(at * step) : int((at + 1) * step) - 1] for at in range(errors + 1)]
    size = len(term.encode())
    slack = errors * WIDEST_CHARACTER
    sizes = range(size - (errors if term.isascii() else slack), size + slack + 1)
    dfs: Counter[str] = Counter()
    for segment in segments:
        for other, df in segment.terms.containing([piece.encode() for piece in pieces], sizes):
            spelled = other.decode(errors="replace")
            if is_within(errors, term, spelled):
                dfs[spelled] += df
    return dfs


def is_within(errors: int, one: str, other: str) -> bool:
    """An error is a character that is missing, added, wrong, or swapped with the next."""
    if abs(len(one) - len(other)) > errors:
        return False
    if not errors or one == other:
        return one == other
    same = 0
    while one[same : same + 1] == other[same : same + 1]:
        same += 1
    one = one[same:]
    other = other[same:]
    rests = [(one[1:], other[1:]), (one[1:], other), (one, other[1:])]
    if one[:2] == other[1::-1]:
        rests.append((one[2:], other[2:]))
    return any(is_within(errors - 1, *rest) for rest in rests)


def stems_of_close_words(word: str, segments: list[Segment], analyzer: Analyzer) -> Counter[str]:
    """An error in a suffix keeps it from being taken off, so navigaton is far from navig."""
    word = analyzer.spell(word)
    close = set()
    for at in range(len(word)):
        before = word[:at]
        after = word[at + 1 :]
        close.update([before + after, before + after[:1] + word[at] + after[1:]])
        if 2 * at < len(word):  # Each word takes a look-up, and here errors seldom change the cut.
            continue
        for letter in {*ascii_lowercase, *word}:
            close.update([before + letter + after, before + letter + word[at:]])
    dfs: Counter[str] = Counter()
    for stem in set(map(analyzer.reduced, close)):
        if len(stem) < len(word) - 1:  # A longer one is close to the word itself.
            runs = (run for segment in segments for run in segment.terms.runs(stem.encode()))
            dfs[stem] = sum(run.df for run in runs)
    return +dfs


def as_query(term: str, analyzer: Analyzer) -> str:
    """The stem of a stem may be shorter still, and then only a prefix finds it."""
    last_word = term.split(" ")[-1]
    if analyzer.stem and analyzer.reduced(last_word) != last_word:
        return f"{term}*"
    return term
