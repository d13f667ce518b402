"""Runs the real commands as a user would."""

import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import reference

ROOT = Path(__file__).resolve().parent.parent
SAMPLE = ROOT / "sample_input"
STANDALONE = ["mapper.py", "combiner.py", "reducer.py", "stopwords.txt"]
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("HADOOP_")},
    "PYTHONDONTWRITEBYTECODE": "",
    "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
}
# The tests' own JVMs and daemons end too soon to gain from the optimising compiler.
QUICK_JVM = {"HADOOP_CLIENT_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
AWKWARD_NAMES = [
    "my file 100%.txt",
    "a,b.txt",
    "x%20y",
    "total",
    "报告.txt",
    "[x]*{y}",
    "${user.name}",
    "!",
]


def need(condition, reason):
    """Skip for want of a tool, except in CI."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def run(*command, env=None, cwd=None, stdin=b"", check=True):
    done = subprocess.run(
        list(map(str, command)),
        input=stdin,
        capture_output=True,
        cwd=cwd,
        env={**ENVIRONMENT, **(env or {})},
        timeout=600,
    )
    # Decoded by hand, since text mode would hide a stray CR.
    done.stdout, done.stderr = (
        s.decode("utf-8", "surrogateescape") for s in (done.stdout, done.stderr)
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def shell(script, cwd=ROOT, **options):
    return run("bash", "-o", "pipefail", "-c", script, cwd=cwd, **options)


def pipe(source, *mapper_options, reducer=(), **options):
    mapping = shlex.join(["./mapper.py", *map(str, mapper_options), str(source)])
    if "--positions" in mapper_options:
        reducing = shlex.join(["./reducer.py", *(reducer or ["--layout=jsonl"])])
    else:
        reducing = f"./combiner.py | ./reducer.py {shlex.join(reducer)}"
    return shell(f"{mapping} | sort | {reducing}", **options)


def error_line(done):
    """The one line with which a command failed."""
    assert done.returncode != 0
    assert "Traceback" not in done.stderr and "\tat " not in done.stderr, done.stderr
    return done.stderr.splitlines()[-1]


def parts(folder):
    return {part.name: part.read_bytes() for part in sorted(Path(folder).glob("part-*"))}


def index_text(folder):
    return b"".join(parts(folder).values()).decode("utf-8", "surrogateescape")


def is_running(pid):
    state = run("ps", "-o", "stat=", "-p", pid, check=False).stdout.strip()
    return bool(state) and not state.startswith("Z")


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.05)
    return value


class Engine:
    """run_streaming.sh with one engine, and the commands around it."""

    def __init__(self, flag, env=None, prefix=()):
        self.flag = flag
        self.env = env or {}
        self.prefix = prefix

    @property
    def jar(self):
        return next(Path(self.env["HADOOP_HOME"]).glob("share/hadoop/tools/lib/*streaming*"))

    def run(self, *command, env=None, **options):
        return run(*self.prefix, *command, env={**self.env, **(env or {})}, **options)

    def launch(self, *arguments, **options):
        return self.run("bash", ROOT / "run_streaming.sh", self.flag, *arguments, **options)

    def refusal(self, *arguments, **options):
        return error_line(self.launch(*arguments, check=False, **options))

    def start(self, *arguments, env=None, stderr=subprocess.PIPE):
        command = [*self.prefix, "bash", ROOT / "run_streaming.sh", self.flag, *arguments]
        environment = {**ENVIRONMENT, **self.env, **(env or {})}
        return subprocess.Popen(list(map(str, command)), stderr=stderr, text=True, env=environment)

    def fs(self, *arguments, env=None, **options):
        return self.run("hadoop", "fs", *arguments, env={**QUICK_JVM, **(env or {})}, **options)

    def by_hand(
        self,
        folder,
        source,
        output,
        *generic,
        mapper="mapper.py",
        reducer="reducer.py",
        more=(),
        package=False,
        **options,
    ):
        """The tutorial's command, run in `folder` on copies of the four files."""
        write(folder, {name: (ROOT / name).read_bytes() for name in STANDALONE})
        wiring = ["-mapper", mapper, "-combiner", "combiner.py", "-reducer", reducer]
        shipped = [*STANDALONE, str(ROOT / "invindex")] if package else STANDALONE
        files = ["-files", ",".join(shipped), "-input", source, "-output", output]
        return self.run(
            "hadoop", "jar", self.jar, *generic, *files, *wiring, *more, cwd=folder, **options
        )


LOCAL = Engine("--local")


def need_choice_of_engine(engine):
    """The job in run_streaming.sh has no --local."""
    if engine is LOCAL and shutil.which("hadoop"):
        pytest.skip("this machine has a Hadoop of its own")


def python_wrapper(folder, script):
    """A --python that runs some shell first, with the name of the task's script in $script."""
    script = f"[[ $* =~ [a-z]+\\.py ]] && script=${{BASH_REMATCH[0]}}\n{script}"
    path = (
        write(folder, {"python": f'#!/bin/bash\n{script}\nexec {sys.executable} "$@"\n'}) / "python"
    )
    path.chmod(0o755)
    return path


def five_files(folder):
    names = [*STANDALONE, "run_streaming.sh"]
    return write(folder, {name: (ROOT / name).read_bytes() for name in names})


def walkthroughs_examples():
    """The text of each of its edits, by its heading."""
    _, *examples = (ROOT / "docs/walkthrough.md").read_text("utf-8").split("\n### ")
    return dict(example.split("\n## ")[0].split("\n", 1) for example in examples)


def apply_example(example, folder):
    language, code = re.search(r"```(diff|python)\n(.*?)```", example, re.S).groups()
    if language == "python":
        write(folder, {"mapper.py": code})
    for script, hunk in re.findall(r"(?m)^--- (\S+), .*\n((?:(?!--- ).*\n)+)", code):
        lines = hunk.splitlines(True)
        old = "".join(line[1:] for line in lines if line[0] != "+")
        new = "".join(line[1:] for line in lines if line[0] != "-")
        text = (folder / script).read_text("utf-8")
        assert text.count(old) == 1
        write(folder, {script: text.replace(old, new)})


def fresh_copy(folder):
    indexes = [
        marker.parent.name for marker in ROOT.glob("*/_SUCCESS")
    ]  # Trying the README leaves such folders.
    leave_out = shutil.ignore_patterns(".*", "__pycache__", "dist", "stored", *indexes)
    return shutil.copytree(ROOT, folder / "project", ignore=leave_out)


def search(*arguments, **options):
    return run(ROOT / "search.py", *arguments, check=False, **options)


def found(*arguments, **options):
    """The documents that a search gives, best first."""
    done = search(*arguments, **options)
    assert done.returncode == (0 if done.stdout else 1), done.stderr
    return [line.split("\t")[0] for line in done.stdout.splitlines()]


def built(folder, files, *options):
    LOCAL.launch(*options, write(folder / "in", files), folder / "out")
    return folder / "out"


def compare(*arguments):
    return run(sys.executable, "-m", "invindex.compare", *arguments, cwd=ROOT, check=False)


def counters(index):
    return json.loads((index / ".invindex/index.json").read_text())["counters"]


def as_guest(folder, *command, **options):
    """Run a command as a second user, in the folder of the fixture shared_folder."""
    home = folder / "guest"
    home.mkdir(exist_ok=True)
    os.chown(home, 65534, 65534)
    env = {"PATH": "/usr/bin:/bin", "HOME": str(home), "TMPDIR": str(home), "XDG_CACHE_HOME": ""}
    guest = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    return run(*guest, *command, env=env, cwd=folder, **options)


def held_script(folder, script="mapper.py"):
    """A --python whose script writes its process id to `folder`/pid, and waits for `folder`/go."""
    announce = f"echo $$ >{folder}/new$$; mv {folder}/new$$ {folder}/pid"
    hold = f"{announce}; until [ -e {folder}/go ]; do sleep 0.05; done"
    return python_wrapper(folder, f'if [ "$script" = {script} ]; then {hold}; fi')


def peak_mb(*command, **options):
    """The most memory that a command, or any process below it, held; and how it ended."""
    measure = (
        "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
    )
    done = run(sys.executable, "-c", measure, *command, **options)
    done.stdout, _, peak = ("\n" + done.stdout)[:-1].rpartition("\n")
    return int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6, done


def assert_five_files_work(cluster, folder):
    """The job in run_streaming.sh builds the index on HDFS and YARN, from the C locale."""
    documents = {"报告 1.txt": "red fox\nblue 索引\n", "sub/a": "Fox"}
    cluster.fs("-put", write(folder / "in", documents), "/five", env={"LC_ALL": "C.UTF-8"})
    script = fresh_copy(folder / "my work") / "run_streaming.sh"
    command = ["bash", script, "--as-written", "/five", "/five-out"]
    assert "number of splits:2" in cluster.run(*command, env={"LC_ALL": "C"}).stderr
    assert cluster.fs("-cat", "/five-out/part-00000").stdout == reference.frequencies(documents)
    assert "exists" in error_line(cluster.run(*command, check=False))


def terms(text, *options):
    done = pipe("/dev/stdin", *options, reducer=["--layout=counts"], stdin=text.encode())
    return {term: int(n) for term, n in (line.split("\t") for line in done.stdout.split("\n")[:-1])}


def stored(index):
    """The lines of the files of fields and text, read as docs/stored-format.md describes them."""
    files = sorted((index / ".invindex").glob("documents-*.gz"))
    lines = b"".join(gzip.decompress(file.read_bytes()) for file in files).splitlines()
    return list(map(json.loads, lines))


def stored_fields(index):
    return {line["doc"]: line["fields"] for line in stored(index) if "fields" in line}


def refusal(folder, files, *options):
    message = LOCAL.refusal(*options, write(folder / "in", files), folder / "out")
    assert not (folder / "out").exists()
    return message
