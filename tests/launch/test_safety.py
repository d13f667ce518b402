"""Nothing is lost, and nothing is more open than its user made it."""

import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest
from support import (
    ENVIRONMENT,
    LOCAL,
    ROOT,
    SAMPLE,
    as_guest,
    built,
    error_line,
    found,
    held_script,
    index_text,
    need,
    parts,
    run,
    search,
    shell,
    wait_for,
    write,
)

from invindex.launch.output.checks import check_output
from invindex.launch.output.staging import LocalStaging


def modes(folder):
    return {stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.rglob("*")]}


@pytest.mark.parametrize("files", [{}, {"_hidden": "cat"}, {"empty": ""}])
def test_an_empty_index_replaces_nothing(tmp_path, out, files):
    LOCAL.launch(SAMPLE, out)
    before = parts(out)
    assert "is kept as it was" in LOCAL.refusal("--overwrite", write(tmp_path / "in", files), out)
    assert parts(out) == before


@pytest.mark.parametrize(
    ("prints", "options"), [("true", []), ("echo", ["--compress", "--reducers=2"])]
)
@pytest.mark.once_on_hadoop
def test_a_reducer_that_prints_nothing_replaces_nothing(engine, tmp_path, out, prints, options):
    write(tmp_path, {"silent": f"#!/bin/sh\ncat >/dev/null; {prints}", "copy": "#!/bin/sh\ncat"})
    LOCAL.launch(SAMPLE, out)
    before = parts(out)
    arguments = ["--overwrite", *options, SAMPLE, out]
    assert "silent wrote nothing" in engine.refusal("--reducer", tmp_path / "silent", *arguments)
    assert parts(out) == before
    engine.launch("--reducer", tmp_path / "copy", *arguments)
    assert parts(out) != before


@pytest.mark.parametrize(
    "name",
    [
        "part-1.docx",
        "part-00000.bak",
        "part-00007",
        ".invindex/notes.txt",
        ".invindex/cache-mine/a",
    ],
)
def test_overwrite_deletes_no_file_of_the_users(out, name):
    LOCAL.launch(SAMPLE, out)
    write(out, {name: "mine"})
    assert f"holds {name.replace('/a', '')}" in LOCAL.refusal("--overwrite", SAMPLE, out)
    assert (out / name).read_text() == "mine"


def test_a_run_that_is_killed_between_its_renames(tmp_path):
    out = built(tmp_path, {"a": "cat"})
    kill = (
        "import os, sys; from invindex.launch.main import main; rename = os.rename\n"
        "os.rename = lambda a, b: (rename(a, b), '/old/' in b and os.kill(os.getpid(), 9))\n"
        "main(sys.argv[1:])"
    )
    done = run(
        sys.executable, "-c", kill, "--local", "--overwrite", SAMPLE, out, cwd=ROOT, check=False
    )
    assert done.returncode == -9 and not out.exists()
    advice = LOCAL.refusal("--overwrite", SAMPLE, out).partition("puts it back: ")[2]
    assert error_line(search(out, "cat")).endswith(advice)
    shell(advice)
    assert found(out, "cat") == ["a"]


def test_the_next_run_removes_what_a_killed_one_left_but_not_what_is_in_use(tmp_path):
    def held(name):
        launcher = LOCAL.start("--python", held_script(tmp_path / name), SAMPLE, built_in / name)
        wait_for((tmp_path / name / "pid").exists)
        return launcher

    def scratch():
        return {*built_in.glob(".invindex-*"), *Path(ENVIRONMENT["TMPDIR"]).iterdir()}

    built_in = tmp_path / "indexes"
    running = held("running")
    in_use = scratch()
    with held("killed") as killed:
        killed.kill()
        os.killpg(int((tmp_path / "killed/pid").read_text()), signal.SIGKILL)
    assert len(scratch() - in_use) == 2
    assert "Note" not in LOCAL.launch(SAMPLE, built_in / "next").stderr
    assert scratch() == in_use
    (tmp_path / "running/go").touch()
    running.communicate()
    assert running.returncode == 0 and not scratch()


def test_what_may_be_needed_is_named_and_not_removed(tmp_path, out):
    here = os.uname().nodename + "\n"
    write(tmp_path / ".invindex-1", {".claim": "another machine\n", "new/a/part-00000": ""})
    write(tmp_path / ".invindex-2", {".claim": here, "new/b/_SUCCESS": "", "old/b/_SUCCESS": ""})
    said = LOCAL.launch(SAMPLE, out).stderr
    assert ".invindex-2/old/b is an earlier index" in said
    shell(said.partition("remove it: ")[2].splitlines()[0])
    assert sorted(os.listdir(tmp_path)) == [".invindex-2", "out"]


@pytest.mark.parametrize("can_go_back", [True, False])
def test_a_publish_that_fails_keeps_the_earlier_output(tmp_path, can_go_back):
    write(tmp_path / "out", {"part-00000": "old", "_SUCCESS": ""})
    existing = check_output(str(tmp_path / "out"), True, None)
    staging = LocalStaging(str(tmp_path), "out", "id")
    staging.create()
    write(tmp_path / ".invindex-id/new/out", {"part-00000": "new", ".invindex/index.json": ""})
    rename = os.rename

    def failing(source, target):
        if "/new/" in source or ("/old/" in source and not can_go_back):
            raise OSError(5, "Input/output error")
        rename(source, target)

    with mock.patch("os.rename", failing), pytest.raises(OSError, match="Input/output"):
        staging.publish(existing)
    if can_go_back:
        staging.remove()
        assert os.listdir(tmp_path) == ["out"] and index_text(tmp_path / "out") == "old"
    else:
        with pytest.raises(Exception, match="holds the earlier output"):
            staging.remove()
        assert index_text(tmp_path / ".invindex-id/old/out") == "old"


def test_the_users_umask_holds(engine, out):
    engine.run(
        "bash",
        "-c",
        'umask 077; exec bash "$@"',
        "-",
        ROOT / "run_streaming.sh",
        engine.flag,
        SAMPLE,
        out,
    )
    assert modes(out) == {0o700, 0o600}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("true", {0o755, 0o644}),
        ("chmod 700 .", {0o755, 0o644}),
        ("touch in/.hidden && chmod 600 in/.hidden", {0o755, 0o644}),
        ("chmod 711 up", {0o755, 0o644}),
        ("chmod 700 in && chmod 600 in/sub/a", {0o700, 0o600}),
        ("chmod 600 in/sub/a", {0o700, 0o600}),
        ("chmod 604 in/sub/a", {0o700, 0o600}),
        ("chmod 711 in/sub", {0o700, 0o600}),
        ("chmod 700 up", {0o700, 0o600}),
        ("chmod 750 in/sub", {0o750, 0o640}),
        ("chmod 640 in/sub/a && chgrp 7 in/sub/a", {0o700, 0o600}),
        ("setfacl -m user:65534:--- in/sub/a", {0o700, 0o600}),
        ("chmod 750 in && setfacl -d -m user:65534:r-x .", {0o700, 0o600}),
    ],
)
def test_output_is_closed_to_whoever_cannot_read_all_of_input(shared_folder, change, expected):
    need(shutil.which("setfacl"), "this needs the package acl")
    write(shared_folder, {"in/sub/a": "secret", "up/open/b": "linked"})
    (shared_folder / "in/b").symlink_to("../up/open/b")
    launch = "bash project/run_streaming.sh --local --store in out"
    said = shell(f"umask 022; {change} && {launch}", cwd=shared_folder).stderr
    assert modes(shared_folder / "out") == expected
    assert ("OUTPUT is closed to all but you" in said) == (0o755 not in expected)


def test_overwrite_closes_an_index_only_when_its_input_has_become_private(engine, tmp_path, out):
    source = write(tmp_path / "in", {"a": "secret"})
    engine.launch("--store", source, out)
    (source / "a").chmod(0o600)
    said = engine.launch("--store", "--overwrite", source, out).stderr
    assert f"not everyone can read {source}/a" in said and modes(out) == {0o700, 0o600}
    run(*said.split("`")[1].split(), out)
    assert "closed" not in engine.launch("--store", "--overwrite", source, out).stderr
    assert modes(out) == {0o755, 0o644}


def test_a_closed_index_stays_closed_to_another_user(shared_folder):
    out = built(shared_folder, {"a": "secret"}, "--compress")
    grep = ["grep", "-rlsa", "secret", out]
    ask = ["python3", "project/search.py", out, "secret"]
    assert as_guest(shared_folder, *ask).stdout.startswith("a\t")
    (out / "part-00000.gz").chmod(0o600)
    assert found(out, "secret") == ["a"]
    assert as_guest(shared_folder, *grep, check=False).stdout == ""
    out.chmod(0o700)
    built(shared_folder, {"a": "secret"}, "--overwrite")
    assert stat.S_IMODE(out.stat().st_mode) == 0o700
    assert stat.S_IMODE((out / "part-00000").stat().st_mode) == 0o600
    assert "Permission denied" in error_line(as_guest(shared_folder, *ask, check=False))


@pytest.mark.parametrize(
    "change",
    [
        "setfacl -R -m user:65534:r-X,group::---,other::--- out",
        "setfacl -m user:65534:--- out/part-* && setfacl -d -m group:7:r-x out",
        "chown -R 65534:7 out && chmod -R o= out",
        "chmod 700 out/.invindex",
        "chmod 2770 out && chmod 660 out/part-* && chmod 600 out/.invindex/index.json",
        "setfacl -d -m user:65534:r-x . && chmod 750 out",
        "umask 077",
    ],
)
def test_overwrite_keeps_owners_modes_and_acls(shared_folder, change):
    need(shutil.which("setfacl"), "this needs the package acl")
    built(shared_folder, {"a": "secret"}, "--reducers=2")
    show = "getfacl -n out out/.invindex out/.invindex/index.json out/*"
    replace = "bash project/run_streaming.sh --local --overwrite --reducers=2 in out"
    script = f"{change} && {show} && echo then && {replace} && {show}"
    before, after = shell(script, cwd=shared_folder).stdout.split("then\n")
    assert before == after


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ("chgrp -R 7 guest/out && chmod -R o= guest/out", "the old one's group (7)"),
        ("chgrp -R 7 guest/out", None),
        ("chown 7 guest/out/part-00001", "differ in their owner"),
        ("chown 7 guest/out/part-* && chmod 600 guest/out/part-*", "the old one's owner (7)"),
        ("chown -R 7 guest/out && chmod -R g+w,o= guest/out", None),
    ],
)
def test_overwrite_by_a_user_who_cannot_keep_the_owner_or_group(shared_folder, change, refusal):
    launch = ["bash", "project/run_streaming.sh", "--local", "--overwrite", "--reducers=2"]
    as_guest(shared_folder, *launch, "project/sample_input", "guest/out")
    shell(change, cwd=shared_folder)
    done = as_guest(
        shared_folder, *launch, "project/sample_input/science", "guest/out", check=not refusal
    )
    assert not refusal or refusal in error_line(done)
    assert bool(found(shared_folder / "guest/out", "ships")) == bool(refusal)


def test_another_users_search_does_not_block_the_owner(shared_folder):
    launch = [
        "bash",
        "project/run_streaming.sh",
        "--local",
        "--overwrite",
        "project/sample_input",
        "guest/out",
    ]
    as_guest(shared_folder, *launch)
    assert found(shared_folder / "guest/out", "methane") == ["science/gas.txt"]
    assert os.listdir(shared_folder / "guest/out/.invindex") == ["index.json"]
    assert as_guest(shared_folder, "python3", "project/search.py", "guest/out", "methane").stdout
    assert "may be left" not in as_guest(shared_folder, *launch).stderr
    assert not list(shared_folder.glob("guest/.invindex-*"))


def test_a_glob_through_an_unreadable_folder(shared_folder):
    write(shared_folder / "in", {"open/a.txt": "cat", "closed/a.txt": "cat"})
    (shared_folder / "in/closed").chmod(0o700)
    launch = ["bash", "project/run_streaming.sh", "--local", "in/*/*.txt", "guest/out"]
    assert "in/closed: Permission denied" in error_line(
        as_guest(shared_folder, *launch, check=False)
    )
    as_guest(shared_folder, *launch, "--exclude=closed")


@pytest.mark.slow
def test_a_search_during_overwrite_gives_the_old_answer_or_the_new(tmp_path):
    out = built(tmp_path, {"a": "mining", "b": "mine"})
    answers, is_done = set(), False

    def ask():
        while not is_done:
            done = search(out, "mining")
            answers.add((done.returncode, done.stdout.count("\n"), done.stderr))

    with ThreadPoolExecutor(2) as pool:
        askers = [pool.submit(ask) for _ in range(2)]
        for options in [["--stem", "--layout=jsonl", "--reducers=2"], []] * 5:
            LOCAL.launch("--overwrite", *options, tmp_path / "in", out)
        is_done = True
        [asker.result() for asker in askers]
    assert answers == {(0, 1, ""), (0, 2, "")}


def test_a_cache_on_a_full_disk(namespaces, tmp_path):
    index = built(tmp_path, {"a": " ".join(f"w{n}" for n in range(20_000))}, "--compress")
    disk = write(tmp_path / "disk", {})
    script = 'mount -t tmpfs -o size=200k none "$0"; cp -a "$1" "$0/i";'
    script += ' "$2" "$0/i" w7; find "$0" -name "cache-*"'
    env = {"XDG_CACHE_HOME": str(disk), "TMPDIR": str(disk)}
    done = run(
        *namespaces, "--mount", "bash", "-ec", script, disk, index, ROOT / "search.py", env=env
    )
    assert done.stdout.startswith("a\t") and done.stdout.count("\n") == 1


def test_a_search_that_is_terminated_leaves_nothing(tmp_path):
    index = built(tmp_path, {"a": " ".join(f"w{n}" for n in range(150_000))})
    with subprocess.Popen([ROOT / "search.py", index, "w7"], env=ENVIRONMENT) as first:
        wait_for(lambda: list(index.glob(".invindex/cache-*")))
        first.send_signal(signal.SIGTERM)
    assert first.returncode == 143 and os.listdir(index / ".invindex") == ["index.json"]


@pytest.mark.parametrize("event", ["kill", "overwrite", "another search"])
def test_a_first_query_leaves_one_cache_whatever_happens_meanwhile(tmp_path, event):
    index = built(tmp_path, {"a": " ".join(f"w{n}" for n in range(150_000))})
    ask = [ROOT / "search.py", index, "w7"]
    with subprocess.Popen(ask, env=ENVIRONMENT, stdout=subprocess.PIPE) as first:
        (half_built,) = wait_for(
            lambda: [path for path in index.glob(".invindex/cache-*") if path.stat().st_size]
        )
        first.send_signal(signal.SIGKILL if event == "kill" else signal.SIGSTOP)
        if event == "overwrite":
            built(tmp_path, {"a": "w7"}, "--overwrite")
        else:
            assert found(index, "w7") == ["a"]
        has_stayed = half_built.exists()
        first.send_signal(signal.SIGCONT)
        assert first.stdout.read().startswith(b"a\t") == (event != "kill")
    assert has_stayed == (event == "another search")
    assert len(list(index.glob(".invindex/cache-*"))) == 1
    assert not list(Path(ENVIRONMENT["XDG_CACHE_HOME"]).rglob("cache-*"))


@pytest.mark.parametrize("change", ["replace", "shrink", "remove"])
def test_a_large_file_that_changes_after_it_was_listed(engine, tmp_path, out, change):
    source = write(tmp_path / "in", {"a": "red fox\n" * 400_000})
    launcher = engine.start(
        "-Dmapreduce.job.maps=2", "--python", held_script(tmp_path), source, out
    )
    wait_for((tmp_path / "pid").exists)
    if change == "replace":
        (write(tmp_path, {"b": "blue hen\n" * 500_000}) / "b").rename(source / "a")
    else:
        (source / "a").unlink() if change == "remove" else os.truncate(source / "a", 99)
    (tmp_path / "go").touch()
    said = launcher.communicate()[1]
    assert ("No such file" if change == "remove" else "a changed while the job ran") in said
    assert launcher.returncode == 1 and not out.exists()


def test_a_small_file_that_changes_is_read_in_one_version(tmp_path, out):
    source = write(tmp_path / "in", {"a": "red"})
    launcher = LOCAL.start("--python", held_script(tmp_path), source, out)
    wait_for((tmp_path / "pid").exists)
    write(tmp_path, {"in/a": "bluebird", "go": ""})
    launcher.communicate()
    assert index_text(out) == "bluebird\t<a,1>;<total,1>.\n"
