"""Any edit to a script takes effect, in the pipe and on both engines, or one line says why not."""

import json
import sys

import pytest
import reference
from support import (
    AWKWARD_NAMES,
    LOCAL,
    ROOT,
    counters,
    error_line,
    fresh_copy,
    index_text,
    run,
    shell,
    write,
)

from invindex import scripts

TEXT = {"a.txt": "Big dog\nbig cat", "sub/b.txt": "the cat"}
PLAIN = reference.frequencies(TEXT)
SIX_LINES = """import os
import sys
name = os.path.basename(os.environ["mapreduce_map_input_file"])
for line in sys.stdin:
    for word in line.lower().split():
        print(f"{word}\\t{name} 1")
"""
TERM = "    term = fold_case(word)\n"
# Each edit is a script, some of its text, and what replaces that. Without a text it is all of it.
LINE_NUMBERS = (
    "mapper.py",
    "    map_document(name, read_lines(name), read_stopwords())\n",
    "    stopwords = read_stopwords()\n"
    "    for number, line in enumerate(read_lines(name), start=1):\n"
    '        map_document(f"{name}@{number}", [line], stopwords)\n',
)
BIGRAMS = (
    "mapper.py",
    TERM,
    "    previous = globals().get('last_word')\n"
    "    globals()['last_word'] = fold_case(word)\n"
    "    term = f'{previous} {fold_case(word)}' if previous else ''\n",
)
NAME = ("mapper.py", "os.path.relpath(path, top)", "os.path.basename(path)[0].upper()")
LINE = ("reducer.py", 'f"{term}\\t{listed}<total,{total}>."', 'f"{term} → {len(postings)}/{total}"')
REPLACED = ("mapper.py", None, SIX_LINES)
UPPER = ("mapper.py", TERM, "    term = word.upper()\n")
APOSTROPHE = ("mapper.py", '[0] in "LMN"', '[0] in "LMN" or character == "\'"')
REVERSED = ("reducer.py", "key=as_bytes", "reverse=True")
TOP_K = ("mapper.py", "in counts.items():", "in Counter(counts).most_common(2):")
DOUBLED = ("combiner.py", "+= int(count)", "+= 2 * int(count)")


def comment_in(script):
    return script, "set -euo" if script.endswith(".sh") else "import os\n", None


def edited(folder, *edits, files=TEXT):
    project = fresh_copy(folder)
    for script, old, new in edits:
        text = (project / script).read_text("utf-8")
        assert old is None or text.count(old) == 1
        new = f"# Mine.\n{old}" if new is None else new
        (project / script).write_text(new if old is None else text.replace(old, new), "utf-8")
    write(project / "in", files)
    return project


def launch(engine, project, *options, **more):
    command = ["bash", "run_streaming.sh", engine.flag, *options, "in", "out"]
    return engine.run(*command, cwd=project, **more)


def search(project, *arguments):
    return run("./search.py", "out", *arguments, cwd=project, check=False)


def hits(project, query):
    done = search(project, query)
    assert done.returncode in (0, 1), done.stderr
    return sorted(line.split("\t")[0] for line in done.stdout.splitlines())


def lines_about_edits(done):
    return [line for line in done.stderr.splitlines() if " edit" in line]


def lines_of(**postings):
    """The default layout, from the names of each term's documents, each with the count 1."""
    lines = []
    for term, names in postings.items():
        listed = "".join(f"<{name},1>;" for name in names.split())
        lines.append(f"{term.replace('_', ' ')}\t{listed}<total,{len(names.split())}>.\n")
    return "".join(lines)


@pytest.mark.parametrize("script", scripts.SHIPPED)
def test_the_stored_checksum_is_that_of_the_script(script):
    found = scripts.checksum(script)
    assert scripts.SHIPPED[script] == found, (
        f"once the package's tasks do the same as {script}, put {found} into invindex/scripts.py"
    )


FIVE_EDITS = {
    "line numbers": (
        LINE_NUMBERS,
        lines_of(big="a.txt@1 a.txt@2", cat="a.txt@2 sub/b.txt@1", dog="a.txt@1"),
    ),
    "bigrams": (BIGRAMS, lines_of(big_cat="a.txt", big_dog="a.txt", dog_big="a.txt")),
    "name": (NAME, "big\t<A,2>;<total,2>.\n" + lines_of(cat="A B", dog="A")),
    "f-string": (LINE, "big → 1/2\ncat → 2/2\ndog → 1/1\n"),
    "six lines": (
        REPLACED,
        "big\t<a.txt,2>;<total,2>.\n" + lines_of(cat="a.txt b.txt", dog="a.txt", the="b.txt"),
    ),
}


@pytest.mark.parametrize(("edit", "expected"), FIVE_EDITS.values(), ids=FIVE_EDITS)
def test_an_edit_shows_in_the_launcher(engine, tmp_path, edit, expected):
    project = edited(tmp_path, edit)
    pasted = launch(engine, project, "--dry-run").stdout
    done = launch(engine, project)
    assert index_text(project / "out") == expected
    assert lines_about_edits(done) == [
        f"Note: {edit[0]} has been edited, so it runs exactly as written"
    ]
    assert counters(project / "out")["FILES"] == 2
    run("rm", "-r", project / "out")
    assert (shell(pasted).stdout or index_text(project / "out")) == expected


@pytest.mark.parametrize(("edit", "expected"), FIVE_EDITS.values(), ids=FIVE_EDITS)
def test_an_edit_shows_in_the_pipe(tmp_path, edit, expected):
    project = edited(tmp_path, edit)
    variables = "mapreduce_input_fileinputformat_inputdir=in mapreduce_map_input_file=$f"
    mappers = [f"for f in in/a.txt in/sub/b.txt; do {variables} python3 mapper.py <$f; done"]
    if edit != REPLACED:  # That one knows no arguments.
        mappers.append("./mapper.py in")
    for mapper in mappers:
        done = shell(f"{mapper} | sort | ./combiner.py | ./reducer.py", cwd=project)
        assert done.stdout == expected
    assert edit == REPLACED or "reporter:" not in done.stderr


@pytest.mark.parametrize(
    ("edit", "query", "documents"),
    [
        (LINE_NUMBERS, "Big AND cat", ["a.txt@2"]),
        (BIGRAMS, '"Dog big"', ["a.txt"]),
        (NAME, "cat", ["A", "B"]),
        (REPLACED, "The", ["b.txt"]),
        (UPPER, "do*", ["a.txt"]),
        (REVERSED, "cat -dog", ["sub/b.txt"]),
    ],
)
def test_search_opens_what_an_edited_script_wrote(tmp_path, edit, query, documents):
    project = edited(tmp_path, edit)
    launch(LOCAL, project, "--reducers=2")
    assert hits(project, query) == documents
    assert not search(project, query).stderr


def test_the_parts_of_an_edited_reducer_are_verified(engine, tmp_path):
    project = edited(tmp_path, REVERSED)
    launch(engine, project)
    assert hits(project, "dog") == ["a.txt"]
    write(project / "out", {"part-00000": index_text(project / "out").replace(",2>", ",3>")})
    assert "is damaged" in error_line(search(project, "dog"))


def test_search_says_that_the_line_was_changed(tmp_path):
    project = edited(tmp_path, LINE)
    launch(LOCAL, project)
    message = error_line(search(project, "dog"))
    assert "reducer.py has changed the line" in message and "damaged" not in message


def test_search_says_when_the_mapper_is_not_the_one_that_built_the_index(tmp_path):
    project = edited(tmp_path)
    launch(LOCAL, project)
    write(project, {"mapper.py": (ROOT / "mapper.py").read_text("utf-8").replace(*UPPER[1:])})
    assert "mapper.py is not the one that built" in search(project, "dog").stderr
    write(project, {"mapper.py": SIX_LINES})
    assert "put back the mapper.py that built it" in error_line(search(project, "dog"))
    assert search(project, "--stats").stdout.startswith("documents\t2\n")


def test_a_top_k_edit_sees_the_whole_of_a_large_file(tmp_path):
    line = "coal coal coal gas gas mine " + "." * 1000 + "\n"
    project = edited(tmp_path, TOP_K, files={"a": line * 25_000 + "mine " * 30_000})
    launch(LOCAL, project)
    assert index_text(project / "out") == (
        "coal\t<a,75000>;<total,75000>.\nmine\t<a,55000>;<total,55000>.\n"
    )


def test_an_edited_combiner_runs(engine, tmp_path):
    project = edited(tmp_path, DOUBLED, files={"a": "cat"})
    launch(engine, project)
    assert index_text(project / "out") == "cat\t<a,2>;<total,2>.\n"


def test_an_edited_script_may_write_a_records_postings_in_any_order(engine, tmp_path):
    unordered = ("combiner.py", "print(term, *postings,", 'print(term, "z 1", *postings, "z 2",')
    project = edited(tmp_path, unordered, files={"a": "cat"})
    piped = shell("./mapper.py in | ./combiner.py | ./reducer.py", cwd=project).stdout
    launch(engine, project)
    assert index_text(project / "out") == piped == "cat\t<a,1>;<z,3>;<total,4>.\n"


def test_a_replaced_reducer_gets_the_records_that_mapper_py_writes(tmp_path):
    own = "import sys\nfor line in sys.stdin:\n    term, _ = line.split('\\t')\n    print(term)\n"
    project = edited(tmp_path, ("reducer.py", None, own))
    launch(LOCAL, project)
    assert index_text(project / "out") == "big\ncat\ncat\ndog\n"


@pytest.mark.parametrize(
    ("options", "files", "expected"),
    [
        (["--stopwords=stop"], {"a": "the red fox"}, {"a": "the fox"}),
        (["--no-stopwords"], {"a": "the red"}, {"a": "the red"}),
        (["--encoding=utf-16"], {"a": "café".encode("utf-16")}, {"a": "café"}),
        (["--exclude=b", "--hidden"], {"_a": "red", "b": "fox"}, {"_a": "red"}),
        (
            ["--skip-unreadable"],
            {"a": b"red caf\xe9s," + "索".encode() + b"\xff fox", "b": b"\0"},
            {"a": "red 索 fox"},
        ),
    ],
)
def test_the_stop_list_and_the_file_options_still_apply(tmp_path, options, files, expected):
    project = edited(tmp_path, comment_in("mapper.py"), files=files)
    write(project, {"stop": "RED"})
    done = launch(LOCAL, project, *options)
    assert "runs exactly as written" in done.stderr
    assert index_text(project / "out") == reference.frequencies(expected, set())
    piped = shell(f"./mapper.py {' '.join(options)} in | ./reducer.py", cwd=project)
    assert piped.stdout == index_text(project / "out")


def test_a_file_that_an_edit_opens_is_named_with_file(engine, tmp_path):
    opens = ("mapper.py", TERM, "    term = open('prefix.txt').read() + fold_case(word)\n")
    project = edited(tmp_path, opens, files={"a": "cat"})
    write(project, {"prefix.txt": "x-"})
    for options in ([], ["--input=lines", "--line-id={file}"]):
        assert "--file" in launch(engine, project, "--overwrite", *options, check=False).stderr
        launch(engine, project, "--overwrite", "--file=prefix.txt", *options)
        assert index_text(project / "out") == lines_of(**{"x-cat": "a"})


@pytest.mark.parametrize(
    ("edit", "terms", "hit", "miss"),
    [
        (UPPER, "CAFÉ COAL DON L T ÉTÉ", '"coal caf*"', "tea"),
        (APOSTROPHE, "café coal don't l'été", "\"don't l'été\"", "don"),
    ],
)
def test_the_rules_for_words_apply_under_positions(engine, tmp_path, edit, terms, hit, miss):
    project = edited(tmp_path, edit, files={"a": "coal café don't l'été"})
    (line,) = lines_about_edits(launch(engine, project, "--quiet", "--positions"))
    assert "--positions" in line and "in_word() and to_term()" in line
    assert line.endswith("other edits do not apply")
    lines = index_text(project / "out").splitlines()
    assert [json.loads(line)["term"] for line in lines] == terms.split()
    assert (hits(project, hit), hits(project, miss)) == (["a"], [])


@pytest.mark.parametrize(
    ("edit", "options", "said", "index"),
    [
        (UPPER, ["--preset=doclist"], "edits to mapper.py do not apply", "Cat\ta,\n"),
        (UPPER, ["--preset=stems"], "uses to_term() of", "CAT a\t1\n"),
        (LINE, ["--layout=counts"], "reducer.py do not apply under --layout", "cat\t1\n"),
        (LINE, ["--preset=frequencies"], "runs exactly as written", "cat → 1/1\n"),
        (DOUBLED, ["--line={term} {total}"], "combiner.py do not apply", "cat 1\n"),
        (comment_in("run_streaming.sh"), [], "run_streaming.sh has been edited", lines_of(cat="a")),
    ],
)
def test_one_line_says_what_becomes_of_an_edit(tmp_path, edit, options, said, index):
    project = edited(tmp_path, edit, files={"a": "Cat"})
    (line,) = lines_about_edits(launch(LOCAL, project, *options))
    assert said in line
    assert index_text(project / "out") == index
    if edit[0] == "reducer.py":
        done = shell(f"./mapper.py in | ./reducer.py {options[0]}", cwd=project)
        assert said in done.stderr and done.stdout == index


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (REPLACED, "does not have both in_word() and to_term()"),
        (BIGRAMS, "depends on the words that came before"),
        (("mapper.py", "def in_word(", "def in_word(("), "mapper.py, line "),
        (("mapper.py", 'if __name__ == "__main__":\n    main()', "main()"), "__main__"),
        (("mapper.py", "def to_term(word: str)", "def to_term(word, more)"), "TypeError"),
    ],
)
def test_an_option_is_refused_if_the_rules_cannot_be_borrowed(tmp_path, edit, cause):
    done = launch(LOCAL, edited(tmp_path, edit), "--positions", check=False)
    assert cause in error_line(done) and "leave the option out" in done.stderr
    assert done.stderr.count("\n") == 1


def test_two_functions_are_all_that_an_option_needs(tmp_path):
    rules = "def in_word(c):\n    return c.isalpha()\ndef to_term(w):\n    return w[:2].upper()\n"
    script = ("mapper.py", None, rules + 'if __name__ == "__main__":\n    pass\n')
    project = edited(tmp_path, script, files={"a": "The cat-dog été"})
    (line,) = lines_about_edits(launch(LOCAL, project, "--ngram=2", "--layout=counts"))
    assert "without its Unicode section" in line
    assert index_text(project / "out") == "CA DO\t1\nDO ÉT\t1\n"


def test_a_changed_record_is_explained(tmp_path):
    project = edited(tmp_path, ("mapper.py", "{escaped} {count}", "{escaped} at line {count}"))
    assert "edit reducer.py" in error_line(launch(LOCAL, project, check=False))


def test_a_copy_of_the_mapper_runs_as_ones_own(engine, tmp_path, out):
    copy = write(tmp_path, {"my.py": (ROOT / "mapper.py").read_bytes()}) / "my.py"
    source = write(tmp_path / "in, [1]", TEXT)
    done = engine.launch("--mapper", copy, "--file", ROOT / "stopwords.txt", source, out)
    assert index_text(out) == PLAIN
    assert "Indexed 2 documents" in done.stderr


def test_an_edited_mapper_gets_any_name_in_any_locale(tmp_path):
    documents = dict.fromkeys([*AWKWARD_NAMES, "why?", "back\\slash/a:b"], "cat")
    project = edited(tmp_path, comment_in("mapper.py"), files=documents)
    launch(LOCAL, project, env={"LC_ALL": "C"})
    assert index_text(project / "out") == reference.frequencies(documents)


def test_a_copy_of_the_mapper_hands_over_with_its_own_edits(tmp_path):
    project = edited(tmp_path)
    write(project, {"my.py": (ROOT / "mapper.py").read_text("utf-8").replace(*UPPER[1:])})
    for options in ([], ["--min-length=2"]):
        done = run(sys.executable, "my.py", *options, "in/sub", cwd=project)
        assert done.stdout == "CAT\tb.txt 1\n"
