"""OUTPUT/.invindex/index.json, which docs/stored-format.md specifies."""

from __future__ import annotations

import json
import re
from typing import Callable, Dict, NamedTuple, TypeVar

from invindex.analysis.tokenizers import TOKENIZER_NAMES, WORDS, WORDS_1
from invindex.errors import InputError
from invindex.formats.layouts import LAYOUTS
from invindex.scripts import VERSION
from invindex.settings import FIELD_NAME, FOLDING, Settings, WordLists, updated, without_defaults

FORMAT_VERSION = 3
FOLDER = ".invindex"
FILE = f"{FOLDER}/index.json"
PART = r"part-(r-)?\d+(\.gz)?"
STORE_FILE = r"documents-\d{5,}\.gz"  # Such files are in FOLDER. See store.py.
EVERYONE = "everyone"

Item = TypeVar("Item")
Json = Dict[str, object]


class Damaged(Exception):
    """The parts cannot be those of the index. The message says how that shows."""


class NotInLayout(Damaged):
    """A line cannot be read, or is out of order."""

    def __init__(self, symptom: str = "a line is not in its layout") -> None:
        super().__init__(symptom)


class Manifest(NamedTuple):
    run_id: str
    inputs: list[str]
    root: str
    audience: str  # It says who could read all the inputs. See launch/output/audience.py.
    settings: Settings
    lists: WordLists
    parts: list[str]
    counters: dict[str, int]
    stemmer_version: str | None
    fields: list[str]
    store_files: list[str]


def as_text(manifest: Manifest) -> str:
    stored = {
        "format_version": FORMAT_VERSION,
        "release": VERSION,
        "run_id": manifest.run_id,
        "source": {
            "inputs": manifest.inputs,
            "root": manifest.root,
            "audience": manifest.audience,
        },
        "settings": as_stored(manifest.settings),
        "stemmer_version": manifest.stemmer_version,
        "parts": manifest.parts,
        "fields": manifest.fields,
        "store_files": manifest.store_files,
        "counters": dict(sorted(manifest.counters.items())),
        "stopwords": manifest.lists.stopwords,
        "only_terms": manifest.lists.only_terms,
    }
    return json.dumps(stored, indent=1) + "\n"


def as_stored(settings: Settings) -> Json:
    """Defaults are left out, so that a new setting shuts no earlier release out."""
    stored = without_defaults(settings)
    if len(settings.record) == 1:  # In this format version, one --record is a string.
        stored["record"] = settings.record[0]
    return stored


def as_settings(stored: Json) -> Settings:
    values = dict(an_object(stored["settings"]))
    record = values.get("record") or []
    values["record"] = [record] if isinstance(record, str) else record
    values["has_early_rules"] = "release" not in stored
    return updated(Settings(), values)


def from_version_1(stored: Json) -> Json:
    """It wrote null for what was off, and its default tokens were cut in another way."""
    settings = {
        name: value for name, value in an_object(stored["settings"]).items() if value is not None
    }
    if settings.get("tokens") == WORDS:
        settings["tokens"] = WORDS_1
    source = an_object(stored["source"])
    return {**stored, "settings": settings, "source": {**source, "inputs": [source["input"]]}}


def from_version_2(stored: Json) -> Json:
    """It kept nothing of a document beside the parts."""
    return {**stored, "fields": [], "store_files": []}


# Each function leads to the next version.
MIGRATIONS: dict[int, Callable[[Json], Json]] = {1: from_version_1, 2: from_version_2}


def of_type(kind: type[Item], value: object) -> Item:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r:.40} is no {kind.__name__}")
    return value


def an_object(value: object) -> Json:
    return of_type(dict, value)


def strings(value: object) -> list[str]:
    return [of_type(str, item) for item in of_type(list, value)]


def as_manifest(stored: Json) -> Manifest:
    source = an_object(stored["source"])
    lists = WordLists(tuple(strings(stored["stopwords"])))
    if stored.get("only_terms") is not None:
        lists = lists._replace(only_terms=tuple(strings(stored["only_terms"])))
    stemmer_version = stored.get("stemmer_version")
    return Manifest(
        run_id=of_type(str, stored["run_id"]),
        inputs=strings(source["inputs"]),
        root=of_type(str, source["root"]),
        audience=of_type(str, source.get("audience", EVERYONE)),
        settings=as_settings(stored),
        lists=lists,
        parts=strings(stored["parts"]),
        counters={
            name: of_type(int, count) for name, count in an_object(stored["counters"]).items()
        },
        stemmer_version=None if stemmer_version is None else of_type(str, stemmer_version),
        fields=strings(stored["fields"]),
        store_files=strings(stored["store_files"]),
    )


def parse_manifest(text: bytes) -> Manifest:
    """Raises ValueError if it is damaged, and InputError if it is from a later release."""
    try:
        stored = an_object(json.loads(text))
        version = of_type(int, stored["format_version"])
        if version > FORMAT_VERSION:
            raise InputError(
                f"the index has format version {version}, and this release reads up to"
                f" {FORMAT_VERSION}: upgrade invindex"
            )
        for older in range(version, FORMAT_VERSION):
            stored = MIGRATIONS[older](stored)
        manifest = as_manifest(stored)
    except KeyError as error:
        raise ValueError(f"it lacks {error}") from None
    except (TypeError, RecursionError) as error:
        raise ValueError(error) from None
    check(manifest)
    return manifest


def check(manifest: Manifest) -> None:
    settings = manifest.settings
    for name, value, is_sound in (
        ("tokens", settings.tokens, settings.tokens in TOKENIZER_NAMES),
        ("folding", settings.folding, 1 <= settings.folding <= FOLDING),
        ("layout", settings.layout, settings.layout in LAYOUTS),
        ("ngram", settings.ngram, 0 < settings.ngram < 1 << 30),
        ("parts", manifest.parts, manifest.parts),
        # These become paths, or the name of a module.
        ("stemmer", settings.stemmer, re.fullmatch("[a-z_]*", settings.stemmer or "")),
        ("run_id", manifest.run_id, re.fullmatch("[0-9a-f]{32}", manifest.run_id)),
        *(("a part", part, re.fullmatch(PART, part)) for part in manifest.parts),
        *(("a file", name, re.fullmatch(STORE_FILE, name)) for name in manifest.store_files),
        *(("a field", name, re.fullmatch(FIELD_NAME, name)) for name in manifest.fields),
    ):
        if not is_sound:
            raise ValueError(f"{name} cannot be {value!r}")
