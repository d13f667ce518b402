"""--queries: a file of questions in, and a run in TREC's format out."""

from __future__ import annotations

import json
import math
import re
from itertools import chain, count

from invindex.errors import InputError
from invindex.inputs.decoding import read_utf8_lines
from invindex.inputs.delimited import unquoted
from invindex.messages import printable
from invindex.search.session import Hit


def read_queries(path: str) -> list[tuple[str, str]]:
    """Lines of an id, a tab and text, or BEIR's JSON objects."""
    queries: dict[str, str] = {}
    for number, line in enumerate(read_utf8_lines(path), 1):
        if query := as_query(line):
            name, text = query
            if name in queries:  # an evaluation would mix the results of the two
                raise InputError(f"{path}, line {number}: an earlier query has the id '{name}' too")
            queries[name] = text
        elif line.strip():
            expected = 'an id, a tab and text, or JSON with "_id" and "text"'
            raise InputError(f"{path}, line {number}: expected {expected}")
    return list(queries.items())


def as_query(line: str) -> tuple[str, str] | None:
    if not line.lstrip().startswith("{"):
        match = re.fullmatch(r" *(\S+) *\t(.*)", line)
        name = unquoted(match[1]) if match else ""
        return (name, match[2]) if match and name else None
    try:
        record = json.loads(line, parse_int=str)
    except (ValueError, RecursionError):
        return None
    name, text = record.get("_id", record.get("id")), record.get("text")
    return (name, text) if isinstance(name, str) and isinstance(text, str) and name else None


def as_field(text: str) -> str:
    return text if text.isprintable() and " " not in text else re.sub(r"\s", "%20", printable(text))


def trec_lines(query_id: str, hits: list[Hit]) -> str:
    """trec_eval orders by score, in single precision. So each score is put below the one before."""
    names, scores = [hit.doc for hit in hits], [hit.score for hit in hits]
    if as_field(joined := "".join(names)) != joined:
        names = list(map(as_field, names))
    step, ceiling = 1.5e-6 + 2.5e-7 * max(scores, default=0), math.inf
    for rank, score in enumerate(scores):
        if score > ceiling:
            scores[rank] = score = ceiling
        ceiling = score - step
    line = f"{as_field(query_id).replace('%', '%%')} Q0 %s %d %.6f invindex\n"
    return line * len(hits) % tuple(chain.from_iterable(zip(names, count(1), scores)))
