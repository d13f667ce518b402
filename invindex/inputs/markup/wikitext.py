"""The text of an article without its markup. mwparserfromhell parses it.

That package's own strip_code() keeps the citations, and the file names and options of pictures.
"""

from __future__ import annotations

import re
from collections import Counter
from enum import Enum
from typing import Iterator, NamedTuple

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.nodes import Node
from mwparserfromhell.wikicode import Wikicode

from invindex.inputs.markup.charsets import NOT_TEXT
from invindex.inputs.markup.html import (
    BLOCKS,
    INLINE,
    NO_CONTENT,
    WITHIN_LINE,
    decoded,
    names,
    without_blank_lines,
)

LEAST_PROSE = 4  # These two are numbers of words.
SURELY_PROSE = 20  # Such a value is more than a title.
# Scripts without spaces have about two characters in a word.
WORD = re.compile(
    r"[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]{1,2}|(?<!\S)\W{0,3}[^\W\d_]+\W{0,3}(?!\S)"
)
SENTENCE_END = re.compile(r"[.!?…。！？؟।]\W{0,3}\Z")
ADDRESS_OR_FILE = re.compile(
    r"(?i)(?:https?:)?//\S*|.*\.(?:jpe?g|png|svg|gif|tiff?|og[agv]|wav|mid|webm|pdf)"
)
DATE = re.compile(r".{0,16}\b[12]\d{3}[a-z]?\b.{0,6}")
TITLE = re.compile(r"(?i)t[ií]t(?:le|el|re|ulo|olo)")
SWITCHES = ("y", "n", "yes", "no", "on", "off")
LANGUAGE_CODE = re.compile(r"(?:[a-z]{2}|grc)(?:-[A-Za-z]+)*")

FILES = "6"  # These are the numbers of two namespaces.
CATEGORIES = "14"
UNSHOWN = names(
    "ref references math chem ce score timeline graph hiero imagemap mapframe maplink inputbox"
    " categorytree templatedata templatestyles includeonly section script style"
)
LITERAL = names("nowiki pre source syntaxhighlight")  # Nothing inside these is markup.
# A wiki shows any other tag as text, as in vector<int>.
TAGS = UNSHOWN | LITERAL | INLINE | WITHIN_LINE | BLOCKS
TAGS |= names("br caption gallery poem noinclude onlyinclude")
# The parser leaves these in the text.
LEFTOVERS = re.compile(
    r"''+"  # These are the quotes of bold and italic text.
    r"|__[A-Z]+__"  # This is a switch, such as __TOC__.
    rf"|</?(?i:{'|'.join(sorted(TAGS))})(?:\s[^<>\n]{{0,200}})?/?>"  # This tag is never closed.
    r"|^\{\|.*"  # Nor is this table.
    # A cell has these attributes before a template that supplies its bar.
    r'|\b(?:colspan|rowspan|style|v?align|bgcolor|class|width|scope)=(?:"[^"\n]*"|\S*)',
    re.M,
)
# Each language may have its own words for these. Those of the largest wikis are here.
PICTURE_OPTIONS = names(
    "thumb thumbnail frame framed frameless border left right center centre none top middle bottom"
    " mini miniatur links rechts zentriert rahmenlos vignette gauche droite centré miniatura"
    " miniaturadeimagen izquierda derecha sinistra destra мини миниатюра слева справа"
    " 缩略图 縮圖 左 右 サムネイル"
)
PICTURE_SETTING = re.compile(
    r"(?:upright|hochkant|redresse)[ \d.]*|[\dx ]+(?:px|пкс)|[^\W\d]+\s*=.*", re.S | re.I
)
# In -{A|zh-hans:软件;zh-hant:軟體}-, a wiki shows one of the spellings.
VARIANTS = re.compile(r"-\{(?:[A-Za-z;\s-]{1,40}\|)?([^{}]*)\}-")
VARIANT = re.compile(r"(?:^|;|=>)\s*(?:zh|sr|kk|ku|uz|gan|crh)(?:-[A-Za-z]+)?\s*:")
# Footnotes are left out anyway. Emptying them before they are parsed saves a quarter of the time.
FOOTNOTE = re.compile(
    r"<ref(?<!<nowiki><ref)(?:\s[^<>]*)?(?<!/)>[^<]*(?:<(?!/?ref\b|!--)[^<]*)*</ref>"
)
ENDS_APART = re.compile(r"[\s(\[*#“]")  # No mark of a footnote follows such a character.
LANGUAGE_LINK = re.compile(r"(?:[a-z]{2,3}(?:-[a-z]+)*|simple):")

PIECE = 100_000  # A piece ends at the first chance after this many characters.
MOST_REREAD = 50_000_000  # Reading this many characters again takes the parser a few seconds.
CLOSERS = {"}}": "{{", "]]": "[[", "\n|}": "\n{|", "-->": "<!--", "]": "["}
TABLE = "\n{|"
CHANCES = ("\n==", "\n|-", "\n*")  # These start a section, a row of a table, and an item of a list.
UNBROKEN = ("{{", "[[", "<!--", "<ref")  # No piece ends inside one of these.
MARK = re.compile(
    r"\{\{|\}\}|\[\[|\]\]|\[(?=[A-Za-z]*:|//)|\]|<!--|-->|\n(?:\{\||\|\}(?!\})|==|\|-|\*)|</?\w+|/>"
)


# ---- Which parameters of a template are words of its article ----
#
# A dump does not say what a template shows, and each language has its own names for them. So the
# rules go by where a template stands, and by what its values look like.


class Position(Enum):
    ALONE = "on a line with no other words, as a box or a quotation is"
    IN_TEXT = "in running text"
    ATTACHED = "right after a word or a full stop, as the mark of a footnote is"


class Parameters(NamedTuple):
    """The values have no markup."""

    unnamed: list[str]
    named: dict[str, str]


def shown_values(parameters: Parameters, position: Position) -> list[str]:
    if position is Position.ATTACHED and is_author_and_year(parameters.unnamed):
        return [value for value in parameters.named.values() if is_sentence(value)]
    values = shown_unnamed(parameters.unnamed, position) + shown_named(parameters.named, position)
    return [value for value in values if value and not ADDRESS_OR_FILE.fullmatch(value)]


def shown_unnamed(values: list[str], position: Position) -> list[str]:
    if len(values) > 1 and LANGUAGE_CODE.fullmatch(values[0]):
        values = values[1:]
    if position is Position.ALONE:
        return values if any(map(is_phrase, values)) else []
    return values


def shown_named(named: dict[str, str], position: Position) -> list[str]:
    """Most are settings, or the parts of a citation, which has an address or a date."""
    named = {name: value for name, value in named.items() if not TITLE.fullmatch(name)}
    values = named.values()
    if any(ADDRESS_OR_FILE.fullmatch(value) or DATE.fullmatch(value) for value in values):
        return [value for value in values if is_sentence(value)]
    if position is Position.ALONE:
        return [value for value in values if is_prose(value)]
    return [value for name, value in named.items() if is_prose(value) or is_symbol(name, value)]


def is_symbol(name: str, value: str) -> bool:
    """It is a unit, as in {{val|3|u=kg}}, or a word of another language. No setting looks so."""
    return not value.isascii() or (len(name) == 1 and value not in SWITCHES)


def is_author_and_year(values: list[str]) -> bool:
    return len(values) > 1 and bool(WORD.match(values[0]) and DATE.fullmatch(values[-1]))


def is_phrase(value: str) -> bool:
    words = len(WORD.findall(value))
    return words >= LEAST_PROSE or (words > 1 and bool(SENTENCE_END.search(value)))


def is_prose(value: str) -> bool:
    """In a list of names, most words have a capital."""
    words = WORD.findall(value)
    return is_phrase(value) and 2 * sum(word == word.lower() for word in words) >= len(words)


def is_sentence(value: str) -> bool:
    words = len(WORD.findall(value))
    is_whole = words >= LEAST_PROSE and bool(SENTENCE_END.search(value))
    return (is_whole or words >= SURELY_PROSE) and is_prose(value)


# ---- The text of each node ----


class Namespaces:
    """Every wiki knows the English names, beside those that its dump lists."""

    def __init__(self) -> None:
        self.numbers = {"file": FILES, "image": FILES, "category": CATEGORIES}

    def add(self, name: str, number: str) -> None:
        if name:
            self.numbers[name.casefold()] = number

    def number_of(self, title: str) -> str | None:
        prefix, has_prefix, _ = title.partition(":")
        return self.numbers.get(prefix.strip().casefold()) if has_prefix else None


def plain_text(wikitext: str, namespaces: Namespaces) -> str:
    texts = []
    wikitext = FOOTNOTE.sub("<ref/>", wikitext)
    for piece in in_pieces(VARIANTS.sub(all_spellings, wikitext)):
        # A quote that is never closed would otherwise keep the markup around it from being parsed.
        parsed = mwparserfromhell.parse(without_endless_markup(piece), skip_style_tags=True)
        texts.append("".join(texts_of(parsed, namespaces, is_inner=False)))
    text = "\n".join(texts)
    return without_blank_lines(NOT_TEXT.sub(" ", text).replace("\0", " "))


def all_spellings(variants: re.Match[str]) -> str:
    spellings = (one.strip("; ") for one in VARIANT.split(variants[1]))
    return " ".join(dict.fromkeys(filter(None, spellings)))


def texts_of(code: Wikicode, namespaces: Namespaces, is_inner: bool = True) -> Iterator[str]:
    """`is_inner` says whether it stands in a cell, a caption or the like, or is a whole page."""
    found = code.nodes
    alone = set() if is_inner else on_lines_without_words(found)
    for at, node in enumerate(found):
        if isinstance(node, nodes.Text):
            yield LEFTOVERS.sub(gap_for, node.value)
        elif not isinstance(node, nodes.Template):
            yield from node_texts(node, namespaces)
        elif at in alone:
            yield template_text(node, Position.ALONE, namespaces)
        else:
            yield template_text(node, position_in_text(found, at), namespaces)


def position_in_text(found: list[Node], at: int) -> Position:
    before = str(found[at - 1])[-2:] if at else " "
    after = str(found[at + 1])[:2] if at + 1 < len(found) else ""
    is_after_sentence = before == ". " and not after.islower()
    if is_after_sentence or not ENDS_APART.match(before[-1:]):
        return Position.ATTACHED
    return Position.IN_TEXT


def on_lines_without_words(found: list[Node]) -> set[int]:
    """Return the places of the nodes whose line has only templates, comments and footnotes."""
    places: set[int] = set()
    start = 0
    is_running = False
    for at, node in enumerate([*found, nodes.Text("\n")]):
        if isinstance(node, nodes.Text) and "\n" in node.value:
            if not is_running and not node.value.partition("\n")[0].strip():
                places.update(range(start, at))
            start = at + 1
            is_running = bool(node.value.rpartition("\n")[2].strip())
        elif not is_running:
            is_running = has_words(node)
    return places


def has_words(node: Node) -> bool:
    if isinstance(node, nodes.Text):
        return bool(node.value.strip())
    if isinstance(node, nodes.Tag):
        return name_of(node) not in UNSHOWN
    return not isinstance(node, (nodes.Template, nodes.Comment))


def name_of(tag: nodes.Tag) -> str:
    return str(tag.tag).strip().lower()


def template_text(template: nodes.Template, position: Position, namespaces: Namespaces) -> str:
    parameters = Parameters([], {})
    function, is_function, _ = str(template.name).partition(":")
    if is_function and not function.strip().startswith("#"):  # It is such as {{formatnum:812}}.
        parameters.unnamed.append("".join(texts_of(template.name, namespaces)).partition(":")[2])
    for parameter in template.params:
        name = str(parameter.name).strip()
        value = "".join(texts_of(parameter.value, namespaces)).strip()
        if name.isdecimal():
            parameters.unnamed.append(value)
        else:
            parameters.named[name] = value
    gap = "\n" if position is Position.ALONE else " "
    return gap + gap.join(shown_values(parameters, position)) + gap


def node_texts(node: Node, namespaces: Namespaces) -> Iterator[str]:
    if isinstance(node, nodes.Wikilink):
        yield link_text(node, namespaces)
    elif isinstance(node, nodes.Tag):
        yield from tag_texts(node, namespaces)
    elif isinstance(node, nodes.HTMLEntity):
        yield node.normalize()
    elif isinstance(node, nodes.Heading):
        yield from texts_of(node.title, namespaces)
    elif isinstance(node, nodes.ExternalLink):
        if node.title:
            yield from texts_of(node.title, namespaces)
        elif not node.brackets:
            yield str(node.url)
    elif not isinstance(node, nodes.Comment):
        yield " "


def gap_for(leftover: re.Match[str]) -> str:
    return "" if leftover[0].startswith("'") else " "


def link_text(link: nodes.Wikilink, namespaces: Namespaces) -> str:
    target = "".join(texts_of(link.title, namespaces))
    label = "".join(texts_of(link.text, namespaces)) if link.text else ""
    namespace = namespaces.number_of(target)
    if namespace == FILES or is_picture(target):
        return f"\n{caption_in(label)}\n"
    if namespace == CATEGORIES:
        return f"\n{target.partition(':')[2]}\n"
    if not label and LANGUAGE_LINK.match(target):
        return " "
    return label or target.lstrip(":")


def is_picture(target: str) -> bool:
    """A dump does not list the other names of a namespace, such as Bild beside Datei."""
    return ":" in target and target.strip().lower().endswith((".jpg", ".jpeg", ".png", ".svg"))


def caption_in(options: str) -> str:
    """In a language whose options are not known, a lone word in lower case is most likely one."""
    parts = [part.strip() for part in options.split("|")]
    parts = [part for part in parts if part and part.lower() not in PICTURE_OPTIONS]
    parts = [part for part in parts if not PICTURE_SETTING.fullmatch(part)]
    captions = [part for part in parts if not (part.isalpha() and part.islower())]
    return "\n".join(captions or parts[-1:])


def tag_texts(tag: nodes.Tag, namespaces: Namespaces) -> Iterator[str]:
    name = name_of(tag)
    if name in UNSHOWN:
        yield " "
        return
    if name not in TAGS and not tag.wiki_markup:
        yield f"<{tag.tag}>"
    if name in INLINE or name == "nowiki":
        gap = ""
    else:
        gap = " " if name in WITHIN_LINE else "\n"
    yield gap
    if name == "gallery":  # Each line has a file's name, and then its caption.
        for line in str(tag.contents).split("\n"):
            yield caption_in(plain_text(line.partition("|")[2], namespaces)) + "\n"
    elif name in LITERAL:
        yield decoded(str(tag.contents))
    elif tag.contents:
        yield from texts_of(tag.contents, namespaces)
    yield gap


# ---- Pieces that are small enough for mwparserfromhell ----
#
# It takes up to 300 bytes of memory for each character. And for each bracket or tag that is never
# closed, it reads all the rest of its text.


def brackets(text: str) -> Iterator[tuple[re.Match[str], str, bool]]:
    """Yield each mark, the opener of its kind of bracket or tag, and whether it closes one."""
    last_tag = ""
    for match in MARK.finditer(text):
        mark = match[0].lower()
        if mark in CLOSERS:
            yield match, CLOSERS[mark], True
        elif mark == "/>":
            yield match, last_tag, True
        elif mark.startswith("</") and mark[2:] not in NO_CONTENT:  # </br> is taken for <br>.
            yield match, f"<{mark[2:]}", True
        else:
            if mark.startswith("<"):
                last_tag = mark
            yield match, mark, False


def in_pieces(text: str) -> Iterator[str]:
    """A table that goes on is closed in one piece, and opened again in the next."""
    if len(text) < 2 * PIECE:
        yield text
        return
    start = 0
    tables = 0
    unclosed: Counter[str] = Counter()
    for match, opener, is_closer in brackets(text):
        unclosed[opener] = max(0, unclosed[opener] + (-1 if is_closer else 1))
        is_due = match[0] in CHANCES and match.start() > start + PIECE
        if is_due and not any(unclosed[one] for one in UNBROKEN):
            yield TABLE * tables + text[start : match.start()] + "\n|}" * unclosed[TABLE]
            start = match.start()
            tables = unclosed[TABLE]
    yield TABLE * tables + text[start:]


def without_endless_markup(text: str) -> str:
    """If too much is never closed, make spaces of all brackets or tags of the worst kinds."""
    at_most = text.count("{") + text.count("[") + text.count("<")
    if at_most * len(text) <= MOST_REREAD:
        return text
    waiting: list[str] = []
    for _, opener, is_closer in brackets(text):
        if is_closer and waiting[-1:] == [opener]:  # Of two that cross, one is never closed.
            waiting.pop()
        elif not is_closer and opener not in CHANCES and opener[1:] not in NO_CONTENT:
            waiting.append(opener)
    if len(waiting) * len(text) <= MOST_REREAD:
        return text
    unclosed = Counter(waiting)
    allowed = MOST_REREAD / len(text) / len(unclosed)  # This is the limit for each kind.
    return MARK.sub(lambda match: " " if unclosed[match[0].lower()] > allowed else match[0], text)
