"""Martin Porter's English stemmer, in the revised form that he maintains and Lucene ships.

Unlike the 1980 paper it leaves words of two letters alone, has "bli" for "abli", and has "logi".
"""

from __future__ import annotations

import re

# In each table the first suffix that fits is the only one tried.
DOUBLE_SUFFIXES = {
    "ational": "ate", "tional": "tion", "enci": "ence", "anci": "ance", "izer": "ize",
    "bli": "ble", "alli": "al", "entli": "ent", "eli": "e", "ousli": "ous", "ization": "ize",
    "ation": "ate", "ator": "ate", "alism": "al", "iveness": "ive", "fulness": "ful",
    "ousness": "ous", "aliti": "al", "iviti": "ive", "biliti": "ble", "logi": "log",
}  # fmt: skip
DERIVED_SUFFIXES = {
    "icate": "ic", "ative": "", "alize": "al", "iciti": "ic", "ical": "ic", "ful": "", "ness": "",
}  # fmt: skip
LAST_SUFFIXES = dict.fromkeys((
    "al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ment", "ent", "ion", "ou",
    "ism", "ate", "iti", "ous", "ive", "ize",
), "")  # fmt: skip
STEPS = [
    (tuple(table), table, least_measure)
    for table, least_measure in ((DOUBLE_SUFFIXES, 1), (DERIVED_SUFFIXES, 1), (LAST_SUFFIXES, 2))
]
CONSONANTS = bytes(code for code in range(256) if code not in b"aeiouy")
VOWELS = bytes.maketrans(b"aeiou" + CONSONANTS, b"vvvvv" + b"c" * len(CONSONANTS))


def shape(word: str) -> bytes:
    """A "v" for each vowel and a "c" for each consonant. A y is a vowel after a consonant."""
    kinds = word.encode("ascii", "replace").translate(VOWELS)
    if b"y" not in kinds:
        return kinds
    resolved = bytearray(kinds)
    for y in re.finditer(b"y", kinds):
        after_consonant = resolved.endswith(b"c", 0, y.start())
        resolved[y.start()] = ord("v" if after_consonant else "c")
    return bytes(resolved)


def measure(word: str) -> int:
    """Porter's m: how often a consonant follows a vowel."""
    return shape(word).count(b"vc")


def ends_short(word: str) -> bool:
    return shape(word).endswith(b"cvc") and word[-1] not in "wxy"


def strip_plural(word: str) -> str:
    if word.endswith(("sses", "ies")):
        return word[:-2]
    if word.endswith("s") and not word.endswith("ss"):
        return word[:-1]
    return word


def strip_participle(word: str) -> str:
    if word.endswith("eed"):
        return word[:-1] if measure(word[:-3]) else word
    if word.endswith("ed"):
        base = word[:-2]
    elif word.endswith("ing"):
        base = word[:-3]
    else:
        return word
    if b"v" not in shape(base):
        return word
    if base.endswith(("at", "bl", "iz")):
        return base + "e"
    ends_double = base[-1] == base[-2:-1] and shape(base).endswith(b"c")
    if ends_double:
        return base if base[-1] in "lsz" else base[:-1]
    if measure(base) == 1 and ends_short(base):
        return base + "e"
    return base


def stem(word: str) -> str:
    if len(word) <= 2:
        return word
    word = strip_participle(strip_plural(word))
    if word.endswith("y") and b"v" in shape(word[:-1]):
        word = word[:-1] + "i"
    for suffixes, replacements, least_measure in STEPS:
        if word.endswith(suffixes):
            suffix = next(filter(word.endswith, suffixes))
            base = word[: -len(suffix)]
            if measure(base) >= least_measure and (suffix != "ion" or base.endswith(("s", "t"))):
                word = base + replacements[suffix]
    if word.endswith("e"):
        least_measure = 2 if ends_short(word[:-1]) else 1
        if measure(word) >= least_measure:
            word = word[:-1]
    if word.endswith("ll") and measure(word) > 1:
        word = word[:-1]
    return word
