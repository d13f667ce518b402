"""The sections on the kinds of corpora, and on what --store costs and saves."""

from __future__ import annotations

import bz2
import gzip
import re
import sys
from itertools import islice
from pathlib import Path
from typing import Iterator

import pyarrow
import pyarrow.parquet
from contenders import PEERS, Bench, Command
from searching import ASK
from short_records import RECORDS, first_query, megabytes, texts, write_passages
from tables import row, table

QUERY = "white whale"


def in_corpora(bench: Bench, path: str) -> bytes:
    data = (bench.corpus("corpora") / path).read_bytes()
    if path.endswith(".bz2"):
        return bz2.decompress(data)
    return gzip.decompress(data) if path.endswith(".gz") else data


def repeated(data: bytes, first: bytes, last: bytes, name_start: bytes, times: int) -> bytes:
    """Repeat all from the first record to the last, with other names for each copy."""
    start = data.index(first)
    end = data.rindex(last) + len(last)
    records = data[start:end]
    copies = [records.replace(name_start, b"%s%d-" % (name_start, copy)) for copy in range(times)]
    return data[:start] + b"".join(copies) + data[end:]


def as_mbox(folder: Path) -> bytes:
    start = b"From - Thu Apr 15 15:35:43 1993\n"
    posts = (re.sub(rb"(?m)^From ", b">From ", path.read_bytes()) for path in folder.glob("*/*"))
    return b"".join(start + post + b"\n\n" for post in posts)


def as_parquet(books: Path) -> bytes:
    """It is not compressed, so that its size is that of its text."""
    column = list(islice(texts(books), RECORDS // 2))
    rows = pyarrow.table({"id": range(len(column)), "text": column})
    file = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(rows, file, compression="none")
    return bytes(file.getvalue())


def inputs(bench: Bench) -> Iterator[tuple[str, str, bytes]]:
    """Yield each kind, what its file holds, and that file."""
    npl = in_corpora(bench, "trec/doc-text.trec")
    yield "trec", "NPL, 5 times", repeated(npl, b"<DOC>", b"</DOC>\n", b"<DOCNO>", 5)
    pubmed = in_corpora(bench, "pubmed/medline16n0902.xml.gz")
    tags = (b"<MedlineCitation ", b"</MedlineCitation>", b'<PMID Version="1">')
    yield "xml", "PubMed, 5 times", repeated(pubmed, *tags, 5)
    dump = in_corpora(bench, "wikipedia/enwiki-pages-articles.xml.bz2")
    yield "wikipedia", "206 pages", dump
    yield "wikipedia", "10 times those", repeated(dump, b"<page>", b"</page>", b"<title>", 10)
    yield "mail", "20news as an mbox", as_mbox(bench.corpus("20news"))
    crawl = in_corpora(bench, "warc/whirlwind.warc.gz")
    address = b"WARC-Target-URI: https://"
    yield "warc", "one page, 300 times", repeated(crawl, b"WARC/", b"\r\n\r\n", address, 300)
    yield "parquet", "half of passages", as_parquet(bench.corpus("books"))


def corpora(bench: Bench) -> None:
    columns = ["MB", "Seconds", "MB/s", "The parser alone, MB/s", "Largest Python MB"]
    table("--input", "File", *columns)
    source = bench.work / "corpus"
    for kind, label, data in inputs(bench):
        source.write_bytes(data)
        options = ["--local", "-Dmapreduce.job.maps=1", f"--input={kind}"]
        if kind == "xml":
            options += ["--record=MedlineCitation", "--id-field=PMID"]
        job, parser = bench.in_turns(
            {"job": bench.invindex(source, *options), "parser": parser_alone(kind, source)}
        ).values()
        size = len(data) / 1e6
        speeds = [f"{size / run.seconds:.1f}" for run in (job, parser)]
        row(kind, label, f"{size:.0f}", f"{job.seconds:.1f}", *speeds, round(job.python_mb))


def parser_alone(kind: str, source: Path) -> Command:
    return lambda _: [sys.executable, PEERS / "parsers.py", kind, source]


def store(bench: Bench) -> None:
    source = write_passages(bench, list(islice(texts(bench.corpus("books")), RECORDS)))
    steps = ["The build", "The first query", "A later query", "That query with --snippets"]
    table("Seconds on passages", *steps, "MB in .invindex")
    for options in ([], ["--store"]):
        build = bench.invindex(source, "--local", "--input=jsonl", *options)
        index = bench.keep(build)
        commands = [build, first_query(index), query(index), query(index, "--snippets")]
        runs = bench.in_turns(dict(zip(steps, commands)))
        seconds = [f"{run.seconds:.2f}" for run in runs.values()]
        row(" ".join(["invindex", *options]), *seconds, megabytes(index / ".invindex"))


def query(index: Path, *options: str) -> Command:
    return lambda _: [*ASK, *options, index, QUERY]
