"""--strip-html: the text that a browser shows."""

from __future__ import annotations

import re
from html.parser import HTMLParser
from typing import Iterable, Iterator

from invindex.inputs.records import MAX_LINE
from invindex.scripts import InputError, mapper

UNSHOWN = {"script", "style", "template"}
# These can stand inside a word. Every other tag ends one.
INLINE = re.compile(
    "a|abbr|b|bdi|bdo|big|cite|code|data|del|dfn|em|font|i|ins|kbd|mark|nobr|s|samp|small|span"
    "|strike|strong|sub|time|tt|u|var|wbr"
)


class Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.shown: list[str] = []
        self.inside: str | None = None  # an element that is not shown

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in UNSHOWN and not self.inside:
            self.inside = tag
        self.separate(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag == self.inside:
            self.inside = None
        self.separate(tag)

    def separate(self, tag: str) -> None:
        if not INLINE.fullmatch(tag):
            self.shown.append(" " if tag in ("sup", "td", "th", "img", "q") else "\n")

    def handle_data(self, data: str) -> None:
        if not self.inside:
            self.shown.append(data.replace("\r", "\n"))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        return self.parse_bogus_comment(i)  # as browsers do; the base class raises on most


def strip_html(text: Iterable[str]) -> Iterator[str]:
    parser, waiting = Text(), ""
    for block in text:
        waiting += block
        if len(waiting) >= len(parser.rawdata):  # it scans what it has held back all over again
            parser.feed(waiting)
            waiting = ""
            yield from taken(parser.shown)
        if len(parser.rawdata) > MAX_LINE:
            raise InputError(f"a tag, script or comment has over {MAX_LINE:,} characters")
    parser.feed(waiting)
    parser.close()
    yield from taken(parser.shown)


def taken(pieces: list[str]) -> Iterator[str]:
    text = "".join(pieces)
    pieces.clear()
    return (text[at : at + mapper.BLOCK] for at in range(0, len(text), mapper.BLOCK))
