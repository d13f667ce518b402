"""Parses the options of options.py into Settings, and refuses those that cannot work."""

from __future__ import annotations

import argparse
import os
import re
import shlex
from typing import NoReturn, Sequence

from invindex.errors import InputError
from invindex.formats import layouts
from invindex.formats.layouts import check_template
from invindex.inputs.bytes.text import is_like_ascii
from invindex.inputs.documents import as_fields
from invindex.inputs.files.selection import Selection
from invindex.inputs.kinds.kind import KINDS, checked_labels, input_kind, kind_named
from invindex.inputs.patterns import compiled
from invindex.inputs.records import label
from invindex.options import OPTIONS, Option
from invindex.scripts import VERSION
from invindex.settings import (
    DEFAULTS,
    FIELD_NAME,
    FOLDING,
    NAME_FIELD,
    PRESETS,
    Settings,
    is_english,
    updated,
)

# These come first in --help.
COMMON = ("--input", "--positions", "--store", "--stem", "--stopwords", "--skip-unreadable")
MOST_FIELDS = 32  # Each takes one of Hadoop's 120 counters.
LONGEST_FIELD = 1000  # A field's name has at most this many characters.
VALUE = "\0"  # This goes before a value that argparse would take for an option.


class Once(argparse.Action):
    """A second pattern, list, field or condition would silently take the place of the first."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        parsed: argparse.Namespace,
        value: object,
        option: str | None = None,
    ) -> None:
        if getattr(parsed, self.dest) not in (None, value):
            parser.error(f"{option} can be given only once")
        setattr(parsed, self.dest, value)


def declare(section: argparse._ArgumentGroup, option: Option, meaning: str) -> None:
    default = getattr(DEFAULTS, option.field, False)
    if isinstance(default, bool):
        section.add_argument(option.name, action="store_true", default=None, help=meaning)
        return
    action: str | type[Once] = "store"
    if isinstance(default, tuple):
        action = "append"
    elif option.metavar in ("RE", "FILE", "F") or option.name == "--where":
        action = Once
    section.add_argument(
        option.name,
        action=action,
        type=int if isinstance(default, int) else None,  # type: ignore[arg-type]
        choices=option.choices,
        metavar=option.metavar,
        help=meaning,
    )


class Parser(argparse.ArgumentParser):
    def __init__(
        self,
        name: str,
        usage: str,
        description: str,
        groups: Sequence[str],
        shown: Sequence[str] = (),
    ) -> None:
        super().__init__(
            prog=name,
            usage=usage.replace("%", "%%"),
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
            add_help=False,
        )
        self.register("type", None, lambda text: text.lstrip(VALUE))
        self.options = [option for option in OPTIONS if option.group in groups]
        self.common = self._optionals
        self.common.title = "common options"
        self.common.add_argument("-h", "--help", action="help", help="show this help")
        self.common.add_argument(
            "--preset", choices=PRESETS, metavar="NAME", help=f"a classic job: {', '.join(PRESETS)}"
        )
        self.sections = {group: self.add_argument_group(group) for group in groups}
        for option in self.options:
            meaning = option.help if not shown or option.name in shown else argparse.SUPPRESS
            section = self.common if option.name in COMMON else self.sections[option.group]
            declare(section, option, meaning)
        last = self.sections[groups[-1]]
        last.add_argument("--version", action="version", version=f"{name} {VERSION}")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.replace(VALUE, '')} (see --help)")

    def parse(self, argv: Sequence[str]) -> argparse.Namespace:
        """A value may start with a dash, as in --separator '-->', unless it is an option."""
        known = self._option_string_actions
        words = list(argv)
        for at, word in enumerate(words):
            name, has_value, value = word.partition("=")
            takes_text = name in known and known[name].nargs != 0 and not known[name].type
            if not takes_text:
                continue
            if has_value and name.startswith("--"):
                words[at] = f"{name}={VALUE}{value}"
            elif not has_value and at + 1 < len(words) and words[at + 1] not in known:
                words[at + 1] = VALUE + words[at + 1]
        return self.parse_intermixed_args(words)

    def settings(self, parsed: argparse.Namespace, has_positions: bool = False) -> Settings:
        """Apply what was given to the preset or the defaults, and refuse what cannot work."""
        values = {option.field: getattr(parsed, option.field) for option in self.options}
        given = {field: value for field, value in values.items() if value is not None}
        for one, other in (
            ("tokens", "token_pattern"),
            ("stopwords", "no_stopwords"),
            ("stem", "stemmer"),
            ("header", "no_header"),
        ):
            if one in given and other in given:
                raise InputError(f"give --{one} or --{other.replace('_', '-')}, not both")
        start = PRESETS.get(parsed.preset, DEFAULTS)._replace(positions=has_positions)
        no_stopwords = given.pop("no_stopwords", False)
        settings = implied(updated(start, given), "layout" in given, no_stopwords)
        check_files(settings)
        check_records(settings)
        check_fields(settings)
        check_analysis(settings)
        check_layout(settings)
        return settings


def implied(settings: Settings, has_layout: bool, no_stopwords: bool) -> Settings:
    if no_stopwords or settings.stopwords:
        settings = settings._replace(stop_list="none" if no_stopwords else "file")
    elif not is_english(settings):  # The lists that come with invindex are English.
        settings = settings._replace(stop_list="none")
    elif settings.positions and not settings.preset:
        settings = settings._replace(stop_list="queries")
    if settings.positions and not has_layout and not layouts.has_templates(settings):
        settings = settings._replace(layout="jsonl")
    fields = [*filter(None, [settings.id_field]), *settings.text_field]
    fields += [field.path for field in as_fields(settings.field)]
    if "--delimiter" in input_kind(settings).options and not all(map(str.isdecimal, fields)):
        settings = settings._replace(header=True)
    return settings._replace(
        folding=FOLDING if settings.fold_accents else DEFAULTS.folding,
        delimiter=settings.delimiter and settings.delimiter.replace(r"\t", "\t"),
        stemmer=settings.stemmer and settings.stemmer.lower(),
        strip_html=settings.strip_html and not input_kind(settings).has_own_markup,
        stem=settings.stem and not settings.stemmer,
        convert=tuple(map(with_absolute_program, settings.convert)),
    )


def with_absolute_program(convert: str) -> str:
    """Tasks run in another folder."""
    glob, _, command = convert.partition("=")
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"--convert {convert!r}: {error}") from None
    if not glob or not words:
        raise InputError("--convert is GLOB=COMMAND, as in '*.pdf=pdftotext - -'")
    if operators := {"|", "<", ">", "&&", "||", ";", "2>&1"}.intersection(words):
        raise InputError(f"--convert has no shell for {min(operators)}: put that in sh -c '...'")
    if "/" not in words[0] or os.path.isabs(words[0]):
        return convert
    return f"{glob}={shlex.join([os.path.abspath(words[0]), *words[1:]])}"


def check_files(settings: Settings) -> None:
    try:
        "".encode(settings.encoding)
        is_like_ascii(settings.encoding)
    except (LookupError, ValueError):
        raise InputError(f"--encoding: '{settings.encoding}' is not a text encoding") from None
    if "" in settings.include + settings.exclude:
        raise InputError("--include and --exclude need a glob")
    if not 1 <= settings.convert_timeout < 10**9:
        raise InputError("--convert-timeout starts at 1, and has at most nine digits")
    Selection(settings)  # This compiles the globs.


def check_records(settings: Settings) -> None:
    kind = input_kind(settings)
    fields = [field for field in (settings.id_field, *settings.text_field) if field is not None]
    is_table = "--delimiter" in kind.options
    if fields and ("--text-field" if settings.text_field else "--id-field") not in kind.options:
        kinds = ", ".join(name for name in KINDS if "--text-field" in kind_named(name).options)
        raise InputError(
            f"--id-field and --text-field need an --input of {kinds}; mail and warc take the first"
        )
    for tag in settings.record:
        if "--record" not in kind.options:
            raise InputError("--record needs --input xml or trec")
        if not re.fullmatch(r"[^\W\d][\w.:-]*", tag):
            raise InputError("--record is the name of one tag, without < and >")
    if kind.has_own_charsets and not is_like_ascii(settings.encoding):
        raise InputError(
            f"--input {settings.input} cannot read files in {settings.encoding}: in place of"
            f" --encoding, add --convert '*=iconv -f {settings.encoding} -t utf-8'"
        )
    if any(len(field) > LONGEST_FIELD for field in fields):
        raise InputError(f"--id-field and --text-field have at most {LONGEST_FIELD} characters")
    if not is_table and (settings.header or settings.no_header or settings.delimiter):
        raise InputError("--header, --no-header and --delimiter need --input tsv or csv")
    if settings.header and settings.no_header:
        raise InputError("a field's name needs a header: with --no-header, give its number")
    if settings.backslash_escapes and not is_table:
        raise InputError("--backslash-escapes needs --input tsv or csv")
    if is_table and any(not label(f) or (f.isdecimal() and not int(f)) for f in fields):
        raise InputError("a field is a name, or a number from 1")
    if settings.delimiter is not None and (
        len(settings.delimiter) != 1 or settings.delimiter in '"\r\n'
    ):
        raise InputError(r"--delimiter is one character, such as ';' or '\t'")
    if settings.line_id != DEFAULTS.line_id:
        if "--line-id" not in kind.options:
            raise InputError("--line-id needs --input lines")
        used = check_template("--line-id", settings.line_id, {"file": "a", "line": 1, "offset": 0})
        if not used or ("offset" in used and not is_like_ascii(settings.encoding)):
            raise InputError("--line-id needs a field, and {offset} an encoding like UTF-8")


def check_fields(settings: Settings) -> None:
    kind = input_kind(settings)
    if settings.field and "--field" not in kind.options:
        raise InputError(f"--input {settings.input} has no fields for --field to keep")
    repeatable = settings._replace(record=settings.record[1:], id_field=None, delete=None)
    if len(checked_labels(repeatable)) > MOST_FIELDS:
        raise InputError(
            f"--field, --text-field and a further --record can be given {MOST_FIELDS} times in all"
        )
    is_table = "--delimiter" in kind.options
    typed = [field.name.casefold() for field in as_fields(settings.field)]
    for name, path, option in as_fields(settings.field):
        if not re.fullmatch(FIELD_NAME, name) or name.casefold() == NAME_FIELD:
            raise InputError(
                f"{option}: a query cannot use that name; give another, as in --field"
                f" {shlex.quote(f'name={path}')}"
            )
        if typed.count(name.casefold()) > 1:
            raise InputError(f"{option}: there is another field of that name")
        if not 0 < len(path) <= LONGEST_FIELD or (is_table and not label(path).strip("0")):
            raise InputError(f"{option}: its path is empty, 0, or over {LONGEST_FIELD} characters")
        if not kind.has_ids and not compiled("--field", path).groups:
            raise InputError(
                f"with --input {settings.input}, --field needs a pattern with a group around the"
                f" value, as in --field '{name}=^Subject: (.*)'"
            )


def check_analysis(settings: Settings) -> None:
    if settings.min_length < 1 or not 1 <= settings.ngram <= 100:
        raise InputError("--min-length and --ngram start at 1, and --ngram ends at 100")
    for option, pattern in (
        ("--token-pattern", settings.token_pattern),
        ("--delete", settings.delete),
        ("--doc-pattern", settings.doc_pattern),
    ):
        if pattern is not None:
            compiled(option, pattern)
    if settings.doc_pattern and not compiled("--doc-pattern", settings.doc_pattern).groups:
        raise InputError(r"--doc-pattern needs a group around the name, as in '(.*)\.txt'")
    if settings.stemmer is not None:
        from invindex.analysis import snowball

        snowball.check_language(settings.stemmer)


def check_layout(settings: Settings) -> None:
    layout = layouts.choose_layout(settings)
    layouts.needs_of(settings, layout)
    if settings.sort_postings != "name" and "postings" not in layout.fields:
        raise InputError(
            "--sort-postings has no effect on lines without postings: to put the commonest term"
            " first, use --sort-terms total:desc"
        )
    if settings.sequencefile and not layout.is_key_and_value:
        raise InputError("--sequencefile needs a layout with a tab between the key and the value")
