"""The terms that a text gives, by default and under each option."""

import json

import pytest
import reference
from support import LOCAL, ROOT, index_text, pipe, run, terms, write


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Café café cafe\u0301 ＣＡＦÉ", [], {"café": 4}),
        ("Straße STRASSE", [], {"strasse": 2}),
        ("हिन्दी भाषा", [], {"हिन्दी": 1, "भाषा": 1}),
        ("x\u3000y\xa0z", [], {"x": 1, "y": 1, "z": 1}),
        (
            "x\u3000y\xa0z w\x1cv\fu",
            ["--tokens=whitespace"],
            {"x\u3000y\xa0z": 1, "w\x1cv": 1, "u": 1},
        ),
        ("❤\ufe0fcoal snake_case", [], {"coal": 1, "snake": 1, "case": 1}),
        ("用java写", [], {"用": 1, "java": 1, "写": 1}),
        ("The Cat cat", ["--keep-case"], {"Cat": 1, "cat": 1}),
        ("The cat", ["--no-stopwords"], {"the": 1, "cat": 1}),
        ("r2d2 café", ["--tokens=alnum"], {"r2d2": 1, "caf": 1}),
        ("r2x2 café", ["--tokens=letters"], {"r": 1, "x": 1, "café": 1}),
        ("r2x2 café", ["--tokens=ascii-letters"], {"r": 1, "x": 1, "caf": 1}),
        ("ox cats été", ["--min-length=4"], {"cats": 1}),
        ("Running, runs", ["--stem", "--tokens=whitespace"], {"running,": 1, "run": 1}),
        ("Well-Known x", ["--token-pattern=([a-z]+)-[a-z]+"], {"well-known": 1}),
        ("x y\nz\tw", ["--token-pattern=[^,]*"], {"x y": 1, "z w": 1}),
        ("red\r\nfox and\n\nhen", ["--ngram=2"], {"red fox": 1, "fox hen": 1}),
        ("\x1b[31mERROR \x1b[0m in\x1b[1;32m\x1b[Kside\x1b(B\x1b[m", [], {"error": 1, "inside": 1}),
        ("\x1b]0;my title\x07red\x1b[5Cfox", [], {"red": 1, "fox": 1}),
        ("Berg\xadwerk Berg\u200cwerk Berg\ufe0fwerk", [], {"bergwerk": 3}),
        ("red\u200bfox", [], {"red": 1, "fox": 1}),
        ("Acme™ coal¹ 1½ CO₂", [], {"acme": 1, "tm": 1, "coal": 1, "1": 3, "2": 1, "co2": 1}),
        ("\u2f08口", [], {"人": 1, "口": 1, "人口": 1}),
        ("İzmir IZMIR", [], {"izmir": 2}),
        ("กินปลา", [], dict.fromkeys(["กิ", "กิน", "น", "นป", "ป", "ปล", "ล", "ลา", "า"], 1)),
        ("ｶﾞｽ", [], {"ガ": 1, "ガス": 1, "ス": 1}),
        ("Café CAFE Łódź άλφα", ["--fold-accents"], {"cafe": 2, "lodz": 1, "αλφα": 1}),
        ("كِتـاب کتاب שָׁלוֹם", ["--fold-accents"], {"كتاب": 2, "שלום": 1}),
        ("हिन्दी ガ กิ", ["--fold-accents"], {"हिन्दी": 1, "ガ": 1, "กิ": 1}),
        ("Häuser Haus книги книга", ["--stemmer=german"], {"haus": 2, "книга": 1, "книги": 1}),
        ("книги книга", ["--stemmer=russian"], {"книг": 2}),
        ("he's d3.js", ["--delete=['.]"], {"hes": 1, "d3js": 1}),
        ("naïve x2", [r"--token-pattern=\p{L}+"], {"naïve": 1, "x": 1}),
        (
            "né-e 中文, x",
            [r"--token-pattern=[\p{Ll}-]+|\p{IsHan}+"],
            {"né-e": 1, "中文": 1, "x": 1},
        ),
        ("red,fox!", [r"--delete=\p{Punct}"], {"redfox": 1}),
        (
            "<p>r<b>e</b>d</p><p>caf&eacute;<script>var x</script><style>p{}</style><!-- no -->",
            ["--strip-html"],
            {"red": 1, "café": 1},
        ),
        ("x\x01 x x\x08y", ["--tokens=whitespace"], {"x": 1, "x\x01": 1, "x\x08y": 1}),
    ],
)
def test_analysis(text, options, expected):
    assert list(terms(text, *options).items()) == sorted(expected.items())
    if not options:
        records = run(ROOT / "mapper.py", stdin=text.encode()).stdout.splitlines()
        assert sorted(records) == sorted(f"{term}\tstdin {n}" for term, n in expected.items())


@pytest.mark.parametrize("text", ["\ufeffRED\r\nCafé \r\n", "# blue\nred, café", "red café"])
def test_stop_lists_as_people_save_them(tmp_path, text):
    assert terms(
        "red fox\nblue café\n", "--stopwords", write(tmp_path, {"stop": text}) / "stop"
    ) == {
        "blue": 1,
        "fox": 1,
    }


def test_positions_count_stop_words_and_cross_lines(tmp_path):
    lines = pipe(
        write(tmp_path, {"d": "fox of\nthe fox"}), "--positions", "--stopwords=stopwords.txt"
    ).stdout
    posting = {"doc": "d", "tf": 2, "positions": [0, 3]}
    assert lines == json.dumps({"term": "fox", "df": 1, "total": 2, "postings": [posting]}) + "\n"


def test_a_pile_of_marks_is_cut_short():
    """Normalising all of them would take minutes."""
    found = terms(("x" + "\u0316\u0301" * 30_000 + " ") * 20 + "fox")
    assert found["fox"] == 1 and max(map(len, found)) <= 31


def test_only_terms(tmp_path):
    only = write(tmp_path, {"only": "\ufeffBig Data\r\n\r\ndata lake\r\nRunning\r\n"}) / "only"
    text = "big data, big data lake running"
    assert terms(text, "--only-terms", only, "--ngram=2") == {"big data": 2, "data lake": 1}
    assert terms(text, "--only-terms", only, "--stem") == {"run": 1}


def test_stop_words_that_can_never_match_are_named(tmp_path):
    stop_list = write(tmp_path, {"stop": "i\ndon't\nred, fox"}) / "stop"
    done = pipe("/dev/stdin", "--stopwords", stop_list, stdin=b"I don't")
    assert done.stderr.count("\n") == 1 and "never match" in done.stderr
    assert ": don't." in done.stderr


@pytest.mark.parametrize(
    "layout", [[], ["--layout=counts", "--compress"], ["--layout=doclist"], ["--positions"]]
)
@pytest.mark.once_on_hadoop
def test_a_jobs_output_is_a_list_of_its_terms(engine, tmp_path, layout):
    listed = tmp_path / "list"
    LOCAL.launch(*layout, "--reducers=2", write(tmp_path / "a", {"x": "red fox red"}), listed)
    source = write(tmp_path / "in", {"d": "red 2 1 x fox hen total"})
    for option, kept in (("--stopwords", "2 1 x hen total"), ("--only-terms", "red fox")):
        engine.launch(option, listed, "--overwrite", source, tmp_path / "out")
        expected = reference.frequencies({"d": kept})
        assert index_text(tmp_path / "out") == pipe(source, option, listed).stdout == expected


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("red\t4002\r\n7\t12\r\n", "12 4002 fox"),
        ("red\t<12,7>;<total,7>.\n", "12 4002 7 fox"),
        ("word,count\nred,4002\nfox,12\n", "12 4002 7"),
        ("red;4002;\nfox;12;\n", "12 4002 7"),
        ("4002\tred\n12\t7\n", "12 4002 fox"),
        ("   4002 red\n     12 fox\n", "12 4002 7"),
        ("red\tfox\n", "12 4002 7"),
        ("red\t7\t12\n", "4002 fox"),
        ("7 12\n", "4002 fox red"),
        ("fox\nred 7\n", "12 4002"),
    ],
)
def test_counts_in_a_stop_list_are_no_stop_words(tmp_path, text, kept):
    stop_list = write(tmp_path, {"stop.txt": text}) / "stop.txt"
    assert sorted(terms("red fox 4002 12 7", "--stopwords", stop_list)) == kept.split()


def test_a_jobs_output_without_a_tab_after_the_word_is_refused_as_a_stop_list(tmp_path):
    source = write(tmp_path / "in", {"a": "red fox"})
    LOCAL.launch("--line={term}: {postings}", source, tmp_path / "list")
    message = LOCAL.refusal("--stopwords", tmp_path / "list", source, tmp_path / "out")
    assert message.endswith("run that job with --layout counts")
