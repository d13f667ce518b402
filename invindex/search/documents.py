"""What an index keeps of a document: its fields and its text."""

from __future__ import annotations

from typing import NamedTuple

from invindex.errors import InputError
from invindex.search.shards import Shards


class Document(NamedTuple):
    name: str
    text: str | None  # It is None unless the index was built with --store.
    fields: dict[str, str]  # The values of a field that has several are on lines of their own.


def fields_of(shards: Shards, home: int, number: int) -> dict[str, str]:
    found = shards.segments[home].stored_fields(number)
    return {name: "\n".join(values) for name, values in found.items()}


def document_named(shards: Shards, name: str) -> Document:
    home, number = shards.locate(name)
    index = shards.owners[home]
    if not index.manifest.store_files:
        raise InputError(
            f"{index.location} keeps neither fields nor text; build it again with them:"
            f" {index.rebuilding(with_text=True)}"
        )
    text = None
    if index.manifest.settings.store:
        text = "".join(shards.segments[home].stored_text(number))
    return Document(name, text, fields_of(shards, home, number))
