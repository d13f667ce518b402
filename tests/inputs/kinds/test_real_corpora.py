"""Real files of each kind, against what their publishers and Python's own packages say."""

import bz2
import email
import email.policy
import gzip
import re
from datetime import timedelta, timezone
from email.utils import parsedate_to_datetime

import pytest
from support import LOCAL, ROOT, counters, found, parts, peak_mb, search, write

import invindex

ESCOPETE = "https://an.wikipedia.org/wiki/Escopete"
CASES = {
    "trec/doc-text.trec": (["--input=trec"], 11_429),
    "wikipedia": (["--input=wikipedia"], 106),
    "pubmed": (["--input=xml", "--record=MedlineCitation", "--id-field=PMID"], 604),
    "warc/whirlwind.warc.gz": (["--input=warc"], 1),
    "warc/whirlwind.warc.wet.gz": (["--input=warc"], 1),
    "parquet": (["--input=parquet"], 3),
}


@pytest.mark.parametrize("path", CASES)
def test_the_same_bytes_on_both_engines(corpus, hadoop, tmp_path, out, path):
    options, documents = CASES[path]
    LOCAL.launch(*options, corpus("corpora") / path, out)
    hadoop.launch(*options, corpus("corpora") / path, tmp_path / "jar")
    assert bool(parts(out) == parts(tmp_path / "jar")) and counters(out)["DOCUMENTS"] == documents
    if path.startswith("warc"):
        assert found(out, "escopete host:wikipedia title:biquipedia date:2024-05-18") == [ESCOPETE]
    if path == "pubmed":
        text = gzip.decompress(next((corpus("corpora") / path).iterdir()).read_bytes()).decode()
        names = re.findall(r"<MedlineCitation .*\n<PMID.*>(\d+)<", text)
        assert found(out, "--top=0", "doc:*") == sorted(names)


def test_trec_gives_the_index_and_the_run_of_the_same_collection_as_tsv(corpus, tmp_path, out):
    trec, npl = corpus("corpora") / "trec", corpus("npl")
    LOCAL.launch("--input=trec", "--stem", trec / "doc-text.trec", out)
    LOCAL.launch("--input=tsv", "--stem", npl / "documents.tsv", tmp_path / "tsv")
    assert bool(parts(out) == parts(tmp_path / "tsv"))
    run = search(out, "--queries", trec / "query-text.trec").stdout
    assert run and bool(run == search(tmp_path / "tsv", "--queries", npl / "queries.tsv").stdout)


def test_20news_as_trec_loses_no_word(corpus, tmp_path, out):
    posts = {}
    for path in corpus("20news").glob("*/*"):
        # A few posts have what is markup in any TREC file, mostly by chance in uuencoded data.
        text = re.sub(r"(?i)</?([poh]|address)>|<a\s+href|\0", " ", path.read_text("latin-1"))
        posts[f"{path.parent.name}/{path.name}"] = text
    records = (
        f"<DOC><DOCNO>{name}</DOCNO><TEXT>{text}</TEXT></DOC>\n" for name, text in posts.items()
    )
    LOCAL.launch("--input=trec", write(tmp_path / "trec", {"f": "".join(records)}), out)
    LOCAL.launch(write(tmp_path / "plain", posts), tmp_path / "expected")
    assert bool(parts(out) == parts(tmp_path / "expected"))


def test_cacm_with_its_own_topics(corpus, out):
    import ir_measures  # Only the whole tier installs it.

    cacm = corpus("corpora") / "cacm"
    LOCAL.launch("--strip-html", "--stem", r"--doc-pattern=(CACM-\d+)", cacm / "cacm.tar.gz", out)
    run = search(out, "--k1=0.9", "--b=0.4", "--queries", cacm / "topics.cacm").stdout
    judged = ir_measures.read_trec_qrels(str(cacm / "qrels.cacm"))
    scores = ir_measures.calc_aggregate([ir_measures.AP], judged, ir_measures.read_trec_run(run))
    assert scores[ir_measures.AP] > 0.3123  # Anserini publishes this.


def test_wikipedia_is_read_as_a_stream(corpus, tmp_path):
    text = bz2.decompress(next((corpus("corpora") / "wikipedia").iterdir()).read_bytes()).decode()
    head, pages = text.replace("</mediawiki>", "").split("</siteinfo>")
    peaks = []
    for copies in (1, 10):
        body = "".join(pages.replace("</title>", f" {n}</title>") for n in range(copies))
        source = write(tmp_path / f"in{copies}", {"f": f"{head}</siteinfo>{body}</mediawiki>"})
        out = tmp_path / f"out{copies}"
        command = [ROOT / "run_streaming.sh", "--local", "--input=wikipedia", "--store"]
        peaks.append(peak_mb("bash", *command, source, out)[0])
        assert (counters(out)["DOCUMENTS"], counters(out)["REDIRECTS"]) == (
            106 * copies,
            100 * copies,
        )
    assert peaks[1] < min(200, 1.5 * peaks[0])
    with invindex.open(out) as index:
        assert {"ref", "cite", "http"}.isdisjoint(term for term, _, _ in index.stats(25).commonest)
        assert "Fondly do we hope" in index.document("Abraham Lincoln 0").text
        assert re.search(r"At +1300 mi km +, Alabama has one", index.document("Alabama 0").text)


def test_fields_of_20news_equal_a_scan(corpus, out):
    source = corpus("20news")
    LOCAL.launch("--input=mail", source, out)
    words = {"subject": {}, "from": {}}
    days = {}
    for path in source.glob("*/*"):
        name = str(path.relative_to(source))
        message = email.message_from_bytes(path.read_bytes())
        for field, of_field in words.items():
            of_field[name] = f" {' '.join(re.findall('[a-z0-9]+', str(message[field]).lower()))} "
        date = parsedate_to_datetime(message["date"].replace("+3000", "GMT"))  # It is no zone.
        # Python knows none of these zones.
        hours = {"BST": 1, "MET": 1, "CET": 1, "MEZ": 1, "KST": 9, "ACST": 9.5, "NZST": 12}
        if not date.tzinfo:
            date -= timedelta(hours=hours.get(message["date"].split()[-1], 0))
        days[name] = str(date.replace(tzinfo=date.tzinfo or timezone.utc).astimezone(timezone.utc))
    with invindex.open(out) as index:

        def hits(query):
            return {hit.doc for hit in index.search(query, top=0)}

        for field, typed in (
            ("subject", "shuttle,space shuttle,the,re"),
            ("from", "henry,mit edu"),
        ):
            for phrase in typed.split(","):
                expected = {name for name, text in words[field].items() if f" {phrase} " in text}
                assert expected and hits(f'{field}:"{phrase}"') == expected
        for first, last in (("1993-04-01", "1993-04-30"), ("1993-04-20", "1993-04-20")):
            expected = {name for name, day in days.items() if first <= day[:10] <= last}
            assert expected and hits(f"date:{first}..{last}") == expected
        assert hits("date>=1993-05") == {name for name, day in days.items() if day >= "1993-05"}
