"""Reads the records of TREC's files and topics, whose markup need not be well formed."""

from __future__ import annotations

import re
from collections import Counter
from html.entities import html5
from typing import Container, Iterable, Iterator
from xml.etree.ElementTree import Element, TreeBuilder

from invindex.errors import InputError
from invindex.inputs.bytes.text import MAX_LINE
from invindex.inputs.markup.elements import MOST_ELEMENTS, MOST_TAGS, comparable, local_name
from invindex.inputs.markup.html import (
    BLOCKS,
    ENDED_BY,
    INLINE,
    MOST_DEPTH,
    NO_CONTENT,
    Tag,
    attributes_of,
    decoded,
    names,
)
from invindex.inputs.report import Report

LONGEST_TAG = 10_000  # This is in characters, and is for a record's own tag.
# These go on with an element that has no end tag. Any other tag ends it.
WITHIN_TEXT = INLINE | names("p br sup img")
# Web pages often leave these open. Any other name with no end tag may be a word, as in <grin>.
OFTEN_OPEN = NO_CONTENT | names("html head body title table div center font").union(ENDED_BY)
OF_HTML = OFTEN_OPEN | INLINE | BLOCKS | names("script style iframe frameset")
QUOTED_ATTRIBUTES = r"""(?:\s+[\w:.-]+\s*=\s*(?:"[^"<]*"|'[^'<]*')){1,200}\s*/?"""
MARKUP = re.compile(
    rf"<(?P<slash>/?)(?P<name>[A-Za-z][\w.:-]*)(?P<rest>{QUOTED_ATTRIBUTES}|[\s=][^<>]*|/?)>"
    r"|(?P<opener><!--|<!\[CDATA\[)"
    r"|<(?i:!doctype|!\[(?:end)?if|\?xml)[^<>]*>|<\?[a-z][\w-]*\s[^<>]*\?>"
)
CDATA = "<![CDATA["
# All up to these is left out, if they come.
CLOSERS = {
    "<!--": re.compile("-->"),
    CDATA: re.compile(r"\]\]>"),
    "script": re.compile(r"</script\s*>", re.I),
    "style": re.compile(r"</style\s*>", re.I),
}
# Mere words in brackets have no equals sign. HTML has a few attributes without one.
ATTRIBUTES = re.compile(r"\s+(?:[a-z][a-z:-]+\s*=|(?:noshade|nowrap|compact|selected)\b)", re.I)
ENTITY = re.compile(r"&(?:#\w+;|([A-Za-z][A-Za-z0-9]*;|[a-z]+\b))")
TRECS_SIGNS = re.compile(r"(?:hyph|[A-Za-z]{1,2}gr|[a-z]acute);")
ANY_TAG = re.compile(r"<([^\s<>]*)[^<>]*>")


class Malformed(InputError):
    """The tags of the records do not pair up."""


def record_tag(tags: Iterable[str]) -> str:
    """Return a pattern for their start and end tags, with the slash and the name as groups."""
    choices = "|".join(re.escape(comparable(tag)) for tag in tags)
    return rf"<(/?)((?:[\w.-]+:)?(?:{choices}))(?:\s[^<>]*)?>"


class SgmlRecords:
    """Cuts a text into records before it is parsed, so that no flaw reaches past its own record."""

    def __init__(
        self, tags: Iterable[str], known: Container[str], first_line: int, report: Report
    ) -> None:
        """Each of `tags` starts a record. The `known` names are tags even without an end tag."""
        self.tag = re.compile(record_tag(tags), re.I)
        self.known = known
        self.report = report
        self.line = first_line
        self.others: dict[str, None] = {}  # These tags were seen outside the records.
        self.stray_line = 0  # Text has stood here since the last record.
        # These are about the record that is open.
        self.opened = ""  # This is its name, as it was spelled.
        self.opened_at = 0
        self.inner = 0  # This counts the open tags of that name, in another case, in a web page.
        self.pieces: list[str] = []
        self.size = 0

    @property
    def is_of_another_kind(self) -> bool:
        """Whether it has had some content, but no record."""
        return not self.opened_at and bool(self.others or self.stray_line)

    def read(self, text: Iterable[str]) -> Iterator[tuple[int, Element]]:
        """Yield each record with its line."""
        rest = ""
        for block in text:
            whole, rest = before_unfinished_tag(rest + block)
            at = 0
            for tag in self.tag.finditer(whole):
                self.add(whole[at : tag.start()])
                at = tag.end()
                if markup := self.add_tag(tag):
                    yield self.opened_at, self.parsed(markup)
            self.add(whole[at:])
        if self.opened or rest:
            line = self.opened_at if self.opened else self.line
            what = f"<{self.opened}>" if self.opened else "a tag"
            raise Malformed(f"line {line}: {what} is never closed: is the file cut off?")
        if self.opened_at:
            self.count_stray_text()

    def add(self, text: str) -> None:
        if self.opened:
            self.pieces.append(text)
            self.size += len(text)
            if self.size > MAX_LINE:
                raise self.too_large()
        elif text and not text.isspace():
            self.add_stray(text)
        self.line += text.count("\n")

    def add_stray(self, text: str) -> None:
        if len(self.others) < MOST_TAGS:
            self.others.update({name: None for name in ANY_TAG.findall(text) if name[:1].isalpha()})
        if not self.stray_line and re.search(r"\w", ANY_TAG.sub("", text)):
            blank = len(text) - len(text.lstrip())
            self.stray_line = self.line + text.count("\n", 0, blank)

    def count_stray_text(self) -> None:
        if self.stray_line:
            self.report.skip(self.report.here("STRAY_TEXT", line=self.stray_line))
            self.stray_line = 0

    def add_tag(self, tag: re.Match[str]) -> str | None:
        """If it ends a record, return all of that."""
        is_end, name = tag.groups()
        if not self.opened:
            if is_end:
                raise Malformed(f"line {self.line}: </{name}> closes nothing")
            self.count_stray_text()
            self.opened = name
            self.opened_at = self.line
            self.inner = 0
            self.pieces = []
            self.size = 0
        elif comparable(name) != comparable(self.opened):
            pass  # Inside a record, the tag of another kind of record is an element.
        elif name == self.opened and not is_end:
            raise Malformed(f"line {self.opened_at}: <{name}> is not closed before the next one")
        elif not is_end:
            self.inner += 1
        elif self.inner and name != self.opened:
            self.inner -= 1
        else:
            self.add(tag[0])
            self.opened = ""
            return "".join(self.pieces[:-1])
        self.add(tag[0])
        return None

    def parsed(self, markup: str) -> Element:
        if markup.count("<") > 2 * MOST_ELEMENTS:
            raise self.too_large()
        return as_element(markup, self.known)

    def too_large(self) -> InputError:
        return InputError(
            f"line {self.opened_at}: a record has over {MAX_LINE:,} characters or"
            f" {MOST_ELEMENTS:,} elements, the limit: is its end tag missing?"
        )


def before_unfinished_tag(text: str) -> tuple[str, str]:
    start = text.rfind("<", max(0, len(text) - LONGEST_TAG))
    if start < 0 or ">" in text[start:]:
        return text, ""
    return text[:start], text[start:]


def with_entities_decoded(text: str) -> str:
    return ENTITY.sub(meaning_of_entity, text) if "&" in text else text


def meaning_of_entity(entity: re.Match[str]) -> str:
    """A browser would also find one at the start of &notes. An unknown one may be a word."""
    name = entity[0][1:]
    if not entity[1] or name in html5:
        return decoded(entity[0])
    return " " if TRECS_SIGNS.fullmatch(name) else entity[0]


def tokens(markup: str) -> Iterator[str | re.Match[str]]:
    """Yield the texts and the tags. A comment or a script that is never closed is text."""
    closers = dict(CLOSERS)
    at = 0
    while found := MARKUP.search(markup, at):
        yield markup[at : found.start()]
        at = found.end()
        opener = opener_in(found)
        closing = closers[opener].search(markup, at) if opener in closers else None
        if closing:
            if opener == CDATA:
                yield from tokens(markup[at : closing.start()])
            elif found["name"]:
                yield "\n"
            at = closing.end()
            continue
        closers.pop(opener, None)  # No later one is closed either.
        if found["name"]:
            yield found
        elif found["opener"]:
            yield found[0]
    yield markup[at:]


def opener_in(markup: re.Match[str]) -> str:
    """Return what it opens: a comment, a CDATA section, an element by its name, or nothing."""
    if markup["name"] and not markup["slash"] and not markup["rest"].endswith("/"):
        return markup["name"].lower()
    return markup["opener"] or ""


def as_element(markup: str, known: Container[str]) -> Element:
    """`markup` starts with the record's tag, and lacks its end tag."""
    start_tag, _, content = markup.partition(">")
    name, attributes = re.findall(r"(?s)<(\S+)(.*)", start_tag)[0]
    found = list(tokens(content))
    tags = (token for token in found if not isinstance(token, str))
    tree = Tree(Counter(tag["name"].lower() for tag in tags if tag["slash"]), known)
    tree.start(Tag(name.lower(), False, attributes))
    for token in found:
        if isinstance(token, str):
            tree.add_text(token)
        else:
            tree.add_tag(Tag(token["name"].lower(), bool(token["slash"]), token["rest"]), token[0])
    return tree.finish()


class Tree:
    """An element with no end tag, as <num> in a topic, reaches to the next element."""

    def __init__(self, end_tags: Counter[str], known: Container[str]) -> None:
        self.end_tags = end_tags  # This counts those of each name that are still to come.
        self.known = known
        self.builder = TreeBuilder()
        self.open: list[str] = []

    def add_text(self, text: str) -> None:
        self.builder.data(with_entities_decoded(text))

    def add_tag(self, tag: Tag, written: str) -> None:
        if tag.is_end:
            self.end_tags[tag.name] -= 1
        if not self.is_markup(tag):
            self.add_text(written)
        elif tag.is_end:
            self.end(tag.name)
        else:
            self.start(tag)

    def is_markup(self, tag: Tag) -> bool:
        """What has no partner is text, unless its name or its attributes show that it is a tag."""
        name = tag.name
        attributes = tag.attributes.strip()
        if tag.is_end:
            return not attributes and (name in self.open or name in OF_HTML)
        if self.end_tags[name]:
            return True
        if not attributes:
            return name in OFTEN_OPEN or local_name(name) in self.known
        if attributes == "/":
            return len(name) > 1 or name in OFTEN_OPEN
        if re.fullmatch(QUOTED_ATTRIBUTES, tag.attributes):
            return True
        is_known = name in OF_HTML or local_name(name) in self.known
        return is_known and bool(ATTRIBUTES.match(tag.attributes))

    def start(self, tag: Tag) -> None:
        while len(self.open) > 1 and self.is_ended_by(tag.name):
            self.end_innermost()
        self.builder.start(local_name(tag.name), attributes_of(tag))
        self.open.append(tag.name)
        is_empty = tag.is_empty or (tag.name in NO_CONTENT and not self.end_tags[tag.name])
        if len(self.open) > 1 and (is_empty or len(self.open) > MOST_DEPTH):
            self.end_innermost()

    def is_ended_by(self, starting: str) -> bool:
        innermost = self.open[-1]
        if self.end_tags[innermost]:
            return False
        return starting == innermost or starting not in WITHIN_TEXT

    def end(self, name: str) -> None:
        if name in self.open[1:]:
            while self.end_innermost() != name:
                pass
        elif name not in INLINE:
            self.builder.data("\n")

    def end_innermost(self) -> str:
        self.builder.end(local_name(self.open[-1]))
        return self.open.pop()

    def finish(self) -> Element:
        while self.open:
            self.end_innermost()
        return self.builder.close()
