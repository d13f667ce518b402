"""The steps from a word to its term. Each is a function, and "" from one leaves the word out."""

from __future__ import annotations

import unicodedata
from functools import lru_cache
from typing import Callable

from invindex.settings import Settings, is_english

Filter = Callable[[str], str]

FOLDED_SCRIPTS = ("LATIN", "GREEK", "CYRILLIC", "ARABIC", "HEBREW")
# Latin letters that Unicode does not take apart, by what people type in their place.
TYPED_AS = {
    "a": "ɐəɚᴀᶏᶕⱥ", "b": "ƀƃɓʙᴃᵬᶀ", "c": "ƈȼɕʗᴄↄꜿ", "d": "ðđƌȡɖɗᴅᴆᵭᶁᶑꝺ",
    "e": "ǝɇɘɛɜɝɞʚᴇᴈᶒᶓᶔⱸⱻ", "f": "ƒᵮᶂꜰꝼꟻ", "g": "ǥɠɡɢʛᵷᵹᶃꝿ", "h": "ħɥɦʜʮʯⱨⱶ",
    "i": "ıɨɩɪᴉᵻᵼᶖꟾ", "j": "ȷɉɟʄʝᴊ", "k": "ƙʞᴋᶄⱪꝁꝃꝅ", "l": "ŀłƚȴɫɬɭʟᴌᶅⱡꝇꝉꞁ", "m": "ɯɰɱᴍᵯᶆꟽꟿ",
    "n": "ŋƞȵɲɳɴᴎᵰᶇ", "o": "øɔɵᴏᴐᴖᴗᶗⱺꝋꝍ", "p": "ƥᴘᵱᵽᶈꝑꝓꝕꟼ", "q": "ĸɋʠꝗꝙ",
    "r": "ɍɼɽɾɿʀʁᴙᴚᵲᵳᶉꝛꞃ", "s": "ȿʂᵴᶊẜẝꜱꞅ", "t": "ŧƫƭȶʇʈᴛᵵⱦꞇ", "u": "ʉᴜᵾᶙ",
    "v": "ʋʌᴠᶌỽⱱⱴꝟꝩ", "w": "ƿʍᴡⱳ", "x": "ᶍ", "y": "ƴɏʎʏỿ", "z": "ƶȝȥɀʐʑᴢᵶᶎⱬꝣ", "aa": "ꜳ",
    "ae": "æᴁᴂ", "ao": "ꜵ", "au": "ꜷ", "av": "ꜹꜻ", "ay": "ꜽ", "db": "ȸ", "dz": "ʣʥ",
    "hv": "ƕ", "ll": "ỻ", "ls": "ʪ", "lz": "ʫ", "oe": "œɶᴔ", "oo": "ꝏ", "ou": "ȣᴕ",
    "qp": "ȹ", "ss": "ß", "tc": "ʨ", "th": "þᵺꝧ", "ts": "ʦ", "tz": "ꜩ", "ue": "ᵫ",
    "vy": "ꝡ",
}  # fmt: skip
ARABIC = {
    "\u0640": "",  # The tatweel only stretches a word.
    "\u06a9": "\u0643",  # This is the Persian kaf.
    "\u06cc": "\u064a",  # This is the Persian yeh.
    "\u0649": "\u064a",  # This is the dotless yeh.
    "\u0629": "\u0647",  # Teh marbuta is typed as heh.
    "\u0671": "\u0627",  # This is alef wasla.
}
SAME = {
    **{letter: plain for plain, letters in TYPED_AS.items() for letter in letters},
    **ARABIC,
    "\u02bc": "",  # These two are marks that stand beside a letter.
    "\u02be": "",
}
SAME_IN_FOLDING_1 = str.maketrans("øØłŁđĐħĦŧŦı\u06a9\u06cc", "oOlLdDhHtTi\u0643\u064a", "\u0640")


def spelling(settings: Settings, lower: Filter) -> Filter:
    """Return `lower`, with what else makes two spellings one."""
    if settings.fold_accents and settings.folding == 1:
        return lambda word: fold_accents_1(lower(word))
    if settings.stemmer == "turkish" and lower is not str:
        return lambda word: lower(word.replace("I", "\u0131"))  # I is the dotless i's capital.
    return lower


def stemmer(settings: Settings) -> Filter | None:
    if settings.stemmer:
        from invindex.analysis import snowball

        return snowball.stemmer(settings.stemmer)
    if settings.stem:
        from invindex.analysis.porter import stem

        return stem
    return None


def accent_folder(settings: Settings) -> Filter | None:
    """The first revision of --fold-accents is a part of spelling()."""
    if settings.fold_accents and settings.folding > 1:
        return fold_accents
    return None


def in_order(settings: Settings, stem: Filter | None, fold: Filter | None) -> list[Filter]:
    """An English stemmer takes an accented letter for a consonant. The others need the accents."""
    steps = [fold, stem] if is_english(settings) else [stem, fold]
    return [step for step in steps if step]


def at_least(length: int) -> Filter:
    return lambda word: word if len(word) >= length else ""


def only(terms: frozenset[bytes]) -> Filter:
    return lambda term: term if term.encode() in terms else ""


# ---- --fold-accents drops the marks that writers leave out, but none that spells a sound ----


def fold_accents(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", "".join(map(plain_character, without_marks(word))))


def fold_accents_1(word: str) -> str:
    """What the option did when the setting `folding` was 1. Queries on such an index need it."""
    return unicodedata.normalize("NFC", without_marks(word).translate(SAME_IN_FOLDING_1))


def without_marks(word: str) -> str:
    kept = []
    drops_marks = False
    for character in unicodedata.normalize("NFD", word):
        if unicodedata.category(character)[0] != "M":
            drops_marks = unicodedata.name(character, "").startswith(FOLDED_SCRIPTS)
        elif drops_marks:
            continue
        kept.append(character)
    return "".join(kept)


@lru_cache(None)
def plain_character(character: str) -> str:
    lower = character.lower()
    if lower in SAME:
        return SAME[lower] if lower == character else SAME[lower].upper()
    if not character.isalnum() or character.isascii():
        return character
    # Ligatures and wide letters are still there, unless the tokens are words.
    usual = unicodedata.normalize("NFKC", character)
    if usual != character and usual.isalnum():
        plain = fold_accents(usual)
        if plain.isascii():
            return plain
    is_circled_number = "CIRCLED" in unicodedata.name(character, "") and character.isnumeric()
    if is_circled_number or character.isdecimal():
        return str(int(unicodedata.numeric(character)))
    return character
