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
WHITE_SPACE = " \t\r\n\v\f"
JSON_STRING = r'"(?:[^"\\]|\\.)*"'


class TermLine(NamedTuple):
    """What one line says about one term."""

    term: str
    fields: Fields
    postings: list[Fields]


class Template:
    def __init__(self, option: str, text: str, is_json: bool, then: str = "") -> None:
        """`then` is a pattern for what must follow."""
        self.names: list[str] = []
        self.is_json = is_json
        pattern = ""
        previous = None
        previous_spec = ""
        for literal, name, spec, conversion in Formatter().parse(text):
            pattern += re.escape(literal)
            if name is None:
                previous = None
                continue
            is_marked = literal or (is_json and {previous, name} & {"term", "doc"})
            has_width = re.match(r".?[<>]?[1-9]", spec or previous_spec)
            if previous and not is_marked and not has_width:
                raise cannot(f"nothing stands between {{{previous}}} and {{{name}}} in {option}")
            if conversion or re.search("[bcnoxX]$", spec or ""):
                raise cannot(f"{{{name}}} has a format in {option} that it cannot undo")
            pattern += self.field_pattern(name, spec or "")
            self.names.append(name)
            previous = name
            previous_spec = spec or ""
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
            own = r"\+?\d{1,300}"  # A longer number would not fit into a float.
        else:
            own = FRACTION if re.search("[,_]", spec) else FRACTION.replace(r"[\d,_]", r"\d")
        width = re.match(r"(?:(.)?[<>^=])?[-+ ]?#?0?(\d*)", spec, re.S)
        padding = f"{re.escape(width[1] or ' ')}*" if width and width[2] else ""
        return f"{padding}({own}){padding}"

    def values(self, match: re.Match[str] | None) -> Fields:
        if not match:
            raise ValueError("the text does not fit")
        found: Fields = {}
        for name, text in zip(self.names, match.groups()):
            value = self.value(name, text)
            if found.setdefault(name, value) != value:
                raise ValueError("a field has two values")
        return found

    def value(self, name: str, text: str) -> Value:
        if not isinstance(EXAMPLES[name], str):
            digits = re.sub("[,_%]", "", text)
            if isinstance(EXAMPLES[name], int) and digits.isdigit():
                return int(digits)
            return float(digits)
        if self.is_json and name in ("term", "doc"):
            return str(json.loads(text, strict=False))
        if name == "positions":  # Their order says nothing.
            return ",".join(map(str, sorted(map(int, text.split(",")))))
        return text


def cannot(reason: str) -> InputError:
    return InputError(
        f"lines of this layout cannot be read back, since {reason}: use sort and diff"
    )


class LineParser:
    def __init__(self, layout: Layout) -> None:
        has_postings = "postings" in fields_of(layout.line)
        self.has_line_for_each = has_postings and layout.separator in (None, "\n")
        separator = "" if self.has_line_for_each else layout.separator or ""
        breaks_line = has_postings and layout.separator == "\n" and layout.line != "{postings}"
        if breaks_line or "\n" in layout.line + layout.posting + separator:
            raise cannot("a term goes over several lines")
        if "term" not in layout.fields:
            raise cannot("it has no {term}")
        self.opening = ""  # What starts the first posting helps to show where the postings are.
        self.posting = None
        if has_postings:
            parts = list(Formatter().parse(layout.posting))
            self.opening = parts[0][0]
            ends_with_text = parts[-1][1] is None
            if not (separator or self.has_line_for_each or self.opening or ends_with_text):
                raise cannot("nothing stands between two postings")
            then = r"\Z" if self.has_line_for_each else rf"(?:\Z|{re.escape(separator)}(?!\Z))"
            self.posting = Template("--posting", layout.posting, layout.is_json, then)
        opening = self.opening.replace("{", "{{").replace("}", "}}")
        line = layout.line.replace("{postings}", opening + "{postings}")
        self.line = Template("--line", line, layout.is_json)
        self.ending = ending_of(layout)

    def parse(self, text: str) -> list[TermLine] | None:
        """Return None if the line does not fit. It comes without the white space at its end."""
        try:
            fields = self.line.values(self.line.pattern.fullmatch(text + self.ending))
            postings = []
            if self.posting:
                postings = parse_postings(self.posting, f"{self.opening}{fields.pop('postings')}")
        except ValueError:
            return None
        if "term" not in fields:
            return [TermLine(str(posting.pop("term")), fields, [posting]) for posting in postings]
        term = str(fields.pop("term"))
        for posting in postings:
            if posting.pop("term", term) != term:
                return None
        return [TermLine(term, fields, postings)]


def ending_of(layout: Layout) -> str:
    """Return the white space with which each line ends."""
    text = layout.line.replace("{postings}", layout.posting)
    return text[len(text.rstrip(WHITE_SPACE)) :]


def parse_postings(template: Template, text: str) -> list[Fields]:
    found: list[Fields] = []
    at = 0
    while at < len(text) or not found:
        match = template.pattern.match(text, at)
        if not match or match.end() == at:
            raise ValueError("a posting does not fit")
        found.append(template.values(match))
        at = match.end()
    return found
