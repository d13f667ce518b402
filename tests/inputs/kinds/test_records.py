"""Inputs in which a line or a row is a document."""

import json
import re
from collections import defaultdict
from unittest import mock

import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from support import LOCAL, built, error_line, index_text, pipe, refusal, shell, write

from invindex.inputs.documents import Source
from invindex.inputs.kinds.jsonl import Number, RecordReader
from invindex.inputs.report import Report
from invindex.settings import Settings

DOCUMENTS = {"1": "red, fox", "2": "blue hen", "3": "red"}
RECORDS = [{"id": name, "text": text} for name, text in DOCUMENTS.items()]
NAMED = ["--id-field=id", "--text-field=body"]


@pytest.mark.parametrize(
    ("text", "options", "counter"),
    [
        ("1\tred, fox\n2\tblue\then\n3\tred", ["--input=tsv"], None),
        ('"1"\t"red, fox"\r\n\r\n\t\r\n 2 \tblue\n3\tred\t\n2\then', ["--input=tsv"], None),
        ('1\t"red, fox\n2\tblue hen\n3\tred', ["--input=tsv"], None),
        ('1\t"red, fox\nmore"\t7\n2\tblue hen\n3\tred', ["--input=tsv"], "BAD_RECORDS"),
        ('\ufeff1,"red,\r\nfox"\r\n2, "blue ""hen"""\r\n,\r\n3,red', ["--input=csv"], None),
        ("1;red, fox\n2;blue hen\n3;red", ["--input=csv", "--delimiter=;"], None),
        ("x, Body ,ID\n9,red fox,1\n9,blue hen,2\n9,red,3", ["--input=csv", *NAMED], None),
        (
            "Report,\n\nid,body\n1,red fox\n2,blue hen\nid,body\n3,red",
            ["--input=csv", "--header"],
            "TITLE_ROWS",
        ),
        (
            "id,body\n1,red fox\n2,blue hen\n4,un,quoted\n3,red",
            ["--input=csv", *NAMED],
            "BAD_RECORDS",
        ),
        (
            "red|x|1|fox\nblue|x|2|hen\nred|x|3|",
            ["--input=csv", "--delimiter=|", "--id-field=3", "--text-field=1", "--text-field=4"],
            None,
        ),
        (
            '{"id":1,"text":"red\\u0000fox"}\n\n'
            '{"ID":"2","contents":"blue\\nhen"}\n{"id":3,"text":["red"]}',
            ["--input=jsonl"],
            None,
        ),
        (
            '{"id":1,"text":"red fox"}\n{"id":2,"text":"blue hen"}\n'
            '{"id":3,"text":"red"}\n{"id":4,',
            ["--input=jsonl"],
            "BAD_RECORDS",
        ),
        (
            '{"id":1,"t":"red","u":"fox"}\n{"id":2,"t":"blue hen"}\n{"id":3,"u":"red"}',
            ["--input=jsonl", "--text-field=t", "--text-field=u"],
            "MISSING_FIELDS",
        ),
        (
            '1,"red\\nfox"\n2,blue\\then,\\N\n3,"red\\0\\\\",\\N',
            ["--input=csv", "--backslash-escapes"],
            None,
        ),
        (
            '1\t"red\\r\\nfox\t\\N\n2\tblue\\\n\\\then\n"3"\tred\\\\\n\\N\tlost',
            ["--input=tsv", "--backslash-escapes", "--text-field=2"],
            "BAD_RECORDS",
        ),
        (",text\n1,red fox\n2,blue hen\n3,red", ["--input=csv", "--header"], None),
        ('1,"\\"red\\", fox"\n2,blue hen\n3,red', ["--input=csv", "--backslash-escapes"], None),
        (
            '{"_id": "1", "title": "Red", "text": "fox"}\n{"_id": "2", "text": "blue hen"}\n'
            '{"_id": "3", "title": "red", "text": ""}',
            ["--input=jsonl"],
            None,
        ),
        (
            '{"_id": {"$oid": "1"}, "text": "red fox"}\n'
            '{"_id": {"$numberLong": "2"}, "title": "blue hen", "text": null}\n'
            '{"_id": 3, "title": "red", "year": 1999}',
            ["--input=jsonl"],
            None,
        ),
        *((json.dumps(RECORDS, indent=indent), ["--input=jsonl"], None) for indent in (None, 0, 2)),
        ("\n".join(json.dumps(one, indent=2) for one in RECORDS), ["--input=jsonl"], None),
        (
            "\n".join(json.dumps(pair) for pair in DOCUMENTS.items()),
            ["--input=jsonl", "--id-field=1", "--text-field=2"],
            None,
        ),
        (
            "\n".join(json.dumps({"a": {"n": n, "b": [{"c": t}]}}) for n, t in DOCUMENTS.items()),
            ["--input=jsonl", "--id-field=a.n", "--text-field=a.b.c"],
            None,
        ),
    ],
)
def test_tables_as_people_save_them(tmp_path, text, options, counter):
    done = pipe(write(tmp_path, {"table": text, "empty": ""}), *options)
    assert done.stdout == reference.frequencies(DOCUMENTS)
    assert f"{counter}: table, line " in done.stderr if counter else done.stderr == ""


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("1,red\n2,fox", ["--input=tsv"], "it has ',', so see --delimiter"),
        ("1;red, fox\n2;hen, cat", ["--input=csv"], "most ids hold ';'"),
        ("id;body\n1;red", ["--input=csv", *NAMED], "it has ';'"),
        ("id,text\n1,red", ["--input=csv", *NAMED], "no header names 'id', 'body'"),
        ("id,body\n1,red", ["--input=csv"], "add --header"),
        ("body,id\nred,1", ["--input=csv", "--header"], "give --id-field"),
        ('1,red\n2,"open\n3,fox\n', ["--input=csv"], "line 2: a quote is not closed"),
        ('{"id": 1, "title": "red", "body": "fox"}', ["--input=jsonl"], "see --text-field"),
        ('[\n{"id": 1, "text": "red"},\n', ["--input=jsonl"], "never closed"),
        ('{"key": 1, "text": "red"}', ["--input=jsonl", "--id-field=no"], "see --id-field"),
        (json.dumps({"data": RECORDS}), ["--input=jsonl"], "jq -c '.data[]'"),
        (f"{json.dumps({'page': RECORDS})}\n" * 2, ["--input=jsonl"], "jq -c '.page[]'"),
        (json.dumps({"a": {"b c": [{"x": "y"}]}}, indent=1), ["--input=jsonl"], '.a."b c"[]'),
        (json.dumps({"data": RECORDS}), ["--input=jsonl", "--text-field=text"], "'.data[]'"),
        pytest.param(
            '{"id": 1, "a": ' + "[" * 900 + "]" * 900 + "}",
            ["--input=jsonl", "--text-field=a.b"],
            "1 of 1 records are bad (line 1: ",
            id="deep",
        ),
        ("id;text\n1;coal, gas", ["--input=csv", "--header"], "it has ';'"),
        ('"CITING","CITED"\n38,95\n38,13', ["--input=csv", "--id-field=2"], "add --header"),
        ('1,"say \\"red\\" now"\n2,fox', ["--input=csv"], "--backslash-escapes"),
        ('1\t"red,\nfox, hen\ncat"', ["--input=tsv"], "for quoted line breaks"),
        ("Call log\nfrom to\n", ["--preset=calls"], "no line is a call"),
        ("1\tred", ["--input=tsv", "--doc-pattern=(x)"], "finds no name in '1'"),
    ],
)
def test_a_misread_table_is_an_error_with_its_cause(tmp_path, text, options, cause):
    message = error_line(pipe(write(tmp_path, {"table": text}), *options, check=False))
    assert message.startswith("mapper.py: table: ") and cause in message


@pytest.mark.parametrize("kind", ["csv", "tsv"])
def test_an_escaped_backslash_escapes_nothing(tmp_path, kind):
    write(tmp_path, {"t": r"1,C:\\new\\\nline"})
    done = pipe(tmp_path, f"--input={kind}", "--delimiter=,", "--backslash-escapes")
    assert done.stdout == reference.frequencies({"1": "C new line"})


def test_a_first_row_that_may_be_a_header_is_shown(engine, tmp_path):
    source = write(tmp_path / "in", {"t.csv": "name,body\nalice,coal\nbob,\\N"})
    said = engine.launch("--input=csv", source, tmp_path / "unsure").stderr
    assert "add --header)\n  t.csv, line 1: the id is 'name'\n" in said
    assert "--backslash-escapes" in said
    for option in ("--header", "--no-header"):
        assert pipe(source, "--input=csv", "--backslash-escapes", option).stderr == ""


def test_a_line_of_a_log_may_hold_a_list_of_objects(tmp_path):
    write(tmp_path, {"log": '{"msg": "red", "spans": [{"id": 7}]}\n{"msg": "fox"}'})
    expected = reference.frequencies({"log:1": "red 7", "log:2": "fox"})
    assert pipe(tmp_path, "--input=jsonl").stdout == expected
    write(tmp_path, {"log": '{"msg": "red", "spans": [{"id": 7}]}'})
    done = pipe(tmp_path, "--input=jsonl")
    assert done.stdout == reference.frequencies({"log:1": "red 7"}) and ".spans[]" in done.stderr


def test_a_long_quoted_field_is_one_document(tmp_path):
    write(tmp_path, {"t": '1,"' + "red fox\n" * 25_000 + '"\n'})
    assert (
        pipe(tmp_path, "--input=csv").stdout
        == "fox\t<1,25000>;<total,25000>.\nred\t<1,25000>;<total,25000>.\n"
    )


def test_records_with_one_id_are_one_document(engine, tmp_path, out):
    source = write(
        tmp_path / "in", {"a": "1\tred\n2\tfox\n1\tred\nbroken\n", "b": "1\thas\n3\tthe\n"}
    )
    done = engine.launch("--input=tsv", "--reducers=2", source, out)
    assert sorted(index_text(out).splitlines()) == [
        "fox\t<2,1>;<total,1>.",
        "red\t<1,2>;<total,2>.",
    ]
    assert "Indexed 3 documents" in done.stderr
    assert "REPEATED_IDS=1" in done.stderr
    assert "BAD_RECORDS=1" in done.stderr and "  a, line 4: " in done.stderr


def test_positions_go_on_after_a_gap_in_a_later_record(tmp_path):
    lines = pipe(
        write(tmp_path, {"t": "1\tx fox\n2\tfox\n1\tfox"}), "--input=tsv", "--positions"
    ).stdout
    postings = json.loads(lines.splitlines()[0])["postings"]
    assert [posting["positions"] for posting in postings] == [[1, 102], [0]]


def test_positions_of_one_id_from_two_mappers_are_refused(tmp_path, out):
    rows = "".join(f"{number}\t{'word ' * 40}\n" for number in range(6000))
    source = write(tmp_path / "in", {"a": rows, "b": rows})
    message = LOCAL.refusal("--input=tsv", "--positions", "-Dmapreduce.job.maps=2", source, out)
    assert "keep the records of an id in one file" in message


def test_files_grouped_by_a_pattern_share_one_mapper_for_positions(tmp_path, out):
    source = write(
        tmp_path / "in", {f"{n}-{who}": "fox " + "the " * 200_000 for n, who in enumerate("abab")}
    )
    LOCAL.launch("--doc-pattern=-(.)", "--positions", "-Dmapreduce.job.maps=3", source, out)
    fox = json.loads(index_text(out).splitlines()[0])
    assert [posting["positions"] for posting in fox["postings"]] == [[0, 200_101]] * 2


CALLS = "5550199 120\n5550101 120\n5550142 10000\n5550101 120\n"
CALL_INDEX = "10000\t5550142|\n120\t5550101|5550101|5550199|\n"


@pytest.mark.parametrize(
    "text",
    [
        CALLS,
        *(CALLS.replace(" ", separator) for separator in ("\t", ",", ";", " , ", "   ")),
        "\ufeff" + CALLS.replace("\n", "\r\n\r\n"),
        CALLS.replace("\n", " 2024-01-05 35s\n"),
    ],
)
def test_calls_however_they_are_separated(tmp_path, text):
    done = pipe(write(tmp_path, {"log": text}), "--preset=calls", reducer=["--preset=calls"])
    assert (done.stdout, done.stderr) == (CALL_INDEX, "")


def test_what_is_not_a_call_is_counted_and_located(engine, tmp_path, out):
    junk = "Calls of 2024\ncaller,callee\n5550101\n5550101,,35\n5550101 120x\n"
    done = engine.launch("--preset=calls", write(tmp_path / "in", {"log": junk + CALLS}), out)
    assert index_text(out) == CALL_INDEX
    assert "LINESKIP=5" in done.stderr and "  log, line 2: " in done.stderr


def test_no_call_at_all_is_an_error(tmp_path, out):
    source = write(tmp_path / "in", {"log": "\n"})
    assert "no call" in LOCAL.refusal("--preset=calls", source, out)
    assert "no call" in error_line(pipe(source, "--preset=calls", check=False))


def test_files_of_one_document_are_numbered_in_the_order_of_their_names(engine, tmp_path, out):
    source = write(tmp_path / "in", {f"book-{n}.txt": f"w{n}" for n in range(1, 7)})
    engine.launch("--positions", "--doc-pattern=(.*)-", source, out)
    positions = [
        json.loads(line)["postings"][0]["positions"] for line in index_text(out).splitlines()
    ]
    assert positions == [[101 * n] for n in range(6)]


def test_a_record_whose_id_is_id(tmp_path):
    write(tmp_path, {"t": "state,text\nHI,surf\nID,potatoes"})
    expected = reference.frequencies({"HI": "surf", "ID": "potatoes"})
    assert pipe(tmp_path, "--input=csv", "--id-field=state").stdout == expected
    write(tmp_path, {"t": "ID,potatoes\nHI,surf"})
    assert "--no-header" in error_line(pipe(tmp_path, "--input=csv", check=False))
    assert pipe(tmp_path, "--input=csv", "--no-header").stdout == expected


@pytest.mark.parametrize("bad", [range(0, 1000), range(2000, 3000), range(500, 3000)])
@pytest.mark.once_on_hadoop
def test_no_verdict_or_line_number_depends_on_the_split(engine, tmp_path, bad):
    rows = [f"{n}{' ' if n in bad else chr(9)}{'word ' * 250}\r\n" for n in range(3000)]
    source = write(tmp_path / "in", {"t": "".join(rows)})
    said = []
    for maps in (1, 3):
        done = engine.launch(
            "--input=tsv", f"-Dmapreduce.job.maps={maps}", source, tmp_path / str(maps), check=False
        )
        assert done.returncode == (len(bad) > 1500)
        said.append(re.findall(r"line \d+|BAD_RECORDS=\d+|\d+ of \d+", done.stderr))
    assert said[0] == said[1] and f"line {bad[0] + 1}" in said[0]


def test_json_log_lines_are_named_by_line_in_any_split(engine, tmp_path, out):
    lines = [
        json.dumps({"level": "info", "at": {"msg": f"w{n} " + "x " * 500}}) for n in range(3000)
    ]
    source = write(tmp_path / "in", {"log": "\n".join(lines)})
    done = engine.launch("--input=jsonl", "-Dmapreduce.job.maps=3", source, out)
    assert "\nw2999\t<log:3000,1>;" in index_text(out) and "\nw0\t<log:1,1>;" in index_text(out)
    assert "NAMED_BY_LINE=3000" in done.stderr


def test_a_large_array_that_spans_lines_is_not_split(engine, tmp_path, out):
    records = [{"id": n, "text": "x " * 500} for n in range(3000)]
    source = write(tmp_path / "in", {"all.json": json.dumps(records, indent=1)})
    done = engine.launch("--input=jsonl", "-Dmapreduce.job.maps=3", source, out)
    assert "Indexed 3,000 documents" in done.stderr and "BAD_RECORDS" not in done.stderr


def test_the_summary_names_text_that_is_left_out_and_the_options_that_fit(tmp_path):
    record = '{"id": 1, "text": "red", "abstract": "fox", "year": 1999}'
    source = write(tmp_path / "in", {"corpus.jsonl": record})
    said = LOCAL.launch("--input=jsonl", source, tmp_path / "records").stderr
    assert "'abstract' is not indexed" in said and "year" not in said
    said = LOCAL.launch(write(source, {"a.html": "<p>"}), source.parent / "files").stderr
    assert "Indexed 2 documents" in said and "--input jsonl" in said and "--strip-html" in said


def test_a_line_named_by_its_offset(tmp_path):
    write(tmp_path, {"a": "\ufeffcafé\r\n\r\nred\rfox\nhen"})
    done = pipe(tmp_path, "--input=lines", "--line-id={file}@{offset}")
    expected = {"a@0": "café", "a@12": "red", "a@16": "fox", "a@20": "hen"}
    assert done.stdout == reference.frequencies(expected)


@pytest.mark.parametrize(
    "template",
    ["{file}{line}", "{file}{line}.", "{file:.3}:{line}", "{file}1{line}", "{file}:{line}"],
)
@pytest.mark.parametrize("options", [[], ["--positions", "--layout=frequencies"]])
def test_lines_that_get_one_name_are_one_document(tmp_path, out, template, options):
    files = {"doc1": "cat\n" * 12, "doc11": "cat\n"}
    documents = defaultdict(str)
    for file, text in files.items():
        for number, line in enumerate(text.splitlines(True), 1):
            documents[template.format(file=file, line=number)] += line
    source = write(tmp_path / "in", files)
    said = LOCAL.launch("--input=lines", "--line-id", template, *options, source, out).stderr
    assert index_text(out) == reference.frequencies(documents)
    assert f"Indexed {len(documents)} documents" in said


def test_an_encoding_with_a_state_is_not_split(tmp_path, out):
    source = write(tmp_path / "in", {"a": ("한글\n" * 400_000).encode("iso2022_kr")})
    LOCAL.launch("--encoding=iso2022_kr", "--layout=counts", "-Dmapreduce.job.maps=2", source, out)
    assert index_text(out) == "글\t400000\n한\t400000\n한글\t400000\n"


@given(
    st.lists(
        st.dictionaries(
            st.sampled_from(["id", "_ID", "title", "Text", "text", "contents", "a", "a.b"]),
            st.sampled_from(["x", "y\r\0", "", None, Number("7"), ["z"], {"b": "w"}]),
        ),
        max_size=4,
    ),
    st.sampled_from([None, "a", "a.b"]),
    st.sampled_from([(), ("text",), ("a.b", "title")]),
)
@settings(max_examples=1000)
def test_the_shortcut_for_plain_json_records_changes_nothing(values, id_field, text_field):
    def read():
        notes = []
        chosen = Settings(id_field=id_field, text_field=text_field)
        reader = RecordReader(Source("a", []), chosen, Report(notes.append))
        return [reader.records(line, value) for line, value in enumerate(values, 1)], notes

    with mock.patch.object(RecordReader, "plain_record", return_value=None):
        expected = read()
    assert read() == expected


@pytest.mark.parametrize("last_id", ["last", "7"])
def test_a_large_file_is_shared_among_mappers_under_positions(engine, tmp_path, out, last_id):
    rows = [f"{n}\t{'-' * 1000} red w{n % 50}\n" for n in range(2500)] + [f"{last_id}\tred"]
    source = write(tmp_path / "in", {"rows": "".join(rows)})
    options = ["--positions", "--input=tsv", "--reducers=2", "-Dmapreduce.job.maps=2"]
    said = engine.launch(*options, source, out).stderr
    assert ("starting again" in said) == (last_id == "7")
    expected = {f"w{n}": {str(m): [1] for m in range(n, 2500, 50)} for n in range(50)}
    expected["red"] = {str(n): [0] for n in range(2500)}
    expected["red"][last_id] = [0, 102] if last_id == "7" else [0]
    lines = map(json.loads, index_text(out).splitlines())
    found = {one["term"]: {p["doc"]: p["positions"] for p in one["postings"]} for one in lines}
    assert found == expected


def test_overlapping_positions_are_noticed_in_a_pipe():
    mapping = "echo '7\tred' | ./mapper.py --input=tsv --positions"
    done = shell(f"({mapping}; {mapping}) | sort | ./reducer.py --layout=jsonl", check=False)
    assert "would overlap" in error_line(done)


def test_json_with_another_usual_id_or_with_lists_of_lists(tmp_path):
    records = [
        {"docid": "d1", "title": "red", "body": "fox"},
        {"doc_id": "d2", "text": [["deep coal"], ["gas"]]},
        {"pid": "p1", "passage": "hen", "docid": "d1"},
        {"id": "3", "docid": "d1", "text": "cat"},
        {"pid": 77, "message": "full"},
    ]
    index = built(tmp_path, {"f": "\n".join(map(json.dumps, records))}, "--input=jsonl")
    expected = {"d1": "red fox", "d2": "deep coal gas", "p1": "hen", "3": "cat", "f:5": "77 full"}
    assert index_text(index) == reference.frequencies(expected)


@pytest.mark.parametrize("end", ["", "\n"])
def test_a_csv_that_ends_inside_a_quote(tmp_path, end):
    files = {"f": f'1,red\n2,hen\n3,cat\n4,"fox{end}'}
    assert "line 4: a quote is not closed" in refusal(tmp_path, files, "--input=csv")
