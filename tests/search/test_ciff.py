"""--export-ciff, as ciff-toolkit's own reader sees it."""

import json
import math
import os
import re
import sys
from collections import Counter, defaultdict
from itertools import accumulate
from unittest import mock

import pytest
import reference
from support import LOCAL, ROOT, built, error_line, run, search

import invindex
from invindex.analysis.porter import stem
from invindex.index import compiler
from invindex.index import parts as part_reader

if sys.version_info < (3, 10):
    pytest.skip("ciff-toolkit needs Python 3.10", allow_module_level=True)

from ciff_toolkit.read import CiffReader

from invindex.search import ciff

DOCUMENTS = {f"d {n}": f"the red w{n % 7} 索引 " + "fox " * (n % 5) for n in range(50)}


def read(path):
    """Return each term's postings and each document's length, and check what the file repeats."""
    with CiffReader(path) as reader:
        header = reader.read_header()
        lists = list(reader.read_postings_lists())
        records = list(reader.read_documents())
        assert reader.fp.read() == b""
    assert [record.docid for record in records] == list(range(header.total_docs))
    assert [one.term for one in lists] == sorted({one.term for one in lists}, key=str.encode)
    assert (header.version, header.total_postings_lists) == (1, len(lists))
    lengths = {record.collection_docid: record.doclength for record in records}
    assert header.total_terms_in_collection == sum(lengths.values())
    assert header.average_doclength == sum(lengths.values()) / max(len(lengths), 1)
    counts = {}
    for one in lists:
        gaps = [posting.docid for posting in one.postings]
        assert all(gap > 0 for gap in gaps[1:])
        names = [records[number].collection_docid for number in accumulate(gaps)]
        counts[one.term] = {name: posting.tf for name, posting in zip(names, one.postings)}
        assert (one.df, one.cf) == (len(names), sum(counts[one.term].values()))
    return counts, lengths


def expected(documents):
    counts = reference.counts(documents)
    return counts, dict(sum(map(Counter, counts.values()), Counter()))


@pytest.mark.parametrize(
    ("options", "name"),
    [([], "a.ciff"), (["--partition=doc", "--reducers=3", "--compress"], "a.ciff.gz")],
)
def test_every_posting_and_length_comes_back(tmp_path, options, name):
    done = search("--export-ciff", tmp_path / name, built(tmp_path, DOCUMENTS, *options))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert read(tmp_path / name) == expected(DOCUMENTS)


def test_lists_that_are_in_many_pieces(tmp_path):
    index = built(tmp_path, DOCUMENTS, "--sort-postings=count", "--reducers=2")
    with mock.patch.object(compiler, "NAMES_BUDGET", 3000), mock.patch.object(
        part_reader, "PIECE", 80
    ):
        opened = invindex.open(index)
    with mock.patch.object(ciff, "AT_ONCE", 4):
        opened.export_ciff(tmp_path / "a.ciff")
    assert read(tmp_path / "a.ciff") == expected(DOCUMENTS)


def test_several_indexes_and_awkward_names(tmp_path):
    built(tmp_path / "mon", {"log": "red fox", os.fsdecode(b"caf\xe9"): "red"})
    built(tmp_path / "tue", {"log": "hen", "empty": ""})
    search("--export-ciff=a.ciff", "*/out", cwd=tmp_path)
    documents = {"mon/out:log": "red fox", r"caf\xe9": "red", "tue/out:log": "hen"}
    assert read(tmp_path / "a.ciff") == expected(documents)


def test_no_file_is_replaced_or_left_half_written(tmp_path):
    index = built(tmp_path, {"a": " ".join(f"w{n}" for n in range(2000))})
    assert "exists: remove it" in error_line(search("--export-ciff", index / "part-00000", index))
    assert "give one of" in error_line(search("--export-ciff=a", index, "w7", cwd=tmp_path))
    assert search(index, "w7").stdout.startswith("a\t")
    limited = ["bash", "-c", 'ulimit -f 8; "$@"', "-", ROOT / "search.py"]
    done = run(*limited, "--export-ciff=a", index, cwd=tmp_path, check=False)
    assert "too large" in error_line(done) and not (tmp_path / "a").exists()


def test_without_the_extra_the_error_has_the_pip_command(tmp_path):
    index = built(tmp_path, {"a": "cat"})
    bare = [sys.executable, "-S", ROOT / "search.py"]
    done = run(*bare, "--export-ciff", tmp_path / "a.ciff", index, check=False)
    assert "-m pip install ciff-toolkit" in error_line(done)
    assert os.listdir(index / ".invindex") == ["index.json"]


def test_bm25_from_the_file_gives_the_run_on_npl(corpus, tmp_path, out):
    npl = corpus("npl")
    LOCAL.launch("--input=tsv", "--stem", npl / "documents.tsv", out)
    search("--export-ciff", tmp_path / "npl.ciff", out)
    counts, lengths = read(tmp_path / "npl.ciff")
    mean = sum(lengths.values()) / len(lengths)
    ranked = defaultdict(list)
    for line in search("--json", "--queries", npl / "queries.tsv", out).stdout.splitlines():
        hit = json.loads(line)
        ranked[hit["query"]].append((hit["doc"], hit["score"]))
    assert len(ranked) == 93
    for line in (npl / "queries.tsv").read_text().splitlines():
        query, text = line.split("\t")
        scores = Counter()
        for word in re.findall("[a-z0-9]+", text.lower()):
            postings = {} if word in reference.STOPWORDS else counts.get(stem(word), {})
            idf = math.log(1 + (len(lengths) - len(postings) + 0.5) / (len(postings) + 0.5))
            for name, tf in postings.items():
                scores[name] += idf * tf / (tf + 1.2 * (0.25 + 0.75 * lengths[name] / mean))
        assert ranked[query] == sorted(scores.items(), key=lambda hit: (-hit[1], hit[0]))[:1000]


@pytest.mark.parametrize(("of_index", "of_export"), [(0o755, 0o644), (0o750, 0o600)])
def test_the_export_of_a_closed_index_is_closed(tmp_path, of_index, of_export):
    index = built(tmp_path, {"a": "secret"})
    index.chmod(of_index)
    search(index, "--export-ciff", tmp_path / "a.ciff")
    assert (tmp_path / "a.ciff").stat().st_mode & 0o777 == of_export
