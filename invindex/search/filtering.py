"""Finds the documents of one segment that pass a filter of a query."""

from __future__ import annotations

from typing import Iterable, Iterator

from invindex.index.segment import Segment, term_prefix
from invindex.search.clauses import Choice, FieldRange, FieldWords, Filter, NameGlob, Phrase, Wanted
from invindex.search.postings import Postings, Scope
from invindex.search.vocabulary import Vocabulary, as_choice


def passing(clause: Filter, segment: Segment) -> bytearray:
    """Return a byte for each document, which is 1 if it passes."""
    if isinstance(clause, NameGlob):
        names = (name.decode("utf-8", "surrogateescape") for name in segment.all_names())
        return bytearray(map(bool, map(clause.pattern.match, names)))
    marks = bytearray(segment.documents)
    found = (
        with_words(clause, segment) if isinstance(clause, FieldWords) else in_range(clause, segment)
    )
    for numbers in found:
        for number in numbers:
            marks[number] = 1
    return marks


def in_range(clause: FieldRange, segment: Segment) -> Iterator[Iterable[int]]:
    for value_type, start, stop in clause.spans:
        yield from segment.between(clause.field, value_type, start, stop)


def with_words(clause: FieldWords, segment: Segment) -> Iterator[Iterable[int]]:
    prefix = term_prefix(clause.field)
    phrase = Phrase([(offset, in_field(wanted, prefix)) for offset, wanted in clause.placed])
    vocabulary = Vocabulary([segment.field_terms])
    vocabulary.look_up(phrase)
    postings = Postings(segment.field_terms, vocabulary.runs_in(segment.field_terms))
    placed = [(offset, vocabulary.terms(wanted)) for offset, wanted in phrase.placed]
    if len(placed) > 1:
        yield postings.of_phrase(placed, Scope(range(segment.documents)))
    else:
        yield from map(segment.field_terms.numbers, postings.runs(placed[0][1]))


def in_field(wanted: Wanted, prefix: bytes) -> Choice:
    terms, starts = as_choice(wanted)
    return Choice(tuple(prefix + term for term in terms), tuple(prefix + one for one in starts))
