"""The user's regular expressions: Python's, and the \\p{...} classes of a Java original."""

from __future__ import annotations

import re
import sys
import unicodedata
import warnings
from functools import lru_cache
from itertools import groupby
from typing import Iterator

from invindex.errors import InputError

POSIX = {
    "Lower": "a-z",
    "Upper": "A-Z",
    "Alpha": "a-zA-Z",
    "Digit": "0-9",
    "Alnum": "a-zA-Z0-9",
    "Punct": r"!-/:-@\[-`{-~",
    "Space": r" \t\n\x0b\f\r",
    "Blank": r" \t",
    "ASCII": r"\x00-\x7f",
    "XDigit": "0-9a-fA-F",
}
CATEGORY = "[LMNPSZC][a-z]?"
SYNONYMS = {"Alphabetic": "L", "Letter": "L", "Punctuation": "P", "javaLetter": "L"}
PART = r"(?s)\\([pP])(?:\{(\w+)\}|(\w))|\\.|\[\^?\]?|."


@lru_cache(None)
def members(name: str, is_negated: bool) -> str:
    """The inside of a character class."""
    name = re.sub("^Is", "", name)
    name = SYNONYMS.get(name, name)
    characters = map(chr, range(sys.maxunicode + 1))
    flags: Iterator[bool]
    if name in POSIX:
        if not is_negated:
            return POSIX[name]
        flags = map(bool, map(re.compile(f"[{POSIX[name]}]").match, characters))
    elif re.fullmatch(CATEGORY, name):
        flags = (unicodedata.category(c).startswith(name) for c in characters)
    else:
        script = "CJK" if name == "Han" else name.upper()
        flags = (unicodedata.name(c, "").partition(" ")[0] == script for c in characters)
    ranges = []
    start = 0
    for flag, run in groupby(flags):
        end = start + sum(1 for _ in run)
        if flag != is_negated:
            ranges.append(f"\\U{start:08x}-\\U{end - 1:08x}")
        start = end
    if not ranges or ranges == [f"\\U00000000-\\U{sys.maxunicode:08x}"]:
        raise re.error(
            f"\\p{{{name}}} is no category, script or class, as \\p{{L}} or \\p{{Punct}} is"
        )
    return "".join(ranges)


def as_python(pattern: str) -> str:
    pieces = []
    in_class = False
    for part in re.finditer(PART, pattern):
        if part[1]:
            inside = members(part[2] or part[3], part[1] == "P")
            pieces.append(inside if in_class else f"[{inside}]")
        else:
            if in_class:
                in_class = not part[0].endswith("]")
            else:
                in_class = part[0].startswith("[")
            pieces.append(part[0])
    return "".join(pieces)


@lru_cache(None)
def compiled(option: str, pattern: str, flags: int = 0) -> re.Pattern[str]:
    if not pattern:
        raise InputError(f"{option} is empty")
    try:
        with warnings.catch_warnings():
            # Python only warns of [[:alpha:]] and [a-z&&[^x]], and misreads them.
            warnings.simplefilter("error", FutureWarning)
            return re.compile(as_python(pattern), flags)
    except FutureWarning:
        problem = r"Python has no class within a class: write \[ for a bracket, or \p{Alpha}"
    except (re.error, OverflowError, RecursionError) as error:
        problem = str(error)
    raise InputError(f"{option} is not a regular expression: {problem}")
