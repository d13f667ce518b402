"""Gives each result its snippet, from the stored text or else from the source."""

from __future__ import annotations

from collections import Counter
from typing import Callable

from invindex.cache.details import Details
from invindex.cache.segments import Segment
from invindex.formats.metadata import Description
from invindex.inputs.decoding import LineTooLong, split_lines
from invindex.search.best_lines import Reading, look_for_best, paragraphs
from invindex.search.clauses import Query, Wanted
from invindex.search.highlighting import Highlighter, Span
from invindex.search.patience import Patience


def find_snippets(
    description: Description,
    documents: dict[bytes, tuple[Segment, int]],
    query: Query,
    terms: Callable[[Wanted], list[bytes]],
    notes: list[str],
    patience: Patience,
) -> dict[bytes, tuple[str, tuple[Span, ...]]]:
    """`documents` has the segment and the number of each. `notes` gets why some have none."""
    highlighter = Highlighter(description, query, terms)
    if not (highlighter.terms or highlighter.has_filter):
        return {}
    if description.settings.store:
        readings = {
            name: read_stored(*place, highlighter, patience) for name, place in documents.items()
        }
    else:
        from invindex.search.source_snippets import read_source

        prints = {name: segment.fingerprint(at) for name, (segment, at) in documents.items()}
        readings = read_source(description, prints, highlighter, patience)
    reasons = Counter(reading.problem for reading in readings.values() if reading.problem)
    notes += [f"{count} without a snippet: {reason}" for reason, count in reasons.items()]
    return {
        name: highlighter.cut_out(reading.line)
        for name, reading in readings.items()
        if reading.line and not reading.problem
    }


def read_stored(
    segment: Segment, number: int, highlighter: Highlighter, patience: Patience
) -> Reading:
    reading = Reading()
    text = Details(segment.details).text(number) if segment.details else []
    try:
        for lines in paragraphs(split_lines(text)):
            look_for_best(lines, reading, highlighter)
            if reading.is_best(highlighter):
                break
            if patience.is_over():
                if not reading.line:
                    reading.problem = "looking through their text takes too long"
                break
    except LineTooLong as error:
        reading.problem = str(error)
    return reading
