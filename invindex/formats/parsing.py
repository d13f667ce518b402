"""Reads a line of any layout or template back into its fields, where that can be done."""

from __future__ import annotations

import json
import re
from string import Formatter
from typing import Dict, NamedTuple, Union

from invindex.errors import InputError
from invindex.formats.layouts import LINE_FIELDS, POSTING_FIELDS, Layout, fields_of

Value = Union[str, int, float]
Fields = Dict[str, Value]

EXAMPLES = {**LINE_FIELDS, **POSTING_FIELDS}
FRACTION = r"[-+]?(?:\d[\d,_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?%?"
JSON_STRING = r'"(?:[^"\\]|\\.)*"'


class Entry(NamedTuple):
    """What one line says about one term."""

    term: str
    fields: Fields
    postings: list[Fields]


class Template:
    def __init__(self, option: str, text: str, is_json: bool, then: str = "") -> None:
        """`then` is a pattern for what must follow."""
        self.names: list[str] = []
        self.is_json = is_json
        pattern, previous, previous_spec = "", None, ""
        for literal, name, spec, conversion in Formatter().parse(text):
            pattern += re.escape(literal)
            if name is None:
                previous = None
                continue
            is_marked = literal or (is_json and {previous, name} & {"term", "doc"})
            if previous and not is_marked and not re.match(r".?[<>]?[1-9]", spec or previous_spec):
                raise cannot(f"nothing stands between {{{previous}}} and {{{name}}} in {option}")
            if conversion or re.search("[bcnoxX]$", spec or ""):
                raise cannot(f"{{{name}}} has a format in {option} that it cannot undo")
            pattern += self.field_pattern(name, spec or "")
            self.names.append(name)
            previous, previous_spec = name, spec or ""
        self.pattern = re.compile(pattern + then, re.S)

    def field_pattern(self, name: str, spec: str) -> str:
        example = EXAMPLES[name]
        if name == "postings":
            own = ".*"
        elif name == "positions":
            own = r"\d+(?:, ?\d+)*" if self.is_json else r"\d+(?:,\d+)*"
        elif isinstance(example, str):
            own = JSON_STRING if self.is_json else ".+?"
        elif isinstance(example, int) and not re.search("[eEfFgG%,_]", spec):
            own = r"\+?\d+"
        else:
            own = FRACTION if re.search("[,_]", spec) else FRACTION.replace(r"[\d,_]", r"\d")
        width = re.match(r"(?:(.)?[<>^=])?[-+ ]?#?0?(\d*)", spec, re.S)
        padding = f"{re.escape(width[1] or ' ')}*" if width and width[2] else ""
        return f"{padding}({own}){padding}"

    def values(self, match: re.Match[str]) -> Fields | None:
        found: Fields = {}
        for name, text in zip(self.names, match.groups()):
            value = self.value(name, text)
            if found.setdefault(name, value) != value:
                return None
        return found

    def value(self, name: str, text: str) -> Value:
        if not isinstance(EXAMPLES[name], str):
            digits = re.sub("[,_%]", "", text)
            return (
                int(digits)
                if isinstance(EXAMPLES[name], int) and digits.isdigit()
                else float(digits)
            )
        if self.is_json and name in ("term", "doc"):
            return str(json.loads(text, strict=False))
        return text.replace(" ", "") if name == "positions" else text


def cannot(reason: str) -> InputError:
    return InputError(
        f"lines of this layout cannot be read back, since {reason}: use sort and diff"
    )


class LineParser:
    def __init__(self, layout: Layout) -> None:
        line, posting, separator = layout.line, layout.posting, layout.separator
        has_postings = "postings" in fields_of(line)
        if separator == "\n" and line != "{postings}" and has_postings:
            raise cannot("a term goes over several lines")
        self.has_line_for_each = has_postings and separator in (None, "\n")
        separator = "" if self.has_line_for_each else separator or ""
        if "\n" in line + posting + separator:
            raise cannot("a term goes over several lines")
        if "term" not in layout.fields:
            raise cannot("it has no {term}")
        parts = list(Formatter().parse(posting))
        if has_postings and not (
            separator or self.has_line_for_each or parts[0][0] or parts[-1][1] is None
        ):
            raise cannot("nothing stands between two postings")
        # What starts the first posting helps to show where the postings are.
        self.opening = parts[0][0] if has_postings else ""
        opening = self.opening.replace("{", "{{").replace("}", "}}")
        self.line = Template(
            "--line", line.replace("{postings}", opening + "{postings}"), layout.is_json
        )
        then = f"(?:\\Z|{re.escape(separator)}(?!\\Z))" if not self.has_line_for_each else r"\Z"
        self.posting = (
            Template("--posting", posting, layout.is_json, then) if has_postings else None
        )

    def parse(self, text: str) -> list[Entry] | None:
        """None if the line does not fit."""
        try:
            match = self.line.pattern.fullmatch(text)
            fields = match and self.line.values(match)
            if fields is None:
                return None
            postings = (
                self.postings(f"{self.opening}{fields.pop('postings')}") if self.posting else []
            )
        except ValueError:
            return None
        if postings is None:
            return None
        if "term" in fields:
            term = str(fields.pop("term"))
            fits = all(posting.pop("term", term) == term for posting in postings)
            return [Entry(term, fields, postings)] if fits else None
        return [Entry(str(posting.pop("term")), fields, [posting]) for posting in postings]

    def postings(self, text: str) -> list[Fields] | None:
        assert self.posting
        found: list[Fields] = []
        at = 0
        while at < len(text) or not found:
            match = self.posting.pattern.match(text, at)
            if not match or match.end() == at or (values := self.posting.values(match)) is None:
                return None
            found.append(values)
            at = match.end()
        return found
