"""Listens on loopback, and lets in only requests that have the token.

The token is the first folder of the path, and not a cookie: a browser would send a cookie to every
port of 127.0.0.1, and so to the servers of the machine's other users.
"""

from __future__ import annotations

import re
import secrets
import signal
import string
import threading
import time
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import quote

from invindex.errors import BAD_INPUT, InputError, describe
from invindex.page.addresses import PageRequest
from invindex.page.frame import POLICY
from invindex.page.site import Reply, Site
from invindex.search.searcher import Searcher

LOOPBACK = "127.0.0.1"
# Any port is allowed, since a tunnel may have another at its near end.
OWN_HOST = r"(?i)(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?"
GUARDS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}

# These three are in seconds, for the Watcher.
BETWEEN_LOOKS = 5
TRUSTED_FOR = 15  # A request that comes this long after the last look waits for a new one.
IDLE_AFTER = 300  # This long after the last request, it stops looking.


def plain_reply(status: HTTPStatus, text: str, **headers: str) -> Reply:
    return Reply(status, f"{text}\n", {"Content-Type": "text/plain; charset=utf-8", **headers})


class Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port: int) -> None:
        try:
            super().__init__((LOOPBACK, port), Handler)
        except OSError as error:
            raise InputError(
                f"port {port} cannot be used ({describe(error)}): name another, or leave out --port"
                " to get a free one"
            ) from None
        self.port = self.server_address[1]
        self.token = secrets.token_hex(16)
        self.address = f"http://{LOOPBACK}:{self.port}/{self.token}/"

    def serve(self, site: Site) -> None:
        self.site = site
        self.watcher = Watcher(site.index)
        self.watcher.start()
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)  # A client that leaves must not end it.
        self.serve_forever()

    def reply_to(self, host: str, target: str) -> Reply:
        # A foreign site can make its own name lead to loopback, but that name is then the Host.
        if not re.fullmatch(OWN_HOST, host):
            return plain_reply(HTTPStatus.FORBIDDEN, f"Open this page as {LOOPBACK} or localhost.")
        path, _, parameters = target.partition("?")
        token, slash, view = path[1:].partition("/")
        if not secrets.compare_digest(token, self.token):
            advice = "Open the whole address that search printed when it started, with its token."
            return plain_reply(HTTPStatus.FORBIDDEN, advice)
        if not slash:  # Relative links would lose the token.
            return plain_reply(HTTPStatus.FOUND, "", Location=f"{path}/?{parameters}".rstrip("?"))
        self.watcher.note_use()
        return self.site.answer(view.lstrip("/"), PageRequest(parameters))


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 60  # These are seconds. A client that is silent for longer loses its thread.

    def parse_request(self) -> bool:
        """curl sends a query in UTF-8 as it was typed, and http.server would read it as Latin-1."""
        self.raw_requestline: bytes = quote(self.raw_requestline, string.printable).encode()
        return super().parse_request()

    def handle(self) -> None:
        with suppress(ConnectionError):  # A browser leaves when the user goes on to another page.
            super().handle()

    def do_GET(self) -> None:
        reply = self.server.reply_to(self.headers.get("Host", ""), self.path)
        body = reply.text.encode()
        self.send_response(reply.status)
        for name, value in {**reply.headers, **GUARDS, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, format: str, *args: object) -> None:
        """Nothing is logged, since each address holds the token."""


class Watcher(threading.Thread):
    """Asks Hadoop for changes in the background, so that a request does not wait for a JVM."""

    def __init__(self, index: Searcher) -> None:
        super().__init__(daemon=True)
        self.index = index
        self.used_at = time.monotonic()

    def note_use(self) -> None:
        self.used_at = time.monotonic()

    def run(self) -> None:
        while True:
            if time.monotonic() < self.used_at + IDLE_AFTER:
                with suppress(*BAD_INPUT):  # A request then looks for itself, and shows the error.
                    self.index.refresh(TRUSTED_FOR)
            time.sleep(BETWEEN_LOOKS)
