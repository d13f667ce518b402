"""The section on half a million short records: the build, the first query, and later queries."""

from __future__ import annotations

import json
import random
import re
import statistics
import sys
import time
from itertools import islice
from pathlib import Path
from typing import Callable, Iterator

from contenders import ROOT, Bench, Command
from peers import engines
from searching import ASK
from tables import row, table

RECORDS = 500_000
WORDS_IN_RECORD = 24
QUERIES = 100  # This is for each kind.
FTS5 = "SQLite FTS5"
STOPWORDS = set((ROOT / "stopwords.txt").read_text().split())

Ask = Callable[[str], object]


def texts(books: Path) -> Iterator[str]:
    for book in sorted(books.iterdir()):
        words = book.read_text("utf-8-sig", "replace").split()
        for start in range(0, len(words), WORDS_IN_RECORD):
            yield " ".join(words[start : start + WORDS_IN_RECORD])


def write_passages(bench: Bench, all_texts: list[str]) -> Path:
    source = bench.work / "passages.jsonl"
    with source.open("w") as file:
        for number, text in enumerate(all_texts):
            print(json.dumps({"id": f"p{number}", "text": text}), file=file)
    return source


def make_queries(all_texts: list[str]) -> dict[str, list[str]]:
    """Words are drawn from the text, so a common word is also common in the queries."""
    choose = random.Random(1)

    def words_of_a_record(least: int) -> list[str]:
        while True:
            text = choose.choice(all_texts)
            words = re.findall("[a-z0-9]+", text.lower())
            if text.isascii() and len(words) >= least:
                return words

    def word() -> str:
        while True:
            chosen = choose.choice(words_of_a_record(1))
            if chosen not in STOPWORDS and len(chosen) > 1:  # bm25s drops single letters.
                return chosen

    def phrase() -> str:
        words = words_of_a_record(3)
        start = choose.randrange(len(words) - 2)
        return '"' + " ".join(words[start : start + 3]) + '"'

    queries = {}
    for size in (2, 3, 8):
        queries[f"{size} words"] = [
            " OR ".join(word() for _ in range(size)) for _ in range(QUERIES)
        ]
    queries["a phrase of 3 words"] = [phrase() for _ in range(QUERIES)]
    return queries


def first_query(index: Path) -> Command:
    script = 'rm -f "$0"/.invindex/cache-*; exec "$@"'
    return lambda _: ["sh", "-c", script, index, *ASK, index, "whale"]


def megabytes(path: Path) -> int:
    files = [path] if path.is_file() else path.iterdir()
    return round(sum(file.stat().st_size for file in files) / 1e6)


def milliseconds(askers: dict[str, Ask], queries: list[str]) -> dict[str, float]:
    """The mean of each. They take turns, and get each query only once."""
    taken: dict[str, list[float]] = {label: [] for label in askers}
    for query in queries:
        for label, ask in askers.items():
            start = time.perf_counter()
            hits = ask(query)
            taken[label].append(time.perf_counter() - start)
            if not hits:
                sys.exit(f"{label} finds nothing for {query}")
    return {label: 1000 * statistics.mean(seconds) for label, seconds in taken.items()}


def passages(bench: Bench) -> None:
    all_texts = list(islice(texts(bench.corpus("books")), RECORDS))
    source = write_passages(bench, all_texts)
    queries = make_queries(all_texts)
    del all_texts

    commands = {
        FTS5: bench.engine("fts5", source),
        "invindex": bench.invindex(source, "--local", "--input=jsonl"),
        "invindex --positions": bench.invindex(source, "--local", "--input=jsonl", "--positions"),
        "tantivy": bench.engine("tantivy-positions", source),
        "bm25s": bench.engine("bm25s", source),
    }
    indexes = {label: bench.keep(command) for label, command in commands.items()}
    written = dict(indexes)
    for label in ("invindex", "invindex --positions"):
        step = f"the first query after {label}"
        commands[step] = first_query(indexes[label])
        written[step] = indexes[label] / ".invindex"
    runs = bench.in_turns(commands)
    table("passages", "Seconds", "Time / FTS5's", "Largest Python MB", "MB written")
    for label, run in runs.items():
        ratio = run.seconds / runs[FTS5].seconds
        size = megabytes(written[label])
        row(label, f"{run.seconds:.1f}", f"{ratio:.2f}", round(run.python_mb), size)
    time_queries(indexes, queries)


def time_queries(indexes: dict[str, Path], queries: dict[str, list[str]]) -> None:
    sys.path.insert(0, str(ROOT))
    import invindex

    for_words: dict[str, Ask] = {
        "invindex": invindex.open(indexes["invindex"]).search,
        FTS5: engines.open_fts5(str(indexes[FTS5])),
        "tantivy": engines.open_tantivy(str(indexes["tantivy"])),
        "bm25s": engines.open_bm25s(str(indexes["bm25s"])),
    }
    for_phrases = {**for_words, "invindex": invindex.open(indexes["invindex --positions"]).search}
    del for_phrases["bm25s"]
    table("Milliseconds for a query on passages", *for_words, "invindex / FTS5")
    for kind, some in queries.items():
        took = milliseconds(for_phrases if "phrase" in kind else for_words, some)
        cells = [f"{took[label]:.1f}" if label in took else "" for label in for_words]
        row(kind, *cells, f"{took['invindex'] / took[FTS5]:.2f}")
