"""What an address asks for, its limits, and the links between the views."""

from __future__ import annotations

import re
from typing import Collection
from urllib.parse import parse_qsl, urlencode

from invindex.errors import InputError

# All views are in one folder, whose name is the token. So links are relative, and never hold it.
HOME = ""
DOCUMENT = "document"
TERM = "term"
JSON = "search"

DEFAULT_TOP = 10
MOST_TOP = 1000
LONGEST_QUERY = 1000
DEEPEST_RESULT = 10_000  # A page of results costs as much as all the pages before it.
LAST_PAGE = 999_999_999


class PageRequest:
    def __init__(self, parameters: str) -> None:
        # A document's name may have bytes that are not UTF-8.
        self.values = dict(parse_qsl(parameters, errors="surrogateescape"))

    def refuse_others(self, known: Collection[str]) -> None:
        for name in self.values:
            if name not in known:
                raise InputError(f"this address takes {', '.join(known)}, and not '{name}'")

    def text(self, name: str) -> str:
        return self.values.get(name, "")

    def check_limits(self) -> None:
        length = len(self.text("q"))
        if length > LONGEST_QUERY:
            raise InputError(
                f"the query has {length:,} characters, and the limit here is {LONGEST_QUERY:,}:"
                " give a longer one to the command"
            )
        self.top()

    def query(self) -> str:
        query = self.text("q")
        return query if query.strip() else ""

    def number(self, name: str, default: int, most: int) -> int:
        text = self.values.get(name, str(default))
        if not re.fullmatch("[0-9]{1,10}", text) or not 1 <= int(text) <= most:
            raise InputError(f"{name} is a number from 1 to {most:,}")
        return int(text)

    def top(self) -> int:
        return self.number("top", DEFAULT_TOP, MOST_TOP)


def link(view: str, /, **values: object) -> str:
    """Values that are empty are left out."""
    given = {name: value for name, value in values.items() if value}
    if not given:
        return f"./{view}"
    return f"./{view}?{urlencode(given, errors='surrogateescape')}"
