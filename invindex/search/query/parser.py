"""Parses a query. terms.py analyses its words.

query   = all ("OR" all)*
all     = negated (["AND"] negated)*     without AND, the next must start with NOT
negated = "NOT" negated | signed+        these are OR-ed, or with --all AND-ed
signed  = ["+" | "-"] [field] (word | quoted | "(" query ")")

Among those side by side, one that has only fields must match, whatever the others do.
"""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from invindex.index.shards import Shards
from invindex.messages import listed
from invindex.search.query.lexer import FIELD, QueryError, Token, field_and_operator, tokens
from invindex.search.query.nodes import And, Maybe, Not, Or, Query, joined
from invindex.search.query.terms import WordError, Words
from invindex.settings import NAME_FIELD

if TYPE_CHECKING:
    from invindex.search.query.fields import FieldParser

MAX_DEPTH = 100
OPERATORS = {"AND", "OR", "NOT"}


def parse(text: str, words: Words, shards: Shards, needs_all: bool) -> Query | None:
    """Bare stop words drop out, unless the index has them and the query has nothing else."""
    notes = len(words.notes)
    query = Parser(text, words, shards, needs_all, keeps_stopwords=False).query()
    if words.has_stopwords and not (query and any(query.phrases(with_negated=False))):
        del words.notes[notes:]
        return Parser(text, words, shards, needs_all, keeps_stopwords=True).query()
    return query


class Parser:
    def __init__(
        self, text: str, words: Words, shards: Shards, needs_all: bool, keeps_stopwords: bool
    ) -> None:
        self.text = text
        self.words = words
        self.shards = shards
        self.needs_all = needs_all
        self.keeps_stopwords = keeps_stopwords
        self.tokens = list(tokens(text, set(map(str.casefold, shards.fields))))
        self.field: Token | None = None  # The words that are being read belong to it.
        self.at = 0
        self.is_boolean = any(token.kind in ("AND", "NOT", "-", "field") for token in self.tokens)

    @cached_property
    def field_parser(self) -> FieldParser:
        from invindex.search.query.fields import FieldParser

        return FieldParser(self.words, self.shards.segments)

    def query(self) -> Query | None:
        query = self.any_of(0)
        if self.peek():
            raise self.error(f"this {self.tokens[self.at].text} closes nothing")
        return query

    def peek(self, ahead: int = 0) -> str:
        at = self.at + ahead
        return self.tokens[at].kind if 0 <= at < len(self.tokens) else ""

    def take(self, kind: str) -> bool:
        if self.peek() != kind:
            return False
        self.at += 1
        return True

    def take_sign(self) -> str:
        for sign in "+-":
            if self.take(sign):
                return sign
        return ""

    def error(self, problem: str, token: Token | None = None) -> QueryError:
        if not token and self.peek():
            token = self.tokens[self.at]
        return QueryError(problem, self.text, token.offset if token else len(self.text))

    def any_of(self, depth: int) -> Query | None:
        members = [self.all_of(depth)]
        while self.take("OR"):
            members.append(self.all_of(depth))
        return joined(Or, members)

    def all_of(self, depth: int) -> Query | None:
        members = [self.negated(depth)]
        while self.take("AND") or self.peek() == "NOT":
            members.append(self.negated(depth))
        return joined(And, members)

    def negated(self, depth: int) -> Query | None:
        if depth > MAX_DEPTH:
            raise self.error(f"the query is nested more than {MAX_DEPTH} deep")
        if self.take("NOT"):
            member = self.negated(depth + 1)
            return Not(member) if member else None
        found: dict[str, list[Query | None]] = {"+": [], "-": [], "": []}
        filters = []
        bare_words = []
        while self.peek() not in {"", ")", *OPERATORS}:
            sign = self.take_sign()
            if self.peek() == "word" and not (sign or self.keeps_stopwords or self.field):
                bare_words.append(self.tokens[self.at].text)
            member = self.atom(depth, sign)
            is_filter = member and not any(member.choices())
            if is_filter and sign != "-" and not self.field:
                filters.append(member)
            else:
                found[sign].append(member)
        if not (filters or any(found.values())):
            raise self.missing_word()
        wanted = self.side_by_side(required=found["+"], others=found[""])
        if not wanted and self.is_boolean:  # What is left of the query then matches much more.
            for word in bare_words:
                self.words.note_if_stopword(word)
        unwanted = [Not(member) for member in found["-"] if member]
        return joined(And, [wanted, *filters, *unwanted])

    def side_by_side(
        self, required: list[Query | None], others: list[Query | None]
    ) -> Query | None:
        if self.needs_all:
            return joined(And, required + others)
        wanted = joined(And, required)
        optional = joined(Or, others)
        if wanted and optional:
            return Maybe(wanted, optional)
        return wanted or optional

    def missing_word(self) -> QueryError:
        before = f" before {self.tokens[self.at].text}" if self.peek() else ""
        return self.error(f"a word is missing{before}")

    def atom(self, depth: int, sign: str) -> Query | None:
        if self.peek() == "field":
            return self.in_field(depth, sign)
        if self.peek() not in ("(", "word", "quoted"):
            raise self.missing_word()
        before = self.peek(-1)
        after = self.peek(1)
        token = self.tokens[self.at]
        self.at += 1
        if token.kind == "(":
            inner = self.any_of(depth + 1)
            if not self.take(")"):
                raise self.error(f"this {token.text} is never closed", token)
            return inner
        if self.field:
            return self.field_clause(self.field, token)
        self.hint(token, sign, is_between=bool(before and after))
        is_bare = token.kind == "word" and not sign and not self.keeps_stopwords
        if is_bare and {before, after} & {"AND", "NOT"}:
            self.words.note_if_stopword(token.text)
        try:
            return self.words.typed(token.text, token.kind == "quoted", is_bare)
        except WordError as error:
            raise self.error(str(error), token) from None

    def in_field(self, depth: int, sign: str) -> Query | None:
        outer = self.field
        self.field = self.tokens[self.at]
        self.at += 1
        inner = self.atom(depth, sign)
        self.field = outer
        return inner

    def field_clause(self, field: Token, value: Token) -> Query:
        name, operator = field_and_operator(field)
        try:
            return self.field_parser.clause(name, operator, value.text, value.kind == "quoted")
        except WordError as error:
            raise self.error(str(error), value) from None

    def hint(self, token: Token, sign: str, is_between: bool) -> None:
        text = token.text
        note = self.words.notes.append
        if token.kind != "word":
            return
        if is_between and text.upper() in ({"NOT", "OR"} if self.needs_all else {"NOT", "AND"}):
            note(f"'{text}' is read as a word: the operator is {text.upper()}, in capitals")
        if sign == "-" and text[0].isdigit():
            note(f'-{text} leaves out the documents with {text}: to find it, type "-{text}"')
        field = re.match(FIELD, text)
        if field and field[1].casefold() != NAME_FIELD:
            read = " ".join(slot.word for slot in self.words.slots(text))
            known = f"; it has {listed(self.shards.fields)}" if self.shards.fields else ""
            note(
                f"this index has no field '{field[1]}', so {text} is read as the text '{read}',"
                f" anywhere in a document{known}"
            )
