"""--field and --store: what the tasks keep, and what becomes of those files."""

import json
import os
import re
import shutil
import stat

import pytest
from support import (
    LOCAL,
    ROOT,
    built,
    error_line,
    found,
    parts,
    peak_mb,
    search,
    shell,
    stored,
    stored_fields,
    write,
)

import invindex

FILES = {"a.txt": "The coal mine.\nSubject: gas\n", "b\udce9 \t.txt": "red \x1b[2Jfox\u2028hen"}


def store_file(index):
    return index / ".invindex/documents-00000.gz"


@pytest.mark.parametrize(
    "options",
    [[], ["--compress", "--reducers=2"], ["--posting={doc}:{norm}"], ["--reducer=cat"]],
    ids=["plain", "packed", "three passes", "own reducer"],
)
@pytest.mark.once_on_hadoop
def test_the_parts_stay_as_they_are(engine, tmp_path, out, options):
    source = write(tmp_path / "in", FILES)
    engine.launch(*options, "--store", "--field=subject=^Subject: (.*)", source, out)
    engine.launch(*options, source, tmp_path / "bare")
    assert parts(out) == parts(tmp_path / "bare")
    assert os.listdir(tmp_path / "bare/.invindex") == ["index.json"]
    assert sorted(os.listdir(out / ".invindex")) == ["documents-00000.gz", "index.json"]
    assert {line["doc"]: line["text"] for line in stored(out)} == FILES
    assert stored_fields(out)["a.txt"] == {"subject": ["gas"]}


@pytest.mark.parametrize(
    ("options", "text"),
    [
        (["--input=lines", "--line-id={line}", r"--field=year=\b(\d{4})\b"], "in 1993 1994\nnone"),
        (["--input=csv", "--field=year"], "id,text,Year\n1,a,1993\n2,b,\n"),
        (["--input=tsv", "--field=year=3"], "1\ta\t 1993\n2\tb\n"),
        (
            ["--input=jsonl", "--field=year=a.y"],
            '{"id":1,"text":"a","a":{"y":1993}}\n{"id":2,"text":"b"}',
        ),
    ],
    ids=["lines", "csv", "tsv", "jsonl"],
)
def test_the_fields_of_the_plain_kinds(tmp_path, options, text):
    assert stored_fields(built(tmp_path, {"f": text}, *options)) == {
        "1": {"year": ["1993"]},
        "2": {},
    }


def test_a_field_that_only_one_task_finds(engine, tmp_path, out):
    lines = [json.dumps({"id": n, "text": "x" * 400, "user": {"name": "u"}}) for n in range(8000)]
    source = write(tmp_path / "in", {"f": "\n".join([*lines, '{"id": "z", "text": "a", "y": 1}'])})
    arguments = ["--input=jsonl", "-Dmapreduce.job.maps=3", source, out]
    message = engine.refusal("--field=y", "--field=name", *arguments)
    assert "--field name matches nothing in the whole input; f has id, text, user.name" in message
    engine.launch("--field=y", *arguments)
    assert found(out, "y>0") == ["z"]


def test_a_pattern_that_matches_nothing_is_a_note_and_its_field_exists(engine, tmp_path, out):
    source = write(tmp_path / "in", {"log": "all is well, code 7"})
    said = engine.launch("--input=lines", r"--field=code=code=(\d+)", source, out).stderr
    assert r"Note: --field 'code=code=(\d+)' matches nothing in the whole input" in said
    assert found(out, "code:7") == found(out, "code>5") == []
    assert found(out, "well -code:7") == ["log:1"]


def test_a_text_that_tasks_share_is_put_together_again(engine, tmp_path, out):
    large = "".join(f"line {n} of the mine\n" for n in range(200_000)) + "last words"
    source = write(tmp_path / "in", {"d-2": "second", "d-1": large, "a-1": "other"})
    engine.launch("--store", "--doc-pattern=(.)-", "-Dmapreduce.job.maps=3", source, out)
    assert len(list(out.glob(".invindex/documents-*"))) == 3
    with invindex.open(out) as index:
        assert bool(index.document("d").text == large + "\nsecond")
        assert index.search("last", snippets=True)[0].snippet == "last words"


def test_snippets_need_no_source(tmp_path):
    files = {"a.html": "<p>coal &amp; <b>gas</b>", "b.up": "striped zebra"}
    index = built(tmp_path, files, "--store", "--strip-html", "--convert=*.up=tr a-z A-Z")
    shutil.rmtree(tmp_path / "in")
    done = search(index, "--snippets", "gas zebra")
    snippets = [line.split("\t")[2] for line in done.stdout.splitlines()]
    assert snippets == ["coal & [gas]", "STRIPED [ZEBRA]"] and not done.stderr
    assert search(index, "--snippets", "doc:b*").stdout == "b.up\t0.0000\tSTRIPED ZEBRA\n"


def test_show(tmp_path):
    index = built(tmp_path, FILES, "--store", "--field=subject=^Subject: (.*)")
    assert search(index, "--show", "a.txt").stdout == "subject: gas\n\n" + FILES["a.txt"]
    odd = max(FILES)
    assert search(index, "--show", odd).stdout == "red \\x1b[2Jfox\\u2028hen\n"
    shown = json.loads(search(index, "--json", "--show", odd).stdout)
    assert shown == {"doc": odd, "fields": {}, "text": FILES[odd]}

    other = built(tmp_path / "other", {"a.txt": "hen"})
    assert f"{other}:a.txt" in error_line(search(index, "--also", other, "--show=a.txt"))
    both = [index, "--also", other, "--show", f"{other}:a.txt"]
    shell(error_line(search(*both)).partition("with them: ")[2])
    assert search(*both).stdout == "hen\n"


@pytest.mark.parametrize("damage", ["flipped", "cut", "emptied", "removed", "another's"])
def test_damage_is_noticed_although_there_is_a_cache(tmp_path, damage):
    index = built(tmp_path, FILES, "--store")
    assert found(index, "coal") == ["a.txt"]
    data = store_file(index).read_bytes()
    store_file(index).unlink()
    if damage == "another's":
        shutil.copy(store_file(built(tmp_path / "2", {"a.txt": "x"}, "--store")), store_file(index))
    elif damage != "removed":
        flipped = data[:30] + bytes([data[30] ^ 1]) + data[31:]
        store_file(index).write_bytes(
            {"flipped": flipped, "cut": data[:-5], "emptied": b""}[damage]
        )
    message = error_line(search(index, "--snippets", "coal"))
    assert re.search("is damaged .*documents-.*build it again", message)
    shell(message.partition("build it again: ")[2])
    assert "[coal]" in search(index, "--snippets", "coal").stdout


def test_a_damaged_cache_never_gives_another_text(tmp_path):
    index = built(tmp_path, FILES, "--store", "--field=subject=^Subject: (.*)")
    arguments = [index, "--snippets", "--json", "--sort=subject", "coal subject:gas subject>a"]
    expected = search(*arguments).stdout
    (cache,) = index.glob(".invindex/cache-*")
    assert expected and stat.S_IMODE(cache.stat().st_mode) == 0o600
    for piece in (store_file(index).read_bytes()[20:30], b"subject:gas", b"subject:texts"):
        data = cache.read_bytes()
        assert piece in data
        cache.write_bytes(data.replace(piece, piece[:-1] + b"?"))
        assert search(*arguments).stdout == expected


def test_the_text_is_as_private_as_the_parts(engine, tmp_path, out):
    def modes():
        return [stat.S_IMODE(path.stat().st_mode) for path in (out / "part-00000", store_file(out))]

    source = write(tmp_path / "in", FILES)
    launch = f"umask 027; bash {ROOT}/run_streaming.sh {engine.flag} --overwrite {source} {out}"
    shell(f"{launch} --store", env=engine.env)
    assert modes() == [0o640, 0o640]
    (out / "part-00000").chmod(0o600)
    engine.launch("--store", "--overwrite", source, out)
    assert modes() == [0o600, 0o600]
    (out / "part-00000").chmod(0o644)
    LOCAL.launch("--store", "--overwrite", source, out)
    assert modes() == [0o644, 0o600]
    LOCAL.launch("--overwrite", source, out)
    assert not store_file(out).exists()


@pytest.mark.slow
def test_many_records_are_compiled_in_bounded_memory(tmp_path):
    rows = "".join(f"d{n}\tcoal w{n % 999}\tuser{n} at host{n % 50}\t{n}\n" for n in range(700_000))
    options = ["--input=tsv", "--text-field=2", "--field=from=3", "--field=n=4", "--store"]
    index = built(tmp_path, {"f": rows}, *options)
    for query in ("coal from:host7 n>5", "coal"):
        peak, done = peak_mb(ROOT / "search.py", index, "--snippets", "--sort=n:desc", query)
        assert (
            done.stdout.lstrip().startswith("d699957\t" if "from" in query else "d699999\t")
            and peak < 200
        )
