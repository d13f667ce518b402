"""Finds the documents of one segment that pass a filter of a query."""

from __future__ import annotations

from typing import Iterable, Iterator

from invindex.index.details import Details, term_prefix
from invindex.index.segments import Segment
from invindex.search.clauses import Choice, FieldRange, FieldWords, Filter, NameGlob, Phrase, Wanted
from invindex.search.postings import Postings, Scope
from invindex.search.vocabulary import Vocabulary, as_choice


def passing(clause: Filter, segment: Segment) -> bytearray:
    """Return a byte for each document, which is 1 if it passes."""
    if isinstance(clause, NameGlob):
        names = (name.decode("utf-8", "surrogateescape") for name in segment.all_names())
        return bytearray(map(bool, map(clause.pattern.match, names)))
    marks = bytearray(segment.documents)
    if segment.details:
        if isinstance(clause, FieldWords):
            found = with_words(clause, segment.details)
        else:
            found = in_range(clause, Details(segment.details))
        for numbers in found:
            for number in numbers:
                marks[number] = 1
    return marks


def in_range(clause: FieldRange, details: Details) -> Iterator[Iterable[int]]:
    for value_type, start, stop in clause.spans:
        yield from details.between(clause.field, value_type, start, stop)


def with_words(clause: FieldWords, details: Segment) -> Iterator[Iterable[int]]:
    prefix = term_prefix(clause.field)
    phrase = Phrase([(offset, in_field(wanted, prefix)) for offset, wanted in clause.placed])
    vocabulary = Vocabulary([details])
    vocabulary.look_up(phrase)
    postings = Postings(details, vocabulary.runs_in(details))
    placed = [(offset, vocabulary.terms(wanted)) for offset, wanted in phrase.placed]
    if len(placed) > 1:
        yield postings.of_phrase(placed, Scope(range(details.documents)))
    else:
        yield from map(details.numbers, postings.runs(placed[0][1]))


def in_field(wanted: Wanted, prefix: bytes) -> Choice:
    terms, starts = as_choice(wanted)
    return Choice(tuple(prefix + term for term in terms), tuple(prefix + one for one in starts))
