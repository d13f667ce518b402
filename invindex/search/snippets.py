"""Gives each result its snippet, from the stored text or else from the source."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter

from invindex.index.reader import Index
from invindex.index.segment import Segment
from invindex.inputs.decoding import LineTooLong, split_lines
from invindex.search.best_lines import Reading, look_for_best, paragraphs
from invindex.search.highlighting import Highlighter, Span
from invindex.search.patience import Patience
from invindex.search.query.nodes import Query
from invindex.search.rank.vocabulary import Vocabulary

SLOW_SHARE = 0.2  # A user who has waited for so much of the patience is told why.
MOST_LOOKED_UP = 50  # With more terms, the look-ups take longer than reading most texts.


def find_snippets(
    index: Index,
    documents: dict[bytes, tuple[Segment, int]],
    query: Query,
    vocabulary: Vocabulary,
    notes: list[str],
    patience: Patience,
) -> dict[bytes, tuple[str, tuple[Span, ...]]]:
    """`documents` has the segment and the number of each. `notes` gets why some have none."""
    manifest = index.manifest
    highlighter = Highlighter(manifest, query, vocabulary)
    if not (highlighter.terms or highlighter.has_filter):
        return {}
    readings = {name: Reading(attainable(*place, highlighter)) for name, place in documents.items()}
    if manifest.settings.store:
        for name, place in documents.items():
            read_stored(*place, readings[name], highlighter, patience)
    else:
        from invindex.search.source_snippets import STORE_ADVICE, read_source

        prints = {name: segment.fingerprint(at) for name, (segment, at) in documents.items()}
        read_source(index, prints, readings, highlighter, patience)
        if patience.has_used(SLOW_SHARE) and not patience.is_over():
            notes.append(f"snippets are slow, since they are read from the source; {STORE_ADVICE}")
    reasons = Counter(reading.problem for reading in readings.values() if reading.problem)
    notes += [f"{count} without a snippet: {reason}" for reason, count in reasons.items()]
    return {
        name: highlighter.cut_out(reading.line)
        for name, reading in readings.items()
        if reading.line and not reading.problem
    }


def attainable(segment: Segment, number: int, highlighter: Highlighter) -> int:
    """Count the query's words and phrases whose terms a document has, so reading can stop early."""
    # The words of an n-gram are no terms of the index.
    if highlighter.settings.ngram > 1 or len(highlighter.terms) > MOST_LOOKED_UP:
        return len(highlighter.phrases)
    found = {term for term in highlighter.terms if has_posting(segment, number, term)}
    return len(highlighter.possible_with(found))


def has_posting(segment: Segment, number: int, term: bytes) -> bool:
    for run in segment.terms.runs(term):
        if run.first <= number <= run.last:
            numbers = segment.terms.numbers(run)
            if numbers[bisect_left(numbers, number)] == number:
                return True
    return False


def read_stored(
    segment: Segment, number: int, reading: Reading, highlighter: Highlighter, patience: Patience
) -> None:
    try:
        for lines in paragraphs(split_lines(segment.stored_text(number))):
            look_for_best(lines, reading, highlighter)
            if reading.is_best():
                break
            if patience.is_over():
                if not reading.line:
                    reading.problem = "looking through their text takes too long"
                break
    except LineTooLong as error:
        reading.problem = str(error)
