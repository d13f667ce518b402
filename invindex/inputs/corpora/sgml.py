"""Reads the records of TREC's files and topics, whose markup need not be well formed."""

from __future__ import annotations

import re
from collections import Counter
from html.entities import html5
from typing import Iterable, Iterator
from xml.etree.ElementTree import Element, TreeBuilder

from invindex.errors import InputError
from invindex.inputs import html_tokens
from invindex.inputs.corpora.elements import MOST_ELEMENTS, MOST_TAGS, comparable, local_name
from invindex.inputs.decoding import MAX_LINE
from invindex.inputs.html_tokens import Tag
from invindex.inputs.markup import ATTRIBUTE, INLINE, MOST_DEPTH, NO_CONTENT, names
from invindex.inputs.report import Report

LONGEST_TAG = 10_000  # A record's own tag has at most so many characters.
UNSHOWN = names("script style")
# These go on with an element that has no end tag. Any other tag ends it.
WITHIN_TEXT = INLINE | names("p br sup img")
# Such a < starts no tag, as in a<b or <ann@example.org>. A browser would hide the text after it.
BARE_BRACKET = re.compile(r"<(?![!?]|/?[A-Za-z][\w.:-]*(?:[\s=][^<>]*)?/?>)")
NAMED_ENTITY = re.compile(r"&([A-Za-z][A-Za-z0-9]{1,30};)")
ANY_TAG = re.compile(r"<([^\s<>]*)[^<>]*>")


class Malformed(InputError):
    """The tags of the records do not pair up."""


def record_tag(name: str) -> str:
    """Return a pattern for its start tag and its end tag, with the slash and the name as groups."""
    return rf"<(/?)((?:[\w.-]+:)?{re.escape(comparable(name))})(?:\s[^<>]*)?>"


class SgmlRecords:
    """Cuts a text into records before it is parsed, so that no flaw reaches past its own record."""

    def __init__(self, name: str, first_line: int, report: Report) -> None:
        self.tag = re.compile(record_tag(name), re.I)
        self.report = report
        self.line = first_line
        self.others: dict[str, None] = {}  # These tags were seen outside the records.
        self.stray_line = 0  # Text has stood here since the last record.
        # These are about the record that is open.
        self.opened = ""  # This is its name, as it was spelled.
        self.opened_at = 0
        self.inner = 0  # A web page in it has so many open tags of that name, in another case.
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
        return as_element(markup)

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


def without_unknown_entities(markup: str) -> str:
    """TREC's own, such as &hyph; and &blank;, stand for signs."""
    return NAMED_ENTITY.sub(lambda entity: entity[0] if entity[1] in html5 else " ", markup)


def as_element(markup: str) -> Element:
    """`markup` starts with the record's tag, and lacks its end tag."""
    markup = BARE_BRACKET.sub("&lt;", without_unknown_entities(markup))
    tokens = list(html_tokens.tokens([markup]))
    tree = Tree(Counter(token.name for token in tokens if isinstance(token, Tag) and token.is_end))
    for token in tokens:
        if not isinstance(token, Tag):
            tree.add_text(token)
        elif token.is_end:
            tree.end(token.name)
        else:
            tree.start(token)
    return tree.finish()


class Tree:
    """An element with no end tag, as <num> in a topic, reaches to the next element."""

    def __init__(self, end_tags: Counter[str]) -> None:
        self.end_tags = end_tags  # So many of each name are still to come.
        self.builder = TreeBuilder()
        self.open: list[str] = []

    def add_text(self, text: str) -> None:
        if self.open and self.open[-1] not in UNSHOWN:
            self.builder.data(text)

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
        self.end_tags[name] -= 1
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


def attributes_of(tag: Tag) -> dict[str, str]:
    found = {}
    for name, value in ATTRIBUTE.findall(tag.attributes):
        is_quoted = value[:1] in ("'", '"')
        found[name] = html_tokens.decoded(value[1:-1] if is_quoted else value)
    return found
