"""Say what differs between two outputs, each a file or a folder of parts.

Give the layout and template options that the job had. With --sort-terms or --sort-postings, GOT
must have that order; no other order counts. A term must be in one part, but any part will do. White
space at the end of a line does not count. The exit status is 0 if the two are the same, 1 if not,
and 2 on an error.
"""

from __future__ import annotations

import argparse
import json
import signal
import sys

from invindex import command_line, options
from invindex.compare.outputs import Order, Output
from invindex.compare.verdict import Verdict
from invindex.errors import InputError, describe
from invindex.formats.layouts import choose_layout
from invindex.formats.line_parser import LineParser
from invindex.messages import printable
from invindex.scripts import IS_INSTALLED

SAME = 0
DIFFERENT = 1
ERROR = 2
# It takes all of a job's options, so that a command can be reused, and shows those that count.
SHOWN = ["--layout", "--line", "--posting", "--separator", "--positions", "--partition"]
SHOWN += ["--sort-postings", "--sort-terms"]


def make_parser() -> command_line.Parser:
    name = "invindex-compare" if IS_INSTALLED else "python3 -m invindex.compare"
    usage = f"{name} [OPTIONS] EXPECTED GOT"
    parser = command_line.Parser(
        "invindex-compare", usage, __doc__ or "", options.ALL_GROUPS, SHOWN
    )
    parser.add_argument("paths", nargs="*", metavar="EXPECTED GOT")
    parser.add_argument(
        "--tolerance", metavar="X", type=float, default=0.0, help="relative, for fractions"
    )
    parser.add_argument("--json", action="store_true", help="print the verdict as one object")
    parser.add_argument("--reducers", help=argparse.SUPPRESS)
    return parser


def run(argv: list[str]) -> int:
    parser = make_parser()
    given = parser.parse(argv)
    if len(given.paths) != 2:
        parser.error("give EXPECTED and GOT")
    if not 0 <= given.tolerance < 1:
        raise InputError("--tolerance is from 0 to below 1, such as 1e-9")
    settings = parser.settings(given, has_positions="{positions" in (given.posting or ""))
    layout = choose_layout(settings)
    line_parser = LineParser(layout)
    order = Order(given.sort_postings, given.sort_terms, layout)
    order.check_layout()
    # A published output often has the order of a Java HashMap, whatever the course asks for.
    expected = Output(given.paths[0], line_parser, Order(None, None, layout))
    refuse_other_layout(expected)
    got = Output(given.paths[1], line_parser, order)
    verdict = Verdict(expected, got, given.tolerance, may_spread=settings.partition == "doc")
    if given.json:
        print(verdict.as_json())
    else:
        print(*verdict.as_lines(), sep="\n")
    return SAME if verdict.is_same else DIFFERENT


def refuse_other_layout(expected: Output) -> None:
    if expected.unfit and not expected.lines:
        line, places = next(iter(expected.unfit.items()))
        raise InputError(
            f"no line of EXPECTED fits the layout ({places[0]}: {line[:100]!r}): give the job's"
            " --preset, --layout, --positions or templates"
        )


def main() -> int:
    if hasattr(signal, "SIGPIPE"):  # Windows has none, and comparing needs nothing else of Unix.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        return run(sys.argv[1:])
    except (InputError, OSError) as error:
        message = printable(describe(error))
        print(f"invindex-compare: {message}", file=sys.stderr)
        if "--json" in sys.argv:  # The error may be one in the options.
            print(json.dumps({"verdict": "error", "error": message}))
        return ERROR
