"""The text of an article without its markup. mwparserfromhell parses it.

That package's own strip_code() keeps the citations, and the file names and options of pictures.
"""

from __future__ import annotations

import re
from typing import Iterator

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.nodes import Node
from mwparserfromhell.wikicode import Wikicode

from invindex.inputs.corpora.charsets import NOT_TEXT
from invindex.inputs.corpora.wiki_templates import Parameters, Position, shown_values
from invindex.inputs.corpora.wikitext_pieces import in_pieces, without_endless_markup
from invindex.inputs.html_tokens import decoded
from invindex.inputs.markup import BLOCKS, INLINE, WITHIN_LINE, names, without_blank_lines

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
