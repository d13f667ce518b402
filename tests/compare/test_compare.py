"""invindex-compare."""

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
    done = compare(*options, expected, output(tmp_path / "same", DOCUMENTS, *options, *shuffled))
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
        (LINE.replace(".\n", ".\t\n"), "got, line 1: "),
        ("red\t<a,1>;<total,1>.\nred\t<b,2>;<total,2>.\n", "on several lines of one file"),
        (LINE * 2, "red: a 2 times, not 1"),
        ("", "Missing terms: 1"),
    ],
)
def test_what_it_says(tmp_path, got, said):
    done = compared(tmp_path, LINE, got)
    assert said in done.stdout and done.returncode == (said != "Same")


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
    ],
)
def test_what_it_cannot_read_is_an_error(tmp_path, options, said):
    done = compared(tmp_path, LINE, LINE, *options)
    assert done.returncode == 2 and said in done.stderr
