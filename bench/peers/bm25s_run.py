"""bm25s_run.py build TSV INDEX saves an index; bm25s_run.py ask INDEX TSV prints a TREC run."""

from __future__ import annotations

import sys
from pathlib import Path

import bm25s
import Stemmer


def read(path: str) -> tuple[list[str], list[str]]:
    rows = [line.split("\t", 1) for line in Path(path).read_text("utf-8").splitlines()]
    return [name for name, _ in rows], [text for _, text in rows]


def tokens(texts: list[str]) -> object:
    stemmer = Stemmer.Stemmer("porter")
    return bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, show_progress=False)


def build(documents: str, index: str) -> None:
    names, texts = read(documents)
    retriever = bm25s.BM25(k1=1.2, b=0.75)
    retriever.index(tokens(texts), show_progress=False)
    retriever.save(index)
    Path(index, "names").write_text("\n".join(names))


def ask(index: str, queries: str) -> None:
    names = Path(index, "names").read_text().split("\n")
    ids, texts = read(queries)
    found, scores = bm25s.BM25.load(index).retrieve(tokens(texts), k=1000, show_progress=False)
    for query, numbers, values in zip(ids, found.tolist(), scores.tolist()):
        ranked = enumerate(zip(numbers, values), 1)
        sys.stdout.write(
            "".join(f"{query} Q0 {names[n]} {r} {s:.6f} bm25s\n" for r, (n, s) in ranked)
        )


if __name__ == "__main__":
    {"build": build, "ask": ask}[sys.argv[1]](*sys.argv[2:])
