"""Input that is extreme in one way is indexed right, with every process under 200 MB."""

import random

import pytest
from support import LOCAL, ROOT, index_text, peak_mb, search, write

pytestmark = pytest.mark.slow


def bounded(tmp_path, content, *options):
    source = write(tmp_path / "in", {"a": content}) / "a"
    peak, done = peak_mb(
        "bash", ROOT / "run_streaming.sh", "--local", *options, source, tmp_path / "out"
    )
    source.unlink()
    assert peak < 200
    return done.stderr


def bounded_search(index, *arguments):
    peak, done = peak_mb(ROOT / "search.py", index, *arguments)
    assert peak < 200
    return done.stdout.split()


def test_two_million_records(tmp_path, out):
    rows = "".join(f"{n}\tthe w{n}\n" for n in range(2_000_000))
    summary = bounded(tmp_path, rows, "--input=tsv", "--no-stopwords")
    assert "2,000,000 documents: 2,000,001 terms, 4,000,000 postings" in summary
    postings = "".join(f"<{name},1>;" for name in sorted(map(str, range(2_000_000))))
    with open(out / "part-00000") as part:
        assert bool(next(part) == f"the\t{postings}<total,2000000>.\n")
        assert next(part) == "w0\t<0,1>;<total,1>.\n"
    assert bounded_search(out, "the", "--top=3")[::2] == ["0", "1", "10"]
    assert bounded_search(out, "NOT w7", "--count") == ["1999999"]


def test_three_million_documents_from_the_first_query_on(tmp_path, out):
    rows = "".join(f"app.log:{n}\tcoal w{n % 100_000}\n" for n in range(3_000_000))
    bounded(tmp_path, rows, "--input=tsv", "--partition=doc", "--reducers=2")
    first = ["app.log:0", "app.log:1", "app.log:10"]
    assert bounded_search(out, "coal", "--top=3")[::2] == first
    assert bounded_search(out, "coal w7", "--top=2")[::2] == ["app.log:1000007", "app.log:100007"]
    assert bounded_search(out, "coal NOT w1*", "--count") == [str(3_000_000 - 30 * 11_111)]


@pytest.mark.parametrize("separator", [" ", ","])
def test_one_line_of_200_mb(tmp_path, out, separator):
    bounded(tmp_path, f"invertedindexingjob{separator}" * 10_000_000)
    assert index_text(out) == "invertedindexingjob\t<a,10000000>;<total,10000000>.\n"


@pytest.mark.parametrize("letter", ["x", "é"])
def test_an_absurd_token_is_counted_and_dropped(tmp_path, out, letter):
    summary = bounded(
        tmp_path,
        f"red {letter * 10_000_000},fox {letter * 32_768} {letter * 32_769}",
        "--layout=counts",
    )
    assert index_text(out) == f"fox\t1\nred\t1\n{letter * 32_768}\t1\n"
    assert "LONG_TOKENS=2" in summary


def test_chinese_with_no_punctuation_and_a_million_pairs(tmp_path):
    text = "".join(random.Random(1).choices([chr(0x4E00 + n) for n in range(5000)], k=1_200_000))
    terms = len({*text, *map(str.__add__, text, text[1:])})
    assert f"{terms:,} terms" in bounded(tmp_path, text)


@pytest.mark.parametrize("option", ["--stem", "--positions", "--ngram=2"])
def test_a_huge_vocabulary(tmp_path, option):
    summary = bounded(tmp_path, " ".join(f"w{n}" for n in range(1_200_001)), option)
    assert ("1,200,000 terms" if option == "--ngram=2" else "1,200,001 terms") in summary


def test_a_line_with_an_entry_for_each_occurrence(tmp_path, out):
    bounded(tmp_path, "x\n" * 2_000_000, "--preset=doclist", "--posting={doc:>120}")
    assert (out / "part-00000").stat().st_size == len("x\t\n") + 120 * 2_000_000
    (out / "part-00000").unlink()


def test_a_record_past_the_limit_is_refused(tmp_path, out):
    source = write(tmp_path / "in", {"a": "1\t" + "x " * 6_000_001})
    assert "a: a line has over 12,000,000 characters" in LOCAL.refusal("--input=tsv", source, out)


def test_thirty_common_words_at_once(tmp_path, out):
    words = " ".join(f"w{n}" for n in range(30))
    bounded(tmp_path, f"{words}\n" * 150_000, "--input=lines", "--positions")
    assert bounded_search(out, "--count", "--all", words) == ["150000"]
    assert bounded_search(out, "--count", f'"{words}"') == ["150000"]


def test_one_document_with_39_mb_of_positions(tmp_path, out):
    bounded(tmp_path, "x " * 5_000_000, "--positions")
    positions = ", ".join(map(str, range(5_000_000)))
    assert index_text(out).endswith(f'"tf": 5000000, "positions": [{positions}]}}]}}\n')
    assert bounded_search(out, '"x x x"', "--k1=1e9", "--b=0") == ["a", "0.0043"]


def test_twenty_rows_of_five_million_characters(tmp_path, out):
    bounded(
        tmp_path,
        "".join(f"{n}\t{'fox ' * 1_250_000}\n" for n in range(20)),
        "--input=tsv",
        "--layout=counts",
    )
    assert index_text(out) == "fox\t25000000\n"


def test_norms_of_a_million_documents(tmp_path, out):
    rows = "".join(f"{n}\tfox w{n % 1000}\n" for n in range(1_000_000))
    bounded(
        tmp_path,
        rows,
        "--input=tsv",
        r"--line={term}\t{postings}",
        "--posting={doc}:{length}:{norm:.2f}",
        "--sort-terms=df:desc",
    )
    postings = ";".join(f"{name}:2:3.00" for name in sorted(map(str, range(1_000_000))))
    with open(out / "part-00000") as part:
        assert bool(next(part) == f"fox\t{postings}\n")


@pytest.mark.parametrize("filler", ["w{} ", "索引{},"])
def test_a_snippet_from_a_line_of_ten_million_characters(tmp_path, out, filler):
    half = "".join(map(filler.format, range(1000))) * 1000
    source = write(tmp_path / "in", {"a": f"fox {half} the red fox {half}"})
    LOCAL.launch("--positions", source, out)
    assert "[red] [fox]" in " ".join(bounded_search(out, "--snippets", '"red fox"'))


def test_a_line_past_the_limit_is_named_as_the_reason_for_no_snippet(tmp_path, out):
    LOCAL.launch(write(tmp_path / "in", {"a": "fox " * 3_000_001}), out)
    assert "without a snippet: a line has over" in search(out, "--snippets", "fox").stderr


@pytest.mark.parametrize("item", ["7", "0.12345", '"ab"', "[[]]"])
def test_json_records_with_a_long_array_that_is_not_indexed(tmp_path, out, item):
    size = 4_000_000 if item == "[[]]" else 6_000_000
    record = f'{{"id": 1, "text": "red", "v": [{",".join([item] * (size // (len(item) + 1)))}]}}\n'
    bounded(tmp_path, record * 2, "--input=jsonl")
    assert index_text(out) == "red\t<1,2>;<total,2>.\n"


@pytest.mark.parametrize("line", ["w{0}\t-{0}\tv\n", "w\t1\tv{0}\n"], ids=["keys", "values"])
def test_ones_own_scripts_on_many_lines(tmp_path, out, line):
    options = ["--mapper=cat", "--combiner=cat", "--reducer=cut -f2"]
    options += [f"-Dstream.num.{side}.output.key.fields=2" for side in ("map", "reduce")]
    options += ["-Dmapreduce.partition.keycomparator.options=-k2,2n"]
    lines = list(map(line.format, range(1, 1_000_001)))
    bounded(tmp_path, "".join(lines), *options)
    expected = "".join(text.split("\t")[1] + "\t\n" for text in reversed(lines))
    assert bool(index_text(out) == expected)
