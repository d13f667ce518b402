"""A naive indexer, written from the specification. It shares no code with the product."""

import re
import unicodedata
from collections import defaultdict
from itertools import groupby
from pathlib import Path

STOPWORDS = set((Path(__file__).parent.parent / "stopwords.txt").read_text().split())


UNSPACED = "CJK|HIRAGANA|KATAKANA|HANGUL|THAI|LAO|KHMER|MYANMAR"
INVISIBLE = "\xad\u200c\u200d\u200e\u200f\u2060\ufeff\ufe0e\ufe0f"


def visible(text):
    text = re.sub("\x1b\\[[0-9;]*[mK]", "", text)
    for character in text:
        tag = unicodedata.decomposition(character).split(" ")[0]
        is_sign = unicodedata.category(character) in ("No", "So") and tag in (
            "<super>",
            "<fraction>",
        )
        if character not in INVISIBLE:
            yield f" {character} " if is_sign else character


def units(text):
    """Each letter or digit with its marks, and whether its script has no spaces; None for a gap."""
    found = []
    for character in unicodedata.normalize("NFKC", "".join(visible(text))):
        category = unicodedata.category(character)[0]
        if category in "LN":
            found.append([character, bool(re.match(UNSPACED, unicodedata.name(character, "")))])
        elif category == "M" and found and found[-1][1] is not None:
            found[-1][0] += character
        else:
            found.append([character, None])
    return found


def slots(text):
    """The tokens at each position of a text."""
    for is_unspaced, run in groupby(units(text), lambda unit: unit[1]):
        run = [unit for unit, _ in run]
        if is_unspaced:
            yield from ({run[i], "".join(run[i : i + 2])} for i in range(len(run)))
        elif is_unspaced is not None:
            yield {unicodedata.normalize("NFKC", "".join(run).replace("İ", "i").casefold())}


def positions(documents, stopwords=STOPWORDS):
    """term -> document -> positions"""
    index = defaultdict(lambda: defaultdict(list))
    for name, text in documents.items():
        for position, tokens in enumerate(slots(text)):
            for token in tokens - stopwords:
                index[token][name].append(position)
    return index


def counts(documents, stopwords=STOPWORDS):
    """term -> document -> count"""
    index = positions(documents, stopwords)
    return {term: {name: len(at) for name, at in found.items()} for term, found in index.items()}


def frequencies(documents, stopwords=STOPWORDS):
    lines = []
    for term, found in sorted(counts(documents, stopwords).items()):
        postings = "".join(f"<{name},{count}>;" for name, count in sorted(found.items()))
        lines.append(f"{term}\t{postings}<total,{sum(found.values())}>.\n")
    return "".join(lines)


def read_folder(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text("utf-8") for path in files}
