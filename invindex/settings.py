"""What a job is told, as tasks and index.json get it. command_line.py fills it."""

from __future__ import annotations

from typing import Mapping, NamedTuple

from invindex.errors import InputError
from invindex.scripts import COMBINER, MAPPER, REDUCER


class Settings(NamedTuple):
    """index.json leaves out each field that has its default.

    So a default never changes: index/manifest.py has a migration for each time that one had to.
    """

    preset: str | None = None
    # These say which files are read, and how.
    hidden: bool = False
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    convert: tuple[str, ...] = ()
    convert_timeout: int = 60
    encoding: str = "utf-8"
    skip_unreadable: bool = False
    unreadable_separates: bool = False
    # These say what a document is.
    input: str = "files"
    record: tuple[str, ...] = ()
    id_field: str | None = None
    text_field: tuple[str, ...] = ()
    header: bool = False
    no_header: bool = False
    delimiter: str | None = None
    backslash_escapes: bool = False
    doc_pattern: str | None = None
    line_id: str = "{file}:{line}"
    # The index is from before release 0.8, so its source is read again with the paths and the
    # names of that time. No option sets this, and it is not stored.
    has_early_rules: bool = False
    # These say what is kept of a document, beside the parts.
    field: tuple[str, ...] = ()
    store: bool = False
    # These say what a term is.
    strip_html: bool = False
    delete: str | None = None
    tokens: str = "words"
    token_pattern: str | None = None
    keep_case: bool = False
    fold_accents: bool = False
    folding: int = 1  # This is the revision of that option's rules. A new job sets it to FOLDING.
    # It is "file", "lucene", "none", or "queries", which uses the file for queries alone.
    stop_list: str = "file"
    stopwords: str | None = None  # This names that file, if it is not stopwords.txt.
    min_length: int = 1
    stem: bool = False
    stemmer: str | None = None
    ngram: int = 1
    only_terms: str | None = None
    positions: bool = False
    # These say what is written.
    layout: str = "frequencies"
    line: str | None = None
    posting: str | None = None
    separator: str | None = None
    idf: str = "log10(docs/df)"
    weight: str = "tf*idf"
    where: str | None = None
    round: str = "half-even"
    sort_postings: str = "name"
    sort_terms: str = "term"
    partition: str = "term"
    compress: bool = False
    sequencefile: bool = False
    # These are the user's own scripts, each a path or a command.
    mapper: str | None = None
    combiner: str | None = None
    reducer: str | None = None
    # These shipped scripts were edited, and the edits applied. One that ran as written is also
    # named above.
    edited: tuple[str, ...] = ()
    # These rules of mapper.py were edited, and may read these files. The checksum covers both. An
    # index from before release 0.9 has only a checksum, which is that of the whole script.
    edited_rules: tuple[str, ...] = ()
    rule_files: tuple[str, ...] = ()
    mapper_checksum: str | None = None


class WordLists(NamedTuple):
    """The contents of the files that Settings names."""

    stopwords: tuple[str, ...] = ()
    only_terms: tuple[str, ...] | None = None


DEFAULTS = Settings()
FOLDING = 2
FIELD_NAME = r"(?!\d)[\w@][\w.-]*"
NAME_FIELD = "doc"  # In a query, this stands for a document's name.
NO_REDUCER = "NONE"  # Streaming has this name for the reducer of a map-only job.
# The Java originals of three presets read a byte that is not text as a separator.
JAVA = Settings(unreadable_separates=True)
VERBATIM = Settings(tokens="whitespace", keep_case=True, stop_list="none")
PRESETS = {
    name: settings._replace(preset=name, layout=name)
    for name, settings in {
        "frequencies": JAVA._replace(tokens="alnum"),
        "totals": JAVA._replace(tokens="ascii-letters", keep_case=True, stop_list="none"),
        "doclist": VERBATIM,
        "stems": JAVA._replace(tokens="letters", stem=True, stop_list="lucene"),
        "calls": VERBATIM._replace(input="calls"),
    }.items()
}


def is_map_only(settings: Settings) -> bool:
    return settings.reducer == NO_REDUCER


def without_edits(settings: Settings) -> Settings:
    """Return the settings as the options gave them, before any edited script was found."""
    return settings._replace(
        mapper=None if MAPPER in settings.edited else settings.mapper,
        combiner=None if COMBINER in settings.edited else settings.combiner,
        reducer=None if REDUCER in settings.edited else settings.reducer,
        edited=(),
        edited_rules=(),
        rule_files=(),
        mapper_checksum=None,
    )


def is_english(settings: Settings) -> bool:
    """Text is taken for English unless the stemmer is that of another language."""
    return (settings.stemmer or "english").lower() in ("english", "porter")


def updated(settings: Settings, values: Mapping[str, object]) -> Settings:
    """Apply values from JSON or a command line. Raises TypeError for one of another type."""
    if unknown := values.keys() - set(Settings._fields):
        raise InputError(f"the setting '{min(unknown)}' is from a later release: upgrade invindex")
    fields = settings._asdict()
    for name, value in values.items():
        default = getattr(DEFAULTS, name)
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            value = tuple(value)
        is_text_for_none = default is None and isinstance(value, str)
        if type(value) is not type(default) and not is_text_for_none:
            raise TypeError(f"the setting '{name}' cannot be {value!r}")
        fields[name] = value
    return Settings(**fields)


def without_defaults(settings: Settings) -> dict[str, object]:
    """updated() turns this into the settings again."""
    values = settings._asdict().items()
    return {name: value for name, value in values if value != getattr(DEFAULTS, name)}
