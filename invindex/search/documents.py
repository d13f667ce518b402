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
    from invindex.index.details import Details

    details = shards.segments[home].details
    found = Details(details).fields(number) if details else {}
    return {name: "\n".join(values) for name, values in found.items()}


def document_named(shards: Shards, name: str) -> Document:
    from invindex.index.details import Details

    home, number = shards.locate(name)
    details = shards.segments[home].details
    index = shards.owners[home]
    if not details:
        raise InputError(
            f"{index.location} keeps neither fields nor text; build it again with them:"
            f" {index.rebuilding(with_text=True)}"
        )
    text = "".join(Details(details).text(number)) if index.manifest.settings.store else None
    return Document(name, text, fields_of(shards, home, number))
