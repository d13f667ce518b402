"""The text and the fields of one page of a crawl."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from warcio.statusandheaders import StatusAndHeaders

from invindex.errors import InputError
from invindex.inputs.corpora.charsets import (
    CHARSET,
    as_text,
    codec_for_page,
    codec_in_page,
    with_bad_bytes_noted,
)
from invindex.inputs.corpora.http_bodies import LARGEST_PAGE, Body, decoded, without_chunks
from invindex.inputs.encodings import marked_encoding
from invindex.inputs.fields import kept_fields
from invindex.inputs.html_tokens import Tag, tokens
from invindex.inputs.markup import shown_text
from invindex.inputs.records import Content, Skip, name_by_header, too_large
from invindex.inputs.report import Report
from invindex.settings import Settings

HTML = ("text/html", "application/xhtml+xml")
PLAIN = ("text/plain", "text/markdown")
HEAD = 1024  # These bytes show what a page is, if its server does not say.


class Fetch(NamedTuple):
    address: str
    warc: StatusAndHeaders
    http: StatusAndHeaders | None
    body: bytes
    is_too_large: bool
    flaw: str

    def header(self, name: str) -> list[str]:
        """Return the values of a header of the record, or else of the server's answer."""
        for headers in filter(None, [self.warc, self.http]):
            values = [value for key, value in headers.headers if key.lower() == name.lower()]
            if values:
                return values
        return []

    def header_names(self) -> list[str]:
        both = filter(None, [self.warc, self.http])
        return [key for headers in both for key, _ in headers.headers]

    def http_header(self, name: str) -> str:
        value: str = self.http.get_header(name, "") if self.http else ""
        return value.strip().lower()

    @property
    def content_type(self) -> str:
        if self.http:
            return self.http_header("Content-Type")
        return "".join(self.header("Content-Type")[:1]).lower()


def content_of(fetch: Fetch, settings: Settings, report: Report) -> Content:
    address = fetch.address
    if fetch.http and not fetch.http.get_statuscode().startswith("2"):
        return Skip(f"{address}: {fetch.http.statusline[:80]}", "FAILED_FETCHES")
    media_type = re.split("[;, ]", fetch.content_type)[0]
    if media_type and media_type not in HTML + PLAIN:
        return Skip(f"{address}: {media_type[:80]}", "NOT_PAGES")
    try:
        body, flaw = decoded(body_as_sent(fetch), fetch.http_header("Content-Encoding"))
    except InputError as error:
        if not settings.skip_unreadable:
            raise InputError(f"{error}; --skip-unreadable skips such pages") from None
        return Skip(f"{address}: {error}")
    if flaw and not body:
        return Skip(f"{address}: {flaw}")
    charset = CHARSET.search(fetch.content_type)
    codec = marked_encoding(body) or codec_for_page(charset[1] if charset else "")
    if is_binary(body[:HEAD], codec):
        return Skip(f"{address}: it is not text", "NOT_PAGES")
    if fetch.is_too_large or len(body) > LARGEST_PAGE:
        return too_large(f"the page {address}", LARGEST_PAGE, settings)

    if media_type in HTML or (not media_type and body[:HEAD].lstrip().startswith(b"<")):
        page = as_text(body, codec or codec_in_page(body) or settings.encoding)
        title = title_of(page)
        text = shown_text(page)
    else:
        text = as_text(body, codec or settings.encoding)
        # The text that a WET file has extracted starts with the page's title.
        title = text.partition("\n")[0] if fetch.header("WARC-Type") == ["conversion"] else ""
    usual = {"title": [title], "date": fetch.header("WARC-Date"), "host": [host_of(address)]}
    fields = kept_fields(settings, report, fetch.header, fetch.header_names, usual)
    if flaw:
        report.skip(report.here("FLAWED_PAGES", f"{address}: {flaw}"))
    name = name_by_header(address, fetch.header, fetch.header_names, settings, report)
    return name, with_bad_bytes_noted(text, report.here("", address), settings, report), fields


def body_as_sent(fetch: Fetch) -> Body:
    body = Body(fetch.body)
    length = fetch.http_header("Content-Length")
    if "chunked" in fetch.http_header("Transfer-Encoding"):
        body = without_chunks(fetch.body)
    elif re.fullmatch("[0-9]{1,18}", length) and len(fetch.body) < int(length):
        body = Body(fetch.body, f"it has {len(fetch.body):,} of its {int(length):,} bytes")
    if fetch.header("WARC-Truncated"):
        body = Body(body.data, "the crawler has kept only its start")
    return Body(body.data, fetch.flaw or body.flaw)


def is_binary(head: bytes, codec: str | None) -> bool:
    """Servers call many pictures and PDFs HTML. A stray NUL is found in real pages too."""
    is_wide = (codec or "").startswith(("utf-16", "utf-32"))
    return head.startswith(b"%PDF-") or (
        b"\0" in head and b"<html" not in head.lower() and not is_wide
    )


def title_of(page: str) -> str:
    pieces: list[str] | None = None
    for token in tokens([page]):
        if not isinstance(token, Tag):
            if pieces is not None:
                pieces.append(token)
        elif pieces is not None or token.name == "svg":  # A drawing has titles of its own.
            break
        elif token.name == "title":
            pieces = []
    return " ".join("".join(pieces or []).split())


def host_of(address: str) -> str:
    with suppress(ValueError):
        return urlsplit(address).hostname or ""
    return ""
