#!/usr/bin/env python3
"""Run each submission, compare its output, and print a line of CSV for it.

SUBMISSIONS has a folder for each student. Its mapper, reducer and maybe combiner run in local mode.
If it has a run.sh, `bash run.sh INPUT OUTPUT` runs instead, with Hadoop's local runner.

The submissions run with your own rights: they can read, change and delete what you can. The limits
here stop mistakes, not attacks, so use an account or a virtual machine that holds nothing else.
"""

from __future__ import annotations

import argparse
import csv
import json
import math
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

CHECKOUT = Path(__file__).resolve().parent.parent
MEMORY_LIMIT = 2 << 30  # This is in bytes, for each process.
FILES_OF_FULL_SIZE = 10  # All the files of a run may take this many times --megabytes.
# The name of a script shows its role, as in map1.py or IndexReducer.py.
ROLES = {"mapper": "map", "combiner": "combin", "reducer": r"reduc|(^|_)red\d*\."}


class Failed(Exception):
    """The submission gave no output that can be compared. The argument says why."""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    option = parser.add_argument
    option("submissions", metavar="SUBMISSIONS", type=Path)
    option("input", metavar="INPUT", type=os.path.abspath)
    option("expected", metavar="EXPECTED", type=os.path.abspath)
    option("--job", type=shlex.split, default=[], help="as in --job='--reducers 3'")
    option("--compare", type=shlex.split, default=[], help="as in --compare='--preset totals'")
    option("--seconds", type=int, default=60, help="the time for one submission (default: 60)")
    option("--megabytes", type=int, default=100, help="the size of any one file (default: 100)")
    return parser.parse_args()


# ---- Running a command within the limits ----
class Outcome(NamedTuple):
    status: int
    printed: str
    said: list[str]  # These are the lines of its standard error.


def run(
    command: list[str],
    scratch: Path,
    given: argparse.Namespace,
    variables: dict[str, str],
    folder: Path | None = None,
) -> Outcome:
    """Its temporary files go into `scratch`, and so does all that it prints."""

    def set_limits() -> None:
        lower_limit(resource.RLIMIT_FSIZE, given.megabytes << 20)
        lower_limit(resource.RLIMIT_DATA, MEMORY_LIMIT)
        lower_limit(resource.RLIMIT_CORE, 0)

    stdout = scratch / "stdout"
    stderr = scratch / "stderr"
    most_bytes = size_of(scratch) + FILES_OF_FULL_SIZE * (given.megabytes << 20)
    with stdout.open("wb") as printed, stderr.open("wb") as said:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=said,
            cwd=folder,
            env={**os.environ, **variables, "TMPDIR": str(scratch), "GRADED_IN": str(scratch)},
            preexec_fn=set_limits,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + given.seconds
        while not ends_within(0.5, process):
            if time.monotonic() > deadline:
                raise Failed(f"it was still running after {given.seconds} s")
            if size_of(scratch) > most_bytes:
                raise Failed(f"it wrote over {FILES_OF_FULL_SIZE * given.megabytes} MB in all")
    finally:
        stop(process, f"GRADED_IN={scratch}\0")
    return Outcome(process.returncode, text_of(stdout), text_of(stderr).splitlines())


def run_invindex(
    module: str, words: list[str], scratch: Path, given: argparse.Namespace
) -> Outcome:
    search_path = filter(None, [str(CHECKOUT), os.environ.get("PYTHONPATH")])
    command = [sys.executable, "-X", "utf8", "-m", module, *words]
    return run(command, scratch, given, {"PYTHONPATH": os.pathsep.join(search_path)})


def ends_within(seconds: float, process: subprocess.Popen[bytes]) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def stop(process: subprocess.Popen[bytes], variable: str) -> None:
    """End a process and all that it has started, which Linux shows by an inherited variable."""
    process.terminate()  # The launcher then ends its scripts by itself.
    ends_within(5, process)
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.fsencode(variable) in (folder / "environ").read_bytes():
                os.kill(int(folder.name), signal.SIGKILL)
    process.wait()


def size_of(top: Path) -> int:
    size = 0
    for folder, _, names in os.walk(top):
        for name in names:
            with suppress(OSError):  # It may just have been removed.
                size += 512 * os.lstat(f"{folder}/{name}").st_blocks
    return size


def text_of(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")


def lower_limit(kind: int, limit: int) -> None:
    _, highest = resource.getrlimit(kind)
    if highest == resource.RLIM_INFINITY or limit < highest:
        resource.setrlimit(kind, (limit, limit))


# ---- A submission of one job ----
def copy_submission(folder: Path, copy: Path) -> list[Path]:
    """Copy it without what tools have added, and return the files of the copy."""
    if not folder.is_dir():
        raise Failed("it is not a folder")
    files = []
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        is_from_tool = any(part.startswith((".", "__")) for part in relative.parent.parts)
        if path.is_file() and not is_from_tool and not path.name.startswith("._"):
            target = copy / relative
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
            target.chmod(0o755)
            files.append(target)
    return files


def roles_of(path: Path) -> list[str]:
    name = re.sub(r"map[-_]?reduce(?!r\b)", "", path.name.lower())
    return [role for role, sign in ROLES.items() if re.search(sign, name)]


def find_script(role: str, files: list[Path], top: Path, by_any_name: bool = True) -> Path | None:
    """The usual name goes before any other that is as deep. If several fit, none is guessed."""
    usual = f"{role}.py"
    if top / usual in files:
        return top / usual
    fitting = [path for path in files if path.name.lower() == usual]
    depth = min((len(path.parts) for path in fitting), default=math.inf)
    for path in files:
        has_sign = path.suffix == ".py" and roles_of(path) == [role]
        if by_any_name and has_sign and len(path.parts) < depth:
            fitting.append(path)
    if len(fitting) > 1:
        names = ", ".join(str(path.relative_to(top)) for path in fitting)
        raise Failed(f"several files could be its {role}: {names}")
    return fitting[0] if fitting else None


def scripts_of(files: list[Path], top: Path) -> dict[str, Path]:
    scripts = {}
    for role in ("mapper", "reducer"):
        script = find_script(role, files, top)
        if not script:
            raise Failed(f"it has no {role}.py")
        scripts[role] = script
    # Beside a mapper.py, a file such as combine_parts.py is hardly meant as a combiner.
    mapper = scripts["mapper"]
    beside = [path for path in files if path.parent == mapper.parent]
    if combiner := find_script("combiner", beside, top, mapper.name.lower() != "mapper.py"):
        scripts["combiner"] = combiner
    return scripts


def options_for(scripts: dict[str, Path], top: Path) -> list[str]:
    """Name the scripts, and ship what is beside them and what is at the top."""
    words = [f"--{role}={path}" for role, path in scripts.items()]
    taken = {path.name for path in scripts.values()}
    for folder in [*(path.parent for path in scripts.values()), top]:
        for path in sorted(folder.iterdir()):
            if path.name not in taken:
                taken.add(path.name)
                words.append(f"--file={path}")
    return words


def run_scripts(
    files: list[Path], top: Path, output: Path, given: argparse.Namespace, notes: list[str]
) -> None:
    scripts = scripts_of(files, top)
    for role, path in scripts.items():
        if path != top / f"{role}.py":
            notes.append(f"its {role} is {path.relative_to(top)}")
    words = ["--local", *given.job, *options_for(scripts, top), given.input, str(output)]
    status, _, said = run_invindex("invindex", words, output.parent, given)
    notes += [line[len("Note: ") :] for line in said if line.startswith("Note: ")]
    if status:
        raise Failed(last_message(said))


# ---- A submission with its own run.sh ----
def find_run_sh(files: list[Path]) -> Path | None:
    """Take the one nearest to the top. One that is deeper than mapper.py is only a helper."""
    entries = [path for path in files if path.name in ("run.sh", "mapper.py")]
    depth = min((len(path.parts) for path in entries), default=0)
    scripts = [path for path in entries if path.name == "run.sh" and len(path.parts) == depth]
    if len(scripts) > 1:
        raise Failed("several of its folders have a run.sh")
    return scripts[0] if scripts else None


def local_runner(scratch: Path) -> dict[str, str]:
    """Return the variables under which Hadoop leaves your cluster alone, and runs jobs here."""
    search_path = os.environ.get("PATH", os.defpath)
    if os.environ.get("HADOOP_HOME"):
        search_path = f"{os.environ['HADOOP_HOME']}/bin{os.pathsep}{search_path}"
    hadoop = shutil.which("hadoop", path=search_path)
    if not hadoop:
        raise Failed("run.sh needs Hadoop, but no hadoop is on the PATH or in HADOOP_HOME/bin")
    home = Path(os.environ.get("HADOOP_HOME") or Path(hadoop).resolve().parent.parent)

    # The site's other files say where Java is, and what is logged.
    site = Path(os.environ.get("HADOOP_CONF_DIR") or home / "etc/hadoop")
    configuration = scratch / "configuration"
    configuration.mkdir()
    for path in site.glob("log4j.properties"):
        shutil.copy(path, configuration)
    stay_here = f"\nexport HADOOP_CONF_DIR={shlex.quote(str(configuration))}\n"
    for path in site.glob("*-env.sh"):  # Such a file may name the site's folder again.
        (configuration / path.name).write_bytes(path.read_bytes() + os.fsencode(stay_here))
    for name, key in (
        ("core-site.xml", "hadoop.tmp.dir"),
        ("mapred-site.xml", "mapreduce.jobtracker.staging.root.dir"),
    ):
        setting = f"<name>{key}</name><value>{escape(str(scratch))}/hadoop</value>"
        text = f"<configuration><property>{setting}</property></configuration>"
        (configuration / name).write_text(text, "utf-8")
    return {
        "PATH": search_path,
        "HADOOP_HOME": str(home),
        "HADOOP_CONF_DIR": str(configuration),
        "HADOOP_OPTS": f"-Djava.io.tmpdir={scratch} -XX:-UsePerfData",
        "HADOOP_CLIENT_OPTS": "-Xmx1g",  # The heap must fit within MEMORY_LIMIT.
        "LC_ALL": "C.UTF-8",  # Otherwise Java may skip a file whose name is not ASCII.
    }


def mend_line_ends(files: list[Path], notes: list[str]) -> None:
    """Local mode runs a script with Windows line ends too, and gives such a note."""
    for path in files:
        if path.suffix in (".sh", ".py") and b"\r\n" in path.read_bytes():
            path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n"))
            notes.append(f"{path.name} has Windows line ends (CRLF), which were removed")


def run_run_sh(script: Path, output: Path, given: argparse.Namespace) -> None:
    """It gets its own copy of INPUT, since a mistake could delete that."""
    scratch = output.parent
    variables = local_runner(scratch)
    source = scratch / "input"
    if os.path.isdir(given.input):
        shutil.copytree(given.input, source, copy_function=shutil.copyfile)
    else:
        source.mkdir()
        source = Path(shutil.copy(given.input, source))
    command = ["bash", script.name, str(source), str(output)]
    status, _, said = run(command, scratch, given, variables, script.parent)
    is_too_large = status in (-signal.SIGXFSZ, 128 + signal.SIGXFSZ)
    if is_too_large or (status and any("File too large" in line for line in said)):
        raise Failed("run.sh wrote more than a file may hold: does a script print without end?")
    if status:
        raise Failed(f"run.sh failed with exit status {status}: {cause_in_log(said)}")
    if not output.exists():
        raise Failed(f"run.sh wrote nothing to its second argument: {cause_in_log(said)}")


def cause_in_log(lines: list[str]) -> str:
    """Hadoop's last line says only that the job failed. The first error says why."""
    errors = [line for line in lines if re.search(r"^\w+Error\b", line)]
    errors += [line for line in lines if re.search(r"\bERROR\b|Exception:", line)]
    return (errors or lines[-1:] or ["it did not say why"])[0][:300]


# ---- The marks ----
def compare(got: str, scratch: Path, given: argparse.Namespace) -> dict[str, object]:
    """Return the verdict, the counts of differences, and the first difference as the cause."""
    words = ["--json", *given.compare, given.expected, got]
    _, printed, said = run_invindex("invindex.compare", words, scratch, given)
    if not printed:
        raise Failed(last_message(said))
    result = json.loads(printed)
    if result["verdict"] == "error":
        raise Failed(result["error"])
    causes = [f"{kind}: {examples[0]}" for kind, examples in result["examples"].items()][:1]
    for side, lines in result["lines"].items():
        quoted = " and ".join(f"'{line}'" for line in lines)
        causes.append(f"{side} {quoted or 'no such line'}")
    return {
        "verdict": "right" if result["verdict"] == "same" else "wrong",
        **result["differences"],
        "cause": "; ".join(causes).replace(f"{got}/", ""),
    }


def grade(folder: Path, given: argparse.Namespace) -> dict[str, object]:
    notes: list[str] = []
    with tempfile.TemporaryDirectory(prefix="invindex-grade-") as scratch:
        top = Path(scratch, "submission")
        output = Path(scratch, "output")
        try:
            files = copy_submission(folder, top)
            if script := find_run_sh(files):
                mend_line_ends(files, notes)
                run_run_sh(script, output, given)
            else:
                run_scripts(files, top, output, given, notes)
            result = compare(str(output), Path(scratch), given)
        except (Failed, OSError) as failure:
            result = {"verdict": "failed", "cause": str(failure)}
    return {"submission": folder.name, **result, "notes": "; ".join(notes)}


def last_message(said: list[str]) -> str:
    if not said:
        return "it was killed"
    return said[-1].replace("invindex: ", "", 1)


def check_own_arguments(given: argparse.Namespace) -> list[str]:
    """A mistake of yours must not fail the whole class. Return the columns of the CSV."""
    with tempfile.TemporaryDirectory(prefix="invindex-grade-") as scratch:
        words = ["--local", *given.job, "--mapper=cat", "--reducer=cat", given.input]
        words.append(f"{scratch}/output")
        status, _, said = run_invindex("invindex", words, Path(scratch), given)
        if status:
            raise Failed(f"a job that only copies INPUT fails: {last_message(said)}")
        return ["submission", *compare(given.expected, Path(scratch), given), "notes"]


def as_cell(value: object) -> str:
    """What students wrote stays text, in a terminal and in a spreadsheet."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(value))
    if text.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{text}"
    return text


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # It then cleans up, as on Ctrl-C.
    given = parse_arguments()
    try:
        folders = sorted(given.submissions.resolve().iterdir())
        columns = check_own_arguments(given)
    except (Failed, OSError) as failure:
        sys.exit(f"grade.py: {failure}")
    with open(1, "w", encoding="utf-8", newline="") as output:
        table = csv.DictWriter(output, columns, lineterminator="\n")
        table.writeheader()
        for folder in folders:
            if not folder.name.startswith("."):
                row = grade(folder, given)
                table.writerow({column: as_cell(value) for column, value in row.items()})
                output.flush()


if __name__ == "__main__":
    main()
