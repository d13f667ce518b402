"""Cuts a query into tokens, and refuses the syntax of other engines that ours lacks."""

from __future__ import annotations

import re
import unicodedata
from typing import Collection, Iterator, NamedTuple

from invindex.analysis.rules import is_unspaced
from invindex.errors import InputError
from invindex.messages import printable
from invindex.settings import FIELD_NAME, NAME_FIELD

OPENERS = "([{（［｛【〔"
CLOSERS = ")]}）］｝】〕"
DOUBLE = '"“”„‟＂'
# This says what closes each quote. A single quote counts only if it is closed at a word's end.
QUOTES = {**dict.fromkeys(DOUBLE, DOUBLE), "«": "»", "»": "«", "‹": "›", "「": "」", "『": "』"}
QUOTES.update({"《": "》", "〈": "〉", "｢": "｣"})
SINGLE = "'‘’‚`"
SIGNS = {**dict.fromkeys("-−–—－", "-"), "+": "+", "＋": "+"}
OPEN = f"[{re.escape(OPENERS)}]"
CLOSE = f"[{re.escape(CLOSERS)}]"
OPERATOR = rf"(AND|OR|NOT)(?=\s|{OPEN}|{CLOSE}|[{''.join(QUOTES)}]|$)"
AFTER_SIGN = rf"[^\s{re.escape(''.join(SIGNS) + CLOSERS)}]"
SINGLE_END = rf"[{SINGLE}](?=\s|{CLOSE}|$)"
REACH = 100  # A rule looks ahead so far. Without a bound, a long query could take quadratic time.
RANGE = rf"[\[{{]\S{{1,{REACH}}} TO \S{{1,{REACH}}}[\]}}]"
# In <ann@example.org> the bracket compares nothing. A URL, a drive and std::vector name no field.
COMPARISON = rf"(?:[:：]| *)([<>]=?|[≤≥])(?!<|[^\s()]{{0,{REACH}}}>) *"
FIELD = rf"({FIELD_NAME})(?:{COMPARISON}|[:：](?![:\\]|//))"
SPELLINGS = {"≤": "<=", "≥": ">="}
AS_TEXT = "or put the word in quotes to search for it as text"
NEARNESS = 'there is no proximity search: type "a b" for a phrase, or a AND b'
LACKING = [
    (r"&&|^&$", f"type AND, {AS_TEXT}"),
    (r"\|", f"type OR, {AS_TEXT}"),
    (r"^!\w|^!$", f"type NOT, {AS_TEXT}"),
    (r"^(ANDNOT|AND_NOT|BUTNOT)$", "type NOT"),
    (r"^XOR$", f"type (a NOT b) OR (b NOT a), {AS_TEXT}"),
    (r"^(O?NEAR|ADJ)(/?\d+|\(.*)?$|^AROUND\(|^(W|PRE)/\d+$|^<(-|\d+)>$", NEARNESS),
    (r"^~\d*$", NEARNESS),
    (r"\w~[\d.]*$|^~\w+$", f"there is no fuzzy search: type a prefix such as min*, {AS_TEXT}"),
    (r"\^[\d.]+$", f"there are no boosts: type a word twice to weigh it more, {AS_TEXT}"),
    (r"^\w+\?+\w+$", f"? is no wildcard: type a prefix such as min*, {AS_TEXT}"),
    (r"[^\0-\x7f](AND|OR|NOT)[^\0-\x7f]", f"put spaces around the operator, {AS_TEXT}"),
]


class Token(NamedTuple):
    kind: str  # It is "(", ")", "+", "-", an operator, "word", "quoted" or "field".
    text: str
    offset: int


class QueryError(InputError):
    def __init__(self, problem: str, text: str, offset: int) -> None:
        super().__init__(f"{problem}, at column {offset + 1}")
        before = printable(text[:offset])
        width = sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in before)
        self.pointer = ["  " + printable(text), "  " + " " * width + "^"]
        self.arguments = (problem, text, offset)

    def __reduce__(self) -> tuple[type[QueryError], tuple[str, str, int]]:
        """A pool of processes hangs on an error that it cannot unpickle."""
        return QueryError, self.arguments


def tokens(text: str, fields: Collection[str]) -> Iterator[Token]:
    """`fields` has the names that the index knows, case-folded."""
    is_simple = re.fullmatch(r"[\w ]*", text, re.A) and not re.search("[A-Z]{2}", text)
    if is_simple:  # Compiling the patterns below would take longer than the search.
        yield from (Token("word", word[0], word.start()) for word in re.finditer(r"\w+", text))
        return
    if ranged := re.search(RANGE, text):
        advice = "there are no ranges of words: type a prefix such as 202*, or OR"
        if fields:
            advice = "a range is typed as field:first..last, or as field>=first"
        raise QueryError(advice, text, ranged.start())
    last_single = max((end.end() for end in re.finditer(SINGLE_END, text)), default=0)
    at = 0
    while start := re.compile(r"\S").search(text, at):
        if field := field_at(text, start.start(), fields):
            yield Token("field", field[0], field.start())
            token, at = value_token(text, field, last_single)
            is_glob = field[1].casefold() == NAME_FIELD
        else:
            token, at = next_token(text, start.start(), last_single)
            is_glob = False
        if token.kind == "word" and not is_glob:
            refuse_lacking_syntax(token, text)
        yield token


def field_at(text: str, at: int, fields: Collection[str]) -> re.Match[str] | None:
    found = re.compile(FIELD).match(text, at)
    if not found:
        return None
    name = found[1].casefold()
    return found if name in fields or (name == NAME_FIELD and not found[2]) else None


def field_and_operator(token: Token) -> tuple[str, str]:
    """Return the field's name, and a colon or a comparison."""
    found = re.match(FIELD, token.text)
    assert found
    return found[1].casefold(), SPELLINGS.get(found[2], found[2]) or ":"


def value_token(text: str, field: re.Match[str], last_single: int) -> tuple[Token, int]:
    """Here a sign belongs to a number, and an operator is a word."""
    at = field.end()
    first = text[at : at + 1]
    if not first.strip() or first in CLOSERS:
        advice = f"put a value right after {field[0].strip()}, or put that in quotes as a word"
        raise QueryError(advice, text, at)
    # A glob may start with a bracket of its own, and a range with a quoted end.
    is_glob = field[1].casefold() == NAME_FIELD and first in "[{"
    is_range = first == '"' and text.startswith("..", after_quote(text, at) or at)
    if first in [*OPENERS, *QUOTES, *SINGLE] and not (is_glob or is_range):
        return next_token(text, at, last_single)
    end = end_of_word(text, at)
    return Token("word", text[at:end], at), end


def refuse_lacking_syntax(word: Token, text: str) -> None:
    for pattern, advice in LACKING:
        if re.search(pattern, word.text):
            raise QueryError(f"{word.text} is not understood; {advice}", text, word.offset)


def next_token(text: str, at: int, last_single: int) -> tuple[Token, int]:
    """Return a token and where it ends. After `last_single` no single quote can be closed."""
    first = text[at]
    if operator := re.compile(OPERATOR).match(text, at):
        return Token(operator[0], operator[0], at), operator.end()
    if first in CLOSERS:
        return Token(")", first, at), at + 1
    # In [main]:start the brackets are part of one word.
    within_word = rf"{OPEN}[\w.:-]*{CLOSE}(?!{OPERATOR})[^\w\s]{{0,{REACH}}}\w"
    if first in OPENERS and not re.compile(within_word).match(text, at):
        return Token("(", first, at), at + 1
    if first in SIGNS and re.compile(AFTER_SIGN).match(text, at + 1):
        return Token(SIGNS[first], first, at), at + 1
    if first in QUOTES:
        if not (end := after_quote(text, at)):
            raise QueryError("this quote is never closed", text, at)
        if text[end : end + 1] == "*":
            raise QueryError('the * goes inside the quotes, as in "coal min*"', text, end)
        return Token("quoted", text[at + 1 : end - 1], at), end
    if first in SINGLE and at + 2 < last_single and not text[at + 1].isspace():
        closing = re.compile(SINGLE_END).search(text, at + 2)
        assert closing
        return Token("quoted", text[at + 1 : closing.start()], at), closing.end()
    end = end_of_word(text, at)
    return Token("word", text[at:end], at), end


def after_quote(text: str, at: int) -> int | None:
    """Where the quote that opens here is closed. One inside a word is taken only if it must be."""
    first = None
    for closing in re.compile(f"[{QUOTES[text[at]]}]").finditer(text, at + 1):
        if not is_inside_word(text, closing.start()):
            return closing.end()
        first = first or closing.end()
    return first


def is_inside_word(text: str, at: int) -> bool:
    """Hebrew shortens words with a quote, as in צה"ל. Chinese has no spaces around real quotes."""
    neighbours = text[at - 1 : at] + text[at + 1 : at + 2]
    letters = [c for c in neighbours if unicodedata.category(c)[0] in "LM"]
    if text[at] not in DOUBLE or len(letters) < 2:
        return False
    is_before_operator = re.compile(OPERATOR).match(text, at + 1)
    return not is_before_operator and not is_unspaced(neighbours)


def end_of_word(text: str, start: int) -> int:
    """A word takes in the brackets that close within it, as f(x), and quotes, as in key="a b"."""
    at = start
    unclosed: list[int] = []
    while at < len(text) and not text[at].isspace() and len(unclosed) <= REACH:
        if text[at] in OPENERS:
            unclosed.append(at)
        elif text[at] in CLOSERS:
            if not unclosed:
                break
            unclosed.pop()
        opens_quote = text[at] in QUOTES and not is_inside_word(text, at)
        end = after_quote(text, at) if opens_quote else at + 1
        if not end:
            raise QueryError("this quote is never closed", text, at)
        at = end
    return next((opener for opener in unclosed if opener > start), at)
