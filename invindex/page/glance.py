"""The view before a query: the index at a glance."""

from __future__ import annotations

import shlex

from invindex.messages import counted, listed
from invindex.page.addresses import TERM, link
from invindex.page.frame import View
from invindex.page.markup import Content, Html, definitions, isolated, table, tag
from invindex.page.plots import in_units, size_plot, zipf_plot
from invindex.search.searcher import Searcher
from invindex.search.stats import Build

COMMONEST = 20


def glance(index: Searcher) -> View:
    stats, totals, builds = index.overview(COMMONEST)
    sizes = {"documents": stats.documents, "terms": stats.terms, "postings": stats.postings}
    rows = []
    for term, total, df in stats.commonest:
        rows.append([tag("a", isolated(term), href=link(TERM, term=term)), f"{total:,}", f"{df:,}"])
    commonest = table(["Term", "Occurrences", "Documents"], rows, "counts")
    plots = [
        section("Zipf's law", zipf_figure(totals)) if totals else None,
        section("Sizes of the parts", size_figure(builds)),
    ]
    if len(builds) == 1:
        built: Content = about_build(builds[0])
    else:
        built = [
            tag("details", tag("summary", isolated(build.location)), about_build(build))
            for build in builds
        ]
    content = [
        tag("h1", "The index at a glance"),
        definitions([(name, f"{count:,}") for name, count in sizes.items()], "sizes"),
        tag("div", tag("div", plots), section("Commonest terms", commonest), class_="columns"),
        section("How it was built", built),
    ]
    return View("The index at a glance", content, is_start=True)


def section(heading: str, content: Content) -> Html:
    return tag("section", tag("h2", heading), content)


def zipf_figure(totals: dict[int, int]) -> Html:
    caption = (
        "Both axes are logarithmic. The dashed line has the slope of the law: at twice the rank, a"
        f" term occurs half as often. Terms that occur only once: {totals.get(1, 0):,}."
    )
    return tag("figure", zipf_plot(totals), tag("figcaption", caption))


def size_figure(builds: list[Build]) -> Html:
    parts = []
    for build in builds:
        folder = f"{build.location}/" if len(builds) > 1 else ""
        parts += [(folder + name, size) for name, size in build.parts.items()]
    total = sum(size for _, size in parts)
    caption: list[Content] = [f"{in_units(total)} in {counted(len(parts), 'part')}."]
    if total and len(parts) > 1:
        name, largest = max(parts, key=lambda part: part[1])
        skew = largest * len(parts) / total
        caption += [" The largest, ", isolated(name), f", is {skew:.2f} times the mean."]
    return tag("figure", size_plot(parts), tag("figcaption", caption))


def about_build(build: Build) -> Html:
    pairs: list[tuple[str, Content]] = [
        ("Input", [tag("p", isolated(source)) for source in build.inputs]),
        ("Options", tag("code", shlex.join(build.options)) if build.options else "the defaults"),
    ]
    if build.stopwords:
        pairs.append(("Stop words", f"{len(build.stopwords):,} are left out"))
    if build.edited:
        pairs.append(("Edited scripts", listed(build.edited)))
    pairs.append(("Skipped", counter_lines(build.skipped) or "nothing"))
    if build.noticed:
        pairs.append(("Notes", counter_lines(build.noticed)))
    return definitions(pairs, "build")


def counter_lines(counters: list[tuple[str, int, str]]) -> list[Html]:
    return [
        tag("p", tag("code", name), " ", tag("b", f"{count:,}"), f" ({meaning})")
        for name, count, meaning in counters
    ]
