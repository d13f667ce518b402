"""Search an index that invindex built. Results are ranked by BM25, one a line.

    coal AND (mine OR miner*) NOT "gas explosion"        +coal -gas 10.0.0.7
    coal subject:mine -from:ann date>=1993-04            coal doc:science/*

Words side by side are OR-ed, and bind tightest; then come NOT, AND and OR. Phrases need an index
built with --positions. The exit status is 0 if something was found, 1 if not, and 2 on an error.
"""

from __future__ import annotations

import argparse
import gc
import os
import signal
import sys
import time
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Callable, NoReturn

from invindex.errors import BAD_INPUT, InputError, describe, refuse_windows
from invindex.index.manifest import FILE
from invindex.messages import printable
from invindex.scripts import IS_INSTALLED, VERSION
from invindex.search.answers import NO_MATCH, as_json, as_object, with_no_match

if TYPE_CHECKING:
    from invindex.console import Console
    from invindex.search.searcher import Document, Searcher
    from invindex.search.session import Hit

FOUND = 0
NOT_FOUND = 1
ERROR = 2
MOST_COMMONEST = 1000
HIGHEST_PORT = 65535
USUAL_THRESHOLD = gc.get_threshold()[0]
WORD = "\0"  # This goes before a word of the query that argparse would take for an option.


def search(index: Searcher, options: argparse.Namespace) -> int:
    if options.count:
        count = index.count(options.query, options.plain, options.all)
        print(count)
        return FOUND if count else NOT_FOUND
    notes: list[str] = []
    index.on_note = notes.append
    how = (options.top, options.snippets, options.plain, options.all, options.sort)
    if options.json:
        hits = index.search_with_fields(options.query, *how)
    else:
        hits = [(hit, None) for hit in index.search(options.query, *how)]
    if not hits:
        notes = with_no_match(notes)
    for note in notes:
        say(note)
    for hit, fields in hits:
        if options.json:
            print_json(as_object(hit, fields, options.is_several))
        else:
            print(as_line(hit))
    return FOUND if hits else NOT_FOUND


def as_line(hit: Hit) -> str:
    line = f"{printable(hit.doc)}\t{hit.score:.4f}"
    if hit.snippet:
        line += f"\t{highlighted(hit, sys.stdout.isatty())}"
    return line


def highlighted(hit: Hit, on_terminal: bool) -> str:
    opening, closing = ("\x1b[1m", "\x1b[0m") if on_terminal else ("[", "]")
    text = hit.snippet or ""
    pieces = []
    shown = 0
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
    from invindex.search.trec import read_queries, trec_lines

    queries = read_queries(options.queries)
    status = NOT_FOUND
    notes: list[str] = []
    index.on_note = notes.append
    answers = index.search_each((text for _, text in queries), options.top, plain=True)
    for (query_id, _), hits in zip(queries, answers):
        if hits:
            status = FOUND
        elif not notes:
            notes.append(NO_MATCH)
        for note in notes:
            say(f"query {query_id}: {note}")
        notes.clear()
        if options.json:
            for rank, hit in enumerate(hits, 1):
                print_json({"query": query_id, "rank": rank, "doc": hit.doc, "score": hit.score})
        else:
            sys.stdout.write(trec_lines(query_id, hits))
    return status


def show_documents(index: Searcher, options: argparse.Namespace) -> int:
    for at, name in enumerate(options.show):
        document = index.document(name)
        if options.json:
            print_json({"doc": document.name, "fields": document.fields, "text": document.text})
            continue
        if at:
            print()
        if len(options.show) > 1:
            print(f"==> {printable(document.name)} <==")
        print_document(document)
    return FOUND


def print_document(document: Document) -> None:
    for name, values in document.fields.items():
        for value in values.split("\n"):
            print(f"{printable(name)}: {printable(value)}")
    if document.text is None:
        say("this index has no text: build it with --store")
        return
    if document.fields:
        print()
    for line in document.text.rstrip("\n").split("\n"):
        print("\t".join(map(printable, line.split("\t"))))


def show_stats(index: Searcher, options: argparse.Namespace) -> int:
    totals = index.stats(min(options.top or MOST_COMMONEST, MOST_COMMONEST))._asdict()
    commonest = totals.pop("commonest")
    if options.json:
        terms = [{"term": term, "total": total, "df": df} for term, total, df in commonest]
        print_json({**totals, "commonest": terms})
        return FOUND
    for name, count in totals.items():
        print(f"{name}\t{count}")
    print("commonest terms\toccurrences\tdocuments")
    for term, total, df in commonest:
        print(f"{printable(term)}\t{total}\t{df}")
    return FOUND


def serve(open_index: Callable[[], Searcher], options: argparse.Namespace) -> int:
    from invindex.page.server import Server
    from invindex.page.site import Site

    gc.set_threshold(USUAL_THRESHOLD)  # Each request leaves an analyzer, which has cycles.
    # A port that is taken is refused before a cache is built.
    with Server(options.port or 0) as server, open_index() as index:
        site = Site(index, options.locations, options.is_several)
        with suppress(KeyboardInterrupt):  # This is its normal end.
            say("the page is at this address, until you press Ctrl-C:")
            print(server.address, flush=True)
            server.serve(site)
    return FOUND


def print_json(value: dict[str, object]) -> None:
    print(as_json(value))


def say(message: str) -> None:
    name = "invindex-search" if IS_INSTALLED else "search"
    print(f"{name}: {printable(message)}", file=sys.stderr)


class Progress:
    """Shows on a terminal how far the cache is. A query that builds none starts no thread."""

    def __init__(self) -> None:
        self.console: Console | None = None

    def show(self, step: str) -> None:
        if step and not self.console and sys.stderr.isatty():
            from invindex.console import Console

            self.console = Console()
        if not self.console:
            return
        if step:
            if not self.console.step:  # A server builds again, long after its start.
                self.console.started = time.monotonic()
            self.console.step = step
        else:
            self.console.end_progress()


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.replace(WORD, '')} (see --help)")


def parse_options(argv: list[str]) -> argparse.Namespace:
    name = "invindex-search" if IS_INSTALLED else "./search.py"
    parser = Parser(
        prog=name,
        usage=f"{name} [OPTIONS] INDEX QUERY",
        description=__doc__,
        # Asking for the terminal's width would import shutil, which takes as long as a query.
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=100),
        allow_abbrev=False,
    )
    parser.register("type", None, lambda text: text.lstrip(WORD))
    option = parser.add_argument
    option("index", metavar="INDEX", help="the job's OUTPUT, local or on HDFS, or a quoted glob")
    option("words", metavar="QUERY", nargs="*")
    option("--version", action="version", version=f"invindex-search {VERSION}")
    option("--top", metavar="N", type=int, help="0 is all (default: 10; for --queries 1000)")
    option("--snippets", action="store_true", help="show the best line of each document")
    option("--count", action="store_true", help="print only how many documents match")
    option("--sort", metavar="FIELD[:desc]", help="order by a field, not by the score")
    option("--json", action="store_true", help="write a JSON object for each result")
    option = parser.add_argument_group("matching and ranking").add_argument
    option("--also", metavar="INDEX", action="append", default=[], help="search this one too")
    option("--all", action="store_true", help="words side by side must all match")
    option("--plain", action="store_true", help="the query is a question, with no operators")
    option("--k1", type=float, default=1.2, help="BM25's saturation (default: 1.2)")
    option("--b", type=float, default=0.75, help="BM25's weight of length (default: 0.75)")
    option = parser.add_argument_group("in place of a QUERY").add_argument
    option("--serve", action="store_true", help="run a search page, and print its address")
    option("--port", metavar="N", type=int, help="the port for --serve (default: a free one)")
    option(
        "--show",
        metavar="NAME",
        action="append",
        help="print a document's fields and text; repeatable",
    )
    option("--stats", action="store_true", help="show the index's size and commonest terms")
    option("--queries", metavar="FILE", help="answer TREC topics, TSV or BEIR lines, as a TREC run")
    option("--export-ciff", metavar="FILE", help="write the index for PISA or Terrier")
    options = parser.parse_intermixed_args(with_words_marked(argv))
    options.query = " ".join(options.words)
    options.locations = [options.index, *options.also]
    other_jobs = bool(options.queries) + options.stats + bool(options.export_ciff)
    other_jobs += (options.show is not None) + options.serve
    refuse_expanded_glob(options.index, options.words, needs_no_query=bool(other_jobs))
    if bool(options.words) + other_jobs != 1:
        raise InputError("give one of QUERY, --serve, --show, --stats, --queries and --export-ciff")
    if not options.words and (options.snippets or options.count or options.all or options.sort):
        raise InputError("--snippets, --count, --sort and --all need a QUERY")
    check_serving(options)
    if options.top is None:
        options.top = 1000 if options.queries else 10
    if options.top < 0:
        raise InputError("--top is 0 or more")
    options.is_several = bool(options.also) or any(sign in options.index for sign in "*?[{")
    return options


def check_serving(options: argparse.Namespace) -> None:
    if options.serve and (options.top is not None or options.json or options.plain):
        raise InputError("--serve takes only --port, --also, --k1 and --b")
    if options.port is not None and not options.serve:
        raise InputError("--port needs --serve")
    if not 0 <= (options.port or 0) <= HIGHEST_PORT:
        raise InputError(f"--port is at most {HIGHEST_PORT}, and 0 takes a free one")


def with_words_marked(argv: list[str]) -> list[str]:
    """In a query, -gas leaves a word out. It is not an option."""
    marked = []
    for before, word in zip(["", *argv], argv):
        has_one_dash = word.startswith("-") and not word.startswith("--")
        is_number = before in ("--top", "--k1", "--b", "--port")
        if has_one_dash and word != "-h" and not is_number:
            word = WORD + word
        marked.append(word)
    return marked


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
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):  # A half-built cache is removed.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))


def main() -> int:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    gc.set_threshold(200_000)  # Ranking makes many tuples, and a command ends soon.
    try:
        refuse_windows()
        from invindex.search.searcher import Searcher  # It needs sqlite3, which a Python may lack.

        gc.freeze()  # Python then does not search the modules for garbage when it ends.
        end_on_signals()
        options = parse_options(sys.argv[1:])
        if options.export_ciff:  # Its two refusals should not wait for a cache to be built.
            from invindex.search.ciff import refuse_existing

            refuse_existing(options.export_ciff)
        open_index = partial(Searcher, options.locations, options.k1, options.b, Progress().show)
        if options.serve:
            return serve(open_index, options)
        with open_index() as index:
            index.on_note = say
            if options.export_ciff:
                index.export_ciff(options.export_ciff)
                return FOUND
            if options.show is not None:
                return show_documents(index, options)
            if options.stats:
                return show_stats(index, options)
            if options.queries:
                return write_run(index, options)
            return search(index, options)
    except BAD_INPUT as error:
        say(describe(error))
        for line in getattr(error, "pointer", ()):
            print(line, file=sys.stderr)
        return ERROR
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
