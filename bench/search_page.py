"""Times the search page beside the command, on an index of 20news."""

from __future__ import annotations

import subprocess
import sys
from functools import partial
from http.client import HTTPConnection
from typing import Callable
from urllib.parse import SplitResult, urlsplit

from contenders import ROOT
from measure import median_seconds
from tables import row, table


def fetch(address: SplitResult, view: str) -> None:
    connection = HTTPConnection(address.netloc)
    connection.request("GET", address.path + view)
    response = connection.getresponse()
    if response.status != 200 or b"sci.space" not in response.read():
        raise SystemExit(f"the page gave no results for {view}")
    connection.close()


def command_and_page(place: str, index: object) -> None:
    ask = [sys.executable, str(ROOT / "search.py"), str(index)]
    with subprocess.Popen([*ask, "--serve"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = urlsplit(server.stdout.readline().strip())
            ways: dict[str, Callable[[], object]] = {
                "search.py --json": partial(
                    subprocess.check_output, [*ask, "--json", "space shuttle"]
                ),
                "The page's JSON": partial(fetch, address, "search?q=space+shuttle"),
                "A page of results": partial(fetch, address, "?q=space+shuttle"),
            }
            took = median_seconds(ways)
        finally:
            server.terminate()
    table("Milliseconds for `space shuttle`", *ways)
    row(place, *(f"{1000 * seconds:.0f}" for seconds in took.values()))
