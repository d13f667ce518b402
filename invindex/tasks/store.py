"""Writes the fields and the text of the documents while they are indexed."""

from __future__ import annotations

import os
from contextlib import contextmanager
from typing import Iterable, Iterator

from invindex.index import manifest
from invindex.index.store import BLOCK_TEXT, BlockWriter, file_name
from invindex.inputs.bytes.text import UNREADABLE
from invindex.inputs.documents import Document, Fields, Source
from invindex.tasks.messenger import Messenger
from invindex.tasks.outputs import committed_folder
from invindex.tasks.protocol import STORE_FILES, Task

# A lone surrogate is a bad byte, or an escape of JSON that spells no character.
TO_REPLACEMENT = dict.fromkeys([0, *range(0xD800, 0xE000)], "\ufffd")


class Store:
    def __init__(self, writer: BlockWriter, has_text: bool) -> None:
        self.writer = writer
        self.has_text = has_text
        self.line: dict[str, object] = {}  # This is the next one, as far as it is known.

    def keep(self, source: Source, documents: Iterable[Document]) -> Iterator[Document]:
        """Pass the documents on. The caller reads all the text of one before it takes the next."""
        self.line = {"source": [source.name, source.start]}
        for name, text, fields in documents:
            self.line = {"doc": name, **self.line}
            if self.has_text:
                text = self.copied(name, text)
            yield Document(name, text, fields)
            self.line["fields"] = cleaned(fields) if fields else {}
            self.writer.add(self.line)
            self.line = {}

    def copied(self, name: str, text: Iterable[str]) -> Iterator[str]:
        held = ""
        for block in text:
            if len(held) >= BLOCK_TEXT:
                self.writer.add({**self.line, "text": held})
                self.line = {"doc": name}
                held = ""
            held += block.replace(UNREADABLE, "\ufffd")
            yield block
        self.line["text"] = held


def cleaned(fields: Fields) -> dict[str, list[str]]:
    """A blank value is no value."""
    kept = {}
    for name, values in fields.items():
        if filled := [readable(value.strip()) for value in values if value.strip()]:
            kept[name] = filled
    return kept


def readable(value: str) -> str:
    return value if value.isprintable() else value.translate(TO_REPLACEMENT)


@contextmanager
def opened_store(task: Task, messenger: Messenger) -> Iterator[Store]:
    """Every map task writes one file, so the launcher knows their names from their number."""
    counters = messenger.report.counters
    name = file_name(int(os.environ["mapreduce_task_partition"]))
    with committed_folder(task, messenger) as folder:
        os.makedirs(f"{folder}/{manifest.FOLDER}", exist_ok=True)
        with open(f"{folder}/{manifest.FOLDER}/{name}", "wb") as file:
            writer = BlockWriter(file)
            yield Store(writer, task.settings.store)
            writer.end_block()
    counters[STORE_FILES] = 1
    counters["STORE_CHECKSUM"] = writer.checksum
