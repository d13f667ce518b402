"""Parses a file with the usual library for its kind, and does nothing else: parsers.py KIND FILE"""

from __future__ import annotations

import sys
from html.parser import HTMLParser
from xml.etree import ElementTree


def trec(path: str) -> None:
    parser = HTMLParser()
    with open(path) as file:
        while block := file.read(1 << 16):
            parser.feed(block)


def xml(path: str) -> None:
    for _, element in ElementTree.iterparse(path):
        if element.tag == "MedlineCitation":
            "".join(element.itertext())
            element.clear()


def wikipedia(path: str) -> None:
    import mwparserfromhell

    for _, element in ElementTree.iterparse(path):
        if element.tag.endswith("}text"):
            mwparserfromhell.parse(element.text or "").strip_code()
        element.clear()


def mail(path: str) -> None:
    import mailbox

    for message in mailbox.mbox(path):
        for part in message.walk():
            part.get_payload(decode=True)


def warc(path: str) -> None:
    from warcio.archiveiterator import ArchiveIterator

    with open(path, "rb") as file:
        for record in ArchiveIterator(file):
            if record.rec_type == "response":
                HTMLParser().feed(record.content_stream().read().decode())


def parquet(path: str) -> None:
    import pyarrow.parquet

    for batch in pyarrow.parquet.ParquetFile(path).iter_batches(use_threads=False):
        batch.to_pylist()


if __name__ == "__main__":
    parsers = {one.__name__: one for one in (trec, xml, wikipedia, mail, warc, parquet)}
    parsers[sys.argv[1]](sys.argv[2])
