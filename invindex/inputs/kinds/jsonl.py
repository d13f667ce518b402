"""--input jsonl: the id and the text of each JSON value."""

from __future__ import annotations

import io
import json
import re
import shlex
from collections import deque
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Iterable, Iterator

from invindex.errors import InputError
from invindex.inputs.bytes.text import MAX_LINE
from invindex.inputs.documents import NO_FIELDS, Fields, Source, kept_fields
from invindex.inputs.kinds.kind import RecordKind, Splits
from invindex.inputs.records import (
    ID_LABELS,
    LONGEST_LABEL,
    Content,
    Record,
    Skip,
    filled_lines,
    label,
)
from invindex.inputs.report import NeedsWholeFile, Report
from invindex.messages import listed
from invindex.settings import Settings

NEARLY_ALL = 0.9
MOST_KEYS = 1000  # No more keys of a file's records are remembered.
PASSAGE_ID = "pid"  # In MS MARCO, this names a passage, and docid the page that it is from.
ID_KEYS = (*ID_LABELS, PASSAGE_ID)
BODIES = ("contents", "text")
# Escapes can spell what no text file holds. The mapper's mark for a bad byte, U+DFFF, stays.
NOT_TEXT = "[\0\ud800-\udffe]"

LIST_OF_RECORDS = r"\s*\[\s*(?=[\[{\]])"


class Jsonl(RecordKind):
    splits = Splits.IF_RECORDS_ARE_LINES

    def parse(self, source: Source, settings: Settings, report: Report) -> Iterator[Record]:
        reader = RecordReader(source, settings, report)
        for number, value in values(filled_lines(source, settings, report), source):
            try:
                records = reader.records(number, value)
            except RecursionError:
                records = [Skip("it is nested too deep")]
            del value  # Otherwise two large records would be held at once.
            for record in records:
                yield number, record
        if reader.count == 1 and reader.first_list and source.whole:
            path, is_all_of_it = reader.first_list
            if is_all_of_it:
                raise InputError(wrapping(path))
            report.hint(f"a JSON file is one document; maybe {wrapping(path)}")


class RecordReader:
    """Finds the id and the text in each value of one file."""

    def __init__(self, source: Source, settings: Settings, report: Report) -> None:
        self.source = source
        self.settings = settings
        self.report = report
        self.fixed_id_field = fixed_id_field(settings)
        self.count = 0
        self.line = 0
        self.on_this_line = 0
        self.seen_fields: set[str] = set()
        # If the first value holds a list of objects, this has the list's path, and whether the list
        # has nearly all the text.
        self.first_list: tuple[str, bool] | None = None

    def records(self, line: int, value: object) -> list[Content]:
        """The value's record, and the reasons why it or some of it is left out."""
        settings = self.settings
        self.count += 1
        self.on_this_line = self.on_this_line + 1 if line == self.line else 1
        self.line = line
        if isinstance(value, dict) and (record := self.plain_record(value)):
            return [record]
        if not isinstance(value, (dict, list)):
            return [Skip("it is not a JSON object; --input jsonl needs one on each line")]
        id_field = id_field_of(value, self.fixed_id_field)
        name = unwrapped(field(value, id_field))
        is_unnamed = name is None and not settings.id_field and isinstance(value, dict)
        if not (isinstance(name, str) or is_unnamed):
            return [refusal(value, f"it has no id in '{id_field}'; see --id-field")]
        fields = settings.text_field or default_fields(value)
        has_body = bool(settings.text_field) or fields != ("title",)
        if is_unnamed and not has_body:
            return [self.log_record(value)]
        if isinstance(value, dict) and not has_body and id_field not in ("id", settings.id_field):
            rest = {key: inner for key, inner in value.items() if label(key) not in ID_KEYS}
            return [(str(name), as_plain_text(leaves(rest)), self.fields_of(value))]

        texts = [as_text(field(value, one)) for one in fields]
        present = [text for text in texts if text is not None]
        if not present or not (has_body or lacks_only_body(value, settings)):
            wanted = " or ".join(settings.text_field or BODIES)
            return [refusal(value, f"it has no text in '{wanted}'; see --text-field")]
        found: list[Content] = []
        if settings.text_field and len(present) < len(texts):
            found.append(Skip(f"it has no text in '{fields[texts.index(None)]}'", "MISSING_FIELDS"))
        if isinstance(value, dict) and not settings.text_field:
            name_other_text(value, fields, settings, self.seen_fields, self.report)
        name = self.name_by_line() if is_unnamed else str(name)
        found.append((name, as_plain_text(present), self.fields_of(value)))
        return found

    def plain_record(self, value: dict[str, object]) -> Content | None:
        """Read a record whose id and texts are strings of its own, with no search for them."""
        settings = self.settings
        keys = plain_keys(tuple(value), self.fixed_id_field, settings.text_field)
        if not keys:
            return None
        picked = []
        for key in keys:
            found = value[key]
            if not isinstance(found, str):
                return None
            picked.append(found)
        if not settings.text_field and not self.seen_fields.issuperset(value):
            name_other_text(value, default_fields(value), settings, self.seen_fields, self.report)
        return str(picked[0]), as_plain_text(picked[1:]), self.fields_of(value)

    def log_record(self, value: object) -> Content:
        """An object with no id and no body is a line of a log, and all its values are text."""
        path, inner = list_of_objects(value)
        if inner and is_record(inner[0]):
            return Skip(wrapping(path))
        text = as_plain_text(leaves(value))
        if inner and self.count == 1:
            is_all_of_it = len(as_plain_text(leaves(inner))) > NEARLY_ALL * len(text)
            self.first_list = path, is_all_of_it
        return self.name_by_line(), text, self.fields_of(value)

    def fields_of(self, value: object) -> Fields:
        if not self.settings.field:
            return NO_FIELDS

        def values_at(path: str) -> Iterator[str]:
            return leaves(field(value, path), with_booleans=True)

        return kept_fields(self.settings, self.report, values_at, partial(paths_in, value))

    def name_by_line(self) -> str:
        if not self.source.line:
            raise NeedsWholeFile("naming a record by its line")
        self.report.counters["NAMED_BY_LINE"] += 1
        name = f"{self.source.name}:{self.line}"
        return f"{name}#{self.on_this_line}" if self.on_this_line > 1 else name


def fixed_id_field(settings: Settings) -> str | None:
    return settings.id_field or ("id" if settings.has_early_rules else None)


def id_field_of(record: object, fixed: str | None) -> str:
    """Unless it is fixed, it is the first of the usual names that the record has a value for."""
    if fixed or not isinstance(record, dict):
        return fixed or "id"
    for name in usual_ids_among(tuple(record)):
        if isinstance(unwrapped(field(record, name)), str):
            return name
    return "id"


@lru_cache(64)
def usual_ids_among(keys: tuple[str, ...]) -> list[str]:
    labels = {label(key[:LONGEST_LABEL]) for key in keys}
    names = [name for name in ID_LABELS if name in labels]
    if PASSAGE_ID in labels and "docid" in labels:
        names.insert(names.index("docid"), PASSAGE_ID)
    return names


@lru_cache(64)
def plain_keys(
    keys: tuple[str, ...], id_field: str | None, text_field: tuple[str, ...]
) -> list[str]:
    """Return the keys of the id and of the texts, if a record's keys alone say which they are."""
    own_names = {key: key for key in keys}
    paths = text_field
    if not paths:
        paths = tuple(path for path in ("title", *BODIES) if field(own_names, path))
        if sum(body in paths for body in BODIES) != 1:
            return []
    found = [field(own_names, path) for path in (id_field_of(own_names, id_field), *paths)]
    if None in found:
        return []
    return list(map(str, found))


def as_plain_text(texts: Iterable[str]) -> str:
    text = "\n".join(texts)
    if text.isprintable():
        return text
    return re.sub(NOT_TEXT, " ", text).replace("\r", "\n")


def unwrapped(value: object) -> object:
    """MongoDB writes an id as {"$oid": "aa01"} or {"$numberLong": "7"}."""
    if isinstance(value, dict) and len(value) == 1:
        ((key, inner),) = value.items()
        if key.startswith("$"):
            return unwrapped(inner)
    return value


def lacks_only_body(record: object, settings: Settings) -> bool:
    """Whether a record with a title has a body of null, or no other field that could be one."""
    if not isinstance(record, dict):
        return False
    labels = {label(key[:LONGEST_LABEL]): value for key, value in record.items()}
    if any(body in labels and labels[body] is None for body in BODIES):
        return True
    used = ("title", label(settings.id_field or "id"))
    return not any(has_text(value) for key, value in labels.items() if key not in used)


def is_record(value: object) -> bool:
    return field(value, "id") is not None and default_fields(value) != ("title",)


def list_of_objects(value: object) -> tuple[str, list[object]]:
    """Find the nearest one inside an object, as in {"data": [...]}, with its path for jq."""
    waiting = deque([("", value)])
    while waiting:
        path, value = waiting.popleft()
        if path and isinstance(value, list) and value and isinstance(value[0], dict):
            return path, value
        if isinstance(value, dict):
            for key, inner in value.items():
                if isinstance(inner, (dict, list)):
                    step = key if key.isidentifier() and key.isascii() else json.dumps(key)
                    waiting.append((f"{path}.{step}", inner))
    return "", []


def wrapping(path: str) -> str:
    command = shlex.join(["jq", "-c", f"{path}[]"])
    return f"its records are in a list inside one object: put each on a line, as `{command}` does"


def refusal(value: object, reason: str) -> Skip:
    path, inner = list_of_objects(value)
    if inner:
        reason += f"; or maybe {wrapping(path)}"
    if isinstance(value, dict) and value:
        reason += f"; it has {listed(value)}"
    return Skip(reason)


def paths_in(record: object) -> Iterator[str]:
    """Yield the path of each value in a record, from the top down."""
    waiting = deque([("", record)])
    for _ in range(MOST_KEYS):
        if not waiting:
            return
        path, value = waiting.popleft()
        if isinstance(value, dict):
            waiting += [(f"{path}.{key}", inner) for key, inner in islice(value.items(), MOST_KEYS)]
        elif isinstance(value, list) and not path:
            waiting += [(f".{n}", inner) for n, inner in enumerate(value[:MOST_KEYS], 1)]
        elif isinstance(value, list) and value:
            waiting.append((path, value[0]))
        elif value is not None and value != []:
            yield path[1:]


def has_text(value: object) -> bool:
    return any(leaf and not isinstance(leaf, Number) for leaf in leaves(value))


def default_fields(record: object) -> tuple[str, ...]:
    """The title, and the first body that has any text."""
    bodies = [name for name in BODIES if as_text(field(record, name)) is not None]
    filled = [name for name in bodies if field(record, name)]
    return ("title", *(filled or bodies)[:1])


def name_other_text(
    record: dict[str, object],
    fields: tuple[str, ...],
    settings: Settings,
    seen: set[str],
    report: Report,
) -> None:
    used = (*fields, label(id_field_of(record, settings.id_field)))
    for key in sorted(record.keys() - seen):
        is_used = label(key) in used
        is_text = has_text(record[key])
        if is_text and not is_used:
            report.hint(f"the text in '{key[:80]}' is not indexed; see --text-field")
        if (is_text or is_used) and len(seen) < MOST_KEYS:
            seen.add(key)


def field(value: object, path: str) -> object:
    """What a name, a number from 1, or a path of them with dots between picks from a value."""
    if isinstance(value, dict):
        if path in value:
            return value[path]
        for key in value:
            if label(key[:LONGEST_LABEL]) == label(path):
                return value[key]
    elif isinstance(value, list):
        step, _, rest = path.partition(".")
        if not step.isdecimal():  # A name picks that field of every item.
            of_items = [field(item, path) for item in value]
            return [found for found in of_items if found is not None] or None
        if not rest:
            return value[int(step) - 1] if 0 < int(step) <= len(value) else None
    step, _, rest = path.partition(".")
    return field(field(value, step), rest) if rest and value else None


def as_text(value: object) -> str | None:
    """A list may hold further lists, such as the sentences of each paragraph."""
    if not isinstance(value, list):
        return value if isinstance(value, str) else None
    texts = [as_text(item) for item in value if item is not None]
    return None if None in texts else "\n".join(map(str, texts))


def leaves(value: object, with_booleans: bool = False) -> Iterator[str]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, bool) and with_booleans:
            yield json.dumps(value)
        elif isinstance(value, dict):
            waiting += reversed(value.values())
        elif isinstance(value, list):
            waiting += reversed(value)


# ---- A JSON value on each line, or a file of values that span lines ----


class Number(str):
    """A number, as it was written."""

    __slots__ = ()


as_number = lru_cache(1 << 16)(Number)  # A long array then holds each small number only once.
DECODER = json.JSONDecoder(parse_int=as_number, parse_float=as_number, strict=False)


def parse(text: str) -> object:
    text = text.strip(" \t\n\r")
    try:
        # decode() would add a third to the time of a short record.
        value, end = DECODER.raw_decode(text)
    except (ValueError, RecursionError):
        return None
    return value if end == len(text) else None


def values(filled: Iterator[tuple[int, str]], source: Source) -> Iterator[tuple[int, object]]:
    """Yield each record with the line on which it starts. One that does not parse is None."""
    top = list(islice(filled, 2))
    if top and not source.start and spans_lines([line for _, line in top]):
        if not source.whole:
            raise NeedsWholeFile("JSON that spans lines")
        yield from in_text(whole_text(chain(top, filled)), 1)
        return
    for number, line in chain(top, filled):
        if line[0] != "{" and re.match(LIST_OF_RECORDS, line):
            yield from in_text(line, number)
        else:
            yield number, parse(line)


def spans_lines(top: list[str]) -> bool:
    """Whether the first value goes on. If the next line stands alone, it was only cut off."""
    if len(top) < 2 or top[0].lstrip()[0] not in "[{" or parse(top[0]) is not None:
        return False
    return top[0].strip() == "[" or not isinstance(parse(top[1]), (dict, list))


def whole_text(lines: Iterable[tuple[int, str]]) -> str:
    text = io.StringIO()
    previous = 1
    for number, line in lines:
        text.write("\n" * (number - previous) + line)
        previous = number
        if text.tell() > MAX_LINE:
            raise InputError(
                f"its JSON spans lines and has over {MAX_LINE:,} characters, the limit for that:"
                " put each record on a line of its own, as `jq -c '.[]'` does"
            )
    return text.getvalue()


def in_text(text: str, line: int) -> Iterator[tuple[int, object]]:
    """The values of a text, or the items of its arrays of records."""
    filled = re.compile(r"[^\s,]")
    opening = re.compile(LIST_OF_RECORDS)
    at = 0
    counted = 0
    is_in_array = False
    while start := filled.search(text, at):
        at = start.start()
        if not is_in_array and (array := opening.match(text, at)):
            at = array.end()
            is_in_array = True
        elif is_in_array and text[at] == "]":
            at += 1
            is_in_array = False
        else:
            line += text.count("\n", counted, at)
            counted = at
            try:
                value, at = DECODER.raw_decode(text, at)
            except (ValueError, RecursionError) as error:
                reason = getattr(error, "msg", "it is nested too deep")
                raise InputError(f"the JSON value from line {line} is broken: {reason}") from None
            yield line, value
            del value
    if is_in_array:
        raise InputError("its JSON array is never closed: is the file cut off?")
