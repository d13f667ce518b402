"""The sections that build indexes."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from contenders import QUICK_JIT, ROOT, SETTINGS, SKIP, Bench, Command
from measure import Measurement
from search_page import command_and_page
from tables import row, table


def timed(work: str, job: str, run: Measurement, base: Measurement, *more: object) -> None:
    row(work, job, f"{run.seconds:.1f}", f"{run.seconds / base.seconds:.2f}", *more)


def agreeing(bench: Bench, expected: str, command: Command) -> Measurement:
    run = bench.run(command)
    if bench.digest() != expected:
        sys.exit(f"this job's index differs from invindex's: {command('OUTPUT')}")
    return run


def with_quick_jit(command: Command) -> Command:
    return lambda output: ["env", f"HADOOP_CLIENT_OPTS={QUICK_JIT}", *command(output)]


def runner(bench: Bench) -> None:
    table("Local runner", "Job", "Seconds", "Time / invindex's", "Peak MB")
    books = bench.corpus("books")
    commands = {"invindex": bench.invindex(books, "--hadoop")}
    bench.run(commands["invindex"])
    expected = bench.digest()
    for label, kind in (("(a) classic Java", "classic"), ("(b) tuned Java", "tuned")):
        java = bench.java(kind, books, books)
        # Each gets whichever setting of the JIT compiler suits it.
        choices = [(agreeing(bench, expected, one), one) for one in (java, with_quick_jit(java))]
        commands[label] = min(choices, key=lambda choice: choice[0].seconds)[1]
    runs = bench.in_turns(commands)
    bench.run(bench.invindex(books, "--local", "--tokens=alnum", "--no-stopwords"))
    runs["(c) textbook Python"] = agreeing(
        bench, bench.digest(), with_quick_jit(bench.textbook(books))
    )
    for label, run in runs.items():
        timed("books", label, run, runs["invindex"], round(run.total_mb))


def local(bench: Bench) -> None:
    table("Local mode", "Job", "Seconds", "Time / invindex's", "Peak MB")
    for name in ("books", "20news", "chinese/utf8"):
        corpus = bench.corpus(name)
        commands = {"invindex": bench.invindex(corpus, "--local", SKIP)}
        if name != "chinese/utf8":  # Neither peer cuts Chinese into words.
            commands["SQLite FTS5"] = bench.engine("fts5", corpus)
            commands["tantivy"] = bench.engine("tantivy", corpus)
        commands["invindex --positions"] = bench.invindex(corpus, "--local", SKIP, "--positions")
        runs = bench.in_turns(commands)
        for label, run in runs.items():
            timed(name, label, run, runs["invindex"], round(run.total_mb))


def scripts(bench: Bench) -> None:
    """Each plain script beside the tuned task that stands in for it, on one core."""
    table("Books as one stream", "Job", "Seconds", "Time / tuned task's", "Peak MB")
    text = bench.work / "books.txt"
    with text.open("wb") as joined:
        for book in sorted(bench.corpus("books").iterdir()):
            joined.write(book.read_bytes())
    records = bench.work / "records.txt"
    sort = 'python3 "$0" "$1" | LC_ALL=C sort >"$2"'
    subprocess.run(
        ["sh", "-c", sort, ROOT / "mapper.py", bench.corpus("books"), records], check=True
    )
    for script, option, source in (
        ("mapper.py", "--input=files", text),
        ("reducer.py", "--layout=frequencies", records),
    ):
        runs = bench.in_turns(
            {"tuned": piped(source, script, option), "plain": piped(source, script)}
        )
        for label, run in runs.items():
            timed(script, label, run, runs["tuned"], round(run.python_mb))


def piped(source: Path, script: str, *options: str) -> Command:
    shell = 'source=$1 output=$2; shift 2; exec "$@" <"$source" >"$output"'
    program = [sys.executable, ROOT / script, *options]
    return lambda output: ["sh", "-c", shell, "sh", source, output, *program]


def scale(bench: Bench) -> None:
    table("Ten times", "Engine", "Seconds", "Time / once", "Peak MB", "Largest Python MB")
    for name in ("books", "20news"):
        once = bench.run(bench.invindex(bench.corpus(name), "--local", SKIP))
        run = bench.run(bench.invindex(bench.tenfold(name), "--local", SKIP))
        timed(name, "local mode", run, once, round(run.total_mb), round(run.python_mb))


def yarn(bench: Bench) -> None:
    if not os.environ.get("BENCH_CLUSTER"):
        again = [sys.executable, sys.argv[0], "yarn", f"--data={bench.data}"]
        wrapper = ["bash", str(ROOT / "tests/hadoop/with-hadoop.sh"), "--yarn"]
        subprocess.run([*wrapper, *again], check=True, env={**os.environ, "BENCH_CLUSTER": "yes"})
        return
    bench.on_hdfs = True
    news = bench.corpus("20news")
    one = bench.work / "one.gz"
    vocabulary = bench.work / "vocabulary.txt"
    # A gzip file is never split.
    one.write_bytes(subprocess.check_output(["gzip"], input=b"word\n"))
    with vocabulary.open("w") as file:
        file.writelines(f"the w{number}\n" for number in range(6_000_000))
    put = ["hadoop", "fs", *SETTINGS, "-put", "-d", "-t", "8"]
    subprocess.run([*put, *map(str, (one, vocabulary, news)), "/"], check=True)

    def show(work: str, job: str, run: Measurement) -> None:
        timed(work, job, run, smallest, round(run.container_mb), round(run.python_mb) or "")

    table("YARN", "Job", "Seconds", "Time / smallest job's", "Largest task MB", "Largest Python MB")
    cat = bench.streaming("/one.gz", [], "-mapper", "cat", "-reducer", "cat")
    smallest = sorted(bench.run(cat) for _ in range(3))[1]
    show("one word", "the smallest job: `cat` to `cat`", smallest)
    show("20news, on the local disk", "invindex", bench.run(bench.invindex(news, SKIP)))
    expected = bench.digest()
    tuned = agreeing(bench, expected, bench.java("tuned", "/20news", news))
    ours = agreeing(bench, expected, bench.invindex("/20news", SKIP))
    index = f"hdfs://{bench.last_output}"
    show("20news, on HDFS", "invindex", ours)
    show("20news, on HDFS", "(b) tuned Java", tuned)
    show("6,000,000 distinct words", "invindex", bench.run(bench.invindex("/vocabulary.txt")))
    command_and_page("20news, on HDFS", index)
