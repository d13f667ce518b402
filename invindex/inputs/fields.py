"""--field: the values that are kept with a document. Each kind has its own way to find a path."""

from __future__ import annotations

import shlex
from functools import lru_cache, partial
from types import MappingProxyType
from typing import Callable, Iterable, Iterator, Mapping, NamedTuple, Sequence

from invindex.inputs.decoding import MAX_LINE, LineTooLong
from invindex.inputs.patterns import compiled
from invindex.inputs.report import Report
from invindex.settings import Settings

Fields = Mapping[str, Sequence[str]]  # A field may have several values, as a list of authors has.
NO_FIELDS: Fields = MappingProxyType({})


class Field(NamedTuple):
    name: str
    path: str
    label: str  # Messages call it by this.


@lru_cache(None)
def as_fields(typed: tuple[str, ...]) -> list[Field]:
    """Read the values of --field."""
    fields = []
    for text in typed:
        name, has_path, path = text.partition("=")
        fields.append(Field(name, path if has_path else name, label_of("--field", text)))
    return fields


@lru_cache(None)
def label_of(option: str, value: str) -> str:
    return f"{option} {shlex.quote(value)}"


def kept_fields(
    settings: Settings,
    report: Report,
    values_at: Callable[[str], Iterable[str]],
    available: Callable[[], Iterable[str]],
    usual: Fields = NO_FIELDS,
    advise: Callable[[str], str] = lambda path: "",
) -> Fields:
    """Return a record's fields: the usual ones of its kind, and those of --field."""
    found = dict(usual)
    for field in as_fields(settings.field):
        values = list(values_at(field.path))
        report.lookups.note(
            field.label, bool(values), report.file, available, partial(advise, field.path)
        )
        if field.name != field.name.casefold():
            found.pop(field.name.casefold(), None)
        found[field.name] = values
    return found


class PatternFields:
    """In plain text, a field is the first group of the first match within a line."""

    def __init__(self, settings: Settings, report: Report) -> None:
        self.report = report
        self.missing = as_fields(settings.field)
        self.found: dict[str, list[str]] = {}

    def look_in(self, line: str) -> None:
        for field in self.missing:
            match = compiled("--field", field.path).search(line)
            value = match[1] if match else None
            self.report.lookups.note(field.label, bool(value), self.report.file)
            if value:
                self.found[field.name] = [value]
        self.missing = [field for field in self.missing if field.name not in self.found]

    def watch(self, text: Iterable[str]) -> Iterator[str]:
        """Pass a text on. Its fields are known once all of it has been read."""
        unfinished = ""
        for block in text:
            if self.missing:
                *lines, unfinished = (unfinished + block).split("\n")
                if len(unfinished) > MAX_LINE:
                    raise LineTooLong
                for line in lines:
                    self.look_in(line)
            yield block
        self.look_in(unfinished)
