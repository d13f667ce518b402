"""A run that goes wrong says why, and leaves no index, no staging folder and no process."""

import os
import pty
import shutil
import signal
import sys
from pathlib import Path

import pytest
from support import (
    ENVIRONMENT,
    LOCAL,
    ROOT,
    SAMPLE,
    error_line,
    held_script,
    index_text,
    is_running,
    python_wrapper,
    wait_for,
    write,
)


def assert_nothing_left(out):
    assert not out.exists()
    assert not list(out.parent.glob(".invindex-*"))
    assert not [path for path in Path(ENVIRONMENT["TMPDIR"]).iterdir() if path.suffix != ".log"]


def test_a_task_error_names_its_file(engine, tmp_path, out):
    message = engine.refusal(write(tmp_path / "in", {"good": "cat", "sub/bad": b"\n\xff"}), out)
    assert message.startswith("invindex: sub/bad: line 2 has a byte")
    if engine is not LOCAL:
        assert "PipeMapRed" in Path(message.split("Hadoop's log: ")[1][:-1]).read_text()
    assert_nothing_left(out)


@pytest.mark.parametrize("script", ["mapper.py", "reducer.py"])
def test_a_killed_script(engine, tmp_path, out, script):
    assert_a_kill_is_named(engine, tmp_path, out, script)


@pytest.mark.slow
def test_a_killed_combiner(hadoop, tmp_path, out):
    assert_a_kill_is_named(hadoop, tmp_path, out, "combiner.py")


def assert_a_kill_is_named(engine, tmp_path, out, script):
    # On Hadoop a supervisor starts the script with sys.executable, which this makes a stand-in.
    dies = python_wrapper(tmp_path / "dies", "kill -9 $$")
    start = (
        f"import runpy, sys; sys.executable = '{dies}'; sys.argv[1:] = ['{script}'];"
        "runpy.run_path('invindex', run_name='__main__')"
    )
    instead = dies if engine is LOCAL else f'{sys.executable} -c "{start}"'
    python = python_wrapper(tmp_path, f'[ "$script" = {script} ] && exec {instead}')
    assert f"{script} was killed by signal 9" in engine.refusal("--python", python, SAMPLE, out)
    assert_nothing_left(out)


@pytest.mark.parametrize("phase", ["m", "r"])
def test_a_killed_sort(tmp_path, out, phase):
    real = f'{shutil.which("sort")} "$@"'
    spare = f"[[ $mapreduce_task_attempt_id = *_{phase}_* ]] || exec {real}"
    write(tmp_path, {"sort": f"#!/bin/bash\n{spare}\n{real} | head -n 3; kill -9 $$\n"})
    (tmp_path / "sort").chmod(0o755)
    message = LOCAL.refusal(SAMPLE, out, env={"PATH": f"{tmp_path}:{ENVIRONMENT['PATH']}"})
    assert "sort was killed by signal 9" in message
    assert_nothing_left(out)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT])
def test_a_signal_stops_the_workers(engine, tmp_path, out, number):
    launcher = engine.start("--python", held_script(tmp_path), SAMPLE, out)
    wait_for((tmp_path / "pid").exists)
    launcher.send_signal(number)
    assert "interrupted" in launcher.communicate()[1]
    assert launcher.returncode == 128 + number
    wait_for(lambda: not is_running((tmp_path / "pid").read_text().strip()), 5)
    assert_nothing_left(out)


def test_our_own_mapper_times_out_too(tmp_path, out):
    options = ["--python", held_script(tmp_path), "-Dmapreduce.task.timeout=500"]
    assert "timed out, as for 0.5 s mapper.py" in LOCAL.refusal(*options, SAMPLE, out)
    wait_for(lambda: not is_running((tmp_path / "pid").read_text().strip()), 5)
    assert_nothing_left(out)


def test_of_two_runs_to_one_output_the_first_to_finish_stays(engine, tmp_path, out):
    slow = engine.start("--python", held_script(tmp_path), SAMPLE, out)
    wait_for((tmp_path / "pid").exists)
    engine.launch(write(tmp_path / "in", {"a": "cat"}), out)
    (tmp_path / "go").touch()
    assert "another run made" in slow.communicate()[1] and slow.returncode == 1
    assert index_text(out) == "cat\t<a,1>;<total,1>.\n"
    assert sorted(os.listdir(out)) == [".invindex", "_SUCCESS", "part-00000"]


def test_overwrite_spares_files_that_appear_meanwhile(tmp_path, out):
    LOCAL.launch(SAMPLE, out)
    launcher = LOCAL.start("--overwrite", "--python", held_script(tmp_path), SAMPLE, out)
    wait_for((tmp_path / "pid").exists)
    write(out, {"thesis": "mine"})
    (tmp_path / "go").touch()
    assert "holds thesis" in launcher.communicate()[1]
    assert (out / "thesis").exists() and (out / "_SUCCESS").exists()


@pytest.mark.parametrize("full", ["output", "temporary"])
def test_a_full_disk(engine, namespaces, tmp_path, out, full):
    source = write(tmp_path / "in", {"a": " ".join(f"word{n}" for n in range(200_000))})
    disk = write(tmp_path / "disk", {})
    script = 'mount -t tmpfs -o size=1500k none "$0"; "$@"; status=$?; ls -A "$0"; exit $status'
    launch = [
        "bash",
        ROOT / "run_streaming.sh",
        engine.flag,
        source,
        disk / "out" if full == "output" else out,
    ]
    env = {"TMPDIR": str(disk)} if full == "temporary" else {}
    done = engine.run(
        *namespaces, "--mount", "bash", "-c", script, disk, *launch, env=env, check=False
    )
    assert "no space left" in error_line(done).lower()
    assert [name for name in done.stdout.split() if not name.endswith(".log")] == []
    assert_nothing_left(out)


def test_progress_on_a_terminal_is_one_line(engine, tmp_path, out):
    screen, terminal = pty.openpty()
    launcher = engine.start("--python", held_script(tmp_path), SAMPLE, out, stderr=terminal)
    shown = b""
    while shown.count(b"\r\x1b[K[") < 2 or b"map" not in shown.split(b"\n")[-1]:
        shown += os.read(screen, 4096)
    (tmp_path / "go").touch()
    while b"The index is in" not in shown:
        shown += os.read(screen, 4096)
    assert launcher.wait() == 0
    assert shown.split(b"Indexed")[0].count(b"\n") == 3
