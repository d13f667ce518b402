"""--export-ciff: the whole index in the Common Index File Format, through ciff-toolkit.

The file has a header, then a list of postings for each term, and then a record for each document.
"""

from __future__ import annotations

import gzip
import heapq
import os
import stat
from functools import partial
from itertools import groupby, islice
from operator import itemgetter
from typing import IO, Iterator

from invindex.errors import InputError, install_command
from invindex.index.reader import Index
from invindex.index.segment import Run, Segment
from invindex.index.shards import Shards
from invindex.scripts import VERSION

try:
    from ciff_toolkit.ciff_pb2 import DocRecord, Header, PostingsList
    from ciff_toolkit.write import MessageWriter
except ImportError:
    install = install_command("ciff-toolkit")
    raise InputError(
        f"--export-ciff needs the extra 'invindex[ciff]' and Python 3.10 or later: {install}"
    ) from None

AT_ONCE = 20_000  # Postings and names become objects in groups of this size.
LARGEST_NUMBER = (1 << 31) - 1


def refuse_existing(path: str) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists: remove it, or give --export-ciff another name")


def is_public(index: Index) -> bool:
    """The export gives away the same words as the parts do."""
    if not index.folder.is_local:
        return False
    folder = index.folder.path
    can_enter = os.stat(folder).st_mode & stat.S_IXOTH
    modes = [os.stat(f"{folder}/{part}").st_mode for part in index.manifest.parts]
    return bool(can_enter) and all(mode & stat.S_IROTH for mode in modes)


def export(shards: Shards, path: str) -> None:
    """A failure leaves no file behind."""
    refuse_existing(path)
    mode = 0o666 if all(map(is_public, shards.indexes)) else 0o600
    with open(path, "xb", opener=partial(os.open, mode=mode)) as file:
        try:
            if path.endswith(".gz"):
                with gzip.GzipFile(fileobj=file, mode="wb", compresslevel=6, mtime=0) as packed:
                    write(shards, packed)
            else:
                write(shards, file)
            file.flush()
        except BaseException:
            os.remove(path)
            raise


def write(shards: Shards, file: IO[bytes] | gzip.GzipFile) -> None:
    first_ids = {}
    documents = 0
    segments = [segment for segment in shards.segments if segment.has_terms]
    for segment in segments:
        first_ids[segment] = documents
        documents += segment.documents
        if max(documents, max(segment.lengths(), default=0)) > LARGEST_NUMBER:
            raise InputError(f"CIFF holds at most {LARGEST_NUMBER:,} documents, or words in one")
    writer = MessageWriter(file)
    writer.write_message(header(shards, documents))
    for term, shares in by_term(segments):
        writer.write_serialized(postings_list(term, shares, first_ids))
    for segment in segments:
        for record in document_records(shards, shards.segments.index(segment), first_ids[segment]):
            writer.write_message(record)


def header(shards: Shards, documents: int) -> Header:
    terms = sum(1 for _ in shards.terms())
    length = sum(segment.shape.length for segment in shards.segments)
    return Header(
        version=1,
        num_postings_lists=terms,
        num_docs=documents,
        total_postings_lists=terms,
        total_docs=documents,
        total_terms_in_collection=length,
        average_doclength=length / max(documents, 1),
        description=f"Exported by invindex {VERSION}",
    )


def by_term(segments: list[Segment]) -> Iterator[tuple[bytes, dict[Segment, list[Run]]]]:
    def entries(segment: Segment) -> Iterator[tuple[bytes, Segment, list[Run]]]:
        return ((term, segment, runs) for term, runs in segment.terms.entries(b""))

    merged = heapq.merge(*map(entries, segments), key=itemgetter(0))
    for term, some in groupby(merged, itemgetter(0)):
        yield term, {segment: runs for _, segment, runs in some}


def postings_list(
    term: bytes, shares: dict[Segment, list[Run]], first_ids: dict[Segment, int]
) -> bytes:
    """Protocol Buffers reads messages in a row as one, so a long list is made in pieces."""
    all_runs = [run for runs in shares.values() for run in runs]
    head = PostingsList(
        term=term.decode(errors="backslashreplace"),
        df=sum(run.df for run in all_runs),
        cf=sum(run.total for run in all_runs),
    )
    pieces = [head.SerializeToString()]
    previous = 0
    for segment, runs in shares.items():
        terms = segment.terms
        postings = heapq.merge(*(zip(terms.numbers(run), terms.counts(run)) for run in runs))
        while some := list(islice(postings, AT_ONCE)):
            piece = PostingsList()
            for number, tf in some:
                document = first_ids[segment] + number
                piece.postings.add(docid=document - previous, tf=tf)  # The format stores gaps.
                previous = document
            pieces.append(piece.SerializeToString())
    return b"".join(pieces)


def document_records(shards: Shards, home: int, first_id: int) -> Iterator[DocRecord]:
    segment = shards.segments[home]
    lengths = segment.lengths()
    for start in range(0, segment.documents, AT_ONCE):
        numbers = range(start, min(start + AT_ONCE, segment.documents))
        names = shards.shown_names((name, home) for name in segment.names(numbers))
        for number, name in zip(numbers, names):
            # A file's name may have bytes that are not UTF-8, and a string here may not.
            text = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
            yield DocRecord(
                docid=first_id + number, collection_docid=text, doclength=lengths[number]
            )
