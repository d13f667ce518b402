"""Reads the topic files of TREC and its relatives. The query is a topic's title."""

from __future__ import annotations

import re
from typing import Iterator
from xml.etree.ElementTree import Element

from invindex.errors import InputError
from invindex.inputs.corpora import elements
from invindex.inputs.corpora.sgml import SgmlRecords
from invindex.inputs.report import Report
from invindex.messages import listed

TOPIC = r"(?i)<(top|topic|doc)[\s>]"
IDS = ("num", "@number", "docno", "number", "identifier", "@id")
QUERIES = r"([a-z]{2}-)?title|query"  # CLEF puts a language before the tag.
# The judgements of "Number: 051" and "Number: MB051" have 51.
NUMBERED = r"(?i)\s*number\s*:\s*[a-z]*0*([0-9]+)\s*"
LABEL = r"(?i)^\s*(number|topic)\s*:"


def read_topics(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """Yield the line, the id and the query of each topic."""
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
            has = listed(elements.paths_in(topic)) or "neither"
            raise InputError(f"line {line}: a topic needs a <num> and a <title>, and it has {has}")
        yield line, name, " ".join(re.sub(LABEL, "", query).split())


def id_of(topic: Element) -> str:
    for path in IDS:
        for value in elements.values_at(topic, path, is_loose=True):
            if numbered := re.fullmatch(NUMBERED, value):
                return numbered[1]
            return re.sub(LABEL, "", value).strip()
    return ""


def query_of(topic: Element) -> str | None:
    for element in topic[:]:
        if re.fullmatch(QUERIES, element.tag):
            return elements.text_of(element)
    if not len(topic):
        return elements.text_of(topic) or None
    if topic.tag == "doc":  # Such a topic is written as a document is.
        for number in topic.iter("docno"):
            number.text = ""
        return elements.text_of(topic)
    return None
