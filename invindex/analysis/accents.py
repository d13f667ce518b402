"""--fold-accents: drop the marks that writers leave out, and keep those that spell a sound."""

from __future__ import annotations

import unicodedata

SCRIPTS = ("LATIN", "GREEK", "CYRILLIC", "ARABIC", "HEBREW")
# A stroke is a mark too, though Unicode does not take it apart. Then come the tatweel, and the
# Persian kaf and yeh.
SAME = str.maketrans(
    {
        **dict(zip("øØłŁđĐħĦŧŦı", "oOlLdDhHtTi")),
        "\u0640": None,
        "\u06a9": "\u0643",
        "\u06cc": "\u064a",
    }
)


def fold_accents(word: str) -> str:
    if word.isascii():
        return word
    kept, drops_marks = [], False
    for character in unicodedata.normalize("NFD", word):
        if unicodedata.category(character)[0] != "M":
            drops_marks = unicodedata.name(character, "").startswith(SCRIPTS)
        elif drops_marks:
            continue
        kept.append(character)
    return unicodedata.normalize("NFC", "".join(kept).translate(SAME))
