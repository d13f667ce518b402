"""The cache is private, never needed, and never gives an answer that the parts would not."""

import ast
import errno
import os
import pty
import re
import shutil
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random
from unittest import mock

import pytest
import reference
from support import ENVIRONMENT, LOCAL, ROOT, as_guest, built, error_line, found, run, search, write

import invindex
from invindex.index import compiler
from invindex.index.cache import Cache

DOCUMENTS = {f"d{n}": f"red fox w{n} w{n // 2} fox" for n in range(200)}


def cache_of(index):
    (cache,) = index.glob(".invindex/cache-*")
    return cache


def assert_right_answers(index):
    with invindex.open(index) as opened:
        assert [hit.doc for hit in opened.search('"fox w7 w3"', snippets=True)] == ["d7"]
        assert opened.postings("w99") == {"d99": 1, "d198": 1, "d199": 1}
        assert opened.count("w1*") == 133
        assert opened.stats()[:3] == (200, 202, 799)


@pytest.fixture
def index(tmp_path):
    index = built(tmp_path, DOCUMENTS, "--positions")
    assert_right_answers(index)
    return index


def test_it_is_private_and_is_built_once(index):
    status = cache_of(index).stat()
    assert status.st_mode & 0o777 == 0o600
    assert found(index, "w150") == ["d150"]
    assert cache_of(index).stat().st_ino == status.st_ino


def test_only_a_terminal_shows_how_far_it_is(tmp_path):
    index = built(tmp_path, {"a": "cat"})
    slow = "import time, sqlite3\nconnect = sqlite3.connect\n"
    slow += "sqlite3.connect = lambda *a, **k: time.sleep(1 * ('=rw' in a[0])) or connect(*a, **k)"
    env = {**ENVIRONMENT, "PYTHONPATH": str(write(tmp_path, {"sitecustomize.py": slow}))}
    assert search(index, "cat", env=env).stderr == ""
    cache_of(index).unlink()
    screen, terminal = pty.openpty()
    subprocess.run([ROOT / "search.py", index, "cat"], stdout=terminal, stderr=terminal, env=env)
    os.close(terminal)
    shown = os.read(screen, 4096).decode()
    assert re.fullmatch(r"(\[\d+ s\] building the cache: [^\r]*\r\x1b\[K)+a\t0.1308\r\n", shown)


def test_every_python_builds_one_that_the_others_read(index, python):
    cache_of(index).unlink()
    done = run(python, "-W", "error", ROOT / "search.py", index, '"fox w7 w3" foxx', "--snippets")
    assert done.stdout.startswith("d7\t") and done.stderr.endswith("did you mean 'fox'?\n")
    inode = cache_of(index).stat().st_ino
    assert_right_answers(index)
    assert cache_of(index).stat().st_ino == inode


def test_an_index_without_terms(tmp_path):
    assert found(built(tmp_path, {"a": "the"}), "cat OR NOT dog*") == []


def test_that_of_an_earlier_run_is_removed(index, tmp_path):
    old = cache_of(index)
    rebuilt = built(tmp_path / "again", {"b": "fox"}, "--positions")
    shutil.copytree(rebuilt, index, dirs_exist_ok=True)
    assert found(index, "fox") == ["b"] and not old.exists()


def test_damaged_bytes_change_no_answer(index):
    cache = cache_of(index)
    content = cache.read_bytes()
    choose = Random(1)
    used = [at for at, byte in enumerate(content) if byte]
    damaged = [b"", b"junk", content[:-9], content[:8192]]
    for at in range(0, len(content), 4096):
        damaged.append(content[:at] + bytes(4096) + content[at + 4096 :])
    for at in choose.sample(used, 200):
        flipped = content[at] ^ (1 << choose.randrange(8))
        damaged.append(content[:at] + bytes([flipped]) + content[at + 1 :])
    for data in damaged:
        cache.write_bytes(data)
        assert_right_answers(index)


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM runs WHERE term = CAST('w99' AS BLOB)",
        "DELETE FROM runs WHERE term = CAST('fox' AS BLOB)",
        "UPDATE runs SET term = CAST('w98x' AS BLOB) WHERE term = CAST('w99' AS BLOB)",
        "UPDATE runs SET df = 1",
        "DELETE FROM chunks WHERE name = 'keys'",
        "UPDATE chunks SET data = zeroblob(length(data)) WHERE name = 'counts'",
        "DROP TABLE directory",
    ],
)
def test_damage_that_sqlite_cannot_see_changes_no_answer(index, change):
    with closing(sqlite3.connect(cache_of(index), isolation_level=None)) as database:
        database.execute(change)
    assert_right_answers(index)


def test_it_can_be_deleted_under_an_open_index(index):
    with invindex.open(index) as opened:
        cache_of(index).unlink()
        assert opened.count("w150") == 1


def test_no_file_stays_open_between_queries(index):
    before = len(os.listdir("/dev/fd"))
    opened = invindex.open(index)
    assert len(os.listdir("/dev/fd")) == before
    assert next(opened.terms()) == "fox" and opened.count("w150") == 1
    assert len(os.listdir("/dev/fd")) == before


def test_a_changed_line_gives_no_wrong_answer_though_it_still_parses(tmp_path):
    index = built(tmp_path, {"a": "cat"})
    assert found(index, "cat") == ["a"]
    part = index / "part-00000"
    before = part.stat()
    part.write_bytes(part.read_bytes().replace(b"<a,1>", b"<a,7>"))
    os.utime(part, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert invindex.open(index).postings("cat") == {"a": 1}
    cache_of(index).unlink()
    assert "is damaged" in error_line(search(index, "cat"))


@pytest.mark.parametrize("name", ["a?mode=rw#b", "100%41 é", "/".join(["long" * 50] * 4)])
def test_any_path_will_do(tmp_path, name):
    LOCAL.launch(write(tmp_path / "in", {"a": "cat"}), tmp_path / "out")
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    assert found((tmp_path / "out").rename(tmp_path / name), "cat") == ["a"]


@pytest.mark.parametrize("budget", [20_000, 300_000, 10**9])
def test_any_number_of_segments_holds_the_whole_index(tmp_path, budget):
    choose = Random(1)
    words = [f"w{n}" for n in range(40)]
    lines = [" ".join(choose.choices(words, k=choose.randint(1, 30))) for _ in range(5000)]
    lines[7] = "w1 " * 70_000
    index = built(tmp_path, {"log": "\n".join(lines)}, "--input=lines", "--positions")
    documents = {f"log:{number}": line for number, line in enumerate(lines, 1)}
    with mock.patch.object(compiler, "NAMES_BUDGET", budget), invindex.open(index) as opened:
        terms = {term: opened.postings(term) for term in opened.terms()}
        hits = opened.search('"w1 w1"', top=0, snippets=True)
    assert terms == reference.counts(documents)
    assert {hit.doc for hit in hits} == {
        name for name, line in documents.items() if " w1 w1 " in f" {line} "
    }
    assert all(hit.highlights for hit in hits)


def test_threads_share_a_cache_that_has_no_home(tmp_path):
    index = built(tmp_path, DOCUMENTS)
    no_home = mock.patch.object(Cache, "build_in", side_effect=OSError)
    with no_home, invindex.open(index) as opened, ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(opened.postings, [f"w{n}" for n in range(100, 200)]))
    assert answers == [{f"d{n}": 1} for n in range(100, 200)]


def test_more_indexes_than_files_can_be_open(tmp_path):
    index = built(tmp_path, {"a": "cat"})
    description = (index / ".invindex/index.json").read_text()
    run_id = description.split('"run_id": "')[1][:32]
    for day in range(60):
        copy = shutil.copytree(index, tmp_path / f"days/{day}")
        (copy / ".invindex/index.json").write_text(description.replace(run_id, f"{day:032x}"))
    ask = ["bash", "-c", 'ulimit -n 30; "$0" --count "$1" cat', ROOT / "search.py"]
    assert run(*ask, tmp_path / "days/*").stdout == "60\n"


@pytest.mark.parametrize("has_user_cache", [True, False])
def test_a_read_only_index(namespaces, tmp_path, has_user_cache):
    index = built(tmp_path, {"a": "cat"}, "--compress")
    script = 'mount --bind -o ro "$0" "$0" && "$@" && "$@"'
    env = {} if has_user_cache else {"XDG_CACHE_HOME": str(index)}
    ask = [ROOT / "search.py", index, "cat"]
    done = run(*namespaces, "--mount", "bash", "-c", script, index, *ask, env=env)
    assert done.stdout.count("a\t") == 2
    assert os.listdir(index / ".invindex") == ["index.json"]


@pytest.mark.parametrize(
    "change",
    [
        "rm -r out",
        "chmod 700 out",
        "chmod 600 out/part-00000",
        "chmod 600 out/.invindex/documents-*",
        "bash project/run_streaming.sh --local --overwrite other/in out",
    ],
)
def test_a_readers_cache_goes_with_the_right_to_read(shared_folder, change):
    def ask(*arguments):
        return as_guest(shared_folder, "python3", "project/search.py", *arguments, check=False)

    built(shared_folder, {"a": "secret"}, "--store")
    built(shared_folder / "other", {"b": "fox"})
    assert ask("out", "--show=a").stdout == "secret\n"
    grep = ["grep", "-rla", "secret", shared_folder / "guest"]
    assert ask("other/out", "fox").stdout and run(*grep).stdout
    run("bash", "-c", change, cwd=shared_folder)
    assert ask("other/out", "fox").stdout and not run(*grep, check=False).stdout
    assert ask("out", "--show=a").returncode == 2


def test_an_open_index_stops_answering_when_a_part_is_closed(shared_folder):
    build = ["bash", "project/run_streaming.sh", "--local", "project/sample_input", "guest/out"]
    as_guest(shared_folder, *build)
    program = (
        "import os, sys; sys.path.append('project'); import invindex\n"
        "index = invindex.open('guest/out'); print(index.count('coal'))\n"
        "os.chmod('guest/out/part-00000', 0); print(index.count('coal'))"
    )
    done = as_guest(shared_folder, "python3", "-c", program, check=False)
    assert done.stdout == "3\n" and "part-00000: Permission denied" in done.stderr


def test_caches_of_remote_indexes_and_of_earlier_releases_expire(index, tmp_path):
    name = cache_of(index).name
    homes = write(tmp_path / "invindex", {f"0000000{n}/{name}": "text" for n in range(3)})
    for home, days in (("00000001", 29), ("00000002", 31)):
        used_at = time.time() - days * 24 * 3600
        os.utime(write(homes / home, {"origin.json": "{}"}) / "origin.json", (used_at, used_at))
    found(index, "fox", env={"XDG_CACHE_HOME": str(tmp_path)})
    assert os.listdir(homes) == ["00000001"]


@pytest.mark.parametrize(("age", "stays"), [(500, True), (700, False)])
def test_without_locks_a_half_built_cache_is_removed_by_its_age(index, age, stays):
    half_built = cache_of(index).with_suffix(".left")
    half_built.touch()
    os.utime(half_built, (time.time() - age,) * 2)
    with mock.patch("fcntl.flock", side_effect=OSError(errno.ENOLCK, "No locks available")):
        assert_right_answers(index)
    assert half_built.exists() == stays


# These are from SQLite's list of changes since 3.7.17.
LATER_SQL = (
    r"\b(WITHOUT\s+ROWID|WITH|ON\s+CONFLICT\s*(\(|DO)|RETURNING|OVER|FILTER|STRICT|GENERATED|TRUE"
    r"|FALSE|NULLS|(RIGHT|FULL)(\s+OUTER)?\s+JOIN|DISTINCT\s+FROM|(DROP|RENAME)\s+COLUMN"
    r"|sqlite_schema|VACUUM\s+INTO|CREATE\s+INDEX.*WHERE|UPDATE.*SET.*FROM|0x\w+"
    r"|(printf|format|iif|unlikely|concat\w*|string_agg|json\w*|pragma_\w+)\s*\()"
    r"|->|\([\w\s]+,[\w\s,]+\)\s*([<>=]|IN\b)"
)


def test_all_its_sql_suits_sqlite_3_7_17():
    sources = [path.read_text() for path in (ROOT / "invindex").rglob("*.py")]
    nodes = (node for source in sources for node in ast.walk(ast.parse(source)))
    strings = [node.value for node in nodes if isinstance(getattr(node, "value", None), str)]
    sql = [one for one in strings if re.search(r"\b(SELECT|CREATE|INSERT|FROM|PRAGMA)\b", one)]
    assert len(sql) > 15
    assert [statement for statement in sql if re.search(LATER_SQL, statement, re.I)] == []


def test_an_error_of_sqlite_is_one_line_and_tries_no_other_place(tmp_path):
    index = built(tmp_path, {"a": "cat"})
    failure = sqlite3.OperationalError('near "X": syntax error')
    failing = mock.patch.object(compiler.Compiler, "compile", side_effect=failure)
    with failing as attempts, pytest.raises(invindex.InputError, match=r"SQLite 3\..*syntax error"):
        invindex.open(index)
    assert attempts.call_count == 1
