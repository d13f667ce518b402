"""--strip-html: the text that a browser shows."""

from __future__ import annotations

from typing import Iterable, Iterator

from invindex.inputs.html_tokens import ATTRIBUTE, Tag, tokens
from invindex.inputs.streams import BLOCK, in_blocks


def names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


UNSHOWN = names("script style template iframe noscript noembed noframes datalist rp")
# These can stand inside a word. Every other tag ends one.
INLINE = names(
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark nobr s samp small span"
    " strike strong sub time tt u var wbr ruby rb rp rt rtc"
)
WITHIN_LINE = names("sup td th img q")  # These end a word, but not the line.
NO_CONTENT = names("area base br col embed frame hr img input link meta param source track wbr")
WHOLE_PAGE = names("html body")  # If one of these is hidden, a script shows it.
ROWS = names("tr tbody tfoot thead")
CELLS = ROWS | names("td th")
BLOCKS = CELLS | names(
    "address article aside blockquote center dd details div dl dt fieldset figure footer form h1"
    " h2 h3 h4 h5 h6 header hr li main nav ol p pre section table ul"
)
# Elements that need no end tag, and the start tags that end them.
ENDED_BY = {
    "p": BLOCKS,
    "li": names("li"),
    "option": names("option optgroup"),
    "optgroup": names("optgroup"),
    **dict.fromkeys(["dt", "dd"], names("dt dd")),
    **dict.fromkeys(["td", "th"], CELLS),
    "tr": ROWS,
    **dict.fromkeys(["tbody", "tfoot", "thead"], ROWS - {"tr"}),
    **dict.fromkeys(["rb", "rp", "rt"], names("rb rp rt rtc")),
}
ENDERS = frozenset().union(*ENDED_BY.values())
MOST_DEPTH = 512  # Browsers have the same limit.


def is_unshown(tag: Tag) -> bool:
    if tag.name in UNSHOWN:
        return True
    attributes = tag.attributes.lower()
    if "hidden" not in attributes or tag.name in WHOLE_PAGE:
        return False
    found = ATTRIBUTE.findall(attributes)
    return any(name == "hidden" and "until-found" not in value for name, value in found)


class Page:
    """Follows which elements are open, and collects the text of those that are shown."""

    def __init__(self) -> None:
        self.open: list[str] = []
        self.hidden_at: int | None = None  # The outermost hidden element is so deep.
        self.shown: list[str] = []
        self.size = 0  # That text has so many characters.
        # The reading above a Japanese word would cut it in two, so it waits for the line's end.
        self.readings: list[str] = []

    def add_text(self, text: str) -> None:
        if self.hidden_at is not None:
            return
        if self.readings and "rt" in self.open:
            self.readings.append(text)
        else:
            self.shown.append(text)
        self.size += len(text)

    def add_tag(self, tag: Tag) -> None:
        if tag.is_end:
            if tag.name in self.open:
                self.close(tag.name)
            self.separate(tag.name)
            return
        while tag.name in ENDERS and (ended := self.ended_by(tag.name)):
            self.close(ended)
        self.separate(tag.name)
        if tag.name in NO_CONTENT or tag.is_empty:
            return
        if len(self.open) >= MOST_DEPTH:  # Tags that are never closed pile up.
            if self.hidden_at is not None:
                return
            del self.open[: MOST_DEPTH // 2]
        if self.hidden_at is None and is_unshown(tag):
            self.hidden_at = len(self.open)
        self.open.append(tag.name)

    def ended_by(self, starting: str) -> str | None:
        """The open element that a start tag ends."""
        for name in reversed(self.open):
            if starting in ENDED_BY.get(name, ()):
                return name
            if name not in INLINE or name == "ruby":
                break
        return None

    def close(self, name: str) -> None:
        while self.open.pop() != name:
            pass
        if self.hidden_at is not None and len(self.open) <= self.hidden_at:
            self.hidden_at = None

    def separate(self, name: str) -> None:
        if name == "ruby":
            self.readings.append(" ")
        elif name in WITHIN_LINE:
            self.add_text(" ")
        elif name not in INLINE and self.hidden_at is None:
            self.end_line()

    def end_line(self) -> None:
        self.shown += [*self.readings, "\n"]
        self.size += 1
        self.readings.clear()

    def take(self) -> Iterable[str]:
        text = "".join(self.shown).replace("\r", "\n")
        self.shown.clear()
        self.size = 0
        return in_blocks(text)


def strip_html(text: Iterable[str]) -> Iterator[str]:
    page = Page()
    for token in tokens(text):
        if isinstance(token, Tag):
            page.add_tag(token)
        else:
            page.add_text(token)
        if page.size > BLOCK:
            yield from page.take()
    page.end_line()
    yield from page.take()


def without_blank_lines(text: str) -> str:
    """Return a text without the blank lines and the indentation that its markup has left."""
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))


def shown_text(page: str) -> str:
    return without_blank_lines("".join(strip_html([page])))
