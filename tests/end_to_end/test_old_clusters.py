"""HDFS and YARN 3.1.3, 2.10.2 and 2.7.7, as courses have them. Each job takes half a minute."""

import pytest
from support import LOCAL, ROOT, SAMPLE, assert_five_files_work, index_text, parts, search, write

# What works on the oldest and on the newest release seldom fails on those between.
on_all = pytest.mark.parametrize("course", ["2.7.7", "2.10.2", "3.1.3"], indirect=True)
on_oldest = pytest.mark.parametrize("course", ["2.7.7"], indirect=True)


def same_as_local_mode(cluster, output, folder, *arguments):
    cluster.fs("-get", output, folder / "fetched")
    LOCAL.launch(*arguments, folder / "local")
    return parts(folder / "fetched") == parts(folder / "local")


@on_oldest
def test_the_sample_on_hdfs(course, tmp_path):
    course.fs("-put", SAMPLE, "/input")
    course.run("bash", ROOT / "run_streaming.sh", "/input", "/output")
    assert same_as_local_mode(course, "/output", tmp_path, SAMPLE)


@on_all
def test_the_five_files_alone(course, tmp_path):
    assert_five_files_work(course, tmp_path)


@on_oldest
def test_the_sample_from_the_local_disk(course, tmp_path, out):
    course.launch("--store", SAMPLE, out)
    assert search(out, "--show=mine.txt").stdout == (SAMPLE / "mine.txt").read_text()
    LOCAL.launch(SAMPLE, tmp_path / "local")
    assert parts(out) == parts(tmp_path / "local")


@on_all
def test_a_large_file_with_a_chinese_name(course, tmp_path):
    files = {
        "红楼梦.txt": "满纸荒唐言 inverted indexing streaming\n" * 800_000,
        "序.txt": "荒唐",
        "b": "x",
    }
    course.fs("-put", write(tmp_path / "in", files), "novels", env={"LC_ALL": "C.UTF-8"})
    course.launch("novels", "novels-index")
    assert same_as_local_mode(course, "novels-index", tmp_path, tmp_path / "in")
    assert "荒唐\t<序.txt,1>;<红楼梦.txt,800000>;" in index_text(tmp_path / "local")


@on_oldest
def test_the_lab_job_and_a_search(course, tmp_path):
    stop_list = write(tmp_path, {"stop": "the\nmethane\n"}) / "stop"
    course.fs("-put", SAMPLE, stop_list, "/user/student")
    course.launch(
        "--preset=frequencies", "--stopwords=hdfs:///user/student/stop", "sample_input", "lab"
    )
    options = ["--preset=frequencies", "--stopwords", stop_list, SAMPLE]
    assert same_as_local_mode(course, "lab", tmp_path, *options)
    assert (
        course.run(ROOT / "search.py", "lab", "coal").stdout
        == search(tmp_path / "local", "coal").stdout
        != ""
    )


@on_oldest
def test_a_secondary_sort_with_ones_own_scripts(course, tmp_path):
    mapper = (
        "import os, sys\nname = os.path.basename(os.environ['map_input_file'])\n"
        "for line in sys.stdin: print(*line.split(), name, sep='\\t')"
    )
    write(tmp_path, {"m.py": mapper, "in/a": "fox 9\nhen 1\nfox -2", "in/b": "fox 10\nhen 3"})
    options = [f"--mapper=python3 {tmp_path}/m.py", "--combiner=cat", "--reducer=cat"]
    options += [f"-Dstream.num.{side}.output.key.fields=2" for side in ("map", "reduce")]
    options += ["-Dmapreduce.partition.keypartitioner.options=-k1,1", "--reducers=2"]
    options += ["-Dmapreduce.partition.keycomparator.options=-k1,1 -k2,2nr", tmp_path / "in"]
    course.launch(*options, "hdfs:///sorted")
    assert same_as_local_mode(course, "/sorted", tmp_path, *options)
    assert "fox\t10\tb\nfox\t9\ta\nfox\t-2\ta\n" in index_text(tmp_path / "local")


@on_oldest
def test_a_bad_byte(course, tmp_path):
    course.fs("-put", write(tmp_path / "in", {"good": "cat", "sub/bad": b"\ncaf\xe9"}), "/broken")
    message = course.refusal("-Dmapreduce.map.maxattempts=1", "/broken", "/broken-out")
    assert message.startswith("invindex: sub/bad: line 2 has a byte")
