"""invindex.open(), and several indexes as one."""

import json
import logging
import multiprocessing
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import LOCAL, ROOT, as_guest, built, error_line, found, search, shell, write

import invindex


def test_hits_snippets_and_notes(tmp_path, caplog):
    with invindex.open(built(tmp_path, {"a": "red fox", "b": "red"})) as index:
        (hit,) = index.search("fox", snippets=True)
        assert (hit.doc, hit.snippet, hit.highlights) == ("a", "red fox", ((4, 7),))
        assert [hit.doc for hit in index.search("red", top=1)] == ["b"]
        assert index.postings("red") == {"a": 1, "b": 1} and index.postings("hen") == {}
        with caplog.at_level(logging.WARNING, "invindex"):
            index.search("red-fox")
        assert "no positions" in caplog.text
    with pytest.raises(invindex.InputError, match="closed"):
        index.search("fox")


def test_every_failure_is_one_class(tmp_path):
    index = built(tmp_path, {"a": "red"})
    for attempt in (
        lambda: invindex.open(tmp_path / "missing"),
        lambda: invindex.open(tmp_path / "in/a"),
        lambda: invindex.open(tmp_path / "in"),
        lambda: invindex.open(tmp_path / "no*"),
        lambda: invindex.open(index, b=7),
        lambda: invindex.open(index).search("(red"),
        lambda: invindex.open(index).search('"red fox"'),
        lambda: invindex.open(index).search("red", top=-1),
        lambda: invindex.open(index).search("caf\udce9"),
    ):
        with pytest.raises(invindex.InputError):
            attempt()


def test_threads_share_an_index_while_it_is_replaced(tmp_path):
    files = {f"d{n}": f"häuser w{n % 7}en bücher" for n in range(300)}
    options = ["--stemmer=german", "--positions"]
    with invindex.open(built(tmp_path, files, *options)) as index, ThreadPoolExecutor(6) as pool:
        queries = [f'"haus w{n}en" AND buch' for n in range(7)] * 60
        expected = [[f"d{n}" for n in range(at, 300, 7)] for at in range(7)] * 60
        answers = pool.map(lambda query: index.search(query, top=0), queries)
        built(tmp_path, files, *options, "--overwrite", "--reducers=2")
        assert [sorted(hit.doc for hit in hits) for hits in answers] == list(map(sorted, expected))
        built(tmp_path, {"new": "haus"}, *options, "--overwrite", "--include=new")
        assert [hit.doc for hit in index.search("häuser")] == ["new"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_of_processes_gets_answers_and_errors(tmp_path, method):
    folder = built(tmp_path, {f"d{n}": f"red w{n} " * (n + 1) for n in range(9)})
    queries = [f"red w{n}" for n in range(9)]
    with invindex.open(folder, k1=3, b=0.2) as index:
        index.on_note = lambda note: None
        expected = list(map(index.search, queries))
        for cache in folder.glob(".invindex/cache-*"):
            cache.unlink()
        with multiprocessing.get_context(method).Pool(3) as pool:
            assert pool.map_async(index.search, queries).get(120) == expected
            with pytest.raises(invindex.InputError, match="never closed, at column 1"):
                pool.apply_async(index.search, ["(red"]).get(120)
            shutil.rmtree(folder)
            with pytest.raises(invindex.InputError, match="no index at"):
                pool.apply_async(index.count, ["red"]).get(120)


def test_a_copy_finds_its_index_from_anywhere_and_is_closed_by_itself(tmp_path, monkeypatch):
    built(tmp_path, {"a": "red"})
    monkeypatch.chdir(tmp_path)
    with invindex.open("ou*") as index:
        pickled = pickle.dumps(index)
    monkeypatch.chdir("/")
    assert pickle.loads(pickled).count("red") == 1
    with pytest.raises(invindex.InputError, match="closed"):
        pickle.loads(pickle.dumps(index)).count("red")


def documents(index, query):
    return sorted(hit.doc for hit in index.search(query))


@pytest.mark.parametrize("options", [[], ["--compress"]])
def test_an_index_that_another_user_replaces_or_deletes(shared_folder, monkeypatch, options):
    monkeypatch.setenv("XDG_CACHE_HOME", str(shared_folder / "cache"))
    write(shared_folder, {"old/a": "red", "new/b": "red fox"})
    launch = ["bash", "project/run_streaming.sh", "--local", "--overwrite", *options]
    as_guest(shared_folder, *launch, "old", "guest/out")
    with invindex.open(shared_folder / "guest/out") as index:
        assert documents(index, "red") == ["a"]
        as_guest(shared_folder, *launch, "new", "guest/out")
        assert documents(index, "fox") == ["b"] and list(index.terms()) == ["fox", "red"]
        shutil.rmtree(shared_folder / "guest/out")
        with pytest.raises(invindex.InputError, match="no index at"):
            index.count("red")
        as_guest(shared_folder, *launch, "old", "guest/out")
        assert index.postings("red") == {"a": 1}


def test_a_glob_and_a_link_are_followed_from_the_first_folder(tmp_path, monkeypatch):
    def add(day):
        LOCAL.launch(write(tmp_path / day, {day: "red"}), tmp_path / "days" / day)

    add("mon")
    (tmp_path / "latest").symlink_to("days/mon")
    monkeypatch.chdir(tmp_path)
    with invindex.open("days/*") as every, invindex.open("latest") as latest:
        monkeypatch.chdir("/")
        add("tue")
        (tmp_path / "latest").unlink()
        (tmp_path / "latest").symlink_to("days/tue")
        assert documents(every, "red") == ["mon", "tue"] and documents(latest, "red") == ["tue"]
        shutil.rmtree(tmp_path / "days/mon")
        assert documents(every, "red") == ["tue"]


def test_a_glob_does_not_pass_over_an_index_between_two_renames(tmp_path):
    for day in ("mon", "tue"):
        LOCAL.launch(write(tmp_path / day, {day: "red"}), tmp_path / "days" / day)
    staging = write(tmp_path / "days/.invindex-1", {"new/mon/_SUCCESS": ""})
    (tmp_path / "days/mon").rename(write(staging / "old", {}) / "mon")
    assert "puts it back" in error_line(search(tmp_path / "days/*", "red"))


def test_a_glob_that_the_shell_has_expanded_is_refused(tmp_path):
    for day in ("mon", "tue"):
        LOCAL.launch(write(tmp_path / day, {day: "sshd tue"}), tmp_path / "days" / day)
    ask = ROOT / "search.py"
    for command in (
        f"{ask} days/* sshd",
        f"{ask} --stats days/*",
        f"{ask} days/mon sshd --also days/*",
        f"cd days; {ask} * sshd",
        f"{ask} hdfs:///days/{{mon,tue}} sshd",
    ):
        assert "quote the glob" in error_line(shell(command, cwd=tmp_path, check=False))
    for words in (["tue"], ["sshd", "tue", "sshd"], ['"tue"', "sshd"]):
        assert found("mon", *words, cwd=tmp_path / "days") == ["mon"]


@pytest.mark.parametrize(
    ("shared", "option", "named"),
    [
        ([], "--tokens=alnum", "--tokens"),
        ([], "--token-pattern=[a-z]+", "--token-pattern"),
        ([], "--delete=x", "--delete"),
        ([], "--keep-case", "--keep-case"),
        ([], "--fold-accents", "--fold-accents"),
        ([], "--min-length=2", "--min-length"),
        (["--stemmer=german"], "--stemmer=french", "--stemmer"),
        ([], "--ngram=2", "--ngram"),
        ([], "--stopwords=list", "stop words"),
        ([], "--positions", "stop words"),
        ([], "--only-terms=list", "--only-terms"),
    ],
)
def test_indexes_that_differ_in_any_step_of_analysis_are_refused(tmp_path, shared, option, named):
    write(tmp_path, {"text": "red fox", "list": "red"})
    LOCAL.launch(*shared, "text", "one", cwd=tmp_path)
    LOCAL.launch(*shared, option, "text", "other", cwd=tmp_path)
    with pytest.raises(invindex.InputError, match=f"differ in their {named},"):
        invindex.open(tmp_path / "one", tmp_path / "other")


def test_also_and_a_glob(tmp_path):
    for day, files in {"mon": {"log": "red", "a": "red fox"}, "tue": {"log": "red hen"}}.items():
        LOCAL.launch(write(tmp_path / day, files), tmp_path / "days" / day)
    write(tmp_path / "days", {"README": "no index"})
    expected = ["days/mon:log", "a", "days/tue:log"]
    assert found("days/*", "red", cwd=tmp_path) == expected
    assert (
        found("--also", "days/tue", "--also=days/mon/", "days/mon", "red", cwd=tmp_path)[1:]
        == expected[1:]
    )
    hit = json.loads(search("days/{mon,tue}", "fox", "--json", "--snippets", cwd=tmp_path).stdout)
    assert (hit["doc"], hit["index"], hit["snippet"]) == ("a", "days/mon", "red fox")
    LOCAL.launch("--stem", tmp_path / "mon", tmp_path / "days/wed")
    assert "differ in their --stem" in error_line(search("days/*", "red", cwd=tmp_path))
