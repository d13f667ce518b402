"""engines.py ENGINE INPUT OUTPUT builds an index; engines.py query OUTPUT QUERY asks FTS5.

INPUT is a folder or a file of JSON Lines. No engine stores the text. All keep term counts; FTS5 can
do so only together with positions.
"""

from __future__ import annotations

import json
import os
import sqlite3
import sys
from functools import partial
from typing import Callable, Iterator

TOP = 10


def documents(source: str) -> Iterator[tuple[str, str]]:
    if os.path.isfile(source):
        with open(source, encoding="utf-8") as file:
            for record in map(json.loads, file):
                yield record["id"], record["text"]
    for parent, _, names in os.walk(source):
        for name in names:
            path = f"{parent}/{name}"
            with open(path, encoding="utf-8", errors="replace") as file:
                yield path[len(source) + 1 :], file.read()


def build_fts5(source: str, output: str) -> None:
    with sqlite3.connect(output) as database:
        database.execute("CREATE VIRTUAL TABLE texts USING fts5(body, content='')")
        database.execute("CREATE TABLE names (name)")
        for number, (name, text) in enumerate(documents(source), 1):
            database.execute("INSERT INTO texts (rowid, body) VALUES (?, ?)", (number, text))
            database.execute("INSERT INTO names (rowid, name) VALUES (?, ?)", (number, name))


def open_fts5(output: str) -> Callable[[str], list[str]]:
    database = sqlite3.connect(output)
    best = f"SELECT rowid, rank FROM texts WHERE texts MATCH ? ORDER BY rank LIMIT {TOP}"
    named = f"SELECT name FROM ({best}) AS best JOIN names ON names.rowid = best.rowid"
    return lambda query: [name for (name,) in database.execute(named, [query])]


def query_fts5(output: str, query: str) -> None:
    print(*open_fts5(output)(query), sep="\n")


def build_tantivy(source: str, output: str, kept: str = "freq") -> None:
    import tantivy

    schema = tantivy.SchemaBuilder()
    schema.add_text_field("name", stored=True, tokenizer_name="raw")
    schema.add_text_field("body", index_option=kept)
    os.mkdir(output)
    writer = tantivy.Index(schema.build(), output).writer()
    for name, text in documents(source):
        writer.add_document(tantivy.Document(name=name, body=text))
    writer.commit()
    writer.wait_merging_threads()


def open_tantivy(output: str) -> Callable[[str], list[str]]:
    import tantivy

    index = tantivy.Index.open(output)
    searcher = index.searcher()

    def ask(query: str) -> list[str]:
        hits = searcher.search(index.parse_query(query, ["body"]), TOP, count=False).hits
        return [searcher.doc(address)["name"][0] for _, address in hits]

    return ask


def build_bm25s(source: str, output: str) -> None:
    import bm25s

    names, texts = zip(*documents(source))
    retriever = bm25s.BM25(k1=1.2, b=0.75)
    retriever.index(bm25s.tokenize(list(texts), show_progress=False), show_progress=False)
    retriever.save(output)
    with open(f"{output}/names", "w") as file:
        json.dump(names, file)


def open_bm25s(output: str) -> Callable[[str], list[str]]:
    import bm25s

    retriever = bm25s.BM25.load(output)
    with open(f"{output}/names") as file:
        names = json.load(file)

    def ask(query: str) -> list[str]:
        numbers, _ = retriever.retrieve([query.split(" OR ")], k=TOP, show_progress=False)
        return [names[number] for number in numbers[0]]

    return ask


COMMANDS: dict[str, Callable[[str, str], None]] = {
    "fts5": build_fts5,
    "tantivy": build_tantivy,
    "tantivy-positions": partial(build_tantivy, kept="position"),
    "bm25s": build_bm25s,
    "query": query_fts5,
}

if __name__ == "__main__":
    COMMANDS[sys.argv[1]](*sys.argv[2:])
