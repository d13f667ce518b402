"""Builds HTML. Only tag() makes markup, and it escapes every string that is not markup already."""

from __future__ import annotations

import html
import re
from typing import Iterable, Union

from invindex.messages import printable

EMPTY_TAGS = {"input", "link", "meta"}
# Control characters, bytes that were not text, and the marks that turn a text around.
MISLEADING = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff]")
# The languages that use Han characters draw them differently. Japanese and Korean also have
# letters of their own, so those come first.
LETTERS_OF = {"ja": "[\u3041-\u30ff]", "ko": "[\uac00-\ud7a3]", "zh": "[\u3400-\u9fff]"}
LEAST_SHARE = 0.1  # A text is in such a language if this share of it is in its letters.


class Html(str):
    pass


# None stands for a part that is left out.
Content = Union[str, None, Iterable["Content"]]


def escaped(content: Content) -> str:
    if content is None:
        return ""
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return html.escape(MISLEADING.sub(lambda found: printable(found[0]), content))
    return "".join(map(escaped, content))


def tag(name: str, /, *content: Content, **attributes: object) -> Html:
    """class_ stands for class, and aria_label for aria-label. False and None are left out."""
    opening = name
    for key, value in attributes.items():
        key = key.rstrip("_").replace("_", "-")
        if value is True:
            opening += f" {key}"
        elif value is not False and value is not None:
            opening += f' {key}="{escaped(str(value))}"'
    if name in EMPTY_TAGS:
        return Html(f"<{opening}>")
    return Html(f"<{opening}>{escaped(content)}</{name}>")


def language_of(text: str) -> str | None:
    for language, letter in LETTERS_OF.items():
        if len(re.findall(letter, text)) > LEAST_SHARE * len(text):
            return language
    return None


def isolated(text: str) -> Html:
    """A name or a value keeps its own direction, and does not change that of its neighbours."""
    return tag("bdi", text, lang=language_of(text))


def with_marks(text: str, highlights: Iterable[tuple[int, int]], first_id: str = "") -> Content:
    pieces: list[str] = []
    shown = 0
    for start, end in highlights:
        anchor = first_id if first_id and not pieces else None
        pieces += [text[shown:start], tag("mark", text[start:end], id=anchor)]
        shown = end
    return [*pieces, text[shown:]]


def table(headings: list[str], rows: Iterable[Iterable[Content]], kind: str) -> Html:
    head = tag("tr", [tag("th", heading, scope="col") for heading in headings])
    body = [tag("tr", [tag("td", cell) for cell in row]) for row in rows]
    return tag("table", tag("thead", head), tag("tbody", body), class_=kind)


def definitions(pairs: Iterable[tuple[str, Content]], kind: str) -> Html:
    entries = [tag("div", tag("dt", name), tag("dd", value)) for name, value in pairs]
    return tag("dl", entries, class_=kind)
