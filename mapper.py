#!/usr/bin/env python3
"""Map: read one document on standard input, and write a record for each of its terms.

    coal<TAB>mine.txt 2         the term "coal" occurs twice in mine.txt

The part after the tab is a posting: a name, a space and a count. The combiner can join records, so
a record may have several postings, with a tab before each.
"""

from __future__ import annotations  # With this, Python 3.8 accepts all of our type hints.

import os
import re
import signal
import sys
import unicodedata
from collections import Counter, defaultdict
from functools import lru_cache
from typing import Iterable, Iterator

MAX_WORD = 32_768  # A longer word is left out, and counted.
MAX_TERMS = 500_000  # More different terms than this would take too much memory.
# This finds a zero byte, or one of the special characters that stand for a byte that is not UTF-8.
NOT_TEXT = re.compile("[\0\udc80-\udcff]")

counters: Counter[str] = Counter()


# ---- 1. The map ----
def map_document(name: str, lines: Iterable[str], stopwords: set[str]) -> None:
    counts: dict[str, int] = defaultdict(int)
    for line in lines:
        for word in words(line):
            if len(word) > MAX_WORD:
                counters["LONG_TOKENS"] += 1
            elif fold_case(word) not in stopwords:
                term = to_term(word)
                if term:
                    counts[term] += 1
        if len(counts) > MAX_TERMS:  # Write them early. The reducer adds up a document's records.
            write_records(name, counts)
            counts.clear()
    write_records(name, counts)


def write_records(name: str, counts: dict[str, int]) -> None:
    escaped = ""
    for character in name:  # A space would cut the posting, so "my notes" becomes "my!20notes".
        if character <= "!":  # These are the space, the tab, other control characters and "!".
            character = f"!{ord(character):02X}"  # This is its code, as two hex digits.
        escaped += character
    for term, count in counts.items():
        print(f"{term}\t{escaped} {count}")


# ---- 2. Words and terms ----
def in_word(character: str) -> bool:
    """Words are made of letters (L), marks such as accents (M), and numbers (N)."""
    return unicodedata.category(character)[0] in "LMN"


def to_term(word: str) -> str:
    """Return the term under which a word is indexed, or "" to leave the word out."""
    term = fold_case(word)
    return term


def fold_case(word: str) -> str:
    if word.isascii():
        return word.lower()
    return unicode_lower(word)


def keep_or_space(character: str) -> str:
    if in_word(character):
        return character
    return " "


# This table makes str.translate() turn each ASCII character that is not in a word into a space.
ASCII_GAPS = {code: keep_or_space(chr(code)) for code in range(128)}


def words(line: str) -> list[str]:
    if "\x1b" in line:  # In a log, this character starts a code that sets a colour.
        line = without_terminal_codes(line)
    chunks = line.translate(ASCII_GAPS).split()
    if line.isascii():
        return chunks
    return unicode_words(chunks)


# ---- 3. Unicode: text that is not plain ASCII. You can skip this section ----
# These scripts are written without spaces: Chinese, Japanese, Korean, Thai, Lao, Khmer and others.
UNSPACED = (
    "[\u0e01-\u0edf\u1000-\u109f\u1100-\u11ff\u1780-\u17dd\u1950-\u19df\u1a20-\u1aad\u1b05-\u1b4c"
    "\u3005-\u3007\u3041-\u3096\u309d-\u312f\u31a0-\u31ff\u3400-\u9fff\ua000-\ua48c\ua984-\ua9fe"
    "\uaa60-\uaadf\uac00-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff]"
)
# Within a run of word characters, \W matches a mark, which stays with the letter before it.
CHARACTER_OR_WORD = rf"((?=\w){UNSPACED}\W*)|(.+?(?=(?=\w){UNSPACED}|$))"
# Coloured logs have these escape sequences. The group matches one that moves the cursor.
TERMINAL_CODE = (
    r"\x1b(?:\[[0-?]*[ -/]*(?:[mK]|([@-~]))|\][^\a\x1b\n]{0,2000}(?:\a|\x1b\\)|[()].|[78=>])"
)


def unicode_lower(word: str) -> str:
    word = word.casefold()  # This is lower() for every language: Straße becomes strasse.
    word = word.replace("i\u0307", "i")  # İzmir becomes izmir.
    return unicodedata.normalize("NFKC", word)  # Folding can part an accent from its letter.


def unicode_words(chunks: list[str]) -> list[str]:
    found = []
    for chunk in chunks:
        if chunk.isascii():
            found.append(chunk)
        elif len(chunk) < 20:
            found += split_short_chunk(chunk)
        else:
            found += split_chunk(chunk)
    return found


def split_chunk(chunk: str) -> list[str]:
    spaced = "".join(keep_or_space(character) for character in plain_text(chunk))
    found = []
    for run in spaced.split():
        found += split_run(run)
    return found


# Short chunks, such as café or “Yes, come again and again, so their words are remembered.
split_short_chunk = lru_cache(maxsize=20_000)(split_chunk)


def plain_text(text: str) -> str:
    text = "".join(map(plain_form, text))
    text = re.sub(r"(\W{30})\W+", r"\1 ", text)  # normalize() is very slow on a pile of marks.
    return unicodedata.normalize("NFC", text)


@lru_cache(maxsize=None)
def plain_form(character: str) -> str:
    """Return what a character counts as: "ﬁ" as "fi", "™" as " TM ", a soft hyphen as nothing."""
    category = unicodedata.category(character)
    if category == "Cf" and character != "\u200b":  # Of the invisible ones, only this is a space.
        return ""
    if "VARIATION SELECTOR" in unicodedata.name(character, ""):
        return ""
    plain = unicodedata.normalize("NFKC", character)
    is_sign = category in ("No", "So", "Sc") and character != plain and plain < "\u2e80"
    if is_sign and not re.match(f"[₀-₉]|{UNSPACED}", character):  # CO₂ is one word.
        return f" {plain} "
    return plain


def split_run(run: str) -> list[str]:
    """Where there are no spaces, each character and each pair is a word: 索, 索引 and 引."""
    if run.isascii():
        return [run]
    while run and unicodedata.category(run[0])[0] == "M":  # A word does not start with a mark.
        run = run[1:]
    found = []
    previous = ""
    for character, word in re.findall(CHARACTER_OR_WORD, run):
        if previous and character:
            found.append(previous + character)
        found.append(character or word)
        previous = character
    return found


def without_terminal_codes(text: str) -> str:
    """A colour can change inside a word, but a move of the cursor separates two words."""
    return re.sub(TERMINAL_CODE, lambda code: " " if code[1] else "", text)


# ---- 4. Input ----
def input_file() -> str:
    """Hadoop puts the path of our input into a variable, which has a new and an old name."""
    return os.environ.get("mapreduce_map_input_file") or os.environ.get("map_input_file", "")


def document_name() -> str:
    """If the job's input is /books, the file /books/science/gas.txt is named science/gas.txt."""
    if not input_file():
        say("the text has no file name, so it is 'stdin'; for names, use run_streaming.sh")
        return "stdin"
    path = path_of(input_file())
    top = os.path.dirname(path)
    job_inputs = os.environ.get("mapreduce_input_fileinputformat_inputdir")
    if job_inputs:
        # Commas separate the inputs. But a comma after a backslash is a part of a name.
        for uri in re.split(r"(?<!\\),", job_inputs):
            job_input = path_of(uri.replace("\\,", ","))
            top = os.path.commonpath([top, job_input])  # This folder holds both of them.
    return os.path.relpath(path, top)


def path_of(uri: str) -> str:
    path = re.sub(r"^[\w+.-]+:", "", uri)  # Remove a first word with its colon, such as "hdfs:".
    path = re.sub(r"^//[^/]*", "", path)  # Remove // and a host's name, up to the next /.
    return os.path.abspath(path)


def refuse_wrong_names() -> None:
    """With two of its settings, Hadoop gives us a wrong file name, and does not say so."""
    # This input format sends several files to one mapper.
    if "Combine" in os.environ.get("mapred_input_format_class", ""):
        sys.exit("mapper.py: CombineTextInputFormat names only the first file of a split: drop it")
    # If the locale in LC_ALL or LANG is not UTF-8, Hadoop passes the name café.txt as caf?.txt.
    locale = os.environ.get("LC_ALL") or os.environ.get("LANG", "")
    is_on_hadoop = "mapreduce_map_input_start" in os.environ  # Only Hadoop sets this variable.
    if "?" in input_file() and is_on_hadoop and "utf" not in locale.lower():
        advice = "add -D mapreduce.map.env=LC_ALL=C.UTF-8"
        sys.exit(f"mapper.py: Hadoop has lost letters of the name {input_file()!r}: {advice}")


def read_lines(name: str) -> Iterator[str]:
    for number, line in enumerate(sys.stdin, start=1):
        if NOT_TEXT.search(line):
            problem = f"{name!r}: line {number} has a byte that is not utf-8 text"
            sys.exit(f"mapper.py: {problem}: save it as UTF-8, as with iconv -f latin1 -t utf-8")
        yield line  # The caller gets one line at a time, so a large file need not fit in memory.


def read_stopwords() -> set[str]:
    path = beside_script("stopwords.txt")
    if not os.path.exists(path):
        sys.exit("mapper.py: stopwords.txt must be beside this script; on Hadoop, add it to -files")
    stopwords = set()
    # With "utf-8-sig", Python drops the invisible mark that Windows puts at the start of a file.
    for line in open(path, encoding="utf-8-sig", errors="surrogateescape"):
        if NOT_TEXT.search(line):
            sys.exit("mapper.py: stopwords.txt is not UTF-8 text: save it as UTF-8")
        if line.startswith("#") and len(line.split()) > 1:  # "# articles" is a comment, "#1" not.
            continue
        fields = line.split("\t")
        if len(fields) == 2 and re.search("[0-9]", fields[1]):
            line = fields[0]  # Keep only the word from a word count's line, such as the<TAB>4002.
        for word in line.replace(",", " ").replace(";", " ").split():
            stopwords.add(fold_case(word))
    return stopwords


def beside_script(name: str) -> str:
    path = os.path.join(os.path.dirname(__file__), name)
    if os.path.exists(path):
        return path
    real_script = os.path.realpath(__file__)  # This script may be a link to a file elsewhere.
    return os.path.join(os.path.dirname(real_script), name)


# ---- 5. Messages, and main ----
def say(message: str) -> None:
    print(f"mapper.py: {message}", file=sys.stderr)


def report_counters(name: str) -> None:
    if counters["LONG_TOKENS"]:
        say(f"{name!r}: LONG_TOKENS={counters['LONG_TOKENS']}, which were too long to be words")
    # Hadoop may cut a large file into splits. Only the mapper of the first one counts the file.
    if os.environ.get("mapreduce_map_input_start", "0") == "0":
        counters.update(["FILES", "RECORDS"])  # Add 1 to both. RECORDS counts the documents.
    if input_file():  # Hadoop adds these lines up, and shows the sums at the end of the job.
        for counter, count in counters.items():
            print(f"reporter:counter:invindex,{counter},{count}", file=sys.stderr)


def hand_over() -> None:
    """This script reads no arguments. The program in the invindex folder does, so start that."""
    program = beside_script("invindex")
    if not os.path.exists(program):
        sys.exit("mapper.py: options and files need the invindex folder beside this script")
    command = [sys.executable or "python3", program, "--script", "mapper.py"] + sys.argv
    os.execvp(command[0], command)  # That program takes the place of this one, with our arguments.


def main() -> None:
    if len(sys.argv) > 1:
        hand_over()
    # On Ctrl-C, do the system's default (SIG_DFL): stop at once, with no Python traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if os.name == "posix":  # On Unix, do the same when a command such as `head` stops reading.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Open standard input (0) and output (1) again as UTF-8, whatever the computer's settings are.
    # With "surrogateescape", Python keeps a byte that is not UTF-8, and raises no exception.
    sys.stdin = open(0, encoding="utf-8", errors="surrogateescape")
    sys.stdout = open(1, "w", encoding="utf-8", errors="surrogateescape", newline="\n")

    refuse_wrong_names()
    name = document_name()
    map_document(name, read_lines(name), read_stopwords())
    report_counters(name)


if __name__ == "__main__":
    main()
