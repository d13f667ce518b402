"""examples/grade.py marks a class, whatever its scripts do."""

import csv
import io
import subprocess
import sys
from pathlib import Path

import pytest
import reference
from support import (
    ENVIRONMENT,
    LOCAL,
    ROOT,
    error_line,
    is_running,
    need_choice_of_engine,
    run,
    wait_for,
    write,
)

DOCUMENTS = {"a.txt": "red fox red", "b.txt": "red hen"}
MAPPER = (ROOT / "examples/mapper.py").read_text()
REDUCER = (ROOT / "examples/reducer.py").read_text()
# It starts a process that leaves the task's process group, and notes both their ids.
SPAWNING = """
import os, subprocess
null = subprocess.DEVNULL
child = subprocess.Popen(["sleep", "300"], start_new_session=True, stdout=null, stderr=null)
print(os.getpid(), child.pid, file=open(os.environ["PIDS"], "a"), flush=True)
"""
SUBMISSIONS = {
    "right": {"combiner.py": (ROOT / "examples/combiner.py").read_text()},
    "right, from Windows": {"mapper.py": MAPPER.replace("\n", "\r\n")},
    "right with a helper": {"mapper.py": f"{SPAWNING}import mine\nmine.main()", "mine.py": MAPPER},
    "crashes": {"mapper.py": "raise ValueError('\\x1b[2J')"},
    "loops": {"reducer.py": f"{SPAWNING}while True: pass"},
    "prints in the mapper": {"mapper.py": f"{SPAWNING}while True: print('w' * 999)"},
    "prints in the combiner": {"combiner.py": "while True: print('w' * 999)"},
    "prints in the reducer": {"reducer.py": "while True: print('w' * 999)"},
    "prints to stderr": {"reducer.py": "import sys\nwhile True: print('w', file=sys.stderr)"},
    "prints one line": {"reducer.py": "while True: print('w' * 99_999, end='')"},
    "space": {"reducer.py": REDUCER.replace(r"{word}\t{postings}", "{word} {postings}")},
    "misplaced print": {
        "reducer.py": REDUCER.replace(
            "\n            postings", "\n                postings"
        ).replace("\n            output", "\n                output")
    },
    "=miscounts": {"reducer.py": REDUCER.replace("+= count", "= count")},
}


def command_in(folder, *options):
    write(folder, {"expected": reference.frequencies(DOCUMENTS)})
    paths = [folder / "class", write(folder / "in", DOCUMENTS), folder / "expected"]
    return [sys.executable, ROOT / "examples/grade.py", *options, *paths]


def grade(folder, *options, env=()):
    environment = {"PIDS": str(folder / "pids"), **dict(env)}
    return run(*command_in(folder, *options), env=environment, cwd=folder, check=False)


@pytest.mark.slow
def test_each_submission_gets_its_line_and_leaves_nothing(tmp_path):
    for name, files in SUBMISSIONS.items():
        write(tmp_path / "class" / name, {"mapper.py": MAPPER, "reducer.py": REDUCER, **files})
    write(tmp_path / "class", {"half/mapper.py": MAPPER, "late.zip": "", ".DS_Store": ""})
    job = "--job=--reducers 2 -D mapreduce.task.timeout=6000"
    done = grade(tmp_path, job, "--seconds=30", "--megabytes=5")
    rows = rows_of(done)
    expected = {
        "right": ("right", ""),
        "right, from Windows": ("right", ""),
        "right with a helper": ("right", ""),
        "crashes": (
            "failed",
            "mapper.py failed with exit status 1 while reading a.txt: ValueError",
        ),
        "loops": ("failed", "a task timed out, as for 6 s reducer.py read no input"),
        "prints in the mapper": ("failed", "the map wrote more than a file may hold"),
        "prints in the combiner": ("failed", "the map wrote more than a file may hold"),
        "prints in the reducer": ("failed", "the reduce wrote more than a file may hold"),
        "prints to stderr": ("failed", "it was still running after 30 s"),
        "prints one line": ("failed", "a script wrote over 256 MB without a line end"),
        "space": ("wrong", "unfit_lines: part-0000"),
        "misplaced print": (
            "wrong",
            r"repeated_terms: red; expected 'red\t<a.txt,2>;<b.txt,1>;<total,3>.'; got 'red\t<",
        ),
        "'=miscounts": ("wrong", "differing_postings: red: a.txt: tf is 1, not 2"),
        "half": ("failed", "it has no reducer.py"),
        "late.zip": ("failed", "it is not a folder"),
    }
    assert rows.keys() == expected.keys()
    for name, (verdict, cause) in expected.items():
        assert rows[name]["verdict"] == verdict and rows[name]["cause"].startswith(cause), rows[
            name
        ]
    assert (rows["space"]["unfit_lines"], rows["space"]["missing_terms"]) == ("3", "3")
    assert "CRLF" in rows["right, from Windows"]["notes"] and rows["right"]["notes"] == ""
    assert "\x1b" not in done.stdout

    pids = (tmp_path / "pids").read_text().split()
    assert len(pids) >= 8 and not any(map(is_running, pids))
    assert list(Path(ENVIRONMENT["TMPDIR"]).iterdir()) == []


def rows_of(done):
    assert done.returncode == 0, done.stderr
    return {row["submission"]: row for row in csv.DictReader(io.StringIO(done.stdout))}


CHAIN = """set -e
hadoop jar "$HADOOP_HOME"/share/hadoop/tools/lib/hadoop-streaming-*.jar -files map1.py \\
  -mapper map1.py -numReduceTasks 0 -input "$1" -output between
mapred streaming -D mapreduce.job.reduces=2 -files reduce2.py \\
  -mapper cat -reducer reduce2.py -input between -output "$2"
hdfs dfs -rm -r between "$1"
"""
SPAWNS = 'setsid sleep 300 & echo $$ $! >>"$PIDS"\n'
RUN_SCRIPTS = {
    "a chain": (CHAIN, "right", ""),
    "crashes": (CHAIN.replace("map1", "bad"), "failed", "exit status 1: ZeroDivisionError"),
    "fills a file": (SPAWNS + "yes >big", "failed", "more than a file may hold"),
    "fills the disk": ("while ((++n)); do head -c 999999 /dev/zero >$n; done", "failed", "50 MB"),
    "floods": ("yes | hadoop fs -put - big", "failed", "more than a file"),
    "loops": (SPAWNS + "trap '' TERM; while :; do sleep 1; done", "failed", "running after 30 s"),
    "prints": ("yes", "failed", "more than a file may hold"),
    "writes nothing": (
        '. "$HADOOP_CONF_DIR/hadoop-env.sh"; hadoop fs -ls $2',
        "failed",
        "No such file",
    ),
    "zipped/hw1": (CHAIN.replace("\n", "\r\n"), "right", ""),
}
CLUSTER = (
    "<configuration><property><name>fs.defaultFS</name><value>mine:///</value></property>"
    "</configuration>"
)


@pytest.mark.slow
def test_a_run_sh_runs_on_the_local_runner_within_the_limits(hadoop, tmp_path):
    scripts = {"map1.py": MAPPER, "reduce2.py": REDUCER, "bad.py": "#!/usr/bin/env python3\n1/0"}
    for name, (text, _, _) in RUN_SCRIPTS.items():
        write(tmp_path / "class" / name, {**scripts, "run.sh": text})
    site = tmp_path / "site"
    write(site, {"core-site.xml": CLUSTER, "hadoop-env.sh": f"export HADOOP_CONF_DIR={site}"})
    env = {"HADOOP_HOME": hadoop.env["HADOOP_HOME"], "HADOOP_CONF_DIR": str(site)}
    rows = rows_of(grade(tmp_path, "--seconds=30", "--megabytes=5", env=env))
    for row, (_, verdict, cause) in zip(rows.values(), RUN_SCRIPTS.values()):
        assert row["verdict"] == verdict and cause in row["cause"], row
    assert len(rows) == len(RUN_SCRIPTS)
    pids = (tmp_path / "pids").read_text().split()
    assert len(pids) == 4 and not any(map(is_running, pids))
    assert list(Path(ENVIRONMENT["TMPDIR"]).iterdir()) == []
    assert reference.read_folder(tmp_path / "in") == DOCUMENTS


def test_without_hadoop_a_run_sh_says_so(tmp_path):
    need_choice_of_engine(LOCAL)
    write(tmp_path / "class/one", {"src/run.sh": CHAIN, "README.md": ""})
    assert "run.sh needs Hadoop" in rows_of(grade(tmp_path))["one"]["cause"]


def test_scripts_are_found_under_other_names(tmp_path):
    imports = "from lib import mine\nopen('top.txt')\nmine.main()"
    submissions = {
        "capitals": {"Mapper.py": MAPPER, "Reducer.py": REDUCER, "__MACOSX/._Mapper.py": ""},
        "folder": {
            "src/mapper.py": imports,
            "src/lib/mine.py": MAPPER,
            "src/reducer.py": REDUCER,
            "src/test_mapper.py": "",
            "top.txt": "",
        },
        "numbers": {"map1.py": MAPPER, "red1.py": REDUCER, "mapreduce.py": "", "map.txt": ""},
        "usual": {"mapper.py": MAPPER, "reducer.py": REDUCER, "map2.py": "", "combine.py": "1/0"},
        "long": {"mapreduce_mapper.py": MAPPER, "MapReduceReducer.py": REDUCER},
        "old": {"my_mapper.py": MAPPER, "reducer.py": REDUCER, "old/mapper.py": ""},
        "chain": {"map1.py": MAPPER, "map2.py": MAPPER, "reduce.py": REDUCER},
    }
    for name, files in submissions.items():
        write(tmp_path / "class" / name, files)
    rows = rows_of(grade(tmp_path))
    assert rows.pop("chain")["cause"] == "several files could be its mapper: map1.py, map2.py"
    assert rows.pop("old")["cause"].endswith("its mapper: old/mapper.py, my_mapper.py")
    assert [row["verdict"] for row in rows.values()] == ["right"] * 5, rows
    assert rows["numbers"]["notes"] == "its mapper is map1.py; its reducer is red1.py"


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("--job=--reducers many", "a job that only copies INPUT fails"),
        ("--compare=--layout totals", "no line of EXPECTED fits"),
    ],
)
def test_a_mistake_of_the_teacher_fails_no_student(tmp_path, option, said):
    write(tmp_path / "class/one", {"mapper.py": MAPPER, "reducer.py": REDUCER})
    done = grade(tmp_path, option)
    assert said in error_line(done) and done.stdout == ""


def test_stopping_the_recipe_stops_the_submission(tmp_path):
    write(tmp_path / "class/one", {"mapper.py": MAPPER, "reducer.py": f"{SPAWNING}while 1: pass"})
    pids = write(tmp_path, {"pids": ""}) / "pids"
    environment = {**ENVIRONMENT, "PIDS": str(pids)}
    with subprocess.Popen(command_in(tmp_path), env=environment) as recipe:
        started = wait_for(lambda: pids.read_text().split())
        recipe.terminate()
    assert not any(map(is_running, started))
    assert list(Path(ENVIRONMENT["TMPDIR"]).iterdir()) == []
