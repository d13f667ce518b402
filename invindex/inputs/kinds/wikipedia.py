"""--input wikipedia: each article of a MediaWiki dump is a document."""

from __future__ import annotations

from typing import TYPE_CHECKING, Iterator
from xml.etree.ElementTree import Element

from invindex.inputs.documents import Source
from invindex.inputs.kinds.kind import RecordKind, Splits
from invindex.inputs.markup import elements
from invindex.inputs.markup.xml import XmlRecords
from invindex.inputs.records import Content, Record, Skip
from invindex.inputs.report import Report, Unreadable
from invindex.messages import listed
from invindex.settings import Settings

if TYPE_CHECKING:  # It needs the package, which the launcher may lack.
    from invindex.inputs.markup.wikitext import Namespaces

ARTICLES = "0"  # This is the number of their namespace.


class Wikipedia(RecordKind):
    options = ("--field",)
    splits = Splits.NEVER
    may_be_misread = False
    has_own_markup = True
    fields = ("title", "date")
    package = "mwparserfromhell"

    def parse(self, source: Source, settings: Settings, report: Report) -> Iterator[Record]:
        from invindex.inputs.markup.wikitext import Namespaces

        records = XmlRecords(["siteinfo", "page"], report)
        namespaces = Namespaces()
        for line, record in records.read(source, settings):
            if record.tag == "siteinfo":
                for namespace in record.iter("namespace"):
                    namespaces.add(namespace.text or "", namespace.get("key", ""))
            else:
                yield line, content_of(record, namespaces, settings, report)
        if records.others and not records.line:
            raise Unreadable(
                f"it has no <page> of MediaWiki; its tags are {listed(records.others)}"
            )


def content_of(
    page: Element, namespaces: Namespaces, settings: Settings, report: Report
) -> Content:
    from invindex.inputs.markup.wikitext import plain_text

    title = page.findtext("title", "")
    revisions = page.findall("revision")
    if not revisions:
        return Skip(f"the page '{title}' has no revision")
    latest = max(reversed(revisions), key=lambda revision: revision.findtext("timestamp", ""))
    wikitext = latest.findtext("text", "")
    # Old dumps mark neither a redirect nor a page's namespace.
    if page.find("redirect") is not None or wikitext.lstrip()[:9].upper() == "#REDIRECT":
        return Skip(title, "REDIRECTS")
    if page.findtext("ns", namespaces.number_of(title) or ARTICLES).strip() != ARTICLES:
        return Skip(title, "OTHER_NAMESPACES")
    if not wikitext and latest.find("text[@bytes='0']") is None:
        report.hint("some pages have no text, as in a stub dump, so only their titles are indexed")
    for revision in revisions:
        if revision is not latest:
            page.remove(revision)
    usual = {"title": [title], "date": [latest.findtext("timestamp", "")]}
    text = f"{title}\n{plain_text(wikitext, namespaces)}"
    return title, text, elements.Paths(page, settings, report).fields(usual)
