"""Any edit to a script takes effect, in the pipe and on both engines, or the run is refused."""

import json
import os
import re
import shutil
import sys
import zlib

import pytest
import reference
from support import (
    AWKWARD_NAMES,
    LOCAL,
    ROOT,
    apply_example,
    counters,
    error_line,
    fresh_copy,
    index_text,
    need_choice_of_engine,
    run,
    shell,
    walkthroughs_examples,
    write,
)

from invindex import script_fingerprints, scripts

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
THRESHOLD = (
    "reducer.py",
    "    print(index_line(",
    "    if len(postings) > 1:\n        print(index_line(",
)
WORDS = (
    "mapper.py",
    "    chunks = line.translate(ASCII_GAPS).split()\n",
    '    return re.findall(r"[\\w\']{3,}", line)\n',
)
SETS_UP = 'def keep(sign):\n    ASCII_GAPS[ord(sign)] = sign\nkeep("\'")\n'
SET_UP = ("mapper.py", "# ---- 3.", f"{SETS_UP}# ---- 3.")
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


def notes(done):
    return [line for line in done.stderr.splitlines() if line.startswith("Note:")]


def edit_again(project, script, old, new):
    write(project, {script: (project / script).read_text("utf-8").replace(old, new)})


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


@pytest.mark.parametrize("part", script_fingerprints.SHIPPED)
def test_the_stored_fingerprint_is_that_of_the_part_on_every_python(python, part):
    program = f"from invindex.script_fingerprints import fingerprint; print(fingerprint({part!r}))"
    found = run(python, "-c", program, cwd=ROOT).stdout.strip()
    assert script_fingerprints.SHIPPED[part] == found, (
        f"put {found} into invindex/script_fingerprints.py"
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
@pytest.mark.once_on_hadoop
def test_an_edit_shows_in_the_launcher(engine, tmp_path, edit, expected):
    project = edited(tmp_path, edit)
    pasted = launch(engine, project, "--dry-run").stdout
    done = launch(engine, project)
    assert index_text(project / "out") == expected
    assert notes(done) == [f"Note: {edit[0]} has been edited, so it runs exactly as written"]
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


def test_a_threshold_in_the_reducer_leaves_the_snippets(tmp_path):
    project = edited(tmp_path, THRESHOLD)
    launch(LOCAL, project)
    done = search(project, "--snippets", "cat")
    assert "big [cat]" in done.stdout and not done.stderr


def test_search_says_that_the_line_was_changed(tmp_path):
    project = edited(tmp_path, LINE)
    launch(LOCAL, project)
    message = error_line(search(project, "dog"))
    assert "reducer.py has changed the line" in message and "damaged" not in message


@pytest.mark.parametrize("options", [[], ["--field=first=^(\\w+)"]])
@pytest.mark.parametrize("edit", [UPPER, APOSTROPHE, WORDS, REPLACED])
def test_search_refuses_once_the_rules_have_changed(tmp_path, edit, options):
    project = edited(tmp_path)
    launch(LOCAL, project, *options)
    script = (edited(tmp_path / "other", edit) / "mapper.py").read_bytes()
    write(project, {"mapper.py": script})
    _, _, advice = error_line(search(project, "dog")).partition("restore them, or build it again: ")
    if not options:
        assert search(project, "--stats").stdout.startswith("documents\t2\n")
    if edit != REPLACED or not options:
        shell(advice, cwd=project)
        assert hits(project, "dog") == ["a.txt"]
        write(project, {"mapper.py": (ROOT / "mapper.py").read_bytes()})
        assert search(project, "dog").returncode == (0 if edit == REPLACED else 2)


@pytest.mark.parametrize(
    ("options", "edit"),
    [([], TOP_K), ([], NAME), ([], comment_in("mapper.py")), (["--preset=frequencies"], UPPER)],
)
def test_other_edits_make_no_difference_to_a_search(tmp_path, options, edit):
    project = edited(tmp_path)
    launch(LOCAL, project, *options)
    before = search(project, "Dog").stdout
    write(project, {"mapper.py": (edited(tmp_path / "other", edit) / "mapper.py").read_bytes()})
    after = search(project, "Dog")
    assert before and (after.stdout, after.stderr) == (before, "")


def test_an_index_that_has_the_checksum_of_a_whole_script_still_opens(tmp_path):
    project = edited(tmp_path, UPPER)
    launch(LOCAL, project, "--stem")
    stored = json.loads((project / "out/.invindex/index.json").read_text())
    del stored["settings"]["edited_rules"]
    stored["settings"]["mapper_checksum"] = (
        f"{zlib.crc32((project / 'mapper.py').read_bytes()):08x}"
    )
    write(project, {"out/.invindex/index.json": json.dumps(stored)})
    assert hits(project, "dog") == ["a.txt"] and not search(project, "dog").stderr
    edit_again(project, "mapper.py", "import os\n", "# Mine.\nimport os\n")
    assert hits(project, "dog") == ["a.txt"] and "is not the one" in search(project, "dog").stderr


LEMMAS = 'dict(line.split() for line in open("lemmas.txt"))'
CACHED = "    term = KNOWN.setdefault(word, LEMMAS.get(fold_case(word), fold_case(word)))\n"
READS_LEMMAS = {
    "when it starts": [
        ("mapper.py", "# ---- 1.", f"LEMMAS = {LEMMAS}\n# ---- 1."),
        ("mapper.py", TERM, "    term = LEMMAS.get(fold_case(word), fold_case(word))\n"),
    ],
    "on the first call, with a cache": [
        ("mapper.py", "# ---- 1.", "LEMMAS = None\nKNOWN = {}\n# ---- 1."),
        ("mapper.py", TERM, f"    global LEMMAS\n    LEMMAS = LEMMAS or {LEMMAS}\n{CACHED}"),
    ],
    "for each word": [
        ("mapper.py", TERM, f"    term = {LEMMAS}.get(fold_case(word), fold_case(word))\n")
    ],
}


@pytest.mark.parametrize("options", [[], ["--positions"]])
@pytest.mark.parametrize("edits", READS_LEMMAS.values(), ids=READS_LEMMAS)
def test_rules_that_read_a_file_give_the_same_hits_from_any_folder(tmp_path, edits, options):
    project = edited(tmp_path, *edits, files={"a": "Mice", "b": "a mouse", "c": "cat"})
    lemmas = write(tmp_path, {"data/lemmas.txt": "mice mouse\n"}) / "data/lemmas.txt"
    launch(LOCAL, project, "--file", lemmas, *options)
    command = [project / "search.py", project / "out", "mice"]

    def found():
        return sorted(line[0] for line in run(*command, cwd="/").stdout.splitlines())

    assert found() == ["a", "b"]
    moved = lemmas.rename(tmp_path / "moved")
    assert f"{project}/lemmas.txt, which is missing" in error_line(run(*command, check=False))
    moved.rename(project / "lemmas.txt")
    assert found() == ["a", "b"]
    write(project, {"lemmas.txt": "mice rat\n"})
    assert "lemmas.txt has" in error_line(run(*command, check=False))


def test_a_query_meets_a_rule_that_counts_and_is_told_of_one_that_main_prepares(tmp_path):
    rule = "    counters['X'] += 1\n    term = LEMMAS.get(word, word.rstrip('s'))\n"
    edits = [("mapper.py", TERM, rule), ("mapper.py", "# ---- 1.", "LEMMAS = {}\n# ---- 1.")]
    edits.append(("mapper.py", "    refuse_wrong_names()\n", "    LEMMAS['mice'] = 'mouse'\n"))
    project = edited(tmp_path, *edits, files={"a": "mice cat"})
    launch(LOCAL, project)
    assert hits(project, "cats") == ["a"]
    assert "may have made another term of 'mice'" in search(project, "mice").stderr


def test_a_students_own_offsets_reach_her_own_reducer(engine, tmp_path):
    mapper = "import sys\nfor word in sys.stdin.read().split():\n    print(f'{word}\\ta.txt 1 4')\n"
    prints = "    print(term, *(record[1] for record in records), sep='\\t')\n    return\n"
    start = "    counts: dict[str, int] = defaultdict(int)\n"
    edits = [("mapper.py", None, mapper), ("reducer.py", start, prints + start)]
    project = edited(tmp_path, *edits, files={"a.txt": "cat"})
    piped = shell("python3 mapper.py <in/a.txt | sort | ./reducer.py", cwd=project)
    launch(engine, project)
    assert piped.stdout == index_text(project / "out") == "cat\ta.txt 1 4\n"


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
        (WORDS, "café coal don't l'été", '"café don\'t"', "don"),
    ],
)
@pytest.mark.once_on_hadoop
def test_the_rules_for_words_apply_under_positions(engine, tmp_path, edit, terms, hit, miss):
    project = edited(tmp_path, edit, files={"a": "coal café, don't l'été"})
    assert notes(launch(engine, project, "--positions")) == [
        "Note: your rules for words in mapper.py apply under --positions too"
    ]
    lines = index_text(project / "out").splitlines()
    assert [json.loads(line)["term"] for line in lines] == terms.split()
    assert (hits(project, hit), hits(project, miss)) == (["a"], [])
    shown = search(project, "--snippets", hit).stdout
    assert "]" in shown and ",]" not in shown


def test_an_edit_of_the_same_size_in_the_same_second_applies(tmp_path):
    project = edited(tmp_path, files={"a": "cat 7"})
    script = project / "mapper.py"
    written = script.stat().st_mtime
    launch(LOCAL, project, "--stem")
    edit_again(project, "mapper.py", '"LMN"', '"LMM"')
    os.utime(script, (written, written))
    launch(LOCAL, project, "--stem", "--overwrite")
    assert index_text(project / "out") == lines_of(cat="a")


def test_an_edited_words_function_keeps_the_positions_of_chinese_pairs(tmp_path):
    documents = {"a": "用 Hadoop 建立倒排索引。哈哈哈\nthe café"}
    same = ("mapper.py", "line.translate(ASCII_GAPS)", "line.strip().translate(ASCII_GAPS)")
    project = edited(tmp_path, same, files=documents)
    launch(LOCAL, project, "--positions")
    lines = map(json.loads, index_text(project / "out").splitlines())
    found = {line["term"]: {"a": line["postings"][0]["positions"]} for line in lines}
    assert found == reference.positions(documents, set())


# The edits of the walkthrough and some others, each with a pattern that only its output has.
SIGNS_OF_EDITS = {
    "Line numbers in the postings": r"a\.txt@2",
    "Bigrams": "big dog",
    "Another name for each document": "doc-A",
    "Your own line of the index": "times, in",
    "A mapper of six lines": "cat!",
    THRESHOLD: r"(?s)\A(?!.*dog).*cat",
    TOP_K: r"(?s)\A(?!.*don).*big",
    DOUBLED: "big.*[,:]4",
    UPPER: "BIG",
    APOSTROPHE: "don't",
    WORDS: "don't",
    SET_UP: "don't",
}
# Each group of options, and the parts of the scripts that its work takes the place of.
JOB = {"map", "combine", "reduce"}
REPLACED_BY_OPTIONS = {
    "--exclude=x --encoding=cp1252 --skip-unreadable": set(),
    "--reducers=2 --overwrite": set(),
    "--input=lines --line-id={file}": {"map"},
    "--store": {"map"},
    "--stem": {"map"},
    "--keep-case": {"map", "to_term"},
    "--tokens=letters": {"map", "words"},
    "--token-pattern=[a-z]+": {"map", "words"},
    "--preset=totals": {"map", "words", "to_term", "reduce"},
    "--sort-postings=count": {"reduce"},
    "--line={term}:{postings}": {"combine", "reduce"},
    "--positions": JOB,
    "--sort-terms=total": JOB,
    "--partition=doc --reducers=2": JOB,
}
PART_OF_EDIT = {
    "Your own line of the index": "reduce",
    THRESHOLD: "reduce",
    DOUBLED: "combine",
    UPPER: "to_term",
    APOSTROPHE: "words",
    WORDS: "words",
    SET_UP: "words",
}


@pytest.mark.parametrize("edit", SIGNS_OF_EDITS, ids=lambda edit: "".join(edit)[:40])
def test_under_any_option_an_edit_applies_or_is_refused(tmp_path, edit):
    files = {"a.txt": "big dog\nbig cat! dog don't", "b.txt": "cat"}
    if isinstance(edit, str):
        project = edited(tmp_path, files=files)
        apply_example(walkthroughs_examples()[edit], project)
    else:
        project = edited(tmp_path, edit, files=files)
    part = PART_OF_EDIT.get(edit, "map")
    script = {"combine": "combiner.py", "reduce": "reducer.py"}.get(part, "mapper.py")
    for options, replaced in REPLACED_BY_OPTIONS.items():
        done = launch(LOCAL, project, *options.split(), check=False)
        if part in replaced:
            assert script in error_line(done) and re.match(r"[\w-]+", options)[0] in done.stderr
            assert done.stderr.count("\n") == 1 and not (project / "out").exists()
        else:
            assert done.returncode == 0, (options, done.stderr)
            assert re.search(SIGNS_OF_EDITS[edit], index_text(project / "out")), options
            shutil.rmtree(project / "out")


@pytest.mark.parametrize(
    ("edit", "command"),
    [(TOP_K, "./mapper.py --stem in"), (THRESHOLD, "./mapper.py in | ./reducer.py --line={term}")],
)
def test_a_pipe_refuses_such_an_option_too(tmp_path, edit, command):
    done = shell(command, cwd=edited(tmp_path, edit), check=False)
    assert f"would discard your edit to {edit[0]}" in error_line(done) and not done.stdout


JOB_EDITS = {
    "section 1": ("-reducer reducer.py", "-reducer cat"),
    "section 2": ("| python3 reducer.py", "| cat"),
}


@pytest.mark.parametrize("name", ["run_streaming.sh", "my job.sh"])
def test_an_edited_job_runs_and_takes_no_option(engine, tmp_path, name):
    need_choice_of_engine(engine)
    old, new = JOB_EDITS["section 2" if engine is LOCAL else "section 1"]
    project = edited(tmp_path, files={"a": "cat"})
    write(project, {name: (project / "run_streaming.sh").read_text("utf-8").replace(old, new)})
    done = engine.run("bash", name, "in", "out", "--reducers=2", cwd=project, check=False)
    assert f"--reducers would discard your edit to the job in {name}" in error_line(done)
    assert "--stem" in engine.run("bash", name, "--help", cwd=project).stdout
    engine.run("bash", name, "in", "out", cwd=project)
    assert index_text(project / "out") == "cat\ta 1\n"


def test_a_function_that_replaces_one_of_the_job_runs(tmp_path):
    need_choice_of_engine(LOCAL)
    edit = ("run_streaming.sh", "\nfail() {", '\nunpack() { tr c b <"$1"; }\nfail() {')
    project = edited(tmp_path, edit, files={"a": "cat"})
    run("bash", "run_streaming.sh", "in", "out", cwd=project)
    assert index_text(project / "out") == lines_of(bat="a")


def test_a_line_at_the_end_of_run_streaming_sh_runs(tmp_path):
    need_choice_of_engine(LOCAL)
    project = edited(tmp_path, ("run_streaming.sh", 'main "$@"\n', 'main "$@"\nls "$output"\n'))
    assert "part-00000" in run("bash", "run_streaming.sh", "./in", "./out", cwd=project).stdout


def test_a_preset_that_keeps_the_line_keeps_the_reducer(tmp_path):
    project = edited(tmp_path, LINE, files={"a": "Cat"})
    launch(LOCAL, project, "--preset=frequencies")
    assert index_text(project / "out") == "cat → 1/1\n"


def test_comments_imports_and_unused_names_are_no_edits_to_discard(tmp_path):
    added = '"""Mine."""\nimport json, os.path\nfor line in "ab":\n    name = line\nimport os\n'
    edits = [(script, "import os\n", added) for script in scripts.SCRIPTS]
    edits.append(("mapper.py", "import Counter, defaultdict", "import Counter, deque, defaultdict"))
    edits.append(("mapper.py", "def to_term(word: str) -> str:", "def to_term(word):"))
    edits.append(("reducer.py", "counts: dict[str, int] =", "counts ="))
    edits.append(("run_streaming.sh", "-numReduceTasks 1", "-numReduceTasks 1  # Mine."))
    project = edited(tmp_path, *edits, files={"a": "Cats"})
    assert not notes(launch(LOCAL, project, "--preset=stems", "--partition=doc"))
    assert index_text(project / "out") == "cat a\t1\n"


AFTER_HEADER = """started = False
def words(line):
    global started
    started = started or "START" in line
    if not started:
        return []
"""
COUNTS_WORDS = "    global seen\n    seen += 1\n    term = fold_case(word) if seen < 99 else ''\n"


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ([BIGRAMS], "depends on the words that came before"),
        ([("mapper.py", "def words(line: str) -> list[str]:\n", AFTER_HEADER)], "variable started"),
        ([("mapper.py", TERM, "    term = word + input_file()\n")], "the name of the input file"),
        ([("mapper.py", TERM, f"{TERM}    print(term)\n")], "not to sys.stderr"),
        (
            [("mapper.py", TERM, COUNTS_WORDS), ("mapper.py", "# ---- 1.", "seen = 0\n# ---- 1.")],
            "they change the variable seen",
        ),
        ([("mapper.py", "def in_word(", "def in_word((")], "mapper.py, line "),
        ([("mapper.py", "def to_term(word: str)", "def to_term(word, more)")], "TypeError"),
        ([("mapper.py", 'if __name__ == "__main__":\n    main()', "main()")], "would discard"),
        ([("mapper.py", "# ---- 1.", "sys.stdin.readline()\n# ---- 1.")], "would discard"),
        ([("mapper.py", "    main()\n", "    main()\nreport_counters('')\n")], "would discard"),
        ([("mapper.py", "# ---- 1.", "from cmath import exp as len\n# ---- 1.")], "would discard"),
    ],
)
def test_an_option_is_refused_if_the_rules_cannot_be_borrowed(tmp_path, edits, cause):
    done = launch(LOCAL, edited(tmp_path, *edits), "--positions", check=False)
    assert cause in error_line(done) and "leave the option out" in done.stderr
    assert done.stderr.count("\n") == 1


def test_three_functions_can_replace_sections_2_and_3(tmp_path):
    text = (ROOT / "mapper.py").read_text("utf-8")
    sections = text[text.index("# ---- 2.") : text.index("# ---- 4.")]
    rules = "def words(line):\n    return line.split('-')\nfold_case = str.lower\n"
    rules += "def to_term(word):\n    return word[:2].upper()\n"
    project = edited(tmp_path, ("mapper.py", sections, rules), files={"a": "The-cat-dog-été x"})
    launch(LOCAL, project, "--ngram=2", "--layout=counts")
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


@pytest.mark.parametrize("options", [[], ["--reducer=reducer.py"]])
def test_an_edited_reducer_gets_one_posting_in_each_record(tmp_path, options):
    project = edited(tmp_path, ("reducer.py", "record[1:]", "record[1:2]"))
    launch(LOCAL, project, *options)
    assert index_text(project / "out") == PLAIN
