"""Parses a JSON value on each line, or a file of values that span lines."""

from __future__ import annotations

import io
import json
import re
from functools import lru_cache
from itertools import chain, islice
from typing import Iterable, Iterator

from invindex.errors import InputError
from invindex.inputs.decoding import MAX_LINE
from invindex.inputs.documents import Source
from invindex.inputs.report import NeedsWholeFile

LIST_OF_RECORDS = r"\s*\[\s*(?=[\[{\]])"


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
