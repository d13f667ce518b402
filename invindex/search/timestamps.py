"""Finds a date or a time inside an ISO 8601 timestamp, whose letters join its numbers.

The terms of 2025-06-09T08:30:00Z are 2025, 06, 09t08, 30 and 00z. So the first and the last term
of a typed date or time may be only a part of a term in the index.
"""

from __future__ import annotations

import re

from invindex.analysis.analyzer import Analyzer
from invindex.search.clauses import Choice

STARTS_WITH_TIME = r"\W*[Tt]?\d\d:\d"
HOUR = r"[Tt]?(\d\d)"
ENDS_WITH_DATE = r"(\d\d-\d\d|\d{4}[./]\d\d[./]\d\d|\d{8})[Tt]?\W?$"
ENDS_WITH_TIME = r"(\d\d:\d\d|\d[Tt]\d{2,6})([.,]\d{1,12})?\W?$"


def first_term(text: str, word: str, analyzer: Analyzer) -> Choice | None:
    """What the first word of a text stands for, if it is an hour."""
    hour = re.fullmatch(HOUR, word)
    if not hour or not re.match(STARTS_WITH_TIME, text):
        return None
    after_days = [f"{day:02}T{hour[1]}" for day in range(1, 32)]
    return Choice(tuple(sorted(set(map(analyzer.term, [word, f"T{hour[1]}", *after_days])))))


def last_term(text: str, word: str, analyzer: Analyzer) -> Choice | None:
    """What the last word of a text stands for, if it ends a date or a time."""
    if re.search(ENDS_WITH_DATE, text):
        before_time = analyzer.spell(word.rstrip("Tt") + "T")
        return Choice((analyzer.term(word),), (before_time.encode(),))
    if re.search(ENDS_WITH_TIME, text):
        return Choice((analyzer.term(word), analyzer.term(f"{word}Z")))
    return None
