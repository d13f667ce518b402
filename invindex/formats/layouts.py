"""The layouts, and the templates that replace parts of them."""

from __future__ import annotations

import re
from string import Formatter
from typing import NamedTuple

from invindex.errors import InputError
from invindex.formats import readers
from invindex.settings import DEFAULTS, Settings

TOO_WIDE = r"[^\D0]\d{4}"  # This matches a number from 10000 on.


class Layout(NamedTuple):
    line: str
    posting: str = ""
    separator: str | None = ""  # With None, each posting gets a line of its own.
    repeats: bool = False  # A posting is written once for each occurrence.
    is_json: bool = False  # Terms and names are JSON strings.
    with_positions: str | None = None  # This replaces the posting if there are positions.
    reader: readers.LineReader | None = None  # Search can open only a layout that has one.

    @property
    def is_key_and_value(self) -> bool:
        """Whether every line has a tab. Hadoop adds one to a line that has none."""
        if "\n" in self.line + self.posting + (self.separator or ""):
            return False
        return "\t" in self.line or ("\t" in self.posting and "postings" in fields_of(self.line))

    @property
    def fields(self) -> set[str]:
        in_line = fields_of(self.line)
        return in_line | fields_of(self.posting) if "postings" in in_line else in_line


LAYOUTS = {
    "frequencies": Layout(
        "{term}\t{postings};<total,{total}>.", "<{doc},{tf}>", ";", reader=readers.FREQUENCIES
    ),
    "totals": Layout("{term}\t{total}-{postings}", "{doc}:{tf}", "-"),
    "doclist": Layout("{term}\t{postings}", "{doc},", repeats=True),
    "stems": Layout("{term} {postings}", "{doc}\t{tf}", None),
    "calls": Layout("{term}\t{postings}", "{doc}|", repeats=True),
    "counts": Layout("{term}\t{total}"),
    "jsonl": Layout(
        '{{"term": {term}, "df": {df}, "total": {total}, "postings": [{postings}]}}',
        '{{"doc": {doc}, "tf": {tf}}}',
        ", ",
        is_json=True,
        with_positions='{{"doc": {doc}, "tf": {tf}, "positions": [{positions}]}}',
        reader=readers.JSONL,
    ),
}
# Each field has a value of its type here.
SHARED_FIELDS: dict[str, object] = {"term": "a", "df": 1, "docs": 1, "idf": 1.0}
LINE_FIELDS = {**SHARED_FIELDS, "total": 1, "avg": 1.0, "postings": "a"}
DOCUMENT_FIELDS: dict[str, object] = {"length": 1, "weight": 1.0, "norm": 1.0, "norm2": 1.0}
POSTING_FIELDS = {"doc": "a", "tf": 1, "positions": "0", **SHARED_FIELDS, **DOCUMENT_FIELDS}
TEMPLATE_ESCAPES = {"t": "\t", "n": "\n", "\\": "\\"}


def has_templates(settings: Settings) -> bool:
    return (settings.line, settings.posting, settings.separator) != (None, None, None)


def unescaped(template: str) -> str:
    if "\r" in template:
        raise InputError("a template cannot hold a carriage return")
    return re.sub(r"\\([tn\\])", lambda match: TEMPLATE_ESCAPES[match[1]], template)


def choose_layout(settings: Settings) -> Layout:
    """The named layout, with the parts that templates replace."""
    layout = LAYOUTS[settings.layout]
    if settings.positions and layout.with_positions:
        layout = layout._replace(posting=layout.with_positions)
    if not has_templates(settings):
        return layout
    layout = layout._replace(reader=None)
    if settings.line is not None:
        layout = layout._replace(line=unescaped(settings.line))
    if settings.posting is not None:
        layout = layout._replace(posting=unescaped(settings.posting))
    if settings.separator is not None:
        layout = layout._replace(separator=unescaped(settings.separator))
    in_line = check_template("--line", layout.line, LINE_FIELDS)
    in_posting = check_template("--posting", layout.posting, POSTING_FIELDS)
    if "postings" not in in_line and (settings.posting, settings.separator) != (None, None):
        raise InputError("--posting and --separator need a --line with {postings}")
    if "postings" in in_line and not layout.posting:
        raise InputError("--line has {postings}, so give a --posting template")
    if "positions" in in_posting and not settings.positions:
        raise InputError("--posting has {positions}, so the mapper needs --positions")
    return layout


class Needs(NamedTuple):
    """What a line takes that the reducer of its term cannot know."""

    collection: bool  # It takes the number of documents, or a term's counts over all parts.
    lengths: bool
    norms: bool
    order: bool
    late_condition: bool  # --where takes the number of documents, which the second pass has.

    @property
    def by_document(self) -> bool:
        """Whether it takes the pass that brings the postings of each document together."""
        return self.lengths or self.norms


def needs_of(settings: Settings, layout: Layout) -> Needs:
    used = layout.fields
    norms = not used.isdisjoint({"norm", "norm2"})
    of_weight = formula_names("weight", settings.weight, DEFAULTS.weight, norms or "weight" in used)
    of_where = condition_names(settings.where)
    of_idf = formula_names("idf", settings.idf, DEFAULTS.idf, "idf" in used | of_weight | of_where)
    if "idf" in of_where:
        of_where |= of_idf
    in_formulas = of_weight | of_idf | of_where
    needs_all_parts = settings.partition == "doc" and not in_formulas.isdisjoint({"df", "total"})
    return Needs(
        collection="docs" in used | in_formulas or needs_all_parts,
        lengths="length" in used | in_formulas,
        norms=norms,
        order=settings.sort_terms != "term",
        late_condition="docs" in of_where,
    )


def condition_names(condition: str | None) -> set[str]:
    if condition is None:
        return set()
    from invindex.formats.formulas import Condition

    return Condition("--where", condition).names


def formula_names(field: str, formula: str, default: str, is_used: bool) -> set[str]:
    """Return what a formula takes, if it is used. One that was given and is not used is refused."""
    if formula == default and not is_used:
        return set()
    from invindex.formats.formulas import Formula

    names = Formula(f"--{field}", formula).names
    if not is_used:
        raise InputError(f"--{field} has no effect: put {{{field}}} in a template")
    return names


# ---- Checking a template of --line, --posting or --line-id ----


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
