"""--queries: a file of questions in, and a run in TREC's format out."""

from __future__ import annotations

import json
import re
from itertools import chain, count
from typing import TYPE_CHECKING, Iterator

from invindex.errors import InputError
from invindex.inputs.bytes.text import read_utf8_lines
from invindex.inputs.kinds.delimited import unquoted
from invindex.inputs.report import Report
from invindex.messages import listed, printable
from invindex.search.session import Hit

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# The Web and Million Query tracks have wt09-1:TEXT and 1:PRIORITY:TEXT, and both are judged as 1.
WITH_COLON = r"(?:wt\d\d-)?([\w-]*\d):(?:\d:)?(.*)"
LEAST_WRITTEN_STEP = 1.5e-6  # A smaller one could be lost in six decimals.
LEAST_RELATIVE_STEP = 2.5e-7  # A smaller one could be lost in single precision.

TOPIC = r"(?i)<(top|topic|doc)[\s>]"
IDS = ("num", "@number", "docno", "number", "identifier", "@id")
QUERIES = r"([a-z]{2}-)?title|query"  # CLEF puts a language before the tag.
# The judgements of "Number: 051" and "Number: MB051" have 51.
NUMBERED = r"(?i)\s*number\s*:\s*[a-z]*0*([0-9]+)\s*"
LABEL = r"(?i)^\s*(number|topic)\s*:"


def read_queries(path: str) -> list[tuple[str, str]]:
    """Read TREC's topics, lines of an id, a tab or a colon, and text, or BEIR's JSON objects."""
    lines = read_utf8_lines(path)
    if re.match(r"\s*<(?:[?!]|[\w-]+[\s>])", "\n".join(lines[:100])):
        found = read_topics(lines)
    else:
        found = queries_in_lines(lines)
    queries: dict[str, str] = {}
    try:
        for number, name, text in found:
            if name in queries:  # An evaluation would mix the results of the two.
                raise InputError(f"line {number}: an earlier query has the id '{name}' too")
            queries[name] = text
    except InputError as error:
        raise InputError(f"{path}, {error}") from None
    if not queries:
        raise InputError(f"{path} has no query")
    return list(queries.items())


def queries_in_lines(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    for number, line in enumerate(lines, 1):
        if query := as_query(line):
            yield (number, *query)
        elif line.strip():
            expected = 'an id, a tab and text, JSON with "_id" and "text", or TREC topics'
            raise InputError(f"line {number}: expected {expected}")


def as_query(line: str) -> tuple[str, str] | None:
    if not line.lstrip().startswith("{"):
        match = re.fullmatch(r" *(\S+) *\t(.*)", line) or re.fullmatch(WITH_COLON, line)
        name = unquoted(match[1]) if match else ""
        return (name, match[2]) if match and name else None
    try:
        record = json.loads(line, parse_int=str)
    except (ValueError, RecursionError):
        return None
    name = record.get("_id", record.get("id"))
    text = record.get("text")
    return (name, text) if isinstance(name, str) and isinstance(text, str) and name else None


def as_field(text: str) -> str:
    if text.isprintable() and " " not in text:
        return text
    return re.sub(r"\s", "%20", printable(text))


def trec_lines(query_id: str, hits: list[Hit]) -> str:
    """A run has a thousand lines for each query, so the names are checked and written at once."""
    names = [hit.doc for hit in hits]
    all_names = "".join(names)
    if as_field(all_names) != all_names:
        names = list(map(as_field, names))
    line = f"{as_field(query_id).replace('%', '%%')} Q0 %s %d %.6f invindex\n"
    rows = zip(names, count(1), falling_scores(hits))
    return line * len(hits) % tuple(chain.from_iterable(rows))


def falling_scores(hits: list[Hit]) -> list[float]:
    """trec_eval orders by score, in single precision. So each score is put below the one before."""
    scores = [hit.score for hit in hits]
    step = LEAST_WRITTEN_STEP + LEAST_RELATIVE_STEP * max(scores, default=0)
    for rank in range(1, len(scores)):
        ceiling = scores[rank - 1] - step
        if scores[rank] > ceiling:
            scores[rank] = ceiling
    return scores


# ---- Topics. A file of lines does not wait for their parser to be imported. ----


def read_topics(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """Yield the line, the id and the title of each topic of TREC or of its relatives."""
    from invindex.inputs.markup.elements import paths_in
    from invindex.inputs.markup.sgml import SgmlRecords

    text = "\n".join(lines)
    first = re.search(TOPIC, text)
    if not first:
        raise InputError("line 1: it has tags, but no <top>, <topic> or <DOC>")
    # Old topics close few of their tags, so each name counts as one.
    tags = set(re.findall(r"<([\w.-]+)>", text.lower()))
    for line, topic in SgmlRecords([first[1]], tags, 1, Report()).read([text]):
        name = id_of(topic)
        query = query_of(topic)
        if not name or query is None:
            has = listed(paths_in(topic)) or "neither"
            raise InputError(f"line {line}: a topic needs a <num> and a <title>, and it has {has}")
        yield line, name, " ".join(re.sub(LABEL, "", query).split())


def id_of(topic: Element) -> str:
    from invindex.inputs.markup.elements import values_at

    for path in IDS:
        for value in values_at(topic, path, is_loose=True):
            if numbered := re.fullmatch(NUMBERED, value):
                return numbered[1]
            return re.sub(LABEL, "", value).strip()
    return ""


def query_of(topic: Element) -> str | None:
    from invindex.inputs.markup.elements import text_of

    for element in topic[:]:
        if re.fullmatch(QUERIES, element.tag):
            return text_of(element)
    if not len(topic):
        return text_of(topic) or None
    if topic.tag == "doc":  # Such a topic is written as a document is.
        for number in topic.iter("docno"):
            number.text = ""
        return text_of(topic)
    return None
