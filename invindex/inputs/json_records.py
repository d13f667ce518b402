"""--input jsonl: a JSON value on each line, or a file of values that span lines."""

from __future__ import annotations

import io
import json
import re
from itertools import chain, islice
from typing import Iterable, Iterator

from invindex.inputs.records import MAX_LINE, Record, Skip, label, numbered
from invindex.inputs.report import NeedsWholeFile, Report, Source
from invindex.scripts import InputError
from invindex.settings import Settings

BODIES = ("contents", "text")
# Escapes can spell what no text file holds. The mapper's mark for a bad byte, U+DFFF, stays.
NOT_TEXT = "[\0\ud800-\udffe]"
LIST_OF_RECORDS = r"\s*\[\s*(?=[\[{\]])"


class Number(str):
    """A number, as it was written."""


DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, strict=False)


def read(
    lines: Iterable[str], source: Source, settings: Settings, report: Report
) -> Iterator[Record]:
    previous, on_this_line = 0, 0
    seen_fields: set[str] = set()
    for number, value in values(lines, source):
        on_this_line = on_this_line + 1 if number == previous else 1
        previous = number
        if not isinstance(value, (dict, list)):
            yield number, Skip("it is not a JSON object; --input jsonl needs one on each line")
            continue
        name = field(value, settings.id_field or "id")
        fields = settings.text_field or default_fields(value)
        texts = [as_text(field(value, one)) for one in fields]
        is_unnamed = name is None and not settings.id_field and isinstance(value, dict)
        if is_unnamed and not settings.text_field and fields == ("title",):  # a line of a log
            fields, texts = (), ["\n".join(leaves(value))]
        present = [text for text in texts if text is not None]
        if not (isinstance(name, str) or is_unnamed):
            yield number, Skip(f"it has no id in '{settings.id_field or 'id'}'; see --id-field")
            continue
        if not present or fields == ("title",) != settings.text_field:
            wanted = " or ".join(settings.text_field or BODIES)
            yield number, Skip(f"it has no text in '{wanted}'; see --text-field")
            continue
        if is_unnamed:
            if not source.line:
                raise NeedsWholeFile("naming a record by its line")
            name = f"{source.name}:{number}" + (f"#{on_this_line}" if on_this_line > 1 else "")
            report.counters["NAMED_BY_LINE"] += 1
        if settings.text_field and len(present) < len(texts):
            missing = fields[texts.index(None)]
            yield number, Skip(f"it has no text in '{missing}'", "MISSING_FIELDS")
        if isinstance(value, dict) and fields and not settings.text_field:
            name_other_text(value, fields, settings, seen_fields, report)
        yield number, (str(name), re.sub(NOT_TEXT, " ", "\n".join(present)).replace("\r", "\n"))


def default_fields(record: object) -> tuple[str, ...]:
    """The title, and the first body that has any text."""
    bodies = [name for name in BODIES if as_text(field(record, name)) is not None]
    return ("title", *([name for name in bodies if field(record, name)] or bodies)[:1])


def name_other_text(
    record: dict[str, object],
    fields: tuple[str, ...],
    settings: Settings,
    seen: set[str],
    report: Report,
) -> None:
    for key in sorted(record.keys() - seen):
        is_used = label(key) in (*fields, label(settings.id_field or "id"))
        has_text = any(leaf and not isinstance(leaf, Number) for leaf in leaves(record[key]))
        if has_text and not is_used:
            report.hint(f"the text in '{key[:80]}' is not indexed; see --text-field")
        if (has_text or is_used) and len(seen) < 1000:
            seen.add(key)


def field(value: object, path: str) -> object:
    """What a name, a number from 1, or a path of them with dots between picks from a value."""
    if isinstance(value, dict):
        if path in value:
            return value[path]
        for key in value:
            if label(key[:200]) == label(path):
                return value[key]
    elif isinstance(value, list):
        step, _, rest = path.partition(".")
        if not step.isdecimal():  # the field of every item
            return [found for item in value if (found := field(item, path)) is not None] or None
        if not rest:
            return value[int(step) - 1] if 0 < int(step) <= len(value) else None
    step, _, rest = path.partition(".")
    return field(field(value, step), rest) if rest and value else None


def as_text(value: object) -> str | None:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return value if isinstance(value, str) else None


def leaves(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, (dict, list)):
            waiting += reversed(list(value.values()) if isinstance(value, dict) else value)


def parse(text: str) -> object:
    try:
        return DECODER.decode(text)
    except (ValueError, RecursionError):
        return None


def values(lines: Iterable[str], source: Source) -> Iterator[tuple[int, object]]:
    """Each record with the line on which it starts. One that does not parse is None."""
    filled = numbered(lines, source)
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
    text, previous = io.StringIO(), 1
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
    filled, opening = re.compile(r"[^\s,]"), re.compile(LIST_OF_RECORDS)
    at, counted, is_in_array = 0, 0, False
    while start := filled.search(text, at):
        at = start.start()
        if not is_in_array and (array := opening.match(text, at)):
            at, is_in_array = array.end(), True
        elif is_in_array and text[at] == "]":
            at, is_in_array = at + 1, False
        else:
            line, counted = line + text.count("\n", counted, at), at
            try:
                value, at = DECODER.raw_decode(text, at)
            except (ValueError, RecursionError) as error:
                reason = getattr(error, "msg", "it is nested too deep")
                raise InputError(f"the JSON value from line {line} is broken: {reason}") from None
            yield line, value
    if is_in_array:
        raise InputError("its JSON array is never closed: is the file cut off?")
