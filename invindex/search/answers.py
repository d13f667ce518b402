"""The words and the JSON that the command and the page have in common."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from invindex.search.session import Hit

NO_MATCH = "no document matches"


def with_no_match(notes: list[str]) -> list[str]:
    """The last note is the likeliest reason, so it shares the line."""
    if not notes:
        return [NO_MATCH]
    return [*notes[:-1], f"{NO_MATCH}; {notes[-1]}"]


def as_object(hit: Hit, fields: dict[str, str] | None, with_index: bool) -> dict[str, object]:
    found: dict[str, object] = {"doc": hit.doc, "score": hit.score}
    if hit.snippet:
        found["snippet"] = hit.snippet
        found["highlights"] = hit.highlights
    if fields is not None:
        found["fields"] = fields
    if with_index:
        found["index"] = hit.source
    return found


def as_json(value: object) -> str:
    """Letters stay as they are, and characters that could steer a terminal are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)
