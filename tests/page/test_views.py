"""What each view holds. Expected values come from the records, or from the command."""

import json
import math
import os
import shutil

import pytest
import reference
from serving import serving
from support import LOCAL, ROOT, built, found, search, shell, write

from invindex.page.frame import SYNTAX

NAMES = "ol/li/p[@class='about']/bdi"
TEXT = "div[@class='text']"


def said_by_command(*arguments):
    lines = search(*arguments).stderr.splitlines()
    return [line[len("search: ") :] for line in lines if line.startswith("search: ")]


def as_number(text):
    return int(text.replace(",", ""))


def counts_of(records):
    return reference.counts({name: record["text"] for name, record in records.items()}, set())


def test_the_index_at_a_glance(served, index, records):
    page = served.get()
    counts = counts_of(records)
    sizes = [len(records), len(counts), sum(map(len, counts.values()))]
    assert page.texts("dl[@class='sizes']//dd") == [f"{size:,}" for size in sizes]
    assert page.rows()[:2] == [["coal", "7,875", "125"], ["mine", "125", "125"]]
    source, options, skipped, *_ = page.texts("dl[@class='build']//dd")
    assert source == str(index.parent / "in")
    assert {"--input=jsonl", "--field=year", "--store", "--positions"} <= set(options.split())
    assert skipped == "BAD_RECORDS 1 (records with no usable id or text)"


def ticks(plot, kind):
    """Where each label of an axis stands. Those of the upright axis have the class "left"."""
    labels = [text for text in plot.findall("text") if text.get("class") == kind]
    if kind:
        return {text.text: float(text.get("y")) - 4 for text in labels}
    return {text.text: float(text.get("x")) for text in labels}


def test_the_zipf_plot_can_be_read_off_its_axes(served, records):
    plot, _ = served.get().elements("svg")
    assert {"Rank of the term", "Occurrences"} <= set(plot.itertext())
    across = ticks(plot, None)
    up = ticks(plot, "left")
    totals = sorted((sum(tfs.values()) for tfs in counts_of(records).values()), reverse=True)
    read = {}
    for point in plot.find("polyline[@class='curve']").get("points").split():
        x, y = map(float, point.split(","))
        rank = 10 ** ((x - across["1"]) / (across["10"] - across["1"]))
        read[round(rank)] = 1000 ** ((y - up["1"]) / (up["1k"] - up["1"]))
    assert {1, 2, len(totals)} <= read.keys()
    for rank, total in read.items():
        assert math.isclose(total, totals[rank - 1], rel_tol=0.01)


def test_the_law_lies_on_a_text_that_obeys_it(tmp_path):
    text = " ".join(f"the w{rank} " * (2520 // rank) for rank in range(1, 11))
    stop_list = write(tmp_path, {"stop": "the\nof\n"}) / "stop"
    with serving(built(tmp_path, {"a": text}, "--stopwords", stop_list)) as served:
        page = served.get()
    (law,) = page.elements("polyline[@class='law']")
    first, *_, last = page.elements("polyline[@class='curve']")[0].get("points").split()
    assert law.get("points").split() == [first, last]
    assert page.texts("dl[@class='build']//dd")[2:] == ["2 are left out", "nothing"]


def test_the_sizes_of_the_parts_can_be_read_off_their_axis(served, index):
    page = served.get()
    _, plot = page.elements("svg")
    assert {"Part", "Size in kB"} <= set(plot.itertext())
    up = ticks(plot, "left")
    highest = max(up, key=float)
    bytes_for_each_unit = 1000 * float(highest) / (up["0"] - up[highest])
    sizes = [part.stat().st_size for part in sorted(index.glob("part-*"))]
    heights = [float(bar.get("height")) for bar in plot.findall("rect")]
    assert heights == pytest.approx([size / bytes_for_each_unit for size in sizes], abs=0.2)
    assert f"is {3 * max(sizes) / sum(sizes):.2f} times the mean" in page.texts("figcaption")[1]


@pytest.mark.parametrize("sort", ["", "year", "title:desc"])
def test_the_pages_of_results_are_those_of_the_command(served, index, sort):
    page = served.get(q="coal", sort=sort, top=50)
    assert page.texts("h1")[0].startswith("125 hits in ")
    assert f'value="{sort}" selected' in page.body
    names = page.texts(NAMES)
    while "Next" in page.links():
        before = page.texts(NAMES)
        page = served.follow(page.links()["Next"])
        assert served.follow(page.links()["Previous"]).texts(NAMES) == before
        names += page.texts(NAMES)
    assert page.texts("nav/span") == ["Page 3 of 3"]
    assert names == found(index, "coal", "--top=0", *([f"--sort={sort}"] if sort else []))
    assert served.get(q="coal", page=14).said() == ["the results end on page 13"]


def test_a_result_has_its_title_its_fields_and_its_marks(served):
    page = served.get(q="mine year:1999")
    assert page.texts("h2") == ["Pit 1"] and page.texts("li//dd") == ["1999"]
    assert page.texts("p[@class='snippet']") == ["coal coal mine"]
    assert page.texts("mark") == ["mine"]
    assert served.get(q="snow").texts("h2") == ["whale"]


@pytest.mark.parametrize(
    ("query", "marks"),
    [
        ("whale -coal", ["whale", "whale"]),
        ('"white whale"', ["white", "whale"]),
        ("whi*", ["white", "white"]),
        ("doc:whale", []),
        ("倒排索引", ["倒排索引"]),
        ("الفهرس", ["الفهرس"]),
    ],
)
def test_a_result_opens_its_text_with_the_matches_marked(served, records, query, marks):
    (link,) = served.get(q=query).elements("h2/a")
    page = served.follow(link.get("href"))
    assert page.texts(TEXT)[0] in [record["text"] for record in records.values()]
    assert page.texts("mark") == marks


def test_a_term_opens_its_postings(served, records):
    page = served.follow(served.get().links()["coal"])
    assert page.texts("p[@class='about']") == ["7,875 occurrences in 125 documents"]
    rows = page.rows() + served.follow(page.links()["Next"]).rows()
    assert rows == [[name, str(tf)] for name, tf in sorted(counts_of(records)["coal"].items())]
    assert served.follow(page.links()["d002"]).texts("mark") == ["coal"] * 3
    page = served.follow(served.get(q="Snow").links()["snow 1"])
    assert page.rows() == [["whale", "1"]]
    assert served.get("term", term="gold").said() == ["the index has no term 'gold'"]


@pytest.mark.parametrize("query", ["whael", "coal not gas", "c++ coal", "gold", "author:ann coal"])
def test_notes_and_suggestions_are_in_the_commands_words(served, index, query):
    assert served.get(q=query).said() == said_by_command(index, query) != []


@pytest.mark.parametrize(
    ("query", "at"), [("coal AND (mine", "("), ("索引 AND", " "), ("a && b", "&")]
)
def test_a_malformed_query_is_explained_and_kept(served, index, query, at):
    page = served.get(q=query)
    (error,) = page.elements("p[@class='error']")
    assert page.status == 400 and [error.text] == said_by_command(index, query)
    assert page.texts("mark") == [at] and page.elements("input")[0].get("value") == query


def test_each_example_of_the_syntax_is_a_query(tmp_path):
    mail = "Subject: shuttle\nDate: 2 Apr 1993 10:00 GMT\n\ncoal mine miners gas explosion"
    files = {"science/a": mail, "b": "Subject: x\n\ncoal"}
    with serving(built(tmp_path, files, "--input=mail", "--positions")) as served:
        assert served.get().texts("details//td/code") == list(SYNTAX)
        for example in SYNTAX:
            page = served.get(q=example)
            assert page.said() == [] and page.texts("h2"), example


def test_names_text_and_queries_stay_text(served, records):
    (markup,) = [name for name in records if "script" in name]
    results = served.get(q=f"trap '{markup[1:]}'")
    document = served.follow(results.elements("h2/a")[0].get("href"))
    assert document.texts("h1") == [f"t{markup}\\u202e"]
    assert document.texts(TEXT) == [f"trap {markup}\\x07"]
    assert document.texts("dd") == document.texts("p[@class='about']") == [markup]
    echoes = [served.get(q=markup), served.get(q="coal", sort=markup)]
    echoes += [served.get("term", term=markup), served.get("document", name=markup * 2)]
    assert echoes[0].elements("input")[0].get("value") == markup
    for page in [results, document, served.get("term", term="trap"), *echoes]:
        assert "&lt;" in page.body and "<img" not in page.body and "<script" not in page.body


def test_any_name_of_a_file_opens(tmp_path):
    names = ["a b+c&d=e#f?%41", "x\\..\\y", os.fsdecode(b"caf\xe9"), "tab\there"]
    files = {name: f"coal w{number}" for number, name in enumerate(names)}
    with serving(built(tmp_path, files, "--store")) as served:
        links = served.get(q="coal").elements("h2/a")
        texts = [served.follow(link.get("href")).texts(TEXT)[0] for link in links]
    assert sorted(texts) == list(files.values())


def test_a_long_text_opens_at_its_first_match(tmp_path):
    lines = [f"line {number} of the story\n" for number in range(4000)]
    lines[1500] = "the coal\n"
    lines[3000] = "more Coal\n"
    with serving(built(tmp_path, {"a": "".join(lines)}, "--store")) as served:
        first = served.follow(served.get(q="coal").links()["a"])
        assert first.texts("mark[@id='match']") == ["coal"]
        second = served.follow(first.links()["Next page with a match"])
        assert second.texts("mark") == ["Coal"]
        last = served.follow(second.links()["Next page with a match"])
        assert last.said() == ["the rest of the text has no match"]
        by_name = served.get("document", name="a", q="doc:a").links()["Next page with a match"]
        assert served.follow(by_name).said() == last.said()
        page = served.get("document", name="a")
        texts = page.texts(TEXT)
        while "Next" in page.links():
            page = served.follow(page.links()["Next"])
            texts += page.texts(TEXT)
        assert len(texts) > 5 and "".join(texts) == "".join(lines)
        assert served.get("document", name="a", page=99).said() == ["'a' has no page 99"]


def test_without_stored_text_the_advice_works_while_it_runs(tmp_path):
    with serving(built(tmp_path, {"a": "Red coal"})) as served:
        results = served.get(q="coal")
        assert results.texts("p[@class='snippet']") == ["Red coal"]
        assert not results.elements("select")
        (advice,) = served.follow(results.links()["a"]).said()
        shell(advice.partition("build it again: ")[2], cwd=os.getcwd())
        assert served.follow(results.links()["a"]).texts(TEXT) == ["Red coal"]


def test_several_indexes(tmp_path):
    for day in ("mon", "tue"):
        LOCAL.launch("--store", write(tmp_path / "in", {"a": f"coal {day}"}), tmp_path / "ix" / day)
    with serving("ix/*", cwd=tmp_path) as served:
        page = served.get()
        assert page.texts("main//summary") == ["ix/mon", "ix/tue"] and len(page.texts("rect")) == 2
        link = served.get(q="coal").links()["ix/tue:a"]
        assert served.follow(link).texts(TEXT) == ["coal tue"]
        lines = search("--json", "ix/*", "coal", cwd=tmp_path).stdout.splitlines()
        assert served.get("search", q="coal").json() == list(map(json.loads, lines))


def test_an_index_without_a_term(tmp_path):
    with serving(built(tmp_path, {"a": "..."})) as served:
        assert served.get().texts("dl[@class='sizes']//dd")[1:] == ["0", "0"]
        assert served.get(q="coal").said() == ["no document matches"]


@pytest.mark.parametrize("name", ["version-1/jsonl", "version-2/frequencies", "version-3/mail"])
def test_an_index_of_each_stored_version(tmp_path, name):
    with serving(shutil.copytree(ROOT / "tests/stored" / name, tmp_path / "index")) as served:
        page = served.get()
        term, total, df = page.rows()[0]
        postings = served.follow(page.links()[term])
        assert len(postings.rows()) == int(df)
        assert sum(as_number(count) for _, count in postings.rows()) == as_number(total)
        assert served.follow(postings.links()[postings.rows()[0][0]]).status == 200
        assert len(served.get(q=f'"{term}"').texts("h2")) == int(df)


def test_json_is_what_the_command_prints(served, index):
    for values in ({}, {"top": 3}, {"top": 1000, "sort": "year:desc"}):
        options = [f"--{name}={value}" for name, value in values.items()]
        lines = search("--json", *options, index, "coal trap 索引").stdout.splitlines()
        page = served.get("search", q="coal trap 索引", **values)
        assert page.json() == list(map(json.loads, lines))
        assert page.headers["Content-Type"] == "application/json"
    page = served.get("search", q="whael")
    assert page.json() == [] and "'whale'?" in json.loads(page.headers["Invindex-Notes"])[0]
    page = served.get("search", q="coal AND")
    assert page.status == 400 and [page.json()["error"]] == said_by_command(index, "coal AND")
    assert "not 'all'" in served.get("search", q="coal", all=1).json()["error"]
    assert "give a query" in served.get("search").json()["error"]
