#!/usr/bin/env python3
"""Map documents to the records of an inverted index: ./mapper.py [FILE_OR_FOLDER...]

A record is one line: a term and, after a tab each, its postings in byte order.

    coal<TAB>a.txt 4<TAB>b.txt 1        a posting is a document, a space and a count

In a document's name, each byte up to "!" is written as "!" and two hex digits, so a name holds
no space and postings sort as the names do. A term, and a document within it, may come in many
records. This file is the default job. Every option is in invindex/, which calls what is here.
"""

from __future__ import annotations

import codecs
import gc
import io
import os
import re
import sys
import unicodedata
import zlib
from collections import Counter, defaultdict
from functools import lru_cache, partial
from itertools import chain, dropwhile
from os.path import isdir
from typing import IO, Callable, Container, Dict, Iterable, Iterator, List

MEMORY_BUDGET = 110_000_000  # estimated bytes held before a flush
BLOCK = 16_384  # bytes read at a time: their words stay in the processor's cache
MAX_WORD = 32_768  # characters
TOO_LONG: bytes = b"\tlong"  # the term of a longer word, which is dropped and counted
UNREADABLE = "\udfff"  # marks a byte that did not decode. Real text has no lone surrogates
OVERLAP = "\udffe"  # marks a character that also begins the next piece of text
FOR_PACKAGE = r"(?i)\.(tar(\.\w+)?|t[gbx]z2?|zip|xz|deflate|pdf)$"  # invindex/ reads these
NEEDS_PACKAGE = "options and archives need the invindex folder beside it, on Hadoop through -files"


class InputError(Exception):
    """Something is wrong with what the user gave. Any other exception is a bug."""


# ---- 1. Words and terms: every word passes through the first two functions ----
def in_word(character: str) -> bool:
    """Letters, marks (such as accents) and numbers make up words. White space never can."""
    return unicodedata.category(character)[0] in "LMN"


def to_term(word: str, stopwords: Container[str], lower: Callable[[str], str]) -> str:
    """The term under which a word is indexed, or "" to leave the word out."""
    term = lower(word)
    if term in stopwords:
        return ""
    return term


def fold_case(word: str) -> str:
    """Lower case for every language: Straße is strasse, and İzmir is izmir."""
    return unicodedata.normalize("NFKC", word.casefold().replace("i\u0307", "i"))


# ---- 2. The map ----
def map_documents(documents: Iterable[tuple[str, Iterable[str]]], held: Held) -> Iterator[bytes]:
    """Count each document's terms, and turn them into records whenever memory is full."""
    for name, text in documents:
        held.begin(name)
        for chunks in held.analyzer.chunks(text):
            held.add(chunks)
            if held.size + held.analyzer.size > MEMORY_BUDGET:
                yield from held.flush()
                held.forget()
    yield from held.flush()


class Postings(List[bytes]):
    """Those of one term. Words are counted by this list, which saves looking their terms up."""

    __slots__ = ()
    __hash__ = object.__hash__  # type: ignore[assignment]


class Held(Dict[bytes, Postings]):
    """The index of what was read since the last flush, and where each chunk leads in it.

    Cutting, looking up and counting are loops in C. Python code runs only for a new chunk.
    """

    def __init__(self, analyzer: Analyzer, report: Report) -> None:
        self.analyzer, self.report, self.name, self.size = analyzer, report, "", 0
        self.postings: dict[bytes, Postings] = defaultdict(Postings)  # of each term
        self.counts: Counter[Postings] = Counter()  # in the document called `name`
        self.several: dict[Postings, list[Postings]] = {}  # stand-ins, as for "café—bar"

    def __missing__(self, chunk: bytes) -> Postings:
        terms = self.analyzer.terms(chunk)
        found = self[chunk] = self.postings[terms[0]] if len(terms) == 1 else Postings()
        if len(terms) != 1:
            self.several[found] = [self.postings[term] for term in terms]
        return found

    def begin(self, name: str) -> None:
        self.invert()
        self.name = name

    def add(self, chunks: list[bytes]) -> None:
        self.counts.update(map(self.__getitem__, chunks))

    def invert(self) -> None:
        """Give the document a posting in the list of each of its terms."""
        counts, document = self.counts, escape(self.name)
        for stand_in in list(filter(self.several.__contains__, counts)):
            count = counts.pop(stand_in)
            for postings in self.several[stand_in]:
                counts[postings] = counts.get(postings, 0) + count
        counts.pop(self.postings[b""], 0)  # the words that are left out
        self.report.skip("LONG_TOKENS", self.name, counts.pop(self.postings[TOO_LONG], 0))
        posting = {count: b"%s %d" % (document, count) for count in set(counts.values())}
        for postings, count in counts.items():
            postings.append(posting[count])
        self.size += 11 * len(counts) + (130 + len(document)) * len(posting)
        counts.clear()

    def flush(self) -> Iterator[bytes]:
        self.invert()
        for term, postings in self.postings.items():
            if postings:
                yield b"%s\t%s\n" % (term, b"\t".join(sorted(postings)))

    def forget(self) -> None:
        for held in (self, self.postings, self.several):
            held.clear()
        self.analyzer.known_term.cache_clear()
        self.size = self.analyzer.size = 0


def escape(name: str) -> bytes:
    raw = name.encode("utf-8", "surrogateescape")
    return re.sub(rb"[\x00-!]", lambda match: b"!%02X" % match[0][0], raw)


# ---- 3. Cutting text: blocks -> chunks -> words -> terms ----
class Analyzer:
    """Cuts text into chunks at ASCII separators, and any other chunk into words."""

    up_to_han = "(?s).+[\u4e00-\u9fff]"  # where text without any gap can be cut

    def __init__(self, in_word: Callable[[str], bool], to_term: Callable[[str], str]) -> None:
        self.to_term, self.size = to_term, 0  # bytes that remembering the results takes
        self.or_space = lru_cache(None)(lambda c: c if in_word(c) else " ")
        self.table = bytes(b if b > 127 else ord(self.or_space(chr(b))) for b in range(256))
        self.known_term = lru_cache(None)(self.term)

    def terms(self, chunk: bytes) -> list[bytes]:
        if chunk.isascii():  # the table has cut it into one word already
            return [self.term(chunk.decode())]
        words = self.words(chunk.decode("utf-8", "surrogatepass"))
        self.size += 330 + len(chunk) + 8 * len(words)
        return list(map(self.known_term, words))

    def term(self, word: str) -> bytes:
        self.size += 370 + 4 * len(word)
        return TOO_LONG if len(word) > MAX_WORD else self.to_term(word).encode()

    def words(self, chunk: str) -> list[str]:
        # Composing takes quadratic time on a pile of marks, and no language needs over 30.
        plain = re.sub(r"(\W{30})\W+", r"\1 ", "".join(map(plain_form, chunk)))
        runs = "".join(map(self.or_space, unicodedata.normalize("NFC", plain))).split()
        return list(chain.from_iterable(map(cut_run, runs)))[: -1 if OVERLAP in chunk else None]

    def chunks(self, text: Iterable[str]) -> Iterator[list[bytes]]:
        for piece in self.pieces(self.clean(text)):
            yield piece.encode("utf-8", "surrogatepass").translate(self.table).split()

    def clean(self, text: Iterable[str]) -> Iterator[str]:
        """Remove the escape sequences of terminals, also one that lies across two blocks."""
        rest = ""
        for block in text:
            block, rest = rest + block, ""
            if "\x1b" in block:
                block = re.sub(ESCAPE, lambda match: " " if match[1] else "", block)
                if (last := block.find("\x1b", max(block.rfind("\n"), len(block) - 2004, 0))) >= 0:
                    block, rest = block[:last], block[last:]
            yield block
        yield from filter(None, [rest])

    def pieces(self, text: Iterable[str]) -> Iterator[str]:
        """Regroup blocks of text so that none ends inside a word."""
        rest = ""
        for block in text:
            gaps = [c for c in " \n" if c in rest]
            gaps = gaps or [c for c in set(rest) if self.words(f"a{c}a") == ["a", "a"]]
            if gaps:
                end = max(map(rest.rfind, gaps)) + 1
                yield rest[:end]
                rest = rest[end:]
            elif rest and (han := re.match(self.up_to_han, rest)):
                yield han[0] + OVERLAP
                rest = rest[han.end() - 1 :]
            elif len(rest) > 4 * MAX_WORD:  # too long even if normalising shrinks it
                rest = "x" * (MAX_WORD + 1)
            rest += block
        yield rest


# Scripts without spaces: Thai, Lao, Burmese, Khmer, Tai, Javanese, Chinese, Japanese, Korean, Yi.
UNSPACED = (
    "[\u0e01-\u0edf\u1000-\u109f\u1100-\u11ff\u1780-\u17dd\u1950-\u19df\u1a20-\u1aad\u1b05-\u1b4c"
    "\u3005-\u3007\u3041-\u3096\u309d-\u312f\u31a0-\u31ff\u3400-\u9fff\ua000-\ua48c\ua984-\ua9fe"
    "\uaa60-\uaadf\uac00-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff]"
)
# A terminal's colours, titles and cursor movements. Only the last, the group, separate words.
ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*(?:[mK]|([@-~]))|\][^\a\x1b\n]{0,2000}(?:\a|\x1b\\)|[()].|[78=>])"


def cut_run(run: str) -> Iterator[str]:
    """A run's words. A script without spaces gives each character, and each pair of them."""
    for number, piece in enumerate(re.split(rf"((?:(?=\w){UNSPACED}\W*)+)", run)):
        if number % 2:
            characters = re.findall(r"\w\W*", piece)  # here \W is a mark, and stays with its base
            for character, following in zip(characters, characters[1:]):
                yield from (character, character + following)
            yield characters[-1]
        elif word := "".join(dropwhile(lambda c: unicodedata.category(c)[0] == "M", piece)):
            yield word  # without the marks that had no letter before them


@lru_cache(None)
def plain_form(c: str) -> str:
    kind, plain = unicodedata.category(c), unicodedata.normalize("NFKC", c)
    if (kind == "Cf" and c != "\u200b") or "VARIATION SELECTOR" in unicodedata.name(c, ""):
        return ""  # invisible, as a soft hyphen is; but a zero-width space is a space
    is_sign = plain != c and kind in ("No", "So", "Sc") and not re.match(f"[₀-₉]|{UNSPACED}", c)
    return f" {plain} " if is_sign and plain < "\u2e80" else plain  # ™ ¹ ½ stand apart, CO₂ not


# ---- 4. Reading: files -> bytes -> text ----
def decode(blocks: Iterable[bytes], encoding: str = "utf-8") -> Iterator[str]:
    """Yield the text in blocks, with every line end as LF and a mark for each bad byte."""
    codecs.register_error("mark", lambda error: (UNREADABLE, error.end))
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("mark"), True)
    for data in chain(filter(None, blocks), [b""]):
        if block := decoder.decode(data, final=not data):
            yield block.replace("\0", UNREADABLE)


def strict(text: Iterable[str], encoding: str = "utf-8", line: int = 1) -> Iterator[str]:
    for block in text:
        line += block.partition(UNREADABLE)[0].count("\n")
        if UNREADABLE in block:
            advice = "name the file's --encoding, or drop such words with --skip-unreadable"
            raise InputError(f"line {line} has a byte that is not {encoding} text: {advice}")
        yield block


def unpack(stream: IO[bytes], name: str) -> Iterator[bytes]:
    blocks = iter(partial(stream.read, BLOCK), b"")
    if name.lower().endswith(".gz"):
        import gzip

        yield from iter(partial(gzip.GzipFile(fileobj=stream).read, BLOCK), b"")
    elif name.lower().endswith(".bz2"):
        import bz2

        unpacker = None  # bz2.open() would take a damaged second stream for the end of the file
        for data in blocks:
            while data or (unpacker and not unpacker.needs_input):
                unpacker = unpacker or bz2.BZ2Decompressor()
                yield unpacker.decompress(data, BLOCK)
                data, unpacker = unpacker.unused_data, None if unpacker.eof else unpacker
        if unpacker:
            raise EOFError("it is cut off")
    else:
        yield from blocks


def walk(paths: list[str], root: str, omit: Callable[[str, bool], bool]) -> Iterator[str]:
    """Yield each file's path. `omit` gets a name below `root`, and whether it is a folder's."""
    waiting: list[tuple[str, bool, bool, list[int]]] = [(p, isdir(p), True, []) for p in paths]
    below_root = len(root.rstrip("/")) + 1
    while waiting:
        path, is_folder, is_file, above = waiting.pop()
        if path[below_root:] and (above or paths[1:]) and omit(path[below_root:], is_folder):
            continue
        if not (is_folder or is_file):
            raise InputError(f"{path} is not a regular file: leave it out with --exclude")
        if not is_folder:
            yield path
        elif (identity := (status := os.stat(path)).st_ino << 64 | status.st_dev) in above:
            raise InputError(f"{path} is a link to a folder that holds it: use --exclude")
        else:
            above = [*above, identity]
            waiting += [(e.path, e.is_dir(), e.is_file(), above) for e in os.scandir(path)]


def is_hidden(name: str) -> bool:
    return name.rpartition("/")[2].startswith((".", "_"))  # as in Hadoop


def name_of_stdin() -> str:
    """The file that Hadoop is feeding us, by its path below the job's input."""
    variable, without_host = os.environ.get, partial(re.sub, r"^[\w+.-]+:(//[^/]*)?", "")
    path = without_host(variable("mapreduce_map_input_file") or variable("map_input_file", ""))
    if not path:
        say("the text has no file name, so it is 'stdin'; for names, use ./mapper.py FILE...")
    if "Combine" in variable("mapred_input_format_class", ""):
        raise InputError("CombineTextInputFormat names only the first file of a split: drop it")
    has_utf8 = "utf" in (variable("LC_ALL") or variable("LANG", "")).lower()
    if "?" in path and variable("mapreduce_map_input_start") and not has_utf8:
        raise InputError(f"Java has made '{path}' ASCII: add -D mapreduce.map.env=LC_ALL=C.UTF-8")
    inputs = re.findall(r"(?:\\.|[^,])+", variable("mapreduce_input_fileinputformat_inputdir", ""))
    roots = [re.sub(r"[^/]*[*?[{].*", "", without_host(glob)) for glob in inputs] or [path]
    root = os.path.commonpath(roots).rstrip("/") + "/"
    return (path[len(root) :] if path.startswith(root) else os.path.basename(path)) or "stdin"


def read_stop_list(path: str) -> list[str]:
    with open(path, "rb") as file:
        text = re.sub(r"(?m)^#\S*[ \t]+\S.*", "", "".join(decode(file, "utf-8-sig")))  # comments
    if UNREADABLE in text:
        raise InputError(f"the stop list {path} is not UTF-8 text: save it as UTF-8")
    return sorted({*text.split(), *re.findall(r"[^\s,;]+", text)})


# ---- 5. Messages, and main ----
class Report:
    """Counts what was read and skipped, and tells Hadoop, or else the person at the terminal."""

    def __init__(self) -> None:
        self.counters, self.places, self.reading = Counter(FILES=0), Counter(FILES=0), ""

    def skip(self, counter: str, place: str, count: int = 1) -> bool:
        if count:
            self.counters[counter] += count
            self.places[counter] += 1
            if self.places[counter] <= 5:
                say(f"{counter}: {place}")
        return count > 0

    def finish(self) -> None:
        for counter, count in self.counters.items():
            if "mapreduce_map_input_file" in os.environ or "map_input_file" in os.environ:
                print(f"reporter:counter:invindex,{counter},{count}", file=sys.stderr)
            elif self.places[counter]:
                say(f"{counter}={count} in all")


def printable(text: str) -> str:
    """Spell out control characters, so that a name or a document cannot steer the terminal."""
    return "".join(c if c.isprintable() or c in "\xa0\u3000" else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    print(f"mapper.py: {printable(message)}", file=sys.stderr, flush=True)


def read_documents(files: dict[str, str], report: Report) -> Iterator[tuple[str, Iterator[str]]]:
    for name, path in sorted(files.items()):
        report.reading = f"{name}: "
        if os.environ.get("mapreduce_map_input_start", "0") == "0":  # not a later split of it
            report.counters.update(["FILES", "RECORDS"])
        with open(path or sys.stdin.fileno(), "rb") as stream:
            yield name, strict(decode(unpack(stream, path)))


def main() -> int:
    folder = os.path.dirname(os.path.abspath(__file__))  # Hadoop links the job's files into it
    if not os.path.exists(f"{folder}/stopwords.txt") and "mapreduce_task_id" not in os.environ:
        folder = os.path.dirname(os.path.realpath(__file__))
    gc.set_threshold(200_000)  # the map makes many containers, and hardly any garbage cycles
    report, files, paths = Report(), {}, sorted(set(map(os.path.abspath, sys.argv[1:])))
    has_options = "invindex_run" in os.environ or any(word[:1] == "-" for word in sys.argv[1:])
    try:
        if paths and not has_options:
            root = os.path.commonpath([p if isdir(p) else os.path.dirname(p) for p in paths])
            found = walk(paths, root, lambda n, _: report.skip("HIDDEN_FILES", n, is_hidden(n)))
            files = {os.path.relpath(path, root): path for path in found}
        if has_options or any(re.search(FOR_PACKAGE, name) for name in files):
            sys.path.insert(0, folder)
            from invindex.tasks import mapping

            return mapping.main(sys.argv[1:])
        stopwords = set(map(fold_case, read_stop_list(f"{folder}/stopwords.txt")))
        analyzer = Analyzer(in_word, lambda word: to_term(word, stopwords, fold_case))
        documents = read_documents(files if paths else {name_of_stdin(): ""}, report)
        with open(sys.stdout.fileno(), "wb", buffering=1 << 16, closefd=False) as output:
            output.writelines(map_documents(documents, Held(analyzer, report)))
    except (BrokenPipeError, KeyboardInterrupt):
        return 141
    except ModuleNotFoundError as error:
        advice = NEEDS_PACKAGE if "invindex" in str(error) else "use a Python that has it"
        sys.exit(f"mapper.py: {error}: {advice}")
    except (InputError, OSError, EOFError, zlib.error) as error:
        sys.exit(printable(f"mapper.py: {report.reading}{error}"))
    report.finish()
    return 0


if __name__ == "__main__":
    sys.exit(main())
