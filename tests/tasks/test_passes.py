"""Lengths, idf, norms and the order of terms, against sums worked out here."""

import json
import math
import zlib
from collections import Counter
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest
import reference
from support import (
    ENVIRONMENT,
    LOCAL,
    ROOT,
    compare,
    error_line,
    index_text,
    parts,
    run,
    shell,
    write,
)

RANDOM = Random(3)
WORDS = ["coal", "coals", "mine", "gas", "é", "索引", "x1", "x2", "x3"]
DOCUMENTS = {str(n): " ".join(RANDOM.choices(WORDS, k=RANDOM.randint(0, 9))) for n in range(25)}
DOCUMENTS['a "b"'] = "coal"
COUNTS = reference.counts(DOCUMENTS)
LENGTHS = sum(map(Counter, COUNTS.values()), Counter())
EVERYTHING = [
    "--layout=jsonl",
    "--line=[{term}, {df}, {total}, {docs}, {idf}, [{postings}]]",
    "--posting=[{doc}, {tf}, {length}, {weight}, {norm2}, {norm}]",
    "--weight=(1 + log2(tf)) * idf / sqrt(length)",
]


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "in", DOCUMENTS)


def expected_line(term, names):
    def weight(term, name):
        return (1 + math.log2(COUNTS[term][name])) * idf(term) / math.sqrt(LENGTHS[name])

    def idf(term):
        return math.log10(len(DOCUMENTS) / len(COUNTS[term]))

    def posting(name):
        norm2 = math.fsum(
            weight(one, name) * weight(one, name) for one in COUNTS if name in COUNTS[one]
        )
        return [
            name,
            COUNTS[term][name],
            LENGTHS[name],
            weight(term, name),
            norm2,
            math.sqrt(norm2),
        ]

    total = sum(COUNTS[term][name] for name in names)
    return [term, len(names), total, len(DOCUMENTS), idf(term), list(map(posting, sorted(names)))]


def lines(part):
    return list(map(json.loads, part.splitlines()))


def test_every_field(engine, source, tmp_path, out):
    said = engine.launch(*EVERYTHING, "--reducers=3", source, out).stderr
    assert "pass 2 of 3" in said and f"26 documents: {len(COUNTS)} terms" in said
    assert sorted(lines(index_text(out))) == [expected_line(t, COUNTS[t]) for t in sorted(COUNTS)]
    LOCAL.launch("--layout=jsonl", "--reducers=3", source, tmp_path / "one pass")
    for ours, plain in zip(parts(out).values(), parts(tmp_path / "one pass").values()):
        assert [line[0] for line in lines(ours)] == [line["term"] for line in lines(plain)]


def test_a_part_for_each_share_of_the_documents(engine, source, out):
    engine.launch(*EVERYTHING, "--reducers=3", "--partition=doc", source, out)
    for number, part in enumerate(parts(out).values()):
        own = {
            n
            for n in DOCUMENTS
            if (int(n) if n.isdigit() else zlib.crc32(b'a!20"b"')) % 3 == number
        }
        terms = sorted(term for term in COUNTS if own & COUNTS[term].keys())
        assert lines(part) == [expected_line(term, own & COUNTS[term].keys()) for term in terms]


MEASURES = {
    "df": len,
    "total": lambda c: sum(c.values()),
    "avg": lambda c: Fraction(sum(c.values()), len(c)),
}


@pytest.mark.parametrize(
    "order", ["term:desc", *(f"{m}{way}" for m in MEASURES for way in ("", ":desc"))]
)
def test_orders_of_terms(source, out, order):
    assert "pass 2 of 2" in LOCAL.launch(f"--sort-terms={order}", source, out).stderr
    name, _, is_descending = order.partition(":")
    expected = sorted(COUNTS, reverse=name == "term")
    if name != "term":
        expected.sort(key=lambda term: MEASURES[name](COUNTS[term]), reverse=bool(is_descending))
    assert [line.split("\t")[0] for line in index_text(out).splitlines()] == expected
    assert "".join(sorted(index_text(out).splitlines(True))) == reference.frequencies(DOCUMENTS)


def test_any_number_of_maps_gives_the_same_bytes(tmp_path):
    rows = "".join(f"{n % 900}\t{' '.join(RANDOM.choices(WORDS, k=200))}\n" for n in range(4000))
    source = write(tmp_path / "in", {"t": rows})
    for maps in "14":
        LOCAL.launch(
            "--input=tsv", *EVERYTHING, f"-Dmapreduce.job.maps={maps}", source, tmp_path / maps
        )
    assert parts(tmp_path / "1") == parts(tmp_path / "4")


def test_positions_with_lengths_and_the_pipe_of_a_dry_run(tmp_path, out):
    options = ["--positions", "--line={term} {postings}", "--posting={doc}/{length}@{positions}"]
    source = write(tmp_path / "in", {"a": "x y x", "b": "x"})
    LOCAL.launch(*options, source, out)
    assert index_text(out) == "x a/3@0,2;b/1@0\ny a/3@1\n"
    assert shell(
        LOCAL.launch("--dry-run", *options, source, tmp_path / "o").stdout
    ).stdout == index_text(out)
    assert "further passes" in error_line(
        run(ROOT / "reducer.py", "--line={term} {idf}", check=False)
    )


def test_a_formula_of_the_posting_alone_takes_one_pass(tmp_path, out):
    options = ["--line={postings}", "--posting={term} {weight}", "--weight=1+log10(tf)"]
    assert "pass" not in LOCAL.launch(
        *options, write(tmp_path / "in", {"a": "x " * 10}), out
    ).stderr.replace(str(tmp_path), "")
    assert index_text(out) == "x 2.0\n"


def test_a_later_pass_that_fails_names_its_term_and_leaves_nothing(engine, tmp_path, out):
    source = write(tmp_path / "in", {"a": "coal gas", "b": "coal"})
    message = engine.refusal("--posting={doc}:{norm}", "--idf=log((docs-df)/df)", source, out)
    assert "no value for the term 'coal' (df=2, docs=2)" in message
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
    assert not [path for path in Path(ENVIRONMENT["TMPDIR"]).iterdir() if path.suffix != ".log"]


def test_no_document_at_all(engine, tmp_path, out):
    engine.launch(*EVERYTHING, "--reducers=2", write(tmp_path / "in", {}), out)
    assert parts(out) == {"part-00000": b"", "part-00001": b""}


@pytest.mark.parametrize(
    ("way", "expected"), [("half-even", "1.12 1.00 1.1e+00"), ("half-up", "1.13 1.01 1.1e+00")]
)
def test_rounding(tmp_path, out, way, expected):
    """Java's String.format("%.2f") gives 1.13 for 1.125, and 1.01 for 1.005."""
    source = write(tmp_path / "in", {str(n): "x" if n else "x x" for n in range(8)})
    LOCAL.launch(
        "--line={avg:.2f} {idf:.2f} {avg:.1e}", "--idf=1.005", f"--round={way}", source, out
    )
    assert index_text(out) == f"{expected}\n"


VERBATIM = ["--tokens=whitespace", "--keep-case", "--no-stopwords"]
TERM_TAB = r"--line={term}\t{postings}"
MICHIGAN = [
    "--input=csv",
    "--delete=[^a-zA-Z0-9 ]",
    "--stopwords=stopwords.txt",
    "--line={term} {idf} {postings}",
    "--posting={doc} {tf} {norm2}",
    "--separator= ",
]
AVERAGE = [
    *VERBATIM,
    r"--line=[{term}]\t{avg:.2f}, {postings}",
    "--posting={doc}:{tf}",
    "--separator=; ",
    "--round=half-up",
]
COURSES = [
    (
        "atguigu",
        "bytes",
        [
            *VERBATIM,
            TERM_TAB,
            r"--posting={doc}-->{tf}\t",
            "--separator=",
            "--sort-postings=name:desc",
        ],
    ),
    (
        "innopolis",
        "bytes",
        [
            "--input=tsv",
            "--text-field=3",
            r"--token-pattern=\w+",
            "--no-stopwords",
            r"--line={term}\t{df}\t{postings}",
            "--posting={doc}:{tf}:{length}",
            "--separator=,",
        ],
    ),
    ("michigan", "", MICHIGAN),
    ("michigan", "", [*MICHIGAN, "--partition=doc", "--reducers=3"]),
    ("nanjing", "average.txt", [*AVERAGE, "--sort-terms=avg"]),
    (
        "nanjing",
        "tfidf.txt",
        [
            *VERBATIM,
            "--line={postings}",
            r"--posting={doc}, {term}, {tf}-{idf}\t",
            r"--separator=\n",
            "--idf=log10(docs/(df+1))",
        ],
    ),
    (
        "usc",
        "",
        [
            "--input=tsv",
            "--tokens=ascii-letters",
            "--no-stopwords",
            TERM_TAB,
            "--posting={doc}:{tf}",
            "--separator=, ",
        ],
    ),
    (
        "washington",
        "",
        [
            *VERBATIM,
            "--input=jsonl",
            "--id-field=1",
            "--text-field=2",
            "--layout=jsonl",
            "--line=[{term}, [{postings}]]",
            "--posting={doc}",
        ],
    ),
]


@pytest.mark.parametrize(("name", "expected", "options"), COURSES, ids=[one[0] for one in COURSES])
def test_real_assignments(engine, corpus, out, name, expected, options):
    folder = corpus("courses") / name
    engine.launch(*options, "input", out, cwd=folder)
    if expected == "bytes":
        assert index_text(out) == index_text(folder / "expected")
        return
    assert (
        compare("--tolerance=1e-12", *options, folder / "expected" / expected, out).returncode == 0
    )
    if "--partition=doc" in options:
        assert sorted(parts(out).values()) == sorted(parts(folder / "expected").values())
    if "--sort-terms=avg" in options:
        averages = [
            float(line.split("\t")[1].split(",")[0]) for line in index_text(out).splitlines()
        ]
        assert averages == sorted(averages)


CONDITIONS = {
    "df>=9 and total<=14": lambda df, total: df >= 9 and total <= 14,
    "not (7 <= df < 10) or total == df": lambda df, total: not 7 <= df < 10 or total == df,
    "idf > 0.45 and total != 9": lambda df, total: math.log10(26 / df) > 0.45 and total != 9,
    "df/docs >= 1/3": lambda df, total: df >= 26 / 3,
}


def terms_where(condition):
    meets = CONDITIONS[condition]
    kept = [term for term in sorted(COUNTS) if meets(len(COUNTS[term]), sum(COUNTS[term].values()))]
    assert 0 < len(kept) < len(COUNTS)
    return kept


@pytest.mark.parametrize("partition", ["term", "doc"])
@pytest.mark.parametrize("condition", CONDITIONS)
def test_where_goes_by_the_counts_of_the_whole_collection(source, out, condition, partition):
    kept = terms_where(condition)
    options = ["--where", condition, "--layout=jsonl", "--reducers=3", "--partition", partition]
    said = LOCAL.launch(*options, source, out).stderr
    found = {term: {} for term in kept}
    for line in lines(index_text(out)):
        found[line["term"]].update({one["doc"]: one["tf"] for one in line["postings"]})
    assert found == {term: COUNTS[term] for term in kept}
    postings = sum(map(len, found.values()))
    assert f"26 documents: {len(kept)} terms, {postings} postings" in said
    assert f"DROPPED_TERMS={len(COUNTS) - len(kept)} " in said


@pytest.mark.parametrize(
    "options",
    [
        ["--where=df>=9 and total<=14"],
        ["--where=df>=9 and total<=14", "--partition=doc", "--positions"],
        ["--where=df/docs >= 1/3", "--partition=doc", "--sort-terms=total"],
    ],
)
@pytest.mark.slow
def test_where_gives_the_same_bytes_on_hadoop(hadoop, source, tmp_path, out, options):
    hadoop.launch(*options, "--reducers=3", source, out)
    LOCAL.launch(*options, "--reducers=3", source, tmp_path / "local")
    assert parts(out) == parts(tmp_path / "local") and index_text(out)


@pytest.mark.parametrize("condition", ["df>=9 and total<=14", "df/docs >= 1/3"])
def test_lengths_count_only_the_terms_that_where_keeps(source, out, condition):
    kept = terms_where(condition)
    lengths = sum((Counter(COUNTS[term]) for term in kept), Counter())
    options = ["--where", condition, *EVERYTHING[:1], "--line=[{term}, [{postings}]]"]
    options += ["--posting=[{doc}, {length}]", "--reducers=2"]
    pasted = LOCAL.launch("--dry-run", *options, source, out).stdout
    LOCAL.launch(*options, source, out)
    expected = [[term, [[name, lengths[name]] for name in sorted(COUNTS[term])]] for term in kept]
    assert sorted(lines(index_text(out))) == lines(shell(pasted).stdout) == expected


def test_where_in_a_pipe(source):
    done = shell(f"./mapper.py {source} | sort | ./reducer.py --where 'df>=9 and total<=14'")
    found = [line.split("\t")[0] for line in done.stdout.splitlines()]
    assert found == terms_where("df>=9 and total<=14")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--where=df"], "all in quotes"),
        (["--where="], "all in quotes"),
        (["--where=df=2"], "=="),
        (["--where=df>1 && total>2"], "with and, or and not"),
        (["--where=df>1 & total>2"], "with and, or and not"),
        (["--where=df>1 and total"], "with and, or and not"),
        (["--where=df in (1, 2)"], "it takes <"),
        (["--where=tf>1"], "tf is not one of df, total, docs, idf"),
        (["--where=df>__import__('os').getpid()"], "it can use + -"),
        (["--where=1/(df-df)>0"], "no value for the term"),
        (["--where=log(docs-26)>0"], "no value for the term"),
        (["--where=df>1", "--where=df<5"], "only once"),
    ],
)
def test_a_bad_condition_is_one_line(source, out, options, said):
    done = LOCAL.launch("--quiet", *options, source, out, check=False)
    assert said in error_line(done) and done.stderr.count("\n") == 1 and not out.exists()


def test_an_index_with_where_is_searched_with_snippets(tmp_path, out):
    source = write(tmp_path / "in", {"a": "red fox", "b": "red hen", "c": "owl"})
    LOCAL.launch("--where=df>1", source, out)
    done = run(ROOT / "search.py", "--snippets", out, "red")
    assert [line.split("\t")[2] for line in done.stdout.splitlines()] == ["[red] fox", "[red] hen"]
    assert "--where 'df>1'" in run(ROOT / "search.py", out, "owl", check=False).stderr
    assert "false for every term" in LOCAL.refusal("--where=df>2", "--overwrite", source, out)
