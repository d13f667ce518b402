"""What only Apache's own streaming jar can show, on its local job runner."""

import pytest
import reference
from support import LOCAL, ROOT, SAMPLE, index_text, parts, python_wrapper, shell, write

SMALL_SPLITS = ["-D", "fs.local.block.size=6", "-D", "fs.file.impl.disable.cache=true"]


@pytest.fixture(params=["hadoop", pytest.param("hadoop2", marks=pytest.mark.slow)])
def any_hadoop(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--reducers=7"],
        ["--reducers=3", "--positions", "--stem"],
        ["--preset=calls", "--input=lines"],
        ["--reducers=3", "--partition=doc", "--input=lines", "--layout=jsonl"],
        ["--stemmer=english", "--python=/usr/bin/python3"],  # That Python lacks the package.
    ],
)
def test_the_same_bytes_as_local_mode(any_hadoop, tmp_path, options):
    LOCAL.launch(*options, SAMPLE, tmp_path / "local")
    any_hadoop.launch(*options, SAMPLE, tmp_path / "hadoop")
    assert parts(tmp_path / "local") == parts(tmp_path / "hadoop")


def test_the_same_bytes_on_shakespeare(hadoop, corpus, tmp_path):
    plays = corpus("shakespeare") / "input"
    LOCAL.launch("--reducers=3", plays, tmp_path / "local")
    hadoop.launch("--reducers=3", plays, tmp_path / "hadoop")
    assert parts(tmp_path / "local") == parts(tmp_path / "hadoop")
    expected = reference.frequencies(reference.read_folder(plays))
    assert sorted(index_text(tmp_path / "hadoop").splitlines()) == expected.splitlines()


def test_a_hand_typed_job_with_no_settings(any_hadoop, tmp_path, out):
    documents = {"d1": "w café", "d2": "w w 索引", "x%20y z": "the w", "报告": "w"}
    source = write(tmp_path / "in", documents)
    done = any_hadoop.by_hand(tmp_path / "job", source, out, env={"LC_ALL": "C.UTF-8"})
    assert index_text(out) == reference.frequencies(documents)
    assert "\t\tFILES=4\n" in done.stderr


@pytest.mark.slow
def test_a_hand_typed_job_on_split_and_nested_files(hadoop, tmp_path, out):
    documents = {"a": "red fox\nblue fox\n", "sub/a": "fox"}
    recursive = ["-D", "mapreduce.input.fileinputformat.input.dir.recursive=true"]
    done = hadoop.by_hand(
        tmp_path / "job", write(tmp_path / "in", documents), out, *SMALL_SPLITS, *recursive
    )
    assert "number of splits:4" in done.stderr
    assert index_text(out) == reference.frequencies(documents)


@pytest.mark.slow
def test_small_blocks_leave_files_whole_where_they_must_be(hadoop, tmp_path, out):
    source = write(tmp_path / "in", {"a": "red fox\nblue fox\n"})
    hadoop.launch(*SMALL_SPLITS, "--ngram=2", "--layout=counts", source, out)
    assert index_text(out) == "blue fox\t1\nfox blue\t1\nred fox\t1\n"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            {"more": ["-inputformat", "org.apache.hadoop.mapred.lib.CombineTextInputFormat"]},
            "names only the first file",
        ),
        (
            {"reducer": "reducer.py --layout=jsonl", "package": True},
            "stream.reduce.output=keyonlytext",
        ),
        ({"mapper": "mapper.py --stem"}, "need the invindex folder"),
    ],
)
@pytest.mark.slow
def test_a_hand_typed_job_that_would_be_wrong_fails(any_hadoop, tmp_path, out, options, cause):
    source = write(tmp_path / "in", {"a": "red", "b": "fox"})
    done = any_hadoop.by_hand(tmp_path / "job", source, out, check=False, **options)
    assert done.returncode and cause in done.stderr
    assert not (out / "_SUCCESS").exists()


@pytest.mark.slow
@pytest.mark.parametrize("compress", [[], ["--compress"]])
def test_a_sequencefile_is_read_by_fs_text_and_by_a_job(hadoop, tmp_path, out, compress):
    LOCAL.launch("--preset=stems", SAMPLE, tmp_path / "text")
    hadoop.launch("--preset=stems", "--sequencefile", *compress, SAMPLE, out)
    assert parts(out)["part-00000"].startswith(b"SEQ\x06" + b"\x19org.apache.hadoop.io.Text" * 2)
    assert hadoop.fs("-text", out / "part-00000").stdout == index_text(tmp_path / "text")
    job = "hadoop jar $HADOOP_HOME/share/hadoop/tools/lib/*.jar"
    job += " -input out -output next -mapper cat -reducer cat"
    shell(f"{job} -inputformat SequenceFileAsTextInputFormat", cwd=tmp_path, env=hadoop.env)
    assert parts(tmp_path / "next") == parts(tmp_path / "text")


@pytest.mark.slow
def test_a_dry_run_prints_a_command_that_works(hadoop, tmp_path, out):
    stop_list = write(tmp_path, {"my stop list": "coal"}) / "my stop list"
    options = ["--stem", "--positions", "--stopwords", stop_list, "--reducers=2", SAMPLE]
    command = hadoop.launch("--dry-run", *options, out).stdout
    assert not out.exists()
    shell(command)
    LOCAL.launch(*options, tmp_path / "local")
    assert parts(out) == parts(tmp_path / "local")


def test_a_hand_typed_job_with_options(hadoop, tmp_path, out):
    source = write(tmp_path / "in", {"a": "mining mines", "b": "mine"})
    scripts = {"mapper": "mapper.py --stem", "reducer": "reducer.py --layout totals"}
    hadoop.by_hand(tmp_path / "job", source, out, package=True, **scripts)
    assert index_text(out) == "mine\t3-a:2-b:1\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        ["--stemmer=german", "--partition=doc", "--reducers=2"],
        ["--posting={doc}:{norm:.3f}", "--sort-terms=df:desc", "--reducers=2"],
        ["--mapper", ROOT / "examples/mapper.py", "--reducer", ROOT / "examples/reducer.py"],
    ],
)
def test_dry_runs_of_other_kinds_of_job(hadoop, tmp_path, out, options):
    source = write(tmp_path / "in", {"x/a.txt": "red foxes", "y/b.txt": "red", "y/c": "hen"})
    shell(hadoop.launch("--dry-run", *options, f"{source}/*/*.txt", out).stdout)
    LOCAL.launch(*options, f"{source}/*/*.txt", tmp_path / "local")
    assert parts(out) == parts(tmp_path / "local") and "hen" not in index_text(out)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "local", "out"]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("exit 9", "exit status 9 before it could say why; its stderr is in"),
        ("exit 36", "Python 3.6"),
    ],
)
@pytest.mark.slow
def test_a_task_that_leaves_no_note(hadoop, tmp_path, out, script, said):
    message = hadoop.refusal("--python", python_wrapper(tmp_path, script), SAMPLE, out)
    assert said in message and ("--python" in message) == ("Python" in said)


@pytest.mark.slow
def test_a_python_that_does_not_know_its_own_path(hadoop, tmp_path, out):
    """As in a container without a PATH, where it is started by its bare name."""
    python = python_wrapper(
        tmp_path, 'unset PATH; [ "$2" = -X ] || exec -a python3 /usr/bin/python3 "$@"'
    )
    hadoop.launch("--python", python, SAMPLE, out)
    assert index_text(out) == reference.frequencies(reference.read_folder(SAMPLE))


@pytest.mark.slow
def test_no_python_on_the_workers(any_hadoop, out):
    assert "a worker cannot run /no/python3" in any_hadoop.refusal(
        "--python=/no/python3", SAMPLE, out
    )


@pytest.mark.slow
def test_a_setting_that_loses_input_is_noticed(hadoop, out):
    drops_lines = "-Dmapreduce.input.linerecordreader.line.maxlength=10"
    assert "read 0 of 4 files" in hadoop.refusal(drops_lines, SAMPLE, out)
    assert not out.exists()
