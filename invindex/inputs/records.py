"""Lines and calls, and what every reader of records shares.

A reader yields a line number with the record's id and text, or with the reason why it has none.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Iterable, Iterator, NamedTuple, Tuple, Union

from invindex.inputs.report import Report, Source
from invindex.settings import Settings

PHONE = r'"?(\+?[0-9]+(?:-[0-9]+)*)"?'
CALL = rf"\s*{PHONE}(?:\s*[,;]\s*|\s+){PHONE}(?:[\s,;]|$)"


class Skip(NamedTuple):
    reason: str
    counter: str = "BAD_RECORDS"


Record = Tuple[int, Union[Tuple[str, str], Skip]]


def numbered(lines: Iterable[str], source: Source) -> Iterator[tuple[int, str]]:
    """The lines that are not blank."""
    return (
        line for line in enumerate(lines, source.line or 1) if line[1] and not line[1].isspace()
    )


@lru_cache(1024)
def label(field: str) -> str:
    """A field's name, however it was typed."""
    return re.sub(r"[\s_-]+", "", field).casefold()


def read_lines(lines: Iterable[str], source: Source, _: Settings, __: Report) -> Iterator[Record]:
    return ((number, ("line", line)) for number, line in numbered(lines, source))


def read_calls(lines: Iterable[str], source: Source, _: Settings, __: Report) -> Iterator[Record]:
    as_call = re.compile(CALL).match
    for number, line in numbered(lines, source):
        if call := as_call(line):
            yield number, (call[1], call[2])
        else:
            yield number, Skip("it does not start with two phone numbers", "LINESKIP")
