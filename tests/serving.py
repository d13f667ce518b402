"""Runs search.py --serve, and reads its pages without a browser."""

import http.client
import json
import signal
import subprocess
from contextlib import closing, contextmanager
from html.parser import HTMLParser
from urllib.parse import urlencode, urlsplit
from xml.etree.ElementTree import TreeBuilder

from support import ENVIRONMENT, ROOT


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.builder.start(tag, dict(attrs))
        if tag in ("input", "link", "meta"):
            self.builder.end(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag

    def handle_data(self, data):
        self.builder.data(data)


class Page:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.body = response.read().decode()

    def json(self):
        return json.loads(self.body)

    def elements(self, path):
        parser = Parser()
        parser.feed(self.body)
        return parser.builder.close().findall(f".//{path}")

    def texts(self, path):
        return ["".join(element.itertext()) for element in self.elements(path)]

    def rows(self):
        cells = self.elements("main//tbody/tr")
        return [["".join(cell.itertext()) for cell in row] for row in cells]

    def said(self):
        return self.texts("div[@id='said']/p")

    def links(self):
        return {"".join(a.itertext()): a.get("href") for a in self.elements("main//a")}


class Served:
    def __init__(self, process):
        self.process = process
        self.address = process.stdout.readline().strip()
        assert self.address, process.stderr.read()
        self.port = urlsplit(self.address).port
        self.folder = urlsplit(self.address).path

    def request(self, target, headers=None, method="GET"):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, target, headers=headers or {})
            return Page(connection.getresponse())

    def get(self, view="", /, **values):
        return self.request(f"{self.folder}{view}?{urlencode(values)}")

    def follow(self, link):
        assert link.startswith("./")
        return self.request(self.folder + link[2:].partition("#")[0])

    def stop(self):
        """Press Ctrl-C, and return the exit status and all that it wrote to stderr."""
        self.process.send_signal(signal.SIGINT)
        _, said = self.process.communicate(timeout=60)
        return self.process.returncode, said


@contextmanager
def serving(*arguments, command=(ROOT / "search.py",), env=None, cwd=None):
    with subprocess.Popen(
        list(map(str, [*command, "--serve", *arguments])),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=cwd,
        env={**ENVIRONMENT, **(env or {})},
        # A shell makes its background jobs ignore Ctrl-C, and the tests may be one.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            served = Served(process)
            yield served
            if process.returncode is None:
                status, said = served.stop()
                assert status == 0 and "Traceback" not in said, said
        finally:
            process.kill()
