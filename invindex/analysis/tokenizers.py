"""What --tokens can say a word is."""

from __future__ import annotations

import re
import unicodedata
from typing import Callable, Iterable, NamedTuple

from invindex.scripts import mapper


class Tokenizer(NamedTuple):
    """A word is a run of characters that belong, in the text as `lower` or `keep_case` left it."""

    in_word: Callable[[str], bool]
    lower: Callable[[str], str] = str.lower
    keep_case: Callable[[str], str] = str
    cut_run: Callable[[str], Iterable[str]] = lambda run: [run]
    pair: str | None = None  # matches a word that is two characters of a script without spaces


def lower_as_lucene(text: str) -> str:
    return text.replace("\u03a3", "\u03c3").replace("İ", "i").lower()  # no final sigma, no dot


# What `words` meant in format version 1. Queries on such an index are still analysed so.
CJK_1 = (
    "[\u1100-\u11ff\u3005-\u3007\u3041-\u3096\u309d-\u312f\u31a0-\u31ff\u3400-\u9fff"
    "\uac00-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff]"
)


def nfkc(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def cut_run_1(run: str) -> Iterable[str]:
    for number, piece in enumerate(re.split(f"({CJK_1}+)", run)):
        if number % 2:
            pairs = [piece[at : at + size] for at in range(len(piece)) for size in (1, 2)]
            yield from pairs[:-1]
        elif starts := [at for at, c in enumerate(piece) if unicodedata.category(c)[0] != "M"]:
            yield piece[starts[0] :]


WORDS, WORDS_1 = "words", "words of version 1"
TOKENIZERS = {
    # mapper.py does the cutting of this one.
    WORDS: Tokenizer(mapper.in_word, mapper.fold_case, pair=rf"{mapper.UNSPACED}\W*\w"),
    "alnum": Tokenizer(lambda c: c.isascii() and c.isalnum()),
    "letters": Tokenizer(str.isalpha, lower_as_lucene),
    "ascii-letters": Tokenizer(lambda c: c.isascii() and c.isalpha()),
    "whitespace": Tokenizer(lambda c: c not in " \t\n\r\f\v"),
    WORDS_1: Tokenizer(
        lambda c: unicodedata.category(c)[0] in "LMN",
        lambda text: nfkc(nfkc(text).casefold()),
        nfkc,
        cut_run_1,
        f"{CJK_1}{{2}}",
    ),
}
CHOICES = [name for name in TOKENIZERS if name != WORDS_1]
