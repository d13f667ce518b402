"""The options that fill Settings. Each is declared once, with what it affects."""

from __future__ import annotations

import codecs
from enum import Flag, auto
from typing import Iterable, NamedTuple, Sequence

from invindex.analysis import tokenizers
from invindex.formats import layouts, orders
from invindex.inputs.bytes.text import is_like_ascii
from invindex.inputs.kinds.kind import KINDS, Splits, input_kind
from invindex.settings import (
    DEFAULTS,
    PRESETS,
    Settings,
)

FILES = "files"
RECORDS = "records"
KEPT = "fields and stored text"
ANALYSIS = "analysis"
OUTPUT = "output"
JOB = "the job"
MAPPER_GROUPS = (FILES, RECORDS, ANALYSIS)
REDUCER_GROUPS = (OUTPUT,)
ALL_GROUPS = (FILES, RECORDS, KEPT, ANALYSIS, OUTPUT, JOB)
ENCODINGS_WITH_STATE = ("iso2022", "utf-7", "hz")


class Affects(Flag):
    NOTHING = 0
    TERMS = auto()  # Indexes that differ in it cannot be searched as one.
    LISTING = auto()  # It chooses files, which Hadoop's own reader cannot do.
    SPLITS = auto()  # A task that starts in the middle of a file could not honour it.
    SPLITS_OF_DOCUMENTS = auto()  # That holds only where a whole file is one document.


class Option(NamedTuple):
    """It fills the field of its name, and the field's default gives its type."""

    group: str
    name: str
    metavar: str | None
    help: str
    affects: Affects = Affects.NOTHING
    choices: Iterable[str] | None = None

    @property
    def field(self) -> str:
        return self.name[2:].replace("-", "_")


def with_fields(fields: Iterable[str]) -> str:
    return "with " + " ".join(f"{{{field}}}" for field in fields)


OPTIONS = [
    Option(
        JOB, "--partition", None, "doc: each part has its own documents", choices=["term", "doc"]
    ),
    Option(JOB, "--compress", None, "write gzip parts"),
    Option(JOB, "--sequencefile", None, "write Text/Text SequenceFiles"),
    Option(JOB, "--mapper", "COMMAND", "run your own script, once for each file", Affects.SPLITS),
    Option(
        JOB, "--combiner", "COMMAND", "run your own combiner, once for each file", Affects.SPLITS
    ),
    Option(JOB, "--reducer", "COMMAND", "run your own reducer"),
    Option(FILES, "--include", "GLOB", "read only such files; repeatable", Affects.LISTING),
    Option(
        FILES, "--exclude", "GLOB", "leave out such files and folders; repeatable", Affects.LISTING
    ),
    Option(FILES, "--hidden", None, "also read names that start with _ or .", Affects.LISTING),
    Option(FILES, "--convert", "GLOB=COMMAND", "pipe such files through a program; repeatable"),
    Option(FILES, "--convert-timeout", "SECONDS", "for one file (default: 60)"),
    Option(FILES, "--encoding", "NAME", "of the input (default: utf-8)"),
    Option(FILES, "--skip-unreadable", None, "skip words with bad bytes, and files of no text"),
    Option(
        RECORDS,
        "--input",
        "KIND",
        f"what a document is (default: files): {', '.join(KINDS)}",
        choices=KINDS,
    ),
    Option(
        RECORDS, "--record", "TAG", "the element that is a document, in xml and trec; repeatable"
    ),
    Option(RECORDS, "--id-field", "F", "a record's id: a number from 1, a name or a path"),
    Option(RECORDS, "--text-field", "F", "a record's text; repeatable"),
    Option(
        RECORDS, "--header", None, "each file starts with the names of its fields", Affects.SPLITS
    ),
    Option(RECORDS, "--no-header", None, "the first row is a record, however it looks"),
    Option(RECORDS, "--delimiter", "D", r"the character between fields; \t is a tab"),
    Option(
        RECORDS,
        "--backslash-escapes",
        None,
        r"the table writes \", \n and \N, as MySQL does",
        Affects.SPLITS,
    ),
    Option(RECORDS, "--doc-pattern", "RE", "name documents by this pattern's first group"),
    Option(RECORDS, "--line-id", "T", "names a line, from {file} {line} {offset}"),
    Option(
        KEPT,
        "--field",
        "NAME[=PATH]",
        "keep it, for queries such as year>2020; repeatable",
        Affects.SPLITS_OF_DOCUMENTS,
    ),
    Option(KEPT, "--store", None, "keep each document's text, for snippets and --show"),
    Option(
        ANALYSIS,
        "--strip-html",
        None,
        "index the text that a browser shows",
        Affects.SPLITS_OF_DOCUMENTS,
    ),
    Option(ANALYSIS, "--delete", "RE", "remove each match before the text is cut", Affects.TERMS),
    Option(
        ANALYSIS,
        "--tokens",
        None,
        "what a word is (default: words)",
        Affects.TERMS,
        choices=tokenizers.CHOICES,
    ),
    Option(ANALYSIS, "--token-pattern", "RE", "a word is a match of this pattern", Affects.TERMS),
    Option(ANALYSIS, "--keep-case", None, "do not lower-case", Affects.TERMS),
    Option(ANALYSIS, "--fold-accents", None, "café and cafe are one term", Affects.TERMS),
    Option(ANALYSIS, "--stopwords", "FILE", "words to leave out (default: stopwords.txt)"),
    Option(ANALYSIS, "--no-stopwords", None, "leave no word out"),
    Option(ANALYSIS, "--min-length", "N", "leave out shorter words", Affects.TERMS),
    Option(ANALYSIS, "--stem", None, "reduce English words to their Porter stems", Affects.TERMS),
    Option(
        ANALYSIS, "--stemmer", "LANGUAGE", "use Snowball's stemmer, such as german", Affects.TERMS
    ),
    Option(ANALYSIS, "--ngram", "N", "a term is N words in a row", Affects.TERMS | Affects.SPLITS),
    Option(ANALYSIS, "--only-terms", "FILE", "keep only these terms, one a line"),
    Option(ANALYSIS, "--positions", None, "record where each word stands, for phrase search"),
    Option(
        OUTPUT,
        "--layout",
        None,
        "default: frequencies, or jsonl with positions",
        choices=layouts.LAYOUTS,
    ),
    Option(OUTPUT, "--line", "T", with_fields(layouts.LINE_FIELDS)),
    Option(OUTPUT, "--posting", "T", with_fields(layouts.POSTING_FIELDS)),
    Option(OUTPUT, "--separator", "S", r"between postings; \t is a tab and \n a line end"),
    Option(OUTPUT, "--idf", "EXPR", "from docs and df (default: log10(docs/df))"),
    Option(OUTPUT, "--weight", "EXPR", "from tf, idf, docs, df and length (default: tf*idf)"),
    Option(OUTPUT, "--where", "EXPR", "keep only such terms, as in 'df>=2 and total<=4000'"),
    Option(
        OUTPUT, "--round", None, "half-up is Java's String.format", choices=["half-even", "half-up"]
    ),
    Option(OUTPUT, "--sort-postings", None, "count is descending", choices=orders.POSTING_ORDERS),
    Option(OUTPUT, "--sort-terms", None, "the order within each part", choices=orders.TERM_ORDERS),
]


def as_arguments(settings: Settings, groups: Sequence[str]) -> list[str]:
    """The options of these groups that give the settings again."""
    start = PRESETS.get(settings.preset or "", DEFAULTS)
    if settings.positions and not layouts.has_templates(settings):
        start = start._replace(layout="jsonl")
    words = [f"--preset={settings.preset}"] if settings.preset else []
    for option in OPTIONS:
        if option.group in groups:
            words += arguments_for(option, settings, start)
    return words


def arguments_for(option: Option, settings: Settings, start: Settings) -> list[str]:
    if option.field == "no_stopwords":
        has_dropped_list = settings.stop_list == "none" and start.stop_list != "none"
        return [option.name] if has_dropped_list else []
    value = getattr(settings, option.field)
    if value == getattr(start, option.field) or value is False:
        return []
    if value is True:
        return [option.name]
    if isinstance(value, tuple):
        return [f"{option.name}={item}" for item in value]
    return [f"{option.name}={value}"]


def affecting(effect: Affects) -> list[Option]:
    return [option for option in OPTIONS if option.affects & effect]


def given(effect: Affects, settings: Settings) -> list[str]:
    """Return the names of the options with such an effect that are not at their default."""
    return [one.name for one in affecting(effect) if arguments_for(one, settings, DEFAULTS)]


def needs_whole_files(settings: Settings, knows_lines: bool) -> str | None:
    """The option, if any, that a mapper starting in the middle of a file could not honour."""
    kind = input_kind(settings)
    # Records are split although an id may come again, since our own reducer notices that.
    has_long_documents = kind.is_whole_file or kind.joins_records(settings)
    if settings.positions and (has_long_documents or settings.reducer):
        return "--positions"
    lacks_our_cuts = kind.splits is Splits.AT_OUR_CUTS and not knows_lines
    if lacks_our_cuts or kind.splits in (Splits.NEVER, Splits.BINARY):
        return f"--input {settings.input}"
    effect = Affects.SPLITS
    if kind.is_whole_file:
        effect |= Affects.SPLITS_OF_DOCUMENTS
    if names := given(effect, settings):
        return names[0]
    has_state = codecs.lookup(settings.encoding).name.startswith(ENCODINGS_WITH_STATE)
    if has_state or not is_like_ascii(settings.encoding):
        return f"--encoding {settings.encoding}"
    return None
