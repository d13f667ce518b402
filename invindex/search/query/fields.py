"""The clauses of a query on a field or on doc: their nodes, and how each is read."""

from __future__ import annotations

import fnmatch
import math
import re
from itertools import compress
from typing import Any, Iterable, Iterator, NamedTuple

from invindex.analysis.analyzer import field_analyzer
from invindex.errors import InputError
from invindex.index.segment import Segment, term_prefix
from invindex.index.values import DATES, NUMBERS, TEXTS, TYPES, as_key
from invindex.inputs.files import globs
from invindex.search.query.nodes import Filter, Phrase
from invindex.search.query.terms import STARS, WordError, Words
from invindex.search.rank.postings import Choice, Postings, Scope, Vocabulary
from invindex.settings import NAME_FIELD

RANGE = r"(?s)((?:(?!\.\.).)*)\.\.(?!\.)(.*)"

LAST = "\U0010ffff"  # A prefix with this after it comes after every text that starts so.
YEAR = r"[0-9]{4}"
EXAMPLES = {NUMBERS: "numbers, such as 10 or 2.5", DATES: "dates, such as 1993-04 or 1993-04-20"}


class FieldWords(Filter):
    def __init__(self, field: str, phrase: Phrase) -> None:
        prefix = term_prefix(field)
        placed = []
        for offset, choice in phrase.placed:
            terms = tuple(prefix + term for term in choice.terms)
            placed.append((offset, Choice(terms, tuple(prefix + one for one in choice.starts))))
        self.phrase = Phrase(placed)

    def passing(self, segment: Segment) -> Iterable[Iterable[int]]:
        dictionary = segment.field_terms
        vocabulary = Vocabulary([dictionary])
        vocabulary.look_up(self.phrase.choices())
        postings = Postings(dictionary, vocabulary.runs_in(dictionary))
        placed = self.phrase.placed_terms(vocabulary)
        if len(placed) > 1:
            return [postings.of_phrase(placed, Scope(range(segment.documents)))]
        return map(dictionary.numbers, postings.runs(placed[0][1]))


class FieldRange(Filter):
    def __init__(self, field: str, spans: dict[str, tuple[Any, Any]]) -> None:
        """Each type of value has the first that matches, and the first after it that does not."""
        self.field = field
        self.spans = spans

    def passing(self, segment: Segment) -> Iterator[Iterable[int]]:
        for value_type, (start, stop) in self.spans.items():
            yield from segment.between(self.field, value_type, start, stop)


class HasField(Filter):
    def __init__(self, field: str) -> None:
        self.field = field

    def passing(self, segment: Segment) -> Iterator[Iterable[int]]:
        for value_type in TYPES:
            for chunk in range(segment.value_chunks(self.field, value_type)):
                _, numbers = segment.values(self.field, value_type, chunk)
                yield numbers


class NameGlob(Filter):
    def __init__(self, glob: str) -> None:
        """A name may be an id or an address, so a * also matches a slash."""
        try:
            self.pattern = re.compile("|".join(map(fnmatch.translate, globs.alternatives(glob))))
        except (InputError, re.error) as error:
            raise WordError(f"this glob cannot be used: {error}") from None

    def passing(self, segment: Segment) -> Iterable[Iterable[int]]:
        names = (name.decode("utf-8", "surrogateescape") for name in segment.all_names())
        return [compress(range(segment.documents), map(self.pattern.match, names))]


class FieldParser:
    def __init__(self, words: Words, segments: list[Segment]) -> None:
        self.words = Words(field_analyzer(words.analyzer.settings), lambda term: True, None)
        self.words.notes = words.notes
        self.segments = segments

    def clause(self, field: str, operator: str, value: str, is_quoted: bool) -> Filter:
        if field == NAME_FIELD:
            return NameGlob(value)
        if operator == ":" and value in STARS and not is_quoted:
            return HasField(field)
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
        if types.difference(clause.spans):
            self.words.notes.append(
                f"some values of '{field}' are not {' or '.join(clause.spans)}, so this range"
                " cannot match them"
            )
        return clause

    def field_words(self, field: str, value: str, is_quoted: bool) -> FieldWords:
        phrase = self.words.typed(value, is_quoted, is_bare=False)
        if not phrase:  # Without this clause, the query would match much more.
            raise WordError(f"'{value}' holds no word to look for in '{field}'; try a range")
        return FieldWords(field, phrase)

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


# ---- Ranges, such as date:1993-04..1993-05 or score>10 ----


class After(NamedTuple):
    """It stands between a number and every larger one. Bisection asks only what is below it."""

    number: float

    def __gt__(self, other: Any) -> bool:
        return bool(self.number >= other)


def as_range(field: str, bounds: list[tuple[str, str]], types: set[str]) -> FieldRange:
    """A bound is an operator and a value. The index has values of these types in the field."""
    readings = [readings_of(value) for _, value in bounds]
    if all(value_type != TEXTS for reading in readings for value_type in reading):
        possible = set(readings[0]).intersection(*readings)
    else:  # One end is a text, so the other is compared as one too.
        readings = [{TEXTS: value} for _, value in bounds]
        possible = {TEXTS}
    if not possible:
        raise WordError("one end of this range is a number, and the other a date")
    if types and types.isdisjoint(possible):
        held = [EXAMPLES[value_type] for value_type in EXAMPLES if value_type in types]
        raise WordError(
            f"'{field}' holds {' and '.join(held) or 'neither numbers nor dates like 1993-04-20'},"
            " so this range cannot match"
        )
    spans = {}
    for value_type in sorted(possible):
        start, stop = (-math.inf, After(math.inf)) if value_type == NUMBERS else ("", LAST)
        for (operator, _), reading in zip(bounds, readings):
            key = reading[value_type]
            if operator in (">", "<="):
                key = just_after(key, value_type)
            if operator.startswith(">"):
                start = key
            else:
                stop = key
        spans[value_type] = (start, stop)
    return FieldRange(field, spans)


def readings_of(value: str) -> dict[str, Any]:
    value_type, key = as_key(value)
    if re.fullmatch(YEAR, value):
        return {NUMBERS: key, DATES: value}
    return {value_type: key}


def just_after(key: Any, value_type: str) -> Any:
    if value_type == NUMBERS:
        return After(key)
    # A shorter date covers all of its period.
    return key + (LAST if value_type == DATES else "\0")
