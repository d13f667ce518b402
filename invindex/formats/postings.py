"""Lists of postings, as records hold them: sorted, with a tab between two, in one bytes object.

A posting has these fields, with a space between: the name and the count; with --positions, the
positions; and after the pass by document, its length and the square of its norm.

A list may have millions of postings, so only a slice of it is split into objects at a time.
"""

from __future__ import annotations

import heapq
import re
from bisect import bisect_left
from functools import lru_cache
from itertools import groupby, islice
from operator import itemgetter
from typing import Iterable, Iterator

from invindex.errors import InputError

SLICE = 1 << 18  # A list is split in slices of this many bytes.
JOINED_AT_ONCE = 4096
LONGEST_NUMBER = 20
# It misses only a repeat of the first document. It is five times as quick as a set of the names.
REPEATED_DOCUMENT = re.compile(rb"\t([^ \t]+ )[^\t]*\t\1")
SMALL_COUNTS = {b"%d" % count: count for count in range(1000)}  # It is three times int()'s speed.

UP_TO_BANG = re.compile(rb"[\x00-!]")
NAME_ESCAPES = {b"\t": rb"\t", b"\n": rb"\n", b"\r": rb"\r", b";": rb"\;", b"\\": rb"\\"}
NAME_UNESCAPES = {escaped: character for character, escaped in NAME_ESCAPES.items()}
NEEDS_ESCAPE = rb"[\t\n\r]|(?<=>);(?=<)|\\(?=[\\tnr;\t\n\r])"
BANG, BACKSLASH, ANGLE = b"!\\>"


class NotRecords(InputError):
    kind = "NOT_RECORDS"

    def __init__(self) -> None:
        super().__init__(r"the input is not the output of mapper.py, as 'cat\ta.txt 1\tb.txt 2' is")


def count_postings(postings: bytes) -> int:
    return postings.count(b"\t") + 1


def document_of(posting: bytes) -> bytes:
    return posting[: posting.find(b" ")]


def spans(postings: bytes, size: int) -> Iterator[tuple[int, int]]:
    """Yield where each slice starts and ends. Only a single posting can make a longer one."""
    start = 0
    while len(postings) - start > size:
        end = postings.rfind(b"\t", start, start + size)
        if end < 0:
            end = postings.find(b"\t", start)
        if end < 0:
            break
        yield start, end
        start = end + 1
    yield start, len(postings)


def slices(postings: bytes) -> Iterable[bytes]:
    if len(postings) <= SLICE:
        return (postings,)
    return slices_of_size(postings, SLICE)


def slices_of_size(postings: bytes, size: int) -> Iterator[bytes]:
    return (postings[start:end] for start, end in spans(postings, size))


def split_fields(postings: bytes, width: int) -> list[bytes]:
    """Return the fields of all the postings, each of which must have `width` of them."""
    fields = postings.split()
    if len(fields) != width * count_postings(postings):
        raise NotRecords
    return fields


def sum_counts(counts: list[bytes]) -> int:
    try:
        return sum(map(SMALL_COUNTS.__getitem__, counts))
    except KeyError:
        if not all(map(bytes.isdigit, counts)):
            raise NotRecords from None
        return sum(map(int, counts))


def one_by_one(postings: bytes) -> Iterator[bytes]:
    for some in slices(postings):
        yield from some.split(b"\t")


def joined(postings: Iterator[bytes]) -> bytes:
    pieces = []
    while some := list(islice(postings, JOINED_AT_ONCE)):
        pieces.append(b"\t".join(some))
    return b"\t".join(pieces)


def merge(lists: list[bytes]) -> bytes:
    """Join sorted lists into one, in which each document stands once. `lists` is emptied."""
    lists.sort()
    if all(map(ends_before, lists, lists[1:])):  # Usually each mapper has its own range of names.
        merged = b"\t".join(lists)
    elif sum(map(len, lists)) <= SLICE:
        merged = merge_postings(b"\t".join(lists).split(b"\t"))
    else:
        merged = b"\t".join(merged_slices(lists))
    lists.clear()
    return merged


def merged_slices(lists: list[bytes]) -> Iterator[bytes]:
    """The heap orders whole slices. sort() orders their postings, which is many times quicker."""
    size = max(1, SLICE // len(lists))
    waiting: list[bytes] = []
    added = 0
    for some in heapq.merge(*(slices_of_size(postings, size) for postings in lists)):
        if added > SLICE:
            waiting.sort()
            # No later slice has the documents before this one's first.
            complete = bisect_left(waiting, document_of(some))
            if complete:
                yield merge_postings(waiting[:complete])
                del waiting[:complete]
            added = 0
        waiting += some.split(b"\t")
        added += len(some)
    yield merge_postings(waiting)


def ends_before(postings: bytes, following: bytes) -> bool:
    start = postings.rfind(b"\t") + 1
    last_document = postings[start : postings.find(b" ", start)]
    # "!" sorts after the space that ends that name, and before every longer name.
    return last_document + b"!" <= following


def merge_postings(postings: list[bytes]) -> bytes:
    """Make one list of single postings, which may be in any order."""
    postings.sort()
    if len(postings) < 2 or document_of(postings[0]) != document_of(postings[1]):
        merged = b"\t".join(postings)
        if not REPEATED_DOCUMENT.search(merged):
            return merged
        del merged
    by_document = groupby(postings, document_of)
    return joined(as_one_posting(document, list(some)) for document, some in by_document)


def as_one_posting(document: bytes, postings: list[bytes]) -> bytes:
    """Add up the counts of a document's postings, and put their positions in order."""
    if len(postings) == 1:
        return postings[0]
    counts = []
    stretches = []  # Each posting covers its own stretch of the document. They can be very long.
    count_at = len(document) + 1
    for posting in postings:
        count, _, positions = posting[count_at : count_at + 2 * LONGEST_NUMBER].partition(b" ")
        counts.append(count)
        if positions:
            first = sum_counts([positions.partition(b",")[0]])
            stretches.append((first, memoryview(posting)[count_at + len(count) + 1 :]))
    pieces: list[bytes | memoryview] = [b"%s %d" % (document, sum_counts(counts))]
    separator = b" "
    for _, stretch in sorted(stretches, key=itemgetter(0)):
        pieces += [separator, stretch]
        separator = b","
    return b"".join(pieces)


def single_records(terms: Iterable[tuple[bytes, bytes]]) -> Iterator[bytes]:
    """Yield a record for each posting of each term."""
    for term, postings in terms:
        for posting in one_by_one(postings):
            yield b"%s\t%s\n" % (term, posting)


# ---- A document's name in a record, and in a line. The scripts specify both forms. ----


def to_record(name: str) -> bytes:
    raw = name.encode("utf-8", "surrogateescape")
    return UP_TO_BANG.sub(lambda match: b"!%02X" % ord(match[0]), raw)


def from_record(document: bytes) -> bytes:
    return re.sub(rb"!([0-2][0-9A-F])", lambda match: bytes([int(match[1], 16)]), document)


def may_differ_in_line(documents: bytes) -> bool:
    """Most names are the same in a record and in a line, and this checks many at once."""
    return BANG in documents or BACKSLASH in documents or ANGLE in documents


@lru_cache(1 << 15)
def to_line(document: bytes) -> bytes:
    """Turn a name from its form in a record into its form in a line."""
    return re.sub(NEEDS_ESCAPE, lambda match: NAME_ESCAPES[match[0]], from_record(document))


def from_line(written: bytes) -> bytes:
    return re.sub(rb"\\[\\tnr;]", lambda match: NAME_UNESCAPES[match[0]], written)
