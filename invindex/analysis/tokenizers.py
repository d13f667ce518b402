"""What --tokens can say a word is."""

from __future__ import annotations

import re
import unicodedata
from typing import Callable, Iterable, Iterator, NamedTuple

from invindex.analysis.rules import WordRules
from invindex.settings import Settings

WORDS = "words"
WORDS_1 = "words of version 1"  # Queries on an index of that format are still analysed so.
CJK_1 = (
    "[\u1100-\u11ff\u3005-\u3007\u3041-\u3096\u309d-\u312f\u31a0-\u31ff\u3400-\u9fff"
    "\uac00-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff]"
)


class Tokenizer(NamedTuple):
    """A word is a run of characters that belong, in the text as `lower` or `keep_case` left it."""

    in_word: Callable[[str], bool]
    lower: Callable[[str], str] = str.lower
    keep_case: Callable[[str], str] = str
    split_run: Callable[[str], Iterable[str]] = lambda run: [run]
    pair: str = "(?!)"  # This matches a word that is two characters of a script without spaces.


def lower_as_lucene(text: str) -> str:
    """Lucene writes no final sigma, and no dot above the i."""
    return text.replace("\u03a3", "\u03c3").replace("İ", "i").lower()


def nfkc(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def split_run_1(run: str) -> Iterator[str]:
    for piece in re.split(f"({CJK_1}+)", run):
        if re.match(CJK_1, piece):
            for character, following in zip(piece, piece[1:]):
                yield character
                yield character + following
            yield piece[-1]
            continue
        while piece and unicodedata.category(piece[0])[0] == "M":
            piece = piece[1:]
        if piece:
            yield piece


OTHER_TOKENIZERS = {
    "alnum": Tokenizer(lambda character: character.isascii() and character.isalnum()),
    "letters": Tokenizer(str.isalpha, lower_as_lucene),
    "ascii-letters": Tokenizer(lambda character: character.isascii() and character.isalpha()),
    "whitespace": Tokenizer(lambda character: character not in " \t\n\r\f\v"),
    WORDS_1: Tokenizer(
        in_word=lambda character: unicodedata.category(character)[0] in "LMN",
        lower=lambda text: nfkc(nfkc(text).casefold()),
        keep_case=nfkc,
        split_run=split_run_1,
        pair=f"{CJK_1}{{2}}",
    ),
}
TOKENIZER_NAMES = [WORDS, *OTHER_TOKENIZERS]
CHOICES = [name for name in TOKENIZER_NAMES if name != WORDS_1]


def has_default_words(settings: Settings) -> bool:
    """Whether the rules of mapper.py say what a word is."""
    return settings.tokens == WORDS and not settings.token_pattern


def choose_tokenizer(settings: Settings, rules: WordRules) -> Tokenizer:
    if has_default_words(settings):
        pair = rf"{rules.UNSPACED}\W*\w"
        return Tokenizer(rules.in_word, rules.fold_case, split_run=rules.split_run, pair=pair)
    return OTHER_TOKENIZERS["whitespace" if settings.token_pattern else settings.tokens]
