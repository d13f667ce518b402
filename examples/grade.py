#!/usr/bin/env python3
"""Run each submission, compare its output, and print a line of CSV for it.

SUBMISSIONS has a folder for each student, with a mapper, a reducer and maybe a combiner.

The submissions run with your own rights: they can read, change and delete what you can. The limits
here stop mistakes, not attacks, so use an account or a virtual machine that holds nothing else.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
MEMORY_LIMIT = 2 << 30  # Each process may take so many bytes.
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


def run(module: str, words: list[str], given: argparse.Namespace) -> tuple[int, str, list[str]]:
    """Run a command of invindex within the limits. Return its status, output and messages."""

    def set_limits() -> None:
        lower_limit(resource.RLIMIT_FSIZE, given.megabytes << 20)
        lower_limit(resource.RLIMIT_DATA, MEMORY_LIMIT)
        lower_limit(resource.RLIMIT_CORE, 0)

    search_path = filter(None, [str(CHECKOUT), os.environ.get("PYTHONPATH")])
    with subprocess.Popen(
        [sys.executable, "-X", "utf8", "-m", module, *words],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, "PYTHONPATH": os.pathsep.join(search_path)},
        preexec_fn=set_limits,
    ) as process:
        try:
            printed, said = process.communicate(timeout=given.seconds)
        except subprocess.TimeoutExpired:
            raise Failed(f"it was still running after {given.seconds} s") from None
        finally:
            process.terminate()  # The launcher then ends every script, and removes their files.
            process.wait()
    return process.returncode, printed, said.splitlines()


def lower_limit(kind: int, limit: int) -> None:
    _, highest = resource.getrlimit(kind)
    if highest == resource.RLIM_INFINITY or limit < highest:
        resource.setrlimit(kind, (limit, limit))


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
    return [role for role, sign in ROLES.items() if re.search(sign, path.name.lower())]


def find_script(role: str, files: list[Path], top: Path, by_any_name: bool = True) -> Path | None:
    """The usual name goes before any other. Where several files fit, none is guessed."""
    usual = f"{role}.py"
    fitting = [path for path in files if path == top / usual]
    if not fitting:
        fitting = [path for path in files if path.name.lower() == usual]
    if not fitting and by_any_name:
        fitting = [path for path in files if path.suffix == ".py" and roles_of(path) == [role]]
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


def compare(got: str, given: argparse.Namespace) -> dict[str, object]:
    """Return the verdict, the counts of differences, and the first difference as the cause."""
    words = ["--json", *given.compare, given.expected, got]
    _, printed, said = run("invindex.compare", words, given)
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
    notes = []
    with tempfile.TemporaryDirectory(prefix="invindex-grade-") as scratch:
        output = f"{scratch}/output"
        try:
            top = Path(scratch, "submission")
            scripts = scripts_of(copy_submission(folder, top), top)
            for role, path in scripts.items():
                if path != top / f"{role}.py":
                    notes.append(f"its {role} is {path.relative_to(top)}")
            words = ["--local", *given.job, *options_for(scripts, top), given.input, output]
            status, _, said = run("invindex", words, given)
            notes += [line[len("Note: ") :] for line in said if line.startswith("Note: ")]
            if status:
                raise Failed(last_message(said))
            result = compare(output, given)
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
        status, _, said = run("invindex", [*words, f"{scratch}/output"], given)
    if status:
        raise Failed(f"a job that only copies INPUT fails: {last_message(said)}")
    return ["submission", *compare(given.expected, given), "notes"]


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
