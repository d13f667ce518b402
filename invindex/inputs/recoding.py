"""Prepares a file's bytes for someone's own mapper, which reads them on standard input."""

from __future__ import annotations

import codecs
import io
import re
import unicodedata
from functools import lru_cache
from typing import Iterable, Iterator

from invindex.inputs.decoding import UNREADABLE
from invindex.inputs.documents import Source, read_text
from invindex.inputs.encodings import is_utf8
from invindex.inputs.records import text_lines
from invindex.inputs.report import Report
from invindex.inputs.streams import without_prefix
from invindex.settings import Settings, runs_edited_mapper


def as_hadoops_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Hadoop drops a byte-order mark, and ends every line with an LF."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    last = "\n"
    for block in without_prefix(blocks, codecs.BOM_UTF8):
        text = newlines.decode(block.decode("latin-1"))  # This keeps every byte.
        last = text[-1:] or last
        yield text.encode("latin-1")
    ends_with_cr = newlines.decode("", final=True)
    if ends_with_cr or last != "\n":
        yield b"\n"


def needs_recoding(settings: Settings) -> bool:
    changes_text = settings.skip_unreadable or not is_utf8(settings.encoding)
    return changes_text and runs_edited_mapper(settings)


def as_utf8(source: Source, settings: Settings, report: Report) -> Iterator[bytes]:
    """Apply --encoding and --skip-unreadable, which the script knows nothing of."""
    if not settings.skip_unreadable:
        for block in read_text(source, settings, report):
            yield block.encode()
        return
    for line in text_lines(source, settings, report):
        if UNREADABLE in line:
            line = without_broken_words(line, report)
        yield f"{line}\n".encode()


def without_broken_words(line: str, report: Report) -> str:
    roles = "".join(map(role_in_word, line))
    kept = []
    start = 0
    for broken in re.finditer(r"(?<!w)w*![w!]*", roles):
        kept.append(line[start : broken.start()])
        start = broken.end()
        report.counters["UNREADABLE_WORDS"] += 1
    kept.append(line[start:])
    return " ".join(kept)


@lru_cache(None)
def role_in_word(character: str) -> str:
    """Return "!" for a bad byte, "w" for what joins its neighbours in a word, and else a space."""
    if character == UNREADABLE:
        return "!"
    stands_alone = unicodedata.east_asian_width(character) == "W"  # Chinese characters do.
    if unicodedata.category(character)[0] in "LMN" and not stands_alone:
        return "w"
    return " "
