"""Cuts HTML into text and tags, and finds the text that a browser shows, as --strip-html does."""

from __future__ import annotations

import html
import re
from typing import Iterable, Iterator, NamedTuple, Union

from invindex.errors import InputError
from invindex.inputs.bytes.streams import BLOCK, in_blocks
from invindex.inputs.bytes.text import MAX_LINE

# Inside these elements nothing is a tag, up to their own end tag.
RAW_TEXT = {
    "script",
    "style",
    "iframe",
    "noscript",
    "noembed",
    "noframes",
    "textarea",
    "xmp",
    "title",
}
CDATA = "<![CDATA["
MARKUP = re.compile(r"<(/?)([a-zA-Z][^\s/>]*)|<[!?/]")
ADDRESS = re.compile(r"[\w.+-]+@|\w+:\Z")  # In brackets, it is taken for text and not for a tag.
CDATA_FIRST = re.compile(r"\s*<!\[CDATA\[")
COMMENT_END = re.compile(r"--!?>")
CDATA_END = re.compile(r"\]\]>")
DECLARATION_END = re.compile(">")
TAG_END_OR_VALUE = re.compile(r""">|=\s*(["'])""")
UNFINISHED = re.compile(r"(?:<|&#?\w*)\Z")  # The next block may go on with it.
ATTRIBUTE = re.compile(r"""([^\s/=]+)(?:\s*=\s*("[^"]*"|'[^']*'|\S*))?""")
LONG_NUMBER = re.compile(r"&#([0-9]{8,})")


# ---- Text and tags, in time that is linear in the length ----
#
# Python's html.parser cannot be used for this. Its rules differ from release to release, so workers
# would write different indexes, and it takes quadratic time on a tag or comment that never ends.


class Tag(NamedTuple):
    name: str  # It is in lower case.
    is_end: bool
    attributes: str = ""  # They are as they were written.

    @property
    def is_empty(self) -> bool:
        """Whether it also ends its element, as <br/> does and <a href=/x/> does not."""
        return self.attributes[-2:].lstrip("\"' \t\n") == "/"


Token = Union[str, Tag]


def tokens(text: Iterable[str]) -> Iterator[Token]:
    """Text comes with its entities decoded. Comments and declarations are left out."""
    held = ""
    waiting = ""
    for block in text:
        waiting += block
        if len(waiting) >= len(held) or len(held) + len(waiting) > MAX_LINE:
            # What is held is scanned again, so that happens only when the text has doubled.
            scanner = Scanner(held + waiting, is_last=False)
            yield from scanner.tokens()
            held = scanner.text[scanner.at :]
            waiting = ""
        if len(held) > MAX_LINE:
            raise InputError(f"a tag, script or comment has over {MAX_LINE:,} characters")
    yield from Scanner(held + waiting, is_last=True).tokens()


class Scanner:
    """Unless the text is the last, it stops before anything that is not complete."""

    def __init__(self, text: str, is_last: bool) -> None:
        self.text = text
        self.is_last = is_last
        self.at = 0
        self.raw_text = set(RAW_TEXT)

    def tokens(self) -> Iterator[Token]:
        text = self.text
        while opening := MARKUP.search(text, self.at):
            if opening.start() > self.at:
                yield decoded(text[self.at : opening.start()])
                self.at = opening.start()
            found = self.tag(opening) if opening[2] else self.other_markup()
            if found is None:
                break
            yield from found
        if self.is_last:  # A tag that never ends was no tag, as in i<n.
            yield decoded(text[self.at :])
        elif not opening:
            unfinished = UNFINISHED.search(text, self.at)
            end = unfinished.start() if unfinished else len(text)
            yield decoded(text[self.at : end])
            self.at = end

    def tag(self, opening: re.Match[str]) -> list[Token] | None:
        """Read the tag at the current place, and any raw text after it, if it ends."""
        end = self.end_of_tag(opening.end())
        if end is None:
            return None
        if ADDRESS.match(opening[2]):
            self.at = end
            return [decoded(self.text[opening.start() : end])]
        tag = Tag(opening[2].lower(), bool(opening[1]), self.text[opening.end() : end - 1])
        is_feeds_title = tag.name == "title" and CDATA_FIRST.match(self.text, end)
        if tag.name not in self.raw_text or tag.is_end or tag.is_empty or is_feeds_title:
            self.at = end
            return [tag]
        closing = re.compile(rf"</{tag.name}[\s/>]", re.I).search(self.text, end)
        if not closing and not self.is_last:
            return None
        if not closing and tag.name == "title":  # It would take the whole page.
            self.raw_text.remove(tag.name)
            self.at = end
            return [tag]
        self.at = closing.start() if closing else len(self.text)
        return [tag, decoded(self.text[end : self.at])]

    def end_of_tag(self, at: int) -> int | None:
        """A > within the quotes of a value does not end it."""
        while found := TAG_END_OR_VALUE.search(self.text, at):
            if not found[1]:
                return found.end()
            closing_quote = self.text.find(found[1], found.end())
            if closing_quote < 0 and not self.is_last:
                return None
            at = max(found.end(), closing_quote + 1)
        return None

    def other_markup(self) -> Iterable[Token] | None:
        """Read a comment, a CDATA section or a declaration. Return None if it does not end."""
        text = self.text
        start = self.at
        is_cdata = text.startswith(CDATA, start)
        if text.startswith("<!--", start):
            closing = COMMENT_END.search(text, start + len("<!"))
        elif is_cdata:
            closing = CDATA_END.search(text, start)
        else:
            closing = DECLARATION_END.search(text, start)
            if not closing:
                return None
        if not closing and not self.is_last:
            return None
        self.at = closing.end() if closing else len(text)
        if not is_cdata:
            return []
        # Feeds put text there, which may be HTML again.
        inside = text[start + len(CDATA) : closing.start() if closing else None]
        return Scanner(inside.replace(CDATA, " "), is_last=True).tokens()


def decoded(text: str) -> str:
    if "&" not in text:
        return text
    # int() refuses thousands of digits. Eight that are not zeros are past Unicode's end already.
    short = LONG_NUMBER.sub(lambda number: "&#0" + number[1].lstrip("0")[:8], text)
    return html.unescape(short)


def attributes_of(tag: Tag) -> dict[str, str]:
    found = {}
    for name, value in ATTRIBUTE.findall(tag.attributes):
        is_quoted = value[:1] in ("'", '"')
        found[name] = decoded(value[1:-1] if is_quoted else value)
    return found


# ---- The text that a browser shows ----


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


class ShownText:
    """Follows which elements are open, and collects the text of those that are shown."""

    def __init__(self) -> None:
        self.open: list[str] = []
        self.hidden_at: int | None = None  # The outermost hidden element is so deep.
        self.shown: list[str] = []
        self.size = 0  # This is the length of that text.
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
    page = ShownText()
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
