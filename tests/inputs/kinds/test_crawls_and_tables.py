"""--input warc and parquet."""

import datetime
import decimal
import gzip
import json
import re
import shutil
import threading
import uuid
import zipfile
import zlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import brotli
import pyarrow
import pytest
import reference
import webencodings
import zstandard
from corpus_files import parquet, response, warc_record
from support import (
    LOCAL,
    ROOT,
    built,
    counters,
    error_line,
    index_text,
    need,
    parts,
    peak_mb,
    python_wrapper,
    refusal,
    run,
    stored_fields,
    write,
)

from invindex.errors import InputError
from invindex.inputs.documents import Source
from invindex.inputs.kinds.kind import read_documents
from invindex.inputs.markup.charsets import codec_for_page
from invindex.inputs.report import Report
from invindex.settings import Settings

WARC = "--input=warc"
PARQUET = "--input=parquet"


def chunked(data):
    return b"3\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n" % (data[:3], len(data) - 3, data[3:])


def test_pages_as_servers_send_them(tmp_path):
    packed = ["Content-Encoding: gzip", "Transfer-Encoding: Chunked"]
    pages = {
        "header": (partial(response, content_type="text/html; charset=KOI8-R"), "уголь", "koi8-r"),
        "plain": (partial(response, content_type="text/plain"), "a <b> c", "utf-8"),
        "wide": (response, "wide", "utf-16"),
    }
    crawl = [
        make(f"http://h/{name}", text.encode(codec)) for name, (make, text, codec) in pages.items()
    ]
    crawl += [
        response("http://h/meta", "<meta charset='gb2312'>索引".encode("gbk")),
        response("http://h/packed", chunked(gzip.compress(b"<p>packed")), *packed),
        response("http://h/deflate", zlib.compress(b"<p>flat"), "Content-Encoding: deflate"),
        response("http://h/bad", b"caf\xe9s fox"),
        warc_record("resource", "file:///saved", b"<p>saved", "text/html"),
        warc_record("request", "http://h/", b"GET / HTTP/1.1\r\n\r\n"),
        warc_record("resource", "metadata://crawler/log", b"log", "text/plain"),
        warc_record("revisit", "http://h/same", b""),
        response("http://h/gone", b"missing", status="404 Not Found"),
        response("http://h/a.css", b"p {}", content_type="text/css"),
        response("http://h/photo", b"\xff\xd8\0junk"),
        response("http://h/br", b"\x1b\x03junk", "Content-Encoding: br"),
    ]
    index = built(tmp_path, {"c.warc.gz": b"".join(map(gzip.compress, crawl))}, WARC)
    expected = {name: text for name, (_, text, _) in pages.items()}
    expected.update(meta="索引", packed="packed", deflate="flat", bad="fox")
    expected = {f"http://h/{name}": text for name, text in expected.items()}
    assert index_text(index) == reference.frequencies({**expected, "file:///saved": "saved"})
    counts = {"FAILED_FETCHES": 2, "NOT_PAGES": 2, "BAD_RECORDS": 1, "UNREADABLE_WORDS": 1}
    assert counts.items() <= counters(index).items()


def test_the_fields_of_pages(tmp_path):
    page = (
        b"<!-- <title>no</title> --><title>Coal &amp;\n gas</title><svg><title>icon</title></svg>"
    )
    crawl = response("https://A.example:8080/x", page, "Server: pit")
    crawl += warc_record("conversion", "http://b.example/", b"First line\nmore", "text/plain")
    date = {"date": ["2024-05-18T01:58:10Z"]}
    assert stored_fields(built(tmp_path, {"c": crawl}, WARC, "--field=server")) == {
        "https://A.example:8080/x": {
            "title": ["Coal & gas"],
            **date,
            "host": ["a.example"],
            "server": ["pit"],
        },
        "http://b.example/": {"title": ["First line"], **date, "host": ["b.example"]},
    }


def test_a_crawl_that_is_cut_anywhere_inside_a_record():
    first = response("http://h/1", b"one")
    crawl = first + response("http://h/2", b"two")
    for size in range(len(first) + 1, len(crawl) - 4):
        with pytest.raises(InputError, match="record 2: "):
            list(read_documents(Source("f", [crawl[:size]]), Settings(input="warc"), Report()))


@pytest.mark.parametrize("error", [-1, -9, 5, 30, 400])
@pytest.mark.parametrize("others", [0, 3])
def test_a_wrong_length(tmp_path, error, others):
    wrong = re.sub(
        rb"(?<=Length: )\d+",
        lambda length: b"%d" % (int(length[0]) + error),
        response("http://h/", b"one more word"),
    )
    documents = {f"http://h/{n}": "fox" for n in range(others)}
    files = {"c": wrong + b"".join(response(name, b"fox") for name in documents)}
    if error > 0 and not others:
        assert "cut off" in refusal(tmp_path, files, WARC)
        return
    index = built(tmp_path, files, WARC)
    assert index_text(index) == reference.frequencies({**documents, "http://h/": "one more word"})
    assert counters(index)["FLAWED_PAGES"] == 1


WORDS = " ".join(f"w{n * 7919 % 10007}" for n in range(3000)).encode()
GZIPPED = gzip.compress(WORDS)


@pytest.mark.parametrize(
    ("encoding", "body", "is_flawed"),
    [
        ("gzip", gzip.compress(WORDS[:99]) + gzip.compress(WORDS[99:]), False),
        ("gzip", WORDS, False),
        ("", GZIPPED, False),
        ("deflate", zlib.compress(WORDS)[2:-4], False),
        ("br", brotli.compress(WORDS), False),
        ("br", WORDS, False),
        ("zstd", zstandard.compress(WORDS), False),
        ("br, gzip", gzip.compress(brotli.compress(WORDS)), False),
        ("gzip", GZIPPED[:-500], True),
        ("gzip", GZIPPED[:-500] + b"\xff" * 500, True),
        ("br", brotli.compress(WORDS)[:-500], True),
    ],
)
def test_a_packed_page_is_read_as_far_as_it_can_be(encoding, body, is_flawed):
    crawl = response("http://h/", body, f"Content-Encoding: {encoding}")
    report = Report()
    documents = read_documents(Source("f", [crawl]), Settings(input="warc"), report)
    (text,) = ["".join(document.text).encode() for document in documents]
    assert text[:9000] == WORDS[:9000] and (text == WORDS) != is_flawed
    assert report.counters["FLAWED_PAGES"] == is_flawed


def test_a_crawl_of_one_page_that_cannot_be_read(tmp_path):
    index = built(tmp_path, {"c": response("http://h/", b"\1\2", "Content-Encoding: gzip")}, WARC)
    assert counters(index)["BAD_RECORDS"] == 1


@pytest.mark.parametrize(
    ("head", "text", "data"),
    [
        ('<!-- <meta charset="gb2312"> --><meta charset="utf-8">', "café", "café".encode()),
        ('<meta name=a content="charset=gbk"><meta charset=no><meta charset=l1>', "œ", b"\x9c"),
        ('<meta http-equiv=Content-Type content="text/html; charset=x-cp1251">', "я", b"\xff"),
        ("<meta charset=gb_2312-80>", "煤", b"\xc3\xba"),
        ("<meta charset=big5>", "我嘅煤", b"\xa7\xda\x9d\xef\xb7\xd1"),
        ("<meta charset=iso-2022-jp>", "ｶﾅ", b"\x1b(I6E\x1b(B"),
        ("<meta charset=euc-jp>", "①", b"\xad\xa1"),
    ],
)
def test_charsets_as_a_browser_reads_them(head, text, data):
    crawl = response("http://h/", head.encode() + data)
    documents = read_documents(Source("f", [crawl]), Settings(input="warc"), Report())
    assert ["".join(document.text) for document in documents] == [text]


def test_each_label_of_the_encoding_standard():
    """Ours may read more than the codec of webencodings does, but no letter in another way."""
    pairs = [bytes([first, second]) for first in range(0xA4, 0xC6) for second in (0xA1, 0xC9, 0xE9)]
    for label, name in webencodings.LABELS.items():
        if name in ("replacement", "x-user-defined"):  # Browsers show no letters for these.
            continue
        theirs = webencodings.lookup(label).codec_info
        for pair in pairs:
            expected, _ = theirs.decode(pair, "replace")
            assert not expected.isalpha() or pair.decode(codec_for_page(label)) == expected, label
        assert codec_for_page(label) in (codec_for_page(name), "utf-16")


def test_a_wacz_and_names_from_a_header(tmp_path):
    page = response("http://h/", b"<title>vector<int></title>")
    page = page.replace(b"WARC-Date", b"WARC-TREC-ID: clueweb-1\r\nWARC-Date")
    with zipfile.ZipFile(write(tmp_path / "in", {}) / "c.wacz", "w") as wacz:
        wacz.writestr("archive/data.warc", gzip.compress(page))
        wacz.writestr("pages/pages.jsonl", "{}")
    index = built(tmp_path, {}, WARC, "--id-field=WARC-TREC-ID")
    assert index_text(index) == reference.frequencies({"clueweb-1": "vector int"})
    assert stored_fields(index)["clueweb-1"]["title"] == ["vector<int>"]


def test_the_title_of_a_drawing_is_not_the_pages(tmp_path):
    crawl = response("http://h/", b"<p>fox<svg><title>icon</title></svg>")
    assert "title" not in stored_fields(built(tmp_path, {"c": crawl}, WARC))["http://h/"]


@pytest.mark.slow
@pytest.mark.parametrize("case", ["page", "packed page", "headers"])
def test_what_is_too_large(tmp_path, out, case):
    if case == "page":
        crawl = response("http://h/large", b"word " * 10**7)
    elif case == "packed page":
        body = chunked(gzip.compress(b" " * 300_000_000, 1))
        headers = ["Content-Encoding: gzip", "Transfer-Encoding: chunked"]
        crawl = response("http://h/large", body, *headers)
    else:
        crawl = b"WARC/1.0\r\n" + b"x" * 10**7
    source = write(tmp_path / "in", {"c": crawl + response("http://h/", b"fox")})
    peak, done = peak_mb(
        "bash", ROOT / "run_streaming.sh", "--local", WARC, source, out, check=False
    )
    assert "the limit" in error_line(done) and peak < 150
    if case != "headers":
        LOCAL.launch(WARC, "--skip-unreadable", source, out)
        assert index_text(out) == reference.frequencies({"http://h/": "fox"})


def test_a_crawl_by_wget(tmp_path):
    need(shutil.which("wget"), "this needs wget")
    links = '<a href="a.txt">one</a> <a href="gone">two</a> <img src="i.png">'
    site = write(tmp_path / "site", {"index.html": links, "a.txt": "fox", "i.png": b"\0"})
    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        run("wget", "--no-proxy", "-r", "--warc-file=crawl", address, cwd=tmp_path, check=False)
        server.shutdown()
    LOCAL.launch(WARC, tmp_path / "crawl.warc.gz", tmp_path / "out")
    expected = {address: "one two", f"{address}a.txt": "fox"}
    assert index_text(tmp_path / "out") == reference.frequencies(expected)


@pytest.mark.parametrize(
    "options",
    [[], ["--id-field=meta.key", "--text-field=tags", "--text-field=Title"], ["--field=meta.key"]],
)
def test_rows_are_read_as_json_lines_are(tmp_path, options):
    rows = [
        {"_id": n, "title": f"t{n}", "text": f"w{n % 7}" if n % 5 else None}
        | {"tags": ["red", f"x{n}"], "meta": {"key": f"k{n}"}, "vector": [0.5] * 4}
        for n in range(300)
    ]
    table = parquet(pyarrow.Table.from_pylist(rows), row_group_size=70)
    of_table = built(tmp_path / "1", {"f": table}, PARQUET, *options)
    lines = "\n".join(map(json.dumps, rows))
    of_lines = built(tmp_path / "2", {"f": lines}, "--input=jsonl", *options)
    assert parts(of_table) == parts(of_lines) and counters(of_table)["DOCUMENTS"] == 300
    assert stored_fields(of_table) == stored_fields(of_lines)


def test_the_types_of_columns(tmp_path):
    columns = {
        "time": pyarrow.array([1_700_000_000_000_000_123], pyarrow.timestamp("ns", "Asia/Tokyo")),
        "day": [datetime.date(2024, 2, 29)],
        "price": [decimal.Decimal("1.50")],
        "ok": [True],
        "raw": [b"bytes"],
        "kind": pyarrow.array(["news"]).dictionary_encode(),
        "tags": pyarrow.array([[("a", 7)]], pyarrow.map_(pyarrow.string(), pyarrow.int8())),
    }
    fields = [f"--field={name}" for name in columns]
    index = built(tmp_path, {"f": parquet({**columns, "text": ["fox"]})}, PARQUET, *fields)
    values = ["2023-11-14T22:13:20Z", "2024-02-29", "1.50", "true", "bytes", "news", "7"]
    assert stored_fields(index) == {"f:1": {name: [one] for name, one in zip(columns, values)}}


def test_values_that_pyarrow_or_python_would_change(tmp_path):
    name = uuid.UUID("f81d4fae-7dec-11d0-a765-00a0c91e6bf6")
    in_nanoseconds = pyarrow.struct([("at", pyarrow.timestamp("ns"))])
    columns = {
        "id": pyarrow.array([name.bytes], pyarrow.binary(16)).cast(pyarrow.uuid()),
        "text": [[["deep coal"], None, ["gas", None]]],
        "score": pyarrow.array([[0.7, 16777216.0]], pyarrow.list_(pyarrow.float32())),
        "meta": pyarrow.array([{"at": 1_700_000_000_000_001_123}], in_nanoseconds),
        "end": pyarrow.array([2**31 - 1], pyarrow.date32()),
        "small": [decimal.Decimal("0.00000001")],
    }
    until = {"id": ["b"], "text": ["fox"], "end": [datetime.datetime(9999, 12, 31)]}
    files = {
        "lang=en%2Dgb/a.parquet.gz": parquet(columns),
        "lang=__HIVE_DEFAULT_PARTITION__/b": parquet(until, use_deprecated_int96_timestamps=True),
    }
    fields = [f"--field={field}" for field in ("score", "at=meta.at", "end", "small", "lang")]
    index = built(tmp_path, files, PARQUET, *fields)
    assert index_text(index) == reference.frequencies({str(name): "deep coal gas", "b": "fox"})
    assert stored_fields(index) == {
        "b": {"end": ["9999-12-31T00:00:00"]},
        str(name): {
            "score": ["0.7", "16777216.0"],
            "at": ["2023-11-14T22:13:20.000001"],
            "end": ["infinity"],
            "small": ["0.00000001"],
            "lang": ["en-gb"],
        },
    }


def test_a_pyarrow_that_runs_code_from_files_is_refused_in_the_task(tmp_path, out):
    old = write(tmp_path / "old", {"pyarrow.py": "__version__ = '14.0.0'"})
    python = python_wrapper(tmp_path, f"export PYTHONPATH={old}")
    source = write(tmp_path / "in", {"f": parquet({"text": ["fox"]})})
    message = LOCAL.refusal(PARQUET, "--python", python, source, out)
    assert "14.0.0 is not safe" in message and "pip install 'pyarrow>=14.0.1'" in message


@pytest.mark.parametrize("option", ["--id-field=key", "--text-field=body", "--field=year"])
def test_a_column_that_is_not_there(tmp_path, option):
    files = {"f": parquet({"id": ["a"], "text": ["fox"], "url": ["u"]})}
    assert re.search("has id, text, url", refusal(tmp_path, files, PARQUET, option))
