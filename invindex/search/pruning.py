"""Finds the few documents that can be among the best for a query of words side by side.

This is MaxScore, by Turtle and Flood. A term adds at most its idf to a score, for any k1 and b.
The terms are read from the rarest on. Once those that are left cannot lift a new document into the
top, they are only looked up in the documents that can still get there.
"""

from __future__ import annotations

import heapq
from collections import Counter
from itertools import accumulate
from typing import Collection

from invindex.search.rank.bm25 import Scorer, Scores, added
from invindex.search.rank.postings import Scope

# The sums here are not made in the order of the query, so their last digits may differ.
SLACK = 1 - 1e-9
# Going through so many scores takes about as long as scoring one posting.
REVIEW_COST = 8


def candidates(
    scorer: Scorer, terms: Counter[bytes], scope: Scope, top: int, floor: float
) -> Collection[int]:
    """Return at least those of the best `top` documents whose scores reach `floor`."""
    idf = scorer.idf
    most_added = {term: terms[term] * idf([term]) for term in terms if scorer.postings.has(term)}
    here = sorted(most_added, key=most_added.__getitem__)
    # Each says how much a term and all the commoner ones can add.
    bounds = list(accumulate(most_added[term] for term in here))

    sums: Scores = {}
    unreviewed = 0  # So many postings have come up since the floor was last raised.
    for term, bound in zip(reversed(here), reversed(bounds)):
        unreviewed += scorer.postings.df([term])
        if unreviewed * REVIEW_COST >= len(sums):
            floor = max(floor, least_of_best(sums.values(), top))
            if bound < floor * SLACK:
                sums = at_least(sums, floor * SLACK - bound)
            unreviewed = 0
        is_open = bound >= floor * SLACK
        if not (is_open or sums):
            break
        scores = scorer.term_scores(term, scope if is_open else scope.narrowed(sums))
        if terms[term] > 1:
            scores = {number: terms[term] * score for number, score in scores.items()}
        sums = added(sums, scores)
    return at_least(sums, max(floor, least_of_best(sums.values(), top)) * SLACK)


def least_of_best(scores: Collection[float], top: int) -> float:
    """Return the lowest score of the best `top`, or 0 if there are not so many."""
    if not 0 < top <= len(scores):
        return 0.0
    if len(scores) < 30 * top:  # Sorting runs in C, and the heap does not.
        return sorted(scores)[-top]
    return heapq.nlargest(top, scores)[-1]


def at_least(scores: Scores, least: float) -> Scores:
    return {number: score for number, score in scores.items() if score >= least}
