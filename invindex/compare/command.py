"""Say what differs between two outputs, each a file or a folder of parts.

Give the layout and template options that the job had. The order of lines and of postings, how
terms are spread over parts, and line ends do not count. The exit status is 0 if the two are the
same, 1 if not, and 2 on an error.
"""

from __future__ import annotations

import argparse
import signal
import sys
from collections import defaultdict

from invindex import options
from invindex.compare import differences
from invindex.compare.outputs import Output
from invindex.errors import InputError, describe
from invindex.formats.layouts import choose_layout
from invindex.formats.parsing import LineParser
from invindex.messages import counted, printable
from invindex.scripts import IS_INSTALLED

SAME = 0
DIFFERENT = 1
ERROR = 2
EXAMPLES = 3  # So many are shown of each kind of difference.
UNFIT = "lines that do not fit the template"
MISSING = "missing terms"
EXTRA = "extra terms"
REPEATED = "terms on several lines of one file, in only one of the two"
KINDS = [UNFIT, MISSING, EXTRA, REPEATED, differences.MISSING, differences.EXTRA]
KINDS += [differences.DIFFERENT, differences.FIELDS]


def compare(
    expected: Output, got: Output, tolerance: float, may_repeat: bool
) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    found[UNFIT] = expected.unfit + got.unfit
    found[MISSING] = sorted(expected.lines.keys() - got.lines.keys())
    found[EXTRA] = sorted(got.lines.keys() - expected.lines.keys())
    if not may_repeat:
        found[REPEATED] = sorted(expected.repeated ^ got.repeated)
    comparison = differences.Comparison(tolerance, expected.parser.has_line_for_each)
    for term in sorted(expected.lines.keys() & got.lines.keys()):
        if sorted(expected.lines[term]) != sorted(got.lines[term]):
            for kind, text in comparison.differences(expected.entries(term), got.entries(term)):
                found[kind].append(f"{term}: {text}")
    return {kind: found[kind] for kind in KINDS if found[kind]}


def run(argv: list[str]) -> int:
    name = "invindex-compare" if IS_INSTALLED else "python3 -m invindex.compare"
    usage = f"{name} [OPTIONS] EXPECTED GOT"
    # It takes all of a job's options, so that a command can be reused, and shows those that count.
    shown = ["--layout", "--line", "--posting", "--separator", "--positions", "--partition"]
    parser = options.Parser("invindex-compare", usage, __doc__ or "", options.ALL_GROUPS, shown)
    parser.add_argument("paths", nargs="*", metavar="EXPECTED GOT")
    parser.add_argument(
        "--tolerance", metavar="X", type=float, default=0.0, help="relative, for fractions"
    )
    parser.add_argument("--reducers", help=argparse.SUPPRESS)
    given = parser.parse(argv)
    if len(given.paths) != 2:
        parser.error("give EXPECTED and GOT")
    if not 0 <= given.tolerance < 1:
        raise InputError("--tolerance is from 0 to below 1, such as 1e-9")
    settings = parser.settings(given, has_positions="{positions" in (given.posting or ""))
    line_parser = LineParser(choose_layout(settings))
    expected = Output(given.paths[0], line_parser)
    got = Output(given.paths[1], line_parser)
    if expected.unfit and not expected.lines:
        raise InputError(
            f"no line of EXPECTED fits the layout ({expected.unfit[0]}): give the job's --preset,"
            " --layout, --positions or templates"
        )
    found = compare(expected, got, given.tolerance, settings.partition == "doc")
    for kind, items in found.items():
        print(f"{kind.capitalize()}: {len(items):,}")
        for item in items[:EXAMPLES]:
            print(f"  {printable(item[:300])}")
    if found:
        print(f"Different: expected {size_of(expected)}, got {size_of(got)}")
        return DIFFERENT
    print(f"Same: {size_of(expected)}")
    return SAME


def size_of(output: Output) -> str:
    return f"{counted(len(output.lines), 'term')} and {counted(output.postings, 'posting')}"


def main() -> int:
    if hasattr(signal, "SIGPIPE"):  # Windows has none, and comparing needs nothing else of Unix.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        return run(sys.argv[1:])
    except (InputError, OSError) as error:
        print(f"invindex-compare: {printable(describe(error))}", file=sys.stderr)
        return ERROR
