"""invindex-compare."""

import json

import pytest
from support import LOCAL, compare, write

DOCUMENTS = {"a-1.txt": "red fox red 10", "b c.txt": "red hen", "d": "fox"}
LAYOUTS = [
    *(
        [f"--layout={name}"]
        for name in ("frequencies", "totals", "doclist", "stems", "calls", "jsonl")
    ),
    ["--positions"],
    [r"--line={term:<12}{df:>3} {avg:.2f} {postings}", "--posting=({doc}#{tf})", "--separator="],
    ["--line={postings}", "--posting={doc}, {term}, {tf}-{idf}", r"--separator=\n", "--idf=2"],
]


def output(folder, documents, *options):
    LOCAL.launch(*options, write(folder / "in", documents), folder / "out")
    return folder / "out"


@pytest.mark.parametrize("options", LAYOUTS, ids=lambda options: options[0])
def test_order_and_parts_do_not_count_and_each_difference_does(tmp_path, options):
    expected = output(tmp_path / "expected", DOCUMENTS, *options)
    shuffled = ["--reducers=3", "--sort-postings=name:desc", "--partition=doc", "--compress"]
    same = output(tmp_path / "same", DOCUMENTS, *options, *shuffled)
    assert "Terms spread over several parts: " in compare(*options, expected, same).stdout
    done = compare(*options, "--partition=doc", expected, same)
    assert done.returncode == 0 and done.stdout.startswith("Same: 4 terms"), done.stdout
    for change, said in {
        ("b c.txt", "red"): "Missing terms: 1\n  hen\n",
        ("d", "fox red"): "Extra postings: 1\n  red: d\n",
        ("d", "fox fox"): "postings: 1\n  fox: d",
    }.items():
        changed = output(tmp_path / "".join(change), {**DOCUMENTS, change[0]: change[1]}, *options)
        done = compare(*options, expected, changed)
        assert done.returncode == 1 and said in done.stdout


def compared(folder, expected, got, *options):
    write(folder, {"expected": expected, "got": got})
    return compare(*options, folder / "expected", folder / "got")


LINE = "red\t<a,1>;<b,2>;<total,3>.\n"


@pytest.mark.parametrize(
    ("got", "said"),
    [
        ("\ufeff" + LINE.replace("\n", "\r\n\r\n"), "Same"),
        (LINE.replace("3", "4"), "red: total is 4, not 3"),
        (LINE.replace("b,2", "b,1"), "red: b: tf is 1, not 2"),
        (LINE + "Job done\n", "got, line 2: 'Job done'"),
        (LINE.replace(".\n", ".\t\n\t\n"), "Same"),
        (LINE.replace(".\n", ". \n"), "Same"),
        (LINE.replace("\t", " "), "got, line 1: "),
        ("red\t<a,1>;<total,1>.\nred\t<b,2>;<total,2>.\n", "on several lines of one file"),
        (LINE * 2, "red: a 2 times, not 1"),
        ("", "Missing terms: 1"),
    ],
)
def test_what_it_says(tmp_path, got, said):
    done = compared(tmp_path, LINE, got)
    assert said in done.stdout and done.returncode == (said != "Same")


def test_the_expected_line_stands_beside_the_other(tmp_path):
    twice = "red\t<a,1>;<total,1>.\n" + LINE
    assert json.loads(compared(tmp_path, LINE, twice, "--json").stdout)["lines"] == {
        "expected": [r"red\t<a,1>;<b,2>;<total,3>."],
        "got": [r"red\t<a,1>;<total,1>.", r"red\t<a,1>;<b,2>;<total,3>."],
    }
    long = "red\t" + "".join(f"<d{number},1>;" for number in range(100, 900)) + "<total,800>."
    *_, expected, got, _ = compared(
        tmp_path, long, long.replace("d500,1", "d500,7")
    ).stdout.splitlines()
    assert expected.startswith("EXPECTED has: ...") and "<d500,1>" in expected
    assert got == expected.replace("EXPECTED", "GOT     ").replace("d500,1", "d500,7")
    assert len(got) < 150


def test_a_tolerance_is_for_fractions_alone(tmp_path):
    options = ["--line={term} {df} {idf}"]
    assert compared(tmp_path, "a 1000 0.00010", "a 1000 1.0E-4", *options).returncode == 0
    assert compared(tmp_path, "a 1000 0.1", "a 1000 0.1001", *options).returncode == 1
    assert (
        compared(tmp_path, "a 1000 0.1", "a 1000 0.1001", *options, "--tolerance=.01").returncode
        == 0
    )
    assert (
        compared(tmp_path, "a 1000 0.1", "a 1001 0.1", *options, "--tolerance=.01").returncode == 1
    )


def test_it_stays_short(tmp_path):
    done = compared(tmp_path, "".join(f"w{n}\t1\n" for n in range(999)), "x\t1", "--layout=counts")
    assert "Missing terms: 999" in done.stdout and done.stdout.count("\n") < 9


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--posting={doc}{tf}"], "cannot be read back"),
        (["--line={total}"], "no {term}"),
        (["--layout=doclist", "--posting={doc}"], "cannot be read back"),
        (["--layout=totals"], "no line of EXPECTED fits"),
        (["--posting=<{doc}>", "--sort-postings=count"], "cannot be checked"),
        (["--layout=counts", "--sort-terms=df"], "cannot be checked"),
    ],
)
def test_what_it_cannot_read_is_an_error(tmp_path, options, said):
    done = compared(tmp_path, LINE, LINE, *options)
    assert done.returncode == 2 and said in done.stderr


COUNTS = ["--line={term}\t{postings}", "--posting={doc}:{tf}", "--separator=,"]


def test_a_term_must_be_in_one_part(tmp_path):
    whole = write(tmp_path / "whole", {"part-00000": "dog\ta:1\n", "part-00001": "cat\ta:1,b:2\n"})
    halves = {"part-00000": "cat\ta:1\n", "part-00001": "cat\tb:2\ndog\ta:1\n"}
    split = write(tmp_path / "split", halves)
    done = compare(*COUNTS, whole, split)
    assert done.returncode == 1 and "spread over several parts: 1\n  cat\n" in done.stdout
    assert compare(*COUNTS, "--partition=doc", whole, split).returncode == 0
    assert compare(*COUNTS, split, split).returncode == 0
    assert compare(*COUNTS, split, whole).returncode == 0


@pytest.mark.parametrize("ending", ["", "\t", " \t"])
def test_white_space_that_the_template_ends_with_may_be_missing(tmp_path, ending):
    options = ["--line={term}\t{postings}", r"--posting={doc}-->{tf}\t", "--separator="]
    done = compared(tmp_path, "cat\tb-->2\ta-->1\t\n", f"cat\ta-->1\tb-->2{ending}\n", *options)
    assert done.stdout == "Same: 1 term and 2 postings\n"


@pytest.mark.parametrize(
    ("order", "right", "wrong"),
    [
        ("count", ["c:4,a:1,b:1", "c:4,b:1,a:1"], "a:1,c:4,b:1"),
        ("name", ["10:1,9:1,a:1"], "9:1,10:1,a:1"),
        ("name:desc", ["a:1,9:1,10:1"], "10:1,9:1,a:1"),
        ("number", ["d9:1,d09:1,d10:1", "d09:1,d9:1,d10:1"], "d09:1,d10:1,d9:1"),
        ("number:desc", ["10:1,9:1"], "9:1,10:1"),
    ],
)
def test_the_order_of_postings_counts_if_it_is_asked_for(tmp_path, order, right, wrong):
    expected = f"cat\t{right[0]}"
    option = f"--sort-postings={order}"
    assert compared(tmp_path, expected, f"cat\t{right[-1]}", *COUNTS, option).returncode == 0
    assert compared(tmp_path, expected, f"cat\t{wrong}", *COUNTS).returncode == 0
    assert compared(tmp_path, f"cat\t{wrong}", expected, *COUNTS, option).returncode == 0
    done = compared(tmp_path, expected, f"cat\t{wrong}", *COUNTS, option)
    assert done.returncode == 1 and "postings are out of order: 1" in done.stdout


@pytest.mark.parametrize(
    ("order", "right", "wrong"),
    [
        ("term", "abcd", "abdc"),
        ("term:desc", "dcba", "cdba"),
        ("df", "dabc", "acdb"),
        ("total:desc", "bcad", "abcd"),
        ("avg", "dcab", "dacb"),
    ],
)
def test_the_order_of_terms_counts_if_it_is_asked_for(tmp_path, order, right, wrong):
    postings = {"a": "x:2", "b": "x:9", "c": "x:1,y:2", "d": "x:1"}
    expected, got = (
        "".join(f"{term}\t{postings[term]}\n" for term in terms) for terms in (right, wrong)
    )
    option = f"--sort-terms={order}"
    assert compared(tmp_path, expected, expected, *COUNTS, option).returncode == 0
    assert compared(tmp_path, expected, got, *COUNTS).returncode == 0
    assert "Terms out of order: 1" in compared(tmp_path, expected, got, *COUNTS, option).stdout


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda options: options[0])
def test_a_job_passes_the_check_of_its_own_order(tmp_path, layout):
    documents = {**DOCUMENTS, "d": "fox hen hen hen red red red", "a\tb": "red", "aB": "red"}
    plain = output(tmp_path / "plain", documents, *layout)
    orders = ["--sort-postings=count", "--sort-terms=total:desc"]
    ordered = output(tmp_path / "ordered", documents, *layout, *orders, "--reducers=2")
    assert compare(*layout, *orders, ordered, ordered).returncode == 0
    assert (
        compare(*layout, "--sort-postings=name", "--sort-terms=term", plain, plain).returncode == 0
    )
    said = compare(*layout, *orders, ordered, plain).stdout
    assert "postings are out of order" in said and "Terms out of order" in said


def test_positions_may_be_in_any_order(tmp_path):
    options = ["--line={term}\t{postings}", "--posting={doc}[{positions}]", "--separator=;"]
    assert compared(tmp_path, "cat\ta[2,10]", "cat\ta[10,2]", *options).returncode == 0
    assert compared(tmp_path, "cat\ta[2,10]", "cat\ta[10,2,2]", *options).returncode == 1


def test_a_header_must_be_on_both_sides(tmp_path):
    done = compared(tmp_path, f"Index\n{LINE}", f"Index\t\n{LINE}")
    assert done.returncode == 0 and "1 other line compared as text" in done.stdout
    assert "expected, line 1: 'Index'" in compared(tmp_path, f"Index\n{LINE}", LINE).stdout
    assert compared(tmp_path, f"Index\n{LINE}", f"Index\nIndex\n{LINE}").returncode == 1


def test_json_has_the_verdict_and_the_counts(tmp_path):
    done = compared(tmp_path, LINE, "red\t<a,1>;<total,1>.\nhen\t<a,1>;<total,1>.", "--json")
    found = json.loads(done.stdout)
    assert done.returncode == 1 and found["verdict"] == "different"
    assert (found["expected"]["postings"], found["got"]["terms"]) == (2, 2)
    counts = {kind: count for kind, count in found["differences"].items() if count}
    assert counts == {"extra_terms": 1, "missing_postings": 1, "differing_totals": 1}
    assert found["examples"]["missing_postings"] == ["red: b"]
    assert json.loads(compared(tmp_path, LINE, LINE, "--json").stdout)["verdict"] == "same"
    done = compared(tmp_path, LINE, LINE.encode("utf-16"), "--json")
    assert done.returncode == 2 and "UTF-16" in json.loads(done.stdout)["error"]
