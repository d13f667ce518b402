"""What --input xml and trec share: a record is an element, with paths into it and text."""

from __future__ import annotations

import re
from collections import deque
from functools import lru_cache, partial
from typing import Collection, Iterator, Sequence
from xml.etree.ElementTree import Element

from invindex.inputs.documents import Fields, kept_fields, label_of
from invindex.inputs.markup.html import INLINE, WITHIN_LINE, names, without_blank_lines
from invindex.inputs.records import Skip
from invindex.inputs.report import Report, Unreadable
from invindex.messages import listed
from invindex.settings import Settings

STEP = re.compile("(/*)([^/]+)")
MOST_ELEMENTS = 200_000  # This is for one record.
MOST_TAGS = 1000  # No more names of elements outside the records are remembered.
MOST_PATHS = 2000  # No more elements are looked at, to say what a record has.
# Within running text, these can stand inside a word. The last are those of JATS, TEI and DocBook.
INSIDE_WORDS = INLINE | names("italic bold sc underline hi emphasis")


def local_name(name: str) -> str:
    """Take off the prefix of its namespace."""
    return name.rpartition(":")[2]


def comparable(name: str) -> str:
    return local_name(name).casefold()


@lru_cache(None)
def steps_of(route: str) -> list[tuple[bool, str]]:
    """Each step has a name, and says whether that may be at any depth, as after //."""
    return [(len(slashes) > 1, comparable(name)) for slashes, name in STEP.findall(route)]


def elements_at(record: Element, route: str, is_loose: bool) -> list[Element]:
    """A route starts at the record. If nothing is there, a loose one may start at any depth."""
    steps = steps_of(route)
    found = follow([record], steps)
    if found or not is_loose:
        return found
    return follow(outermost([record], steps[0][1]), steps[1:])


def follow(elements: list[Element], steps: Sequence[tuple[bool, str]]) -> list[Element]:
    for is_at_any_depth, name in steps:
        children = [child for element in elements for child in element]
        if is_at_any_depth:
            elements = outermost(children, name)
        else:
            elements = [child for child in children if child.tag.casefold() == name]
    return elements


def outermost(elements: list[Element], name: str) -> list[Element]:
    found = []
    waiting = elements[::-1]
    while waiting:
        element = waiting.pop()
        if element.tag.casefold() == name:
            found.append(element)
        else:
            waiting += element[::-1]
    return found


def values_at(record: Element, path: str, is_loose: bool) -> list[str]:
    """A path is a/b for an element, and @a or a/@b for an attribute."""
    route, is_attribute, attribute = path.partition("@")
    elements = elements_at(record, route, is_loose)
    if not is_attribute:
        return list(map(text_of, elements))
    if route.endswith("//"):
        elements = [inner for element in elements for inner in element.iter()]
    values = []
    for element in elements:
        for name, value in element.items():
            if comparable(name) == comparable(attribute):
                values.append(value)
    return values


def where_it_occurs(record: Element, path: str) -> str:
    """Say where a record has the last step of a path that does not match."""
    last = path.rpartition("/")[2]
    if not last or not values_at(record, f"//{last}", is_loose=False):
        return ""
    places = (one for one in paths_in(record) if comparable(last) in one.casefold().split("/"))
    place = next(places, None)
    where = f"in {place}" if place else "further down"
    return f"'{last}' occurs {where}: give its path from the record, or //{last} for any depth"


def paths_in(record: Element) -> Iterator[str]:
    """Yield the paths that have a value, from the top down."""
    waiting = deque([("", record)])
    for _ in range(MOST_PATHS):
        if not waiting:
            return
        folder, element = waiting.popleft()
        if folder and (element.text or "").strip():
            yield folder[:-1]
        for name in element.attrib:
            yield f"{folder}@{local_name(name)}"
        waiting += [(f"{folder}{child.tag}/", child) for child in element]


def text_of(element: Element) -> str:
    """An element is a line of its own, unless it is a part of running text."""
    if not len(element):
        return without_blank_lines(element.text or "")
    pieces = []
    waiting: list[Element | str] = [element]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            pieces.append(item)
            continue
        pieces.append(item.text or "")
        if not len(item):
            continue
        is_prose = has_own_text(item)
        for child in item[::-1]:
            gap = gap_around(child) if is_prose else "\n"
            waiting += [child.tail or "", gap, child, gap]
    return without_blank_lines("".join(pieces))


def has_own_text(element: Element) -> bool:
    texts = [element.text, *[child.tail for child in element]]
    return bool("".join(filter(None, texts)).strip())


def gap_around(element: Element) -> str:
    name = element.tag.lower()
    if name in INSIDE_WORDS:
        return ""
    return " " if name in WITHIN_LINE else "\n"


def require_records(
    tags: Sequence[str], found: Collection[str], others: Collection[str], report: Report
) -> None:
    """A file must have one of the tags. Whether each is in some file is checked for the job."""
    labels = [label_of("--record", tag) for tag in tags]
    for tag, label in zip(tags, labels):
        report.lookups.note(label, comparable(tag) in found, report.file, lambda: others)
    if not found:
        has = f"its tags are {listed(others)}" if others else "it has no tags"
        raise Unreadable(f"{' '.join(labels)} matches nothing; {has}")


class Paths:
    """Finds what the options name in one record."""

    def __init__(self, record: Element, settings: Settings, report: Report) -> None:
        self.record = record
        self.settings = settings
        self.report = report
        # In SGML an end tag may be missing, so what is nested in what is partly a guess.
        self.is_loose = settings.input == "trec" or settings.has_early_rules

    def values(self, path: str) -> list[str]:
        return values_at(self.record, path, self.is_loose)

    def available(self) -> Iterator[str]:
        return paths_in(self.record)

    def advice(self, path: str) -> str:
        return where_it_occurs(self.record, path)

    def no_id(self, path: str) -> Skip:
        advice = self.advice(path) or f"it has {listed(self.available())}"
        return Skip(f"it has no id in '{path}'; see --id-field; {advice}")

    def chosen_text(self, line: int) -> str:
        """Return the text of each --text-field. Many real records lack one, such as an abstract."""
        report = self.report
        texts = []
        lacking = []
        for path in self.settings.text_field:
            values = self.values(path)
            label = label_of("--text-field", path)
            advise = partial(self.advice, path)
            report.lookups.note(label, bool(values), report.file, self.available, advise)
            texts += values
            if not values:
                lacking.append(path)
        if lacking:
            report.skip(report.here("MISSING_FIELDS", f"it has no text in '{lacking[0]}'", line))
        return "\n".join(texts)

    def fields(self, usual: Fields) -> Fields:
        if not self.settings.field:
            return usual
        return kept_fields(
            self.settings, self.report, self.values, self.available, usual, self.advice
        )
