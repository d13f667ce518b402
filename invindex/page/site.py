"""Answers an address with a view or with JSON. It knows nothing of sockets or tokens."""

from __future__ import annotations

import json
import threading
from http import HTTPStatus
from typing import NamedTuple

from invindex.errors import BAD_INPUT, InputError, describe
from invindex.page.addresses import DOCUMENT, HOME, JSON, TERM, PageRequest
from invindex.page.frame import View, framed
from invindex.page.glance import glance
from invindex.page.views import document, postings, results
from invindex.search.answers import as_json, as_object
from invindex.search.searcher import Searcher

HTML = "text/html; charset=utf-8"
REQUESTS_AT_ONCE = 4  # Each holds its own scores in memory.
NOTES_HEADER = "Invindex-Notes"


class Reply(NamedTuple):
    status: HTTPStatus
    text: str
    headers: dict[str, str]


def json_reply(status: HTTPStatus, value: object) -> Reply:
    return Reply(status, as_json(value) + "\n", {"Content-Type": "application/json"})


class Notes(threading.local):
    """Each request has a thread, so it gets only the notes on its own query."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, note: str) -> None:
        if note not in self.lines:
            self.lines.append(note)


class Site:
    def __init__(self, index: Searcher, locations: list[str], is_several: bool) -> None:
        self.index = index
        self.name = ", ".join(locations)
        self.is_several = is_several
        self.notes = Notes()
        self.turns = threading.Semaphore(REQUESTS_AT_ONCE)
        index.on_note = self.notes.add

    def answer(self, path: str, request: PageRequest) -> Reply:
        if path == JSON:
            return self.as_array(request)
        status = HTTPStatus.OK
        error: Exception | None = None
        try:
            with self.turn_for(request):
                view = self.view(path, request)
        except BAD_INPUT as problem:
            status = HTTPStatus.BAD_REQUEST
            error = problem
            view = View("Error")
        if not view:
            status = HTTPStatus.NOT_FOUND
            error = InputError("there is no such page")
            view = View("Not found")
        text = framed(view, self.name, request.text("q"), self.notes.lines, error)
        return Reply(status, text, {"Content-Type": HTML})

    def turn_for(self, request: PageRequest) -> threading.Semaphore:
        """A request that is past a limit is refused without waiting for its turn."""
        request.check_limits()
        return self.turns

    def view(self, path: str, request: PageRequest) -> View | None:
        if path == HOME and request.query():
            return results(self.index, request, self.notes.lines)
        if path == HOME:
            return glance(self.index)
        if path == DOCUMENT:
            return document(self.index, request)
        if path == TERM:
            return postings(self.index, request)
        return None

    def as_array(self, request: PageRequest) -> Reply:
        try:
            request.refuse_others(["q", "top", "sort"])
            query = request.query()
            if not query:
                raise InputError(f"give a query, as in {JSON}?q=coal")
            sort = request.text("sort") or None
            with self.turn_for(request):
                hits = self.index.search_with_fields(query, request.top(), sort=sort)
        except BAD_INPUT as error:
            return json_reply(HTTPStatus.BAD_REQUEST, {"error": describe(error)})
        objects = [as_object(hit, fields, self.is_several) for hit, fields in hits]
        reply = json_reply(HTTPStatus.OK, objects)
        if self.notes.lines:
            reply.headers[NOTES_HEADER] = json.dumps(self.notes.lines)
        return reply
