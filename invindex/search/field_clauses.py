"""Reads what follows a field in a query: words, a range, or a glob of names."""

from __future__ import annotations

import fnmatch
import re

from invindex.analysis.analyzer import field_analyzer
from invindex.errors import InputError
from invindex.index.segment import Segment
from invindex.index.values import NUMBERS, TEXTS, TYPES, as_key
from invindex.inputs import globs
from invindex.search.clauses import FieldWords, Filter, NameGlob, Phrase
from invindex.search.query_words import WordError, Words
from invindex.search.ranges import as_range
from invindex.settings import NAME_FIELD

RANGE = r"(?s)((?:(?!\.\.).)*)\.\.(?!\.)(.*)"


class FieldClauses:
    def __init__(self, words: Words, segments: list[Segment]) -> None:
        self.words = Words(field_analyzer(words.analyzer.settings), lambda term: True, None)
        self.words.notes = words.notes
        self.segments = segments

    def clause(self, field: str, operator: str, value: str, is_quoted: bool) -> Filter:
        if field == NAME_FIELD:
            return name_glob(value)
        types = self.types_of(field)
        if operator != ":":
            bounds = [(operator, value)]
        elif types == {NUMBERS} and as_key(value)[0] == NUMBERS:  # As a word, 2 is also in -2.5.
            bounds = [(">=", value), ("<=", value)]
        else:
            bounds = [] if is_quoted else ends_of_range(value)
        if not bounds:
            return self.field_words(field, value, is_quoted)
        clause = as_range(field, bounds, types)
        compared = [value_type for value_type, _, _ in clause.spans]
        if types.difference(compared):
            self.words.notes.append(
                f"some values of '{field}' are not {' or '.join(compared)}, so this range cannot"
                " match them"
            )
        return clause

    def field_words(self, field: str, value: str, is_quoted: bool) -> FieldWords:
        phrase = self.words.typed(value, is_quoted, is_bare=False)
        if not isinstance(phrase, Phrase):  # Without this clause, the query would match much more.
            raise WordError(f"'{value}' holds no word to look for in '{field}'; try a range")
        return FieldWords(field, tuple(phrase.placed))

    def types_of(self, field: str) -> set[str]:
        return {one for one in TYPES if any(own.value_chunks(field, one) for own in self.segments)}


def ends_of_range(value: str) -> list[tuple[str, str]]:
    """Only a number or a date may lack the other end, since ../a and wait.. are text."""
    found = re.fullmatch(RANGE, value)
    ends = [end.strip('"') for end in found.groups()] if found else []
    bounds = [(operator, end) for operator, end in zip([">=", "<="], ends) if end]
    if len(bounds) == 1 and as_key(bounds[0][1])[0] == TEXTS:
        return []
    return bounds


def name_glob(glob: str) -> NameGlob:
    """A name may be an id or an address, so a * also matches a slash."""
    try:
        choices = [fnmatch.translate(one) for one in globs.alternatives(glob)]
        return NameGlob(re.compile("|".join(choices)))
    except (InputError, re.error) as error:
        raise WordError(f"this glob cannot be used: {error}") from None
