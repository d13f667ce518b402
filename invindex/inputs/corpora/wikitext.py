"""The text of an article without its markup. mwparserfromhell parses it.

That package's own strip_code() keeps the citations, and the file names and options of pictures.
"""

from __future__ import annotations

import re
from typing import Iterator

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

from invindex.inputs.corpora.charsets import NOT_TEXT
from invindex.inputs.corpora.wikitext_pieces import in_pieces, without_endless_markup
from invindex.inputs.markup import INLINE, WITHIN_LINE, names, without_blank_lines

FILES = "6"  # These are the numbers of two namespaces.
CATEGORIES = "14"
UNSHOWN = names(
    "ref references math chem ce score timeline graph hiero imagemap mapframe maplink inputbox"
    " categorytree templatedata templatestyles includeonly section script style"
)
# The parser leaves these in the text.
LEFTOVERS = re.compile(
    r"''+"  # These are the quotes of bold and italic text.
    r"|__[A-Z]+__"  # This is a switch, such as __TOC__.
    r"|</?[a-zA-Z]+(?:\s[^<>\n]{0,200})?/?>|^\{\|.*"  # This tag or table is never closed.
    # A cell has these attributes before a template that supplies its bar.
    r'|\b(?:colspan|rowspan|style|v?align|bgcolor|class|width|scope)=(?:"[^"\n]*"|\S*)',
    re.M,
)
PICTURE_OPTION = re.compile(
    r"\s*(?:thumb|thumbnail|frame|framed|frameless|border|left|right|center|centre|none|upright.*"
    r"|[\dx ]+px|[^\W\d]+\s*=.*)\s*",
    re.S | re.I,
)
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
    for piece in in_pieces(wikitext):
        # A quote that is never closed would otherwise keep the markup around it from being parsed.
        parsed = mwparserfromhell.parse(without_endless_markup(piece), skip_style_tags=True)
        texts.append("".join(texts_of(parsed, namespaces)))
    text = "\n".join(texts)
    return without_blank_lines(NOT_TEXT.sub(" ", text).replace("\0", " "))


def texts_of(code: Wikicode, namespaces: Namespaces) -> Iterator[str]:
    for node in code.nodes:
        if isinstance(node, nodes.Text):
            yield LEFTOVERS.sub(gap_for, node.value)
        elif isinstance(node, nodes.Wikilink):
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
        elif not isinstance(node, nodes.Comment):  # The dump does not say what a template shows.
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
    captions = [part for part in options.split("|") if not PICTURE_OPTION.fullmatch(part)]
    return captions[-1] if captions else ""


def tag_texts(tag: nodes.Tag, namespaces: Namespaces) -> Iterator[str]:
    name = str(tag.tag).strip().lower()
    if name in UNSHOWN:
        yield " "
        return
    if name in INLINE or name == "nowiki":
        gap = ""
    else:
        gap = " " if name in WITHIN_LINE else "\n"
    yield gap
    if name == "gallery":  # Each line has a file's name, and then its caption.
        for line in str(tag.contents).split("\n"):
            yield caption_in(plain_text(line.partition("|")[2], namespaces)) + "\n"
    elif tag.contents:
        yield from texts_of(tag.contents, namespaces)
    yield gap
