"""The sections that search: speed, memory, and the quality of the ranking."""

from __future__ import annotations

import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Mapping, Sequence

from contenders import PEERS, ROOT, SKIP, Bench
from measure import measure, median_seconds
from search_page import command_and_page
from tables import row, table

ASK = [sys.executable, ROOT / "search.py"]
# The option for each language, and Lucene 9.11's nDCG@10 with its own analyzer for it.
XQUAD = {
    "en": (["--stemmer=english"], 0.964),
    "de": (["--stemmer=german"], 0.941),
    "ru": (["--stemmer=russian"], 0.954),
    "th": ([], 0.957),
    "zh": ([], 0.963),
}


def run_quietly(command: Sequence[object]) -> None:
    subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)


def seconds(commands: Mapping[str, Sequence[object]], times: int = 21) -> dict[str, float]:
    """The median of each, with the commands taking turns."""
    ways = {label: partial(run_quietly, command) for label, command in commands.items()}
    return median_seconds(ways, times)


def search(bench: Bench) -> None:
    news = bench.corpus("20news")
    index = bench.keep(bench.invindex(news, "--local", SKIP))
    larger = bench.keep(bench.invindex(bench.tenfold("20news"), "--local", SKIP))
    fts5 = bench.keep(bench.engine("fts5", news))
    first = seconds({"once": [*ASK, index, "space"], "ten": [*ASK, larger, "space"]}, 1)
    table("Query on 20news", "search.py", "On ten times 20news", "Ratio", "FTS5, from Python")
    row("the first, which builds the cache", f"{first['once']:.1f}", f"{first['ten']:.1f}", "", "")
    for words in (["aardvark"], ["space", "shuttle"], ["people", "think"]):
        fts5_query = [sys.executable, PEERS / "engines.py", "query", fts5, " OR ".join(words)]
        took = seconds(
            {"once": [*ASK, index, *words], "ten": [*ASK, larger, *words], "fts5": fts5_query}
        )
        once, ten, peer = (f"{value:.3f}" for value in took.values())
        row(f"`{' '.join(words)}`", once, ten, f"{took['ten'] / took['once']:.2f}", peer)
    command_and_page("20news, on the local disk", index)


def shards(bench: Bench) -> None:
    source = bench.work / "short.tsv"
    with source.open("w") as file:
        file.writelines(f"{number}\tcoal w{number % 100_000}\n" for number in range(3_000_000))
    options = ["--local", "--input=tsv", "--partition=doc", "--reducers=8"]
    runs = {"build": bench.run(bench.invindex(source, *options))}
    for label in ("the first search", "the next search"):
        runs[label] = measure([*ASK, bench.last_output, "coal"], bench.work)
    table("3,000,000 documents that share a term", "Seconds", "Largest Python MB")
    for label, run in runs.items():
        row(label, f"{run.seconds:.1f}", round(run.python_mb))


def scored(command: Sequence[object], judgements: Path, *names: str) -> list[str]:
    import ir_measures

    run = ir_measures.read_trec_run(subprocess.check_output(list(map(str, command)), text=True))
    measures = list(map(ir_measures.parse_measure, names))
    scores = ir_measures.calc_aggregate(measures, ir_measures.read_trec_qrels(str(judgements)), run)
    return [f"{scores[one]:.4f}" for one in measures]


def quality(bench: Bench) -> None:
    npl = bench.corpus("npl")
    peer = [sys.executable, PEERS / "bm25s_run.py"]
    ours = bench.keep(bench.invindex(npl / "documents.tsv", "--local", "--input=tsv", "--stem"))
    theirs = bench.keep(lambda output: [*peer, "build", npl / "documents.tsv", output])
    commands: dict[str, list[object]] = {
        "invindex --stem": [*ASK, f"--queries={npl}/queries.tsv", ours],
        "bm25s": [*peer, "ask", theirs, npl / "queries.tsv"],
    }
    scores = {
        label: scored(one, npl / "qrels.txt", "AP", "nDCG@10") for label, one in commands.items()
    }
    took = seconds(commands, 11)
    table("NPL, 93 queries, top 1,000", "MAP", "nDCG@10", "Seconds", "Time / bm25s's")
    for label, value in took.items():
        row(label, *scores[label], f"{value:.2f}", f"{value / took['bm25s']:.2f}")

    table("XQuAD", "Option", "nDCG@10", "Lucene's")
    for language, (options, lucene) in XQUAD.items():
        folder = bench.corpus("xquad") / language
        bench.run(bench.invindex(folder / "corpus.jsonl", "--local", "--input=jsonl", *options))
        command = [*ASK, f"--queries={folder}/queries.jsonl", bench.last_output]
        shown = " ".join(f"`{option}`" for option in options) or "none"
        row(language, shown, *scored(command, folder / "qrels", "nDCG@10"), lucene)
