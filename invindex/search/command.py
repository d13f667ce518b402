"""Search an index that invindex built. Results are ranked by BM25, one a line.

    coal AND (mine OR miner*) NOT "gas explosion"        +coal -gas 10.0.0.7

Words side by side are OR-ed, and bind tightest; then come NOT, AND and OR. Phrases need an index
built with --positions. The exit status is 0 if something was found, 1 if not, and 2 on an error.
"""

from __future__ import annotations

import argparse
import gc
import json
import os
import signal
import sys
from itertools import takewhile
from typing import NoReturn

from invindex.errors import InputError, describe, refuse_windows
from invindex.formats.metadata import FILE
from invindex.messages import printable
from invindex.scripts import IS_INSTALLED, VERSION
from invindex.search.searcher import Searcher
from invindex.search.session import Hit

FOUND, NOT_FOUND, ERROR = 0, 1, 2
MOST_COMMONEST = 1000
WORD = "\0"  # goes before a word of the query that argparse would take for an option


def search(index: Searcher, options: argparse.Namespace) -> int:
    if options.count:
        print(count := index.count(options.query, options.plain, options.all))
        return FOUND if count else NOT_FOUND
    notes: list[str] = []
    index.on_note = notes.append
    hits = index.search(options.query, options.top, options.snippets, options.plain, options.all)
    if not hits:
        notes[-1:] = ["; ".join(["no document matches", *notes[-1:]])]
    for note in notes:
        say(note)
    for hit in hits:
        if options.json:
            extra = {"snippet": hit.snippet, "highlights": hit.highlights} if hit.snippet else {}
            origin = {"index": hit.source} if options.is_several else {}
            print_json({"doc": hit.doc, "score": hit.score, **extra, **origin})
        else:
            line = f"{printable(hit.doc)}\t{hit.score:.4f}"
            print(f"{line}\t{highlighted(hit, sys.stdout.isatty())}" if hit.snippet else line)
    return FOUND if hits else NOT_FOUND


def highlighted(hit: Hit, on_terminal: bool) -> str:
    opening, closing = ("\x1b[1m", "\x1b[0m") if on_terminal else "[]"
    text, pieces, shown = hit.snippet or "", [], 0
    for start, end in hit.highlights:
        pieces += [
            printable(text[shown:start]),
            opening,
            printable(text[start:end]),
            closing,
        ]
        shown = end
    return "".join(pieces) + printable(text[shown:])


def write_run(index: Searcher, options: argparse.Namespace) -> int:
    from invindex.search.runs import read_queries, trec_lines

    queries, status = read_queries(options.queries), NOT_FOUND
    notes: list[str] = []
    index.on_note = notes.append
    answers = index.search_each((text for _, text in queries), options.top, plain=True)
    for (query_id, _), hits in zip(queries, answers):
        status = FOUND if hits else status
        for note in notes or ([] if hits else ["no document matches"]):
            say(f"query {query_id}: {note}")
        notes.clear()
        for rank, hit in enumerate(hits, 1) if options.json else ():
            print_json({"query": query_id, "rank": rank, "doc": hit.doc, "score": hit.score})
        sys.stdout.write("" if options.json else trec_lines(query_id, hits))
    return status


def show_stats(index: Searcher, options: argparse.Namespace) -> int:
    totals = index.stats(min(options.top or MOST_COMMONEST, MOST_COMMONEST))._asdict()
    commonest = totals.pop("commonest")
    if options.json:
        print_json(
            {**totals, "commonest": [dict(zip(("term", "total", "df"), c)) for c in commonest]}
        )
        return FOUND
    for name, count in totals.items():
        print(f"{name}\t{count}")
    print("commonest terms\toccurrences\tdocuments")
    for term, total, df in commonest:
        print(f"{printable(term)}\t{total}\t{df}")
    return FOUND


def print_json(value: dict[str, object]) -> None:
    text = json.dumps(value, ensure_ascii=False)
    print("".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text))


def say(message: str) -> None:
    print(
        f"{'invindex-search' if IS_INSTALLED else 'search'}: {printable(message)}",
        file=sys.stderr,
    )


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.replace(WORD, '')} (see --help)")


def parse_options(argv: list[str]) -> argparse.Namespace:
    name = "invindex-search" if IS_INSTALLED else "./search.py"
    parser = Parser(
        prog=name,
        usage=f"{name} [OPTIONS] INDEX QUERY",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.register("type", None, lambda text: text.lstrip(WORD))
    option = parser.add_argument
    option("index", metavar="INDEX", help="the job's OUTPUT, local or on HDFS, or a quoted glob")
    option("words", metavar="QUERY", nargs="*")
    option("--version", action="version", version=f"invindex-search {VERSION}")
    option("--also", metavar="INDEX", action="append", default=[], help="search this one too")
    option("--top", metavar="N", type=int, help="0 is all (default: 10; for --queries 1000)")
    option("--snippets", action="store_true", help="show the best line of each document")
    option("--json", action="store_true", help="write a JSON object for each result")
    option("--count", action="store_true", help="print only how many documents match")
    option("--all", action="store_true", help="words side by side must all match")
    option("--plain", action="store_true", help="the query is a question, with no operators")
    option("--k1", type=float, default=1.2, help="BM25's saturation (default: 1.2)")
    option("--b", type=float, default=0.75, help="BM25's weight of length (default: 0.75)")
    option("--queries", metavar="FILE", help="answer id<TAB>text or BEIR lines, as a TREC run")
    option("--stats", action="store_true", help="show the index's size and commonest terms")
    valued = ("--top", "--k1", "--b")
    words = [
        WORD + word
        if word[:1] == "-" and word[1:2] != "-" and word != "-h" and before not in valued
        else word
        for before, word in zip(["", *argv], argv)
    ]
    options = parser.parse_intermixed_args(words)
    options.query = " ".join(options.words)
    refuse_expanded_glob(options.index, options.words, options.stats or bool(options.queries))
    if bool(options.words) + bool(options.queries) + options.stats != 1:
        raise InputError("give one of QUERY, --queries and --stats")
    if not options.words and (options.snippets or options.count or options.all):
        raise InputError("--snippets, --count and --all need a QUERY")
    if options.top is None:
        options.top = 1000 if options.queries else 10
    if options.top < 0:
        raise InputError("--top is 0 or more")
    options.is_several = bool(options.also) or any(map(options.index.__contains__, "*?[{"))
    return options


def refuse_expanded_glob(index: str, words: list[str], needs_no_query: bool) -> None:
    """The shell makes several arguments of days/*, and all but the first would be searched for."""
    before_query = words if needs_no_query else words[:-1]
    expanded = set(takewhile(os.path.exists, before_query))
    for word in words:
        is_local_index = os.path.exists(f"{word}/{FILE}") and ("/" in word or word in expanded)
        is_remote_index = "://" in index and word.startswith(os.path.dirname(index) + "/")
        if is_local_index or is_remote_index:
            raise InputError(
                f"{word} is an index, and would be read as a word of the query: quote the glob, as"
                f" in 'days/*', or use --also. To search for that word, type '\"{word}\"'"
            )


def end_on_signals() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):  # a half-built cache is removed
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))


def main() -> int:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    gc.set_threshold(200_000)  # ranking makes many tuples, and no garbage cycles
    try:
        refuse_windows()
        end_on_signals()
        options = parse_options(sys.argv[1:])
        action = show_stats if options.stats else write_run if options.queries else search
        with Searcher([options.index, *options.also], options.k1, options.b) as index:
            index.on_note = say
            return action(index, options)
    except (InputError, OSError, EOFError) as error:
        say(describe(error))
        for line in getattr(error, "pointer", ()):
            print(line, file=sys.stderr)
        return ERROR
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
