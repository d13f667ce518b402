"""The manual's commands, typed as they stand into a fresh copy of the project."""

import os
import re
import shlex
import shutil
import sys

import pytest
from support import (
    LOCAL,
    ROOT,
    SAMPLE,
    apply_example,
    five_files,
    fresh_copy,
    index_text,
    parts,
    run,
    shell,
    walkthroughs_examples,
)

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def sessions(page):
    """Each command of the console blocks, with what it prints."""
    return commands_in((ROOT / page).read_text("utf-8"))


def commands_in(text):
    blocks = re.findall(r"```console\n(.*?)```", text, re.S)
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks), re.M)


def replay(page, folder, env):
    commands = sessions(page)
    assert len(commands) > 5
    # The commands name no engine, so see that they get the one that is meant.
    heading = shell("bash run_streaming.sh --dry-run sample_input x", cwd=folder, env=env).stderr
    if "Engine: Hadoop" in heading and not env:
        pytest.skip("this machine has a Hadoop of its own")
    assert ("Engine: Hadoop" in heading) == bool(env)
    type_in(commands, folder, env)


def type_in(commands, folder, env):
    for command, printed in commands:
        done = shell(command, cwd=folder, env=env)
        pattern = ".*".join(map(re.escape, printed.split("...")))
        pattern = pattern.replace("\n.*\\\n", "\n(?s:.*)\n")  # Alone on a line, it is any lines.
        assert re.fullmatch(pattern, done.stderr + done.stdout), (
            command,
            done.stderr + done.stdout,
        )


def test_the_readme(tmp_path):
    replay("README.md", fresh_copy(tmp_path), {})


@pytest.mark.slow
def test_the_readmes_way_to_try_hadoop(hadoop, tmp_path):
    command = re.search(r"`(bash tests/hadoop/.*?)`", PAGES[0].read_text("utf-8"))[1]
    cache = os.path.dirname(os.path.dirname(hadoop.env["HADOOP_HOME"]))
    assert (
        "Engine: Hadoop"
        in shell(command, cwd=fresh_copy(tmp_path), env={"XDG_CACHE_HOME": cache}).stderr
    )
    LOCAL.launch(SAMPLE, tmp_path / "local")
    assert parts(tmp_path / "project" / command.split()[-1]) == parts(tmp_path / "local")


def test_the_recipes(engine, tmp_path):
    replay("docs/recipes.md", fresh_copy(tmp_path), engine.env)


@pytest.mark.parametrize(
    "page",
    ["own-scripts.md", "corpora.md", pytest.param("data-recipes.md", marks=pytest.mark.slow)],
)
def test_the_other_pages_with_jobs(engine, tmp_path, page):
    replay(f"docs/{page}", fresh_copy(tmp_path), engine.env)


def test_the_walkthrough(tmp_path):
    if shutil.which("hadoop"):
        pytest.skip("this machine has a Hadoop of its own")
    folder = fresh_copy(tmp_path)
    start, _, _ = (ROOT / "docs/walkthrough.md").read_text("utf-8").partition("\n### ")
    type_in(commands_in(start), folder, {})
    examples = walkthroughs_examples()
    assert len(examples) == 5
    for example in examples.values():
        apply_example(example, five_files(folder))
        assert commands_in(example)
        type_in(commands_in(example), folder, {})


def test_the_librarys_examples(tmp_path):
    programs = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
    LOCAL.launch(SAMPLE, tmp_path / "out")
    env = {"PYTHONPATH": str(ROOT)}
    assert [run(sys.executable, "-c", one, cwd=tmp_path, env=env).stdout for one in programs] == [
        "harbour.txt 0.18 Ships carried coal from the harbour until the mine closed.\n"
        "{'harbour.txt': 1, 'mine.txt': 1} ['mine', 'miners']\n",
        "[3, 2]\n",
    ]


def test_the_ranked_recipe_gives_a_students_output(engine, corpus, out):
    plays = corpus("shakespeare")
    (command,) = (
        command
        for command, _ in sessions("docs/recipes.md")
        if "ranked" in command and "--line" in command
    )
    options = shlex.split(command.replace("\\\n", " "))[2:-2]
    bare_pipe = LOCAL.launch("--dry-run", *options, "input", out, cwd=plays).stdout
    engine.launch(*options, "input", out, cwd=plays)
    assert bool(shell(bare_pipe).stdout == index_text(out))

    def as_sets(text):  # That job sorted the counts as text.
        return {
            term: set(rest.split(", "))
            for term, rest in (line.split(": ") for line in text.splitlines())
        }

    assert as_sets(index_text(out)) == as_sets((plays / "course-output.txt").read_text())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        headings = re.findall(
            r"^#+ (.*)", (page.parent / (path or page.name)).read_text("utf-8"), re.M
        )
        assert anchor in [
            "",
            *(re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings),
        ]


@pytest.mark.parametrize(
    ("command", "page"), [("run_streaming.sh", "options.md"), ("search.py", "search.md")]
)
def test_every_option_is_in_the_manual(command, page):
    options = set(re.findall(r"^  (--[\w-]+)", run(ROOT / command, "--help").stdout, re.M))
    assert options and options <= set(
        re.findall(r"--[\w-]+", (ROOT / "docs" / page).read_text("utf-8"))
    )


def test_the_architecture_names_modules_that_exist():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    paths = set(re.findall(r"`([a-z_]+/[a-z_/]*(?:\.py)?)`", text)) - {"invindex/"}
    missing = [
        path
        for path in paths
        if not any((top / path).exists() for top in (ROOT, ROOT / "invindex"))
    ]
    assert len(paths) > 30 and not missing
