"""A query means what the person who typed it would think, or search says that it does not."""

import json
import random
import re
import sys

import pytest
from support import LOCAL, ROOT, built, error_line, found, run, search, shell, write

import invindex

DOCUMENTS = {
    "ip1": "sshd from 10.0.0.1",
    "ip2": "sshd from 10.0.0.2",
    "ip20": 'sshd from 10.0.0.20 printf(x) [main]:start user="jo ann"',
    "missing": "file not found",
    "present": "block found",
    "mine": "The mine had no coal.\nThey closed the coal mine.",
    "gas": "coal gas in C",
    "zh": "我们用倒排索引来搜索文档",
    "th": "แมวกินปลาทุกวัน",
    "he": 'דובר צה"ל אמר',
    "he2": "ארה״ב",
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return built(tmp_path_factory.mktemp("queries"), DOCUMENTS, "--positions")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("sshd NOT 10.0.0.1", "ip2 ip20"),
        ("sshd AND 10.0.0.3", ""),
        ("10.0.0.2", "ip2"),
        ("10.0.0.2*", "ip2 ip20"),
        ("10.0.0.*", "ip1 ip2 ip20"),
        ("0.0.2.*", "ip2"),
        ("printf(x)", "ip20"),
        ("[main]:start", "ip20"),
        ('user="jo ann"', "ip20"),
        ('"not found"', "missing"),
        ("not", "missing"),
        ("the gas", "gas"),
        ("+the gas", "mine"),
        ("coal -gas", "mine"),
        ("-gas coal", "mine"),
        ("coal −gas", "mine"),
        ('coal -"coal gas"', "mine"),
        ("+gas coal", "gas"),
        ('"coal min*"', "mine"),
        *((f"{a}coal gas{b}", "gas") for a, b in ("«»", "「」", "„“", "''", "‘’", "《》", "＂＂")),
        *((f"{a}gas OR file{b} AND coal", "gas") for a, b in ("（）", "[]", "{}", "【】")),
        ("(gas)AND(coal)", "gas"),
        ('"gas"AND"coal"', "gas"),
        ('צה"ל', "he"),
        ('צה"ל ארה"ב', "he he2"),
        ('"דובר צה"ל" OR gas', "gas he"),
        ('"倒排"搜索 AND "文档"', "zh"),
        ("ปลา", "th"),
        ("倒排索引", "zh"),
        ("索引倒排", ""),
    ],
)
def test_what_a_query_finds(index, query, expected):
    assert sorted(found(index, query)) == expected.split()


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ('"coal mine"~2', "no proximity search"),
        ("coal NEAR mine", "no proximity search"),
        ("coal NEAR/3 mine", "no proximity search"),
        ("coal && mine", "type AND"),
        ("coal&&mine", "type AND"),
        ("coal || mine", "type OR"),
        ("coal|mine", "type OR"),
        ("coal !mine", "type NOT"),
        ("coal~", "no fuzzy search"),
        ("coal^2 mine", "no boosts"),
        ('coal mine"', "never closed"),
        ('mine 索引"文档', "never closed"),
        ("co?l", "no wildcard"),
        ("[1 TO 5]", "no ranges"),
        ('"coal * mine"', "can only end a word"),
        ('"coal min"*', "inside the quotes"),
        ("索引AND文档", "spaces around"),
    ],
)
def test_syntax_that_we_lack_is_refused(index, query, advice):
    done = search(index, query)
    assert done.returncode == 2 and advice in done.stderr and not done.stdout


@pytest.mark.parametrize(
    ("query", "note"),
    [
        ("coal not gas", "the operator is NOT"),
        ("C++", "'C++' is searched as 'C'"),
        ("coal NOT the", "stop word 'the' is ignored"),
        ("coal -10.0.0.1", 'type "-10.0.0.1"'),
        ("title:coal mine", "no field 'title', so title:coal is read as the text 'title coal'"),
        ("subject:(coal OR gas)", "no field 'subject', so subject: is read as the text 'subject'"),
        ('Subject:"coal mine" gas', "no field 'Subject'"),
        ("date>=1993-04-20 gas", "no field 'date'"),
        ("user.id:7..9 gas", "no field 'user.id'"),
        ("gas -from:ann", "no field 'from'"),
        ("标题：索引 gas", "no field '标题'"),
        ("coal - gas", "'-' holds no word"),
    ],
)
def test_a_query_that_may_be_misread_gets_one_line(index, query, note):
    done = search(index, query)
    assert done.returncode == 0 and note in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("word", ["http://host/a", "08:30", "std::vector", 'user="jo ann"'])
def test_a_colon_that_names_no_field_gets_no_line(index, word):
    assert search(index, f"gas {word}").stderr == ""


def test_without_positions_a_typed_word_needs_all_of_its_terms(tmp_path):
    index = built(tmp_path, DOCUMENTS)
    for query, expected in (("10.0.0.2", ["ip2"]), ("倒排索引", ["zh"]), ("coal-gas", ["gas"])):
        assert found(index, query) == expected
        assert search(index, query).stderr.count("no positions") == 1


@pytest.mark.parametrize(
    "query", ["the -coal", "-coal the", "(the) AND gas", "(the of) NOT coal", "file OR (the -coal)"]
)
def test_a_stop_word_whose_loss_widens_the_query_is_named(tmp_path, query):
    index = built(tmp_path, DOCUMENTS)
    assert "the stop word 'the' is ignored" in search(index, query).stderr
    assert search(index, "the gas -file").stderr == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("piece", "answer"), [("'z ", "1"), ("x(", "nested"), ("()", "1"), ("[x", "nested"), ("!", "1")]
)
def test_a_very_long_query_is_answered(index, piece, answer):
    """Reading the rest anew for each piece would take many minutes."""
    program = "import invindex, sys; print(invindex.open(sys.argv[1]).count(sys.stdin.read()))"
    query = f"gas z{piece * 60_000}y".encode()
    done = run(sys.executable, "-c", program, index, stdin=query, cwd=ROOT, check=False)
    assert answer in (done.stdout or done.stderr.splitlines()[-1])


@pytest.mark.parametrize("shape", ["x OR gas AND +gas x ({}) -z", "x OR gas AND +({}) +gas x -z"])
def test_the_deepest_query_that_is_allowed_is_answered(index, shape):
    query = "gas"
    for _ in range(100):
        query = shape.format(query)
    assert set(found(index, "--top=0", query)) == set(found(index, "--top=0", "x OR gas -z"))
    assert "nested more than 100" in search(index, f"({query})").stderr


def test_the_ids_of_queries(index, tmp_path):
    write(tmp_path, {"quoted": '"q1"\t"gas"\n', "twice": 'q1\tgas\n{"_id": "q1", "text": "a"}'})
    assert search(index, "--queries", tmp_path / "quoted").stdout.startswith("q1 Q0 gas 1 ")
    done = search(index, "--queries", tmp_path / "twice")
    assert "line 2: an earlier query has the id 'q1'" in error_line(done) and not done.stdout


def test_a_phrase_says_which_of_its_words_a_named_list_removed(tmp_path):
    index = built(tmp_path, DOCUMENTS, "--positions", "--stopwords", ROOT / "stopwords.txt")
    done = search(index, '"not found"')
    assert "leaves out 'not'" in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("pattern", "query"),
    [
        (r"^\d+", "get AND 404"),
        (r"^\s*\d+", "404"),
        (r"^\S+ ", '"get 404"'),
        (r"^\S+ ", '"1700000001 GET 404"'),
        (r"^.{11}", "40*"),
        (r"\w+$", "get AND 404"),
        (r"(?<!GET )\b\d+", "get AND 404"),
        (r"^\d+|'", "he's AND 404"),
    ],
)
def test_delete_does_not_take_a_word_of_the_query_for_a_whole_line(tmp_path, pattern, query):
    log = "1700000001 GET 404 he's gone\n1700000002 GET 200 he's here\n"
    index = built(tmp_path, {"log": log}, "--input=lines", "--positions", "--delete", pattern)
    done = search(index, "--snippets", query)
    assert re.fullmatch(r"log:1\t.*\[404\].*\n", done.stdout) and not done.stderr


TIMES = [
    "2025-06-09T08:30:00Z disk full",
    "2025-06-09 08:30:00,125 disk full",
    "[2025-06-19T08:31:00.125Z] at=2025-06-10T18:30:00+02:00",
    "20250609T083000Z",
    "2024/07/01T18:30:00 every T08:30",
]


@pytest.mark.parametrize("options", [[], ["--keep-case", "--stem"]])
def test_dates_and_times_are_found_as_grep_finds_them(tmp_path, options):
    log = {"log": "\n".join(TIMES)}
    queries = "2025-06-09 2025-06-09T 06-19 2025-06-10 2025-06-09T08:30 2025-06-09T08:30:00 08:30"
    queries += " 08:30:00 08:30:00Z T08:30 18:30:00 08:31:00.125 08:3* 20250609 20250609T083000"
    with invindex.open(built(tmp_path, log, "--input=lines", "--positions", *options)) as index:
        for query in [*queries.split(), "2025-06-08", "09:30", "2024/07/01"]:
            hits = index.search(query, snippets=True)
            lines = [line for line in TIMES if query.rstrip("*") in line]
            assert sorted(hit.snippet for hit in hits) == sorted(lines), query


def test_a_prefix_that_is_longer_than_a_stem(tmp_path):
    index = built(tmp_path, {"a": "navigation"}, "--stem")
    assert "try navig*" in search(index, "navigati*").stderr
    assert found(index, "navig*") == found(index, "navigation*") == ["a"]


def test_a_snippet_shows_the_phrase(index):
    snippet = search(index, "--snippets", '"coal mine"').stdout.split("\t")[2]
    assert snippet == "They closed the [coal] [mine].\n"
    assert search(index, "--snippets", "ปลา").stdout.endswith("\tแมวกิน[ปลา]ทุกวัน\n")


@pytest.mark.parametrize("forget_list", [False, True])
def test_the_advice_to_add_positions_can_be_pasted(tmp_path, forget_list):
    files = {"in put/log": "red foxes run\nfoxes red\nhen", "stop": "hen"}
    options = ["--input=lines", "--stem", "--stopwords=stop", "--reducers=2"]
    LOCAL.launch(*options, "in put", "my out", cwd=write(tmp_path, files))
    if forget_list:
        (tmp_path / "stop").unlink()
    advice = error_line(search("my out", '"red fox"', cwd=tmp_path)).partition("with them: ")[2]
    shell(advice, cwd=tmp_path)
    assert found("my out", '"red fox"', cwd=tmp_path) == ["log:1"]
    assert found("my out", '"hen"', cwd=tmp_path) == []


@pytest.mark.parametrize("options", [[], ["--positions"]])
def test_questions_in_chinese(tmp_path, options):
    index = built(tmp_path, DOCUMENTS, *options)
    queries = write(tmp_path, {"q": '{"_id": "q1", "text": "如何用倒排索引搜索"}'}) / "q"
    assert search(index, "--queries", queries).stdout.split()[:3] == ["q1", "Q0", "zh"]
    assert found(index, "--plain", '如何用(倒排索引"搜索 AND') == ["zh"]


@pytest.mark.slow
def test_ties_keep_their_order_in_an_evaluation(tmp_path):
    import ir_measures  # Only the whole tier installs it.

    index = built(tmp_path, {f"d{n:02}": "coal" for n in range(30)})
    text = search(index, "--queries", write(tmp_path, {"q": "1\tcoal"}) / "q").stdout
    assert text.count("\n") == 30
    for rank in (1, 2, 30):
        judged, measure = {"1": {f"d{rank - 1:02}": 1}}, ir_measures.RR
        scores = ir_measures.calc_aggregate([measure], judged, ir_measures.read_trec_run(text))
        assert scores[measure] == pytest.approx(1 / rank)


def test_without_snowball_the_error_has_the_pip_command(tmp_path):
    bare = [sys.executable, "-S"]
    launch = [*bare, ROOT / "invindex/__main__.py", "--local", "--stemmer=german", "in", "out"]
    assert "-m pip install snowballstemmer" in error_line(run(*launch, cwd=tmp_path, check=False))
    index = built(tmp_path, {"a": "Häuser"}, "--stemmer=german")
    assert "pip install" in error_line(run(*bare, ROOT / "search.py", index, "haus", check=False))
    description = index / ".invindex/index.json"
    description.write_text(
        json.dumps({**json.loads(description.read_text()), "stemmer_version": "1"})
    )
    assert "stemmed by snowballstemmer 1," in search(index, "haus").stderr


def test_hits_in_real_logs_equal_a_scan(corpus, out):
    source = corpus("logs") / "input"
    LOCAL.launch("--input=lines", "--positions", source, out)
    lines = {
        f"{path.name}:{number}": line
        for path in source.iterdir()
        for number, line in enumerate(path.read_text().splitlines(), 1)
    }
    spaced = {
        name: f" {' '.join(re.findall('[a-z0-9]+', line.lower()))} " for name, line in lines.items()
    }

    def scan(query):
        words = f" {' '.join(re.findall('[a-z0-9]+', query.lower()))} "
        return {name for name, line in spaced.items() if words in line}

    text, choose = "\n".join(lines.values()), random.Random(1)
    kinds = [
        r"\d+\.\d+\.\d+\.\d+",
        r"blk_-?\d+",
        r"(?<= )(?:/[\w.-]+){2,}",
        r"[a-z]+ [a-z]+ [a-z]+",
    ]
    atoms = [
        one for kind in kinds for one in choose.sample(sorted(set(re.findall(kind, text))), 25)
    ]
    atoms = [f'"{atom}"' if " " in atom else atom for atom in atoms]
    with invindex.open(out) as index:
        for atom in atoms:
            other = choose.choice(["PacketResponder", "INFO", *atoms[:9]])
            for query, expected in {
                atom: scan(atom),
                f"{other} AND {atom}": scan(other) & scan(atom),
                f"{other} NOT {atom}": scan(other) - scan(atom),
            }.items():
                assert {hit.doc for hit in index.search(query, top=0)} == expected, query
