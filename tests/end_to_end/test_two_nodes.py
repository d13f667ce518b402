"""Two node managers that see nothing of the client's but what the job ships."""

import os
import re
import tempfile
from pathlib import Path

import pytest
import reference
from support import LOCAL, ROOT, SAMPLE, counters, parts, stored, wait_for, write

THREE_PASSES = ["--posting={doc}:{norm:.4f}", "--reducers=2", "--stemmer=english"]


@pytest.fixture
def shared():
    """A folder that the workers do see, as a network file system would be."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


def worker_python(shared, script):
    """The system's Python, after a script. `$attempt` is as m_000000_0."""
    start = "#!/bin/bash\nattempt=${mapreduce_task_attempt_id#attempt_*_*_}"
    write(shared, {"python": f'{start}\n{script}\nexec /usr/bin/python3 "$@"\n'})
    os.chmod(shared / "python", 0o755)
    return shared / "python"


def test_three_passes_with_speculation_and_a_killed_attempt(two_nodes, shared, tmp_path, out):
    words = " ".join(f"mining{number % 999}" for number in range(120_000))
    files = {f"d{number}": f"{words} w{number} caf\xe9".encode("latin-1") for number in range(4)}
    arguments = [*THREE_PASSES, "--skip-unreadable", "--store", write(tmp_path / "in", files)]
    python = worker_python(
        shared,
        f"echo $NM_PORT >>{shared}/nodes; ls -d {ROOT}/* {tmp_path} >>{shared}/seen 2>/dev/null\n"
        f"if [ $attempt = m_000001_0 ] && [ ! -e {shared}/held ]; then\n"
        f"  echo $mapreduce_task_attempt_id >{shared}/id; mv {shared}/id {shared}/held; sleep 300\n"
        "fi",
    )
    speculative = [f"-Dmapreduce.{task}.speculative=true" for task in ("map", "reduce")]
    launcher = two_nodes.start(
        "--python", python, *speculative, "-Dmapreduce.job.maps=4", *arguments, out
    )
    wait_for((shared / "held").exists)
    two_nodes.run("mapred", "job", "-kill-task", (shared / "held").read_text().strip())
    said = launcher.communicate()[1]
    assert launcher.returncode == 0, said
    LOCAL.launch("-Dmapreduce.job.maps=4", *arguments, tmp_path / "local")
    assert parts(out) == parts(tmp_path / "local")
    assert bool(stored(out) == stored(tmp_path / "local"))
    assert counters(out) == counters(tmp_path / "local") and counters(out)["UNREADABLE_WORDS"] == 4
    assert len(set((shared / "nodes").read_text().split())) == 2
    assert (shared / "seen").read_text() == ""


def test_the_attempt_that_failed_the_job_is_blamed(two_nodes, shared, out):
    """The first map's script is killed, and leaves a note. The last pass then has no idf."""
    kill_script = f"(until pkill -9 -P $$ -x python3; do sleep 0.01; done; touch {shared}/done)"
    kill_script += " </dev/null >/dev/null 2>&1 &"
    python = worker_python(shared, f"mkdir {shared}/killed 2>/dev/null && {{ {kill_script} }}")
    options = ["--line={term}\\t{idf}", "--idf=log(df-1)", "-Dmapreduce.reduce.maxattempts=2"]
    message = two_nodes.refusal("--python", python, *options, SAMPLE, out)
    assert re.match(r"invindex: --idf 'log\(df-1\)': it has no value for the term", message)
    assert (shared / "done").exists()


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_cluster_whose_default_file_system_is_a_shared_disk(two_nodes, shared, is_remote):
    source = write(shared / "in", reference.read_folder(SAMPLE))
    site = ["-Dfs.defaultFS=file:///", f"-Dyarn.app.mapreduce.am.staging-dir={shared}/yarn"]
    output = "hdfs://127.0.0.1:9000/from-disk" if is_remote else f"file://{shared}/out"
    two_nodes.launch(*site, "-Dmapreduce.map.maxattempts=1", "--store", source, output)
    assert "Methane" in two_nodes.fs("-text", f"{output}/.invindex/documents-*").stdout
    part = two_nodes.fs("-cat", f"{output}/part-00000").stdout
    assert part == reference.frequencies(reference.read_folder(SAMPLE))
    assert not list(shared.glob(".invindex-*"))
    assert "cannot take the path" in two_nodes.refusal(*site, source, shared / "a b/out")
