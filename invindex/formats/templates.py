"""Checks a template of --line, --posting or --line-id, and says how to mend one."""

from __future__ import annotations

import re
from string import Formatter

from invindex.errors import InputError

TOO_WIDE = r"[^\D0]\d{4}"  # This matches a number from 10000 on.


def fields_of(template: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


def check_template(option: str, template: str, examples: dict[str, object]) -> set[str]:
    """Return the fields that a template uses. `examples` has a value for each that it may use."""
    problem = find_problem(template, examples, may_be_empty=option != "--line")
    if problem:
        raise InputError(f"{option} '{as_typed(template)}': {problem}")
    return fields_of(template)


def as_typed(template: str) -> str:
    return template.replace("\t", r"\t").replace("\n", r"\n")


def find_problem(template: str, examples: dict[str, object], may_be_empty: bool) -> str | None:
    a_field = rf"\{{(?:{'|'.join(examples)})(?:[!:][^{{}}]*)?\}}"
    doubled = re.sub(f"({a_field})|[{{}}]", lambda found: found[1] or 2 * found[0], template)
    braces = f"; a brace that is meant as text is written twice: '{as_typed(doubled)}'"
    try:
        parts = list(Formatter().parse(template))
    except ValueError as error:
        return f"{error}{braces}"
    for _, name, spec, conversion in parts:
        if name is not None:
            problem = field_problem(name, spec or "", conversion, examples, braces)
            if problem:
                return problem
    text_alone = "".join(text + (" " if name else "") for text, name, _, _ in parts)
    in_text = re.search(a_field, text_alone)
    if in_text and in_text[0][1:-1] not in fields_of(template):
        return f"it would write {in_text[0]} itself; for braces around the field, write three"
    if not fields_of(template) and (template or not may_be_empty):
        return f"it has no field, such as {{{next(iter(examples))}}}"
    try:
        template.format(**examples)
    except ValueError as error:
        return str(error)
    return None


def field_problem(
    name: str, spec: str, conversion: str | None, examples: dict[str, object], braces: str
) -> str | None:
    field = f"{{{name}}}"
    if name not in examples:
        known = " ".join(f"{{{known}}}" for known in examples)
        advice = "" if name.isidentifier() else braces
        return f"{field} is not one of {known}{advice}"
    if "{" in spec or (name == "postings" and (spec or conversion)):
        return f"{field} cannot take that format{braces}"
    if re.search(TOO_WIDE, spec):
        return f"the width and the precision of {field} can be at most 9999"
    if spec.endswith("c"):  # It would fail on a number that is no character.
        return f"{field} cannot be written as a character"
    return None
