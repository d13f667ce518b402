"""The layouts, and the templates that replace parts of them."""

from __future__ import annotations

import re
from string import Formatter
from typing import NamedTuple

from invindex.errors import InputError
from invindex.formats import readers
from invindex.settings import DEFAULTS, Settings


class Layout(NamedTuple):
    line: str
    posting: str = ""
    separator: str | None = ""  # None: a line for each posting
    repeats: bool = False  # a posting is written once for each occurrence
    is_json: bool = False  # terms and names are JSON strings
    with_positions: str | None = None  # the posting, if there are positions
    reader: readers.Reader | None = None  # if search can open it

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
# Each field, with a value of its type.
SHARED_FIELDS: dict[str, object] = {"term": "a", "df": 1, "docs": 1, "idf": 1.0}
LINE_FIELDS = {**SHARED_FIELDS, "total": 1, "avg": 1.0, "postings": "a"}
POSTING_FIELDS = {"doc": "a", "tf": 1, "positions": "0", **SHARED_FIELDS}
POSTING_FIELDS.update(length=1, weight=1.0, norm=1.0, norm2=1.0)


def fields_of(template: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


def has_templates(settings: Settings) -> bool:
    return (settings.line, settings.posting, settings.separator) != (None, None, None)


def unescaped(template: str) -> str:
    if "\r" in template:
        raise InputError("a template cannot hold a carriage return")
    return re.sub(r"\\([tn\\])", lambda match: {"t": "\t", "n": "\n"}.get(match[1], "\\"), template)


def choose_layout(settings: Settings) -> Layout:
    """The named layout, with the parts that templates replace."""
    layout = LAYOUTS[settings.layout]
    if settings.positions and layout.with_positions:
        layout = layout._replace(posting=layout.with_positions)
    if not has_templates(settings):
        return layout
    layout = layout._replace(
        line=layout.line if settings.line is None else unescaped(settings.line),
        posting=layout.posting if settings.posting is None else unescaped(settings.posting),
        separator=layout.separator if settings.separator is None else unescaped(settings.separator),
        reader=None,
    )
    in_line = check_template("--line", layout.line, LINE_FIELDS)
    in_posting = check_template("--posting", layout.posting, POSTING_FIELDS)
    if "postings" not in in_line and (settings.posting, settings.separator) != (None, None):
        raise InputError("--posting and --separator need a --line with {postings}")
    if "postings" in in_line and not layout.posting:
        raise InputError("--line has {postings}, so give a --posting template")
    if "positions" in in_posting and not settings.positions:
        raise InputError("--posting has {positions}, so the mapper needs --positions")
    return layout


def check_template(option: str, template: str, examples: dict[str, object]) -> set[str]:
    """Return the fields that a template uses."""
    a_field = rf"\{{(?:{'|'.join(examples)})(?:[!:][^{{}}]*)?\}}"
    shown = template.replace("\t", r"\t").replace("\n", r"\n")
    doubled = re.sub(f"({a_field})|[{{}}]", lambda match: match[1] or 2 * match[0], shown)
    braces = f"; a brace that is meant as text is written twice: '{doubled}'"
    try:
        parts = list(Formatter().parse(template))
    except ValueError as error:
        raise InputError(f"{option} '{shown}': {error}{braces}") from None
    fields = [(name, spec, conversion) for _, name, spec, conversion in parts if name is not None]
    problem = None
    for name, spec, conversion in fields:
        if name not in examples:
            known = " ".join(f"{{{known}}}" for known in examples)
            problem = f"{{{name}}} is not one of {known}{'' if name.isidentifier() else braces}"
        elif "{" in (spec or "") or (name == "postings" and (spec or conversion)):
            problem = f"{{{name}}} cannot take that format{braces}"
        elif re.search(r"[^\D0]\d{4}", spec or ""):
            problem = f"the width and the precision of {{{name}}} can be at most 9999"
        elif (spec or "").endswith("c"):  # it would fail on a number that is no character
            problem = f"{{{name}}} cannot be written as a character"
    in_text = re.search(
        a_field, "".join(text + (" " if name else "") for text, name, _, _ in parts)
    )
    if not problem and in_text and in_text[0][1:-1] not in {name for name, _, _ in fields}:
        problem = f"it would write {in_text[0]} itself; for braces around the field, write three"
    if not problem and not fields and (template or option == "--line"):
        problem = f"it has no field, such as {{{next(iter(examples))}}}"
    try:
        if not problem:
            template.format(**examples)
            return {name for name, _, _ in fields}
    except ValueError as error:
        problem = str(error)
    raise InputError(f"{option} '{shown}': {problem}")


class Needs(NamedTuple):
    """What a line takes that the reducer of its term cannot know."""

    collection: bool  # It takes the number of documents, or a term's df over all parts.
    lengths: bool
    norms: bool
    order: bool

    @property
    def by_document(self) -> bool:
        """Whether it takes the pass that brings the postings of each document together."""
        return self.lengths or self.norms


def needs_of(settings: Settings, layout: Layout) -> Needs:
    names = layout.fields
    norms = not names.isdisjoint({"norm", "norm2"})
    in_formulas: set[str] = set()
    for field, option, text, default in (
        ("weight", "--weight", settings.weight, DEFAULTS.weight),
        ("idf", "--idf", settings.idf, DEFAULTS.idf),
    ):
        is_used = field in names | in_formulas or (norms and field == "weight")
        if is_used or text != default:
            from invindex.formats.formulas import Formula

            in_formulas |= Formula(option, text).names
        if text != default and not is_used:
            raise InputError(f"{option} has no effect: put {{{field}}} in a template")
    collection = "docs" in names | in_formulas or (
        settings.partition == "doc" and "df" in in_formulas
    )
    return Needs(collection, "length" in names | in_formulas, norms, settings.sort_terms != "term")
