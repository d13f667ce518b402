"""What --input xml and trec share: a record is an element, with paths into it and text."""

from __future__ import annotations

from collections import deque
from functools import partial
from typing import Collection, Iterator, Sequence
from xml.etree.ElementTree import Element

from invindex.inputs.fields import Fields, kept_fields, label_of
from invindex.inputs.markup import INLINE, WITHIN_LINE, names, without_blank_lines
from invindex.inputs.records import Skip
from invindex.inputs.report import Report, Unreadable
from invindex.messages import listed
from invindex.settings import Settings

MOST_ELEMENTS = 200_000  # A record may have so many.
MOST_TAGS = 1000  # So many names of elements outside the records are remembered.
MOST_PATHS = 2000  # So many elements are looked at, to say what a record has.
# Within running text, these can stand inside a word. The last are those of JATS, TEI and DocBook.
INSIDE_WORDS = INLINE | names("italic bold sc underline hi emphasis")


def local_name(name: str) -> str:
    """Take off the prefix of its namespace."""
    return name.rpartition(":")[2]


def comparable(name: str) -> str:
    return local_name(name).casefold()


def steps_of(path: str) -> list[str]:
    return [comparable(step) for step in path.split("/") if step]


def elements_at(record: Element, steps: Sequence[str]) -> list[Element]:
    """A path starts at the record. If nothing is there, it may start at any depth."""
    found = follow([record], steps)
    if found:
        return found
    return follow(outermost(record, steps[0]), steps[1:])


def follow(elements: list[Element], steps: Sequence[str]) -> list[Element]:
    for step in steps:
        elements = [child for one in elements for child in one if child.tag.casefold() == step]
    return elements


def outermost(record: Element, name: str) -> list[Element]:
    found = []
    waiting = [record]
    while waiting:
        element = waiting.pop()
        if element.tag.casefold() == name:
            found.append(element)
        else:
            waiting += element[::-1]
    return found


def values_at(record: Element, path: str) -> list[str]:
    """A path is a/b for an element, and @a or a/@b for an attribute."""
    route, is_attribute, attribute = path.partition("@")
    elements = elements_at(record, steps_of(route))
    if not is_attribute:
        return list(map(text_of, elements))
    values = []
    for element in elements:
        for name, value in element.items():
            if comparable(name) == comparable(attribute):
                values.append(value)
    return values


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


def require_record(is_found: bool, tag: str, others: Collection[str], report: Report) -> None:
    """--skip-unreadable skips a file without the record, so the job as a whole is checked too."""
    report.lookups.note(label_of("--record", tag), is_found, report.file, lambda: others)
    if not is_found:
        has = f"its tags are {listed(others)}" if others else "it has no tags"
        raise Unreadable(f"--record {tag} matches nothing; {has}")


def no_id(record: Element, path: str) -> Skip:
    return Skip(f"it has no id in '{path}'; see --id-field; it has {listed(paths_in(record))}")


def chosen_text(record: Element, line: int, settings: Settings, report: Report) -> str:
    """Return the text of each --text-field. Many real records lack one, such as an abstract."""
    texts = []
    lacking = []
    for path in settings.text_field:
        values = values_at(record, path)
        label = label_of("--text-field", path)
        report.lookups.note(label, bool(values), report.file, partial(paths_in, record))
        texts += values
        if not values:
            lacking.append(path)
    if lacking:
        report.skip(report.here("MISSING_FIELDS", f"it has no text in '{lacking[0]}'", line))
    return "\n".join(texts)


def fields_of(record: Element, usual: Fields, settings: Settings, report: Report) -> Fields:
    if not settings.field:
        return usual
    find = partial(values_at, record)
    return kept_fields(settings, report, find, partial(paths_in, record), usual)
