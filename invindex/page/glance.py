"""The view before a query: the index at a glance."""

from __future__ import annotations

import math
import shlex
from typing import Iterable

from invindex.messages import counted, listed
from invindex.page.addresses import TERM, link
from invindex.page.frame import View
from invindex.page.markup import Content, Html, definitions, isolated, table, tag
from invindex.search.searcher import Searcher
from invindex.search.stats import Build

COMMONEST = 20

WIDTH = 400
LEFT = 62
RIGHT = WIDTH - 16
TOP = 10
BELOW_AXIS = 44
MOST_TICKS = 6
UNITS = ["bytes", "kB", "MB", "GB", "TB", "PB"]
SUFFIXES = ["", "k", "M", "G", "T", "P"]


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


# ---- The two plots, as SVG. Their colours are in style.css. ----


class Axes:
    """A place is given as shares of the two axes, from 0 to 1."""

    def __init__(self, height: int) -> None:
        self.height = height
        self.bottom = height - BELOW_AXIS

    def x(self, share: float) -> float:
        return round(LEFT + share * (RIGHT - LEFT), 1)

    def y(self, share: float) -> float:
        return round(self.bottom - share * (self.bottom - TOP), 1)

    def line(self, places: Iterable[tuple[float, float]], kind: str) -> Html:
        # Of thousands of places, many fall on one point.
        points = dict.fromkeys(f"{self.x(across)},{self.y(up)}" for across, up in places)
        return tag("polyline", points=" ".join(points), class_=kind)

    def across(self, name: str, ticks: dict[float, str]) -> list[Html]:
        drawn = [tag("text", name, x=self.x(0.5), y=self.height - 6, class_="axis")]
        for share, label in ticks.items():
            drawn.append(tag("text", label, x=self.x(share), y=self.bottom + 17))
        return drawn

    def up(self, name: str, ticks: dict[float, str]) -> list[Html]:
        drawn = [tag("text", name, x=-self.y(0.5), y=14, transform="rotate(-90)", class_="axis")]
        for share, label in ticks.items():
            drawn.append(self.line([(0, share), (1, share)], "grid"))
            drawn.append(tag("text", label, x=LEFT - 7, y=self.y(share) + 4, class_="left"))
        return drawn

    def svg(self, label: str, *content: Content) -> Html:
        return tag(
            "svg", content, viewBox=f"0 0 {WIDTH} {self.height}", role="img", aria_label=label
        )


def thousands_in(number: int) -> int:
    return (len(str(number)) - 1) // 3


def in_units(size: int) -> str:
    power = thousands_in(size)
    if not power:
        return f"{size} {UNITS[0]}"
    return f"{size / 1000**power:.1f} {UNITS[power]}"


def decades_for(largest: int) -> int:
    return max(1, math.ceil(math.log10(largest)))


def decade_ticks(decades: int) -> dict[float, str]:
    ticks = {}
    for decade in range(decades + 1):
        power, zeros = divmod(decade, 3)
        ticks[decade / decades] = f"{10**zeros}{SUFFIXES[power]}"
    return ticks


def zipf_plot(totals: dict[int, int]) -> Html:
    """`totals` says how many terms have each number of occurrences, from the highest down."""
    terms = sum(totals.values())
    highest = max(totals)
    wide = decades_for(terms)
    high = decades_for(highest)

    def place(rank: float, total: float) -> tuple[float, float]:
        return math.log10(rank) / wide, math.log10(total) / high

    curve = []
    rank = 0
    middle = math.isqrt(terms)
    product = 0  # By the law, a rank times its total is always the same.
    for total, count in totals.items():
        if rank < middle:
            product = middle * total
        curve += [place(rank + 1, total), place(rank + count, total)]
        rank += count
    # The law is drawn through the curve's middle, since a stop list takes away its start.
    ends = [max(1, product / 10**high), min(terms, product)]
    law = [place(end, product / end) for end in ends]
    axes = Axes(height=270)
    ranks = decade_ticks(wide)
    return axes.svg(
        "The occurrences of each term against its rank, on logarithmic axes",
        axes.across("Rank of the term", ranks),
        axes.up("Occurrences", decade_ticks(high)),
        [axes.line([(share, 0), (share, 1)], "grid") for share in ranks],
        axes.line(law, "law"),
        axes.line(curve, "curve"),
    )


def round_step(largest: int) -> int:
    """Return the step between ticks: 1, 2 or 5 times a power of ten."""
    power = 1
    while True:
        for factor in (1, 2, 5):
            if largest <= factor * power * (MOST_TICKS - 1):
                return factor * power
        power *= 10


def size_plot(parts: list[tuple[str, int]]) -> Html:
    """The axis starts at 0, so the heights show the skew truly."""
    largest = max(1, *(size for _, size in parts))
    step = round_step(largest)
    end = step * math.ceil(largest / step)
    power = thousands_in(end)
    sizes = {size / end: f"{size / 1000**power:g}" for size in range(0, end + 1, step)}
    count = len(parts)
    numbers = {(at + 0.5) / count: str(at) for at in range(0, count, round_step(count))}
    axes = Axes(height=190)
    width = min(60, 0.8 * (RIGHT - LEFT) / count)
    bars = []
    for at, (name, size) in enumerate(parts):
        top = axes.y(size / end)
        bars.append(
            tag(
                "rect",
                tag("title", f"{name}: {in_units(size)}"),
                x=f"{axes.x((at + 0.5) / count) - width / 2:.2f}",
                y=top,
                width=f"{max(width, 0.5):.2f}",
                height=f"{axes.bottom - top:.1f}",
            )
        )
    return axes.svg(
        "The size of each part",
        axes.across("Part", numbers),
        axes.up(f"Size in {UNITS[power]}", sizes),
        bars,
    )
