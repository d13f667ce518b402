"""What only HDFS and YARN can show. A job on YARN is slow, so each shows several things."""

import gzip
import re
import shutil
import signal
import sys
import tarfile
import textwrap

import pytest
import reference
import zstandard
from corpus_files import SAMPLES, documents_of
from support import (
    AWKWARD_NAMES,
    LOCAL,
    ROOT,
    SAMPLE,
    assert_five_files_work,
    built,
    error_line,
    fresh_copy,
    held_script,
    index_text,
    parts,
    python_wrapper,
    run,
    wait_for,
    write,
)

ONE_ATTEMPT = "-Dmapreduce.map.maxattempts=1"
TWO_ATTEMPTS = "-Dmapreduce.map.maxattempts=2"  # The client is told why an attempt is retried.
# Many students have HDFS with the local runner.
NO_YARN = "-Dmapreduce.framework.name=local"


@pytest.fixture(scope="module")
def cluster(yarn):
    yarn.fs("-put", SAMPLE, "/sample")
    yield yarn
    assert ".invindex-" not in yarn.fs("-ls", "-R", "/").stdout, "a staging folder was left"


def exists(cluster, path):
    return cluster.fs("-test", "-e", path, check=False).returncode == 0


def test_hdfs_to_hdfs_with_small_and_large_files(cluster, tmp_path):
    files = {
        name: f"cat w{n}" for n, name in enumerate([*AWKWARD_NAMES, "tab\tand\nline", "a", "sub/a"])
    }
    files.update({f"many/{n}": f"fox {n}" for n in range(60)})
    files.update(
        {"empty": "", "x.gz": gzip.compress(b"red"), "_logs/x": "hidden", "bad": b"caf\xe9"}
    )
    files["sub/大 file"] = b"inverted indexing\r\nstreaming\n" * 1_200_000
    source = write(tmp_path / "in", files)
    cluster.fs(
        "-Ddfs.blocksize=20m",
        "-Ddfs.client.block.write.locateFollowingBlock.initial.delay.ms=20",
        "-put",
        "-d",
        "-t",
        "4",
        source,
        "/mixed",
    )
    options = ["--reducers=2", "--skip-unreadable"]
    done = cluster.launch(*options, "/mixed", "/new/folder/out")
    assert re.search(
        r"Output: hdfs://127.0.0.1:9000/new/folder/out\n.*Tracking job_.* at http://",
        done.stderr,
        re.S,
    )
    assert re.search(r"^\[\d+ s\] ", done.stderr, re.M) and "\r" not in done.stderr
    assert "HIDDEN_FILES=1" in done.stderr and "  bad, line 1\n" in done.stderr
    assert "-invindex-" in (history := cluster.fs("-ls", "-R", "/tmp/hadoop-yarn").stdout)
    assert "-3-2-SUCCEEDED" in history, "one batch, two splits of the large file, two reducers"
    cluster.fs("-get", "/new/folder/out", tmp_path / "yarn")
    LOCAL.launch(*options, source, tmp_path / "local")
    assert parts(tmp_path / "yarn") == parts(tmp_path / "local")
    found = cluster.run(ROOT / "search.py", "/new/folder/out", "red").stdout
    assert found == run(ROOT / "search.py", tmp_path / "local", "red").stdout


def test_local_to_local_with_a_retried_task(cluster, tmp_path, out):
    text = "不 red fox\r\nblue"  # In UTF-16, 不 holds the byte of a CR.
    source = write(tmp_path / "in", {"t:1": text.encode("utf-16"), "报告": "cat".encode("utf-16")})
    first_attempt = "$mapreduce_task_attempt_id = *_0 && $* != *combiner*"
    finish_then_fail = f'{sys.executable} "$@"; touch {tmp_path}/failed-$script; exit 1'
    python = python_wrapper(
        tmp_path,
        f"if [[ {first_attempt} ]]; then {finish_then_fail}; fi",
    )
    done = cluster.launch("--encoding=utf-16", "--python", python, source, out, env={"LC_ALL": "C"})
    assert index_text(out) == reference.frequencies({"t:1": text, "报告": "cat"})
    assert (tmp_path / "failed-mapper.py").exists() and (tmp_path / "failed-reducer.py").exists()
    assert "Indexed 2 documents: 5 terms" in done.stderr


def test_the_lab_job_with_its_stop_list_on_hdfs(cluster, corpus):
    plays = corpus("shakespeare")
    cluster.fs("-put", plays / "stop_words_eng.txt", "/stop_words_eng.txt")
    cluster.launch(
        NO_YARN,
        "--preset=frequencies",
        "--stopwords=hdfs:///stop_words_eng.txt",
        plays / "input",
        "hdfs:///lab",
    )
    part = cluster.run("hdfs", "dfs", "-cat", "/lab/part-r-00000").stdout
    assert bool(part == (plays / "frequencies.txt").read_text())


def test_a_hand_typed_job(cluster, tmp_path):
    documents = {"a": "red fox\nblue fox\n"}  # A cluster cuts even this up.
    cluster.fs("-put", write(tmp_path / "in", documents), "/tiny")
    assert "number of splits:3" in cluster.by_hand(tmp_path / "job", "/tiny", "/by-hand").stderr
    assert cluster.fs("-cat", "/by-hand/part-00000").stdout == reference.frequencies(documents)


def test_the_five_files_alone(cluster, tmp_path):
    assert_five_files_work(cluster, tmp_path)


def test_an_edited_mapper_and_reducer(cluster, tmp_path):
    project = fresh_copy(tmp_path)
    for script, old, new in (
        ("mapper.py", "term = fold_case(word)", "term = word.upper()"),
        ("reducer.py", "key=as_bytes", "reverse=True"),
    ):
        write(project, {script: (project / script).read_text("utf-8").replace(old, new)})
    cluster.fs("-put", write(tmp_path / "in", {"a": "the cat", "sub/a": "Cat"}), "/edits")
    cluster.run("bash", project / "run_streaming.sh", NO_YARN, "/edits", "/edited")
    assert cluster.fs("-cat", "/edited/part-00000").stdout == "CAT\t<sub/a,1>;<a,1>;<total,2>.\n"
    assert cluster.run(project / "search.py", "--count", "/edited", "cat").stdout == "2\n"


def test_a_tasks_own_error_comes_back(cluster, tmp_path):
    cluster.fs("-put", write(tmp_path / "in", {"good": "cat", "sub/bad": b"caf\xe9"}), "/broken")
    message = cluster.refusal(ONE_ATTEMPT, "/broken", "/broken-out")
    assert (
        message.startswith("invindex: sub/bad: line 1 has a byte") and "Hadoop's log: " in message
    )
    assert not exists(cluster, "/broken-out")


def test_no_python_on_a_worker(cluster):
    message = cluster.refusal(TWO_ATTEMPTS, "--python=python99", "/sample", "/no-python")
    assert "a worker cannot run python99" in message and "--python" in message


def test_a_container_out_of_memory(cluster, tmp_path):
    hog = python_wrapper(
        tmp_path, f"{sys.executable} -c 'import time; x = b\"x\" * (1 << 30); time.sleep(60)'"
    )
    message = cluster.refusal(TWO_ATTEMPTS, "--python", hog, "/sample", "/hog")
    assert "container's memory" in message and "mapreduce.map.memory.mb" in message


def test_a_line_too_long_for_hadoops_reader(cluster, tmp_path):
    cluster.fs("-put", write(tmp_path / "in", {"a": "invertedindexingjob " * 10_000_000}), "/long")
    (tmp_path / "in/a").unlink()
    assert "starting again" in cluster.launch(TWO_ATTEMPTS, "/long", "/long-out").stderr
    part = cluster.fs("-cat", "/long-out/part-00000").stdout
    assert part == "invertedindexingjob\t<a,10000000>;<total,10000000>.\n"


def test_a_huge_vocabulary_fits_the_default_container(cluster, tmp_path):
    """The cluster kills a task that takes over 1 GB, and here none is tried twice."""
    source = write(tmp_path / "in", {"a": "".join(f"w{n}\n" for n in range(3_000_000))})
    done = cluster.launch(ONE_ATTEMPT, "-Dmapreduce.reduce.maxattempts=1", source, "hdfs:///huge")
    assert "3,000,000 terms" in done.stderr


def test_a_signal_kills_the_job(cluster, tmp_path):
    slow = python_wrapper(tmp_path, f"touch {tmp_path}/started; sleep 300")
    launcher = cluster.start("--python", slow, "/sample", "/interrupted")
    wait_for((tmp_path / "started").exists)
    launcher.send_signal(signal.SIGINT)
    job = re.search(r"job_(\w+)", launcher.communicate()[1])[1]
    assert launcher.returncode == 130 and not exists(cluster, "/interrupted")

    def is_killed():
        return (
            "Final-State : KILLED"
            in cluster.run("yarn", "application", "-status", f"application_{job}").stdout
        )

    wait_for(is_killed)


def test_relative_paths_globs_overwrite_and_search(cluster, tmp_path):
    cluster.fs("-mkdir", "-p", "/user/root")
    cluster.fs("-cp", "/sample", "/user/root/in")
    me = {"env": {"HADOOP_USER_NAME": "root"}}
    search = [ROOT / "search.py", "hdfs:///user/root/out put", "coal"]
    assert (
        "hdfs://127.0.0.1:9000/user/root/in/"
        in cluster.launch(NO_YARN, "in/s*", "out put", **me).stderr
    )
    assert re.findall(r"^\S+", cluster.run(*search).stdout, re.M) == ["science/gas.txt"]
    cluster.launch(NO_YARN, "--overwrite", "--compress", "in/mine.txt", "out put", **me)
    assert re.findall(r"^\S+", cluster.run(*search).stdout, re.M) == ["mine.txt"]
    assert "exists" in cluster.refusal("in", "out put", **me)
    assert "inside INPUT" in cluster.refusal("in", "in/out", **me)
    assert "replaces only" in cluster.refusal("--overwrite", "in", "/sample", **me)
    other_name = "hdfs://localhost:9000/user/root/out put"
    assert "is INPUT" in cluster.refusal("--overwrite", "out put", other_name, **me)


def test_an_open_index_and_a_page_on_hdfs_follow_overwrite(cluster):
    cluster.launch(NO_YARN, "--store", "/sample/mine.txt", "/followed")
    program = """
        import os, subprocess, sys, invindex, serving, support
        index = invindex.open("hdfs:///followed")
        with serving.serving("/followed", env=os.environ) as served:
            print(*index.postings("coal"), *served.get(q="coal").texts("h2"))
            print(*served.get().texts("rect/title"))
            subprocess.check_call(sys.argv[1:])
            print(*index.postings("coal"))
            support.wait_for(lambda: served.get(q="coal").texts("h2") == ["harbour.txt"])
            print(*served.get("document", name="harbour.txt", q="ships").texts("mark"))
    """
    replace = ["bash", "run_streaming.sh", NO_YARN, "--overwrite", "--store", "/sample/harbour.txt"]
    command = [sys.executable, "-c", textwrap.dedent(program), *replace, "/followed"]
    done = cluster.run(*command, cwd=ROOT, env={"PYTHONPATH": "tests"})
    size = len(reference.frequencies({"mine.txt": (SAMPLE / "mine.txt").read_text()}))
    assert done.stdout == f"mine.txt mine.txt\npart-00000: {size} bytes\nharbour.txt\nShips ships\n"


def test_of_two_runs_to_one_output_the_first_to_finish_stays(cluster, tmp_path):
    python = python_wrapper(
        tmp_path, f"touch {tmp_path}/started; until [ -e {tmp_path}/go ]; do sleep 0.1; done"
    )
    slow = cluster.start(NO_YARN, "--python", python, "/sample", "/raced")
    wait_for((tmp_path / "started").exists)
    cluster.fs("-put", write(tmp_path / "first", {"_SUCCESS": ""}), "/raced")
    (tmp_path / "go").touch()
    assert "another run made" in slow.communicate()[1]
    assert cluster.fs("-ls", "-C", "/raced").stdout == "/raced/_SUCCESS\n"


def test_a_dry_run_changes_nothing_and_its_command_works(cluster, out):
    before = cluster.fs("-ls", "-R", "-C", "/").stdout
    command = cluster.launch("--dry-run", NO_YARN, SAMPLE, out).stdout
    assert cluster.fs("-ls", "-R", "-C", "/").stdout == before
    cluster.run("bash", "-c", command)
    assert index_text(out) == reference.frequencies(reference.read_folder(SAMPLE))


def test_no_permission(cluster):
    message = cluster.refusal("/sample", "/denied", env={"HADOOP_USER_NAME": "guest"})
    assert "no permission: the user guest lacks WRITE access to /" in message


def test_safe_mode(cluster):
    cluster.run("hdfs", "dfsadmin", "-safemode", "enter")
    try:
        done = cluster.launch("/sample", "/safe", check=False)
    finally:
        cluster.run("hdfs", "dfsadmin", "-safemode", "leave")
    assert done.stderr.count("invindex: ") == 1 and "is in safe mode" in done.stderr


def test_daemons_that_are_down(cluster):
    assert "is HDFS running?" in cluster.refusal(
        "-Dfs.defaultFS=hdfs://127.0.0.1:9", "/sample", "/down"
    )
    down = ["-Dyarn.resourcemanager.address=127.0.0.1:9", "-Dipc.client.connect.retry.interval=50"]
    assert "is YARN running?" in cluster.refusal(*down, "/sample", "/down")


def test_globs_and_archives_on_hdfs_are_read_as_on_the_local_disk(cluster, tmp_path):
    names = ["t.txt", "t.md", "a/o.txt", "a/b/w.txt", "a/_tmp/h.txt", "c/o.txt", "x/o.txt"]
    source = write(tmp_path / "gg", dict.fromkeys(names, "cat"))
    with tarfile.open(source / "a/s.tgz", "w:gz") as tar:
        tar.add(SAMPLE, ".")
    cluster.fs("-put", source, "/gg")
    for number, inputs in enumerate([["{}/**/*.{{txt,tgz}}"], ["{}/[ac]/?.*", "{}/t.md"]]):
        options = ["--exclude=x", "--exclude=mine.txt"]
        remote = cluster.launch(
            NO_YARN, *options, *(i.format("/gg") for i in inputs), f"/gg{number}"
        )
        local = LOCAL.launch(*options, *(i.format(source) for i in inputs), tmp_path / str(number))
        assert cluster.fs("-cat", f"/gg{number}/part-*").stdout == index_text(
            tmp_path / str(number)
        )
        accounts = [
            re.findall(r"(?m)^(?:Files|Skipped| ).*", done.stderr) for done in (remote, local)
        ]
        assert accounts[0] == accounts[1] != []
    hits = cluster.run(ROOT / "search.py", "/gg[01]", "cat").stdout
    assert "/gg1:a/o.txt\t" in hits and "\nt.md\t" in f"\n{hits}"


def test_large_files_on_hdfs_give_what_small_ones_do(cluster, tmp_path):
    rows = b"".join(b"%d\tinverted indexing streaming\r\n" % (n % 9) for n in range(1_200_000))
    files = {"text": rows + b"x\tcaf\xe9\n", "image": b"\0" + rows}
    cluster.fs("-Ddfs.blocksize=20m", "-put", write(tmp_path / "in", files), "/large")
    assert "text: line 1200001 has a byte" in cluster.refusal(NO_YARN, "/large/text", "/large-out")
    cluster.fs("-put", write(tmp_path, {"marked": b"\xef\xbb\xbf" + rows}) / "marked", "/marked")
    assert "mark of utf-8" in cluster.refusal(NO_YARN, "--encoding=cp1252", "/marked", "/large-out")
    assert "image: it is not text" in cluster.refusal(NO_YARN, "/large/image", "/large-out")
    said = cluster.launch(NO_YARN, "--skip-unreadable", "/large/text", "/large-out").stderr
    assert "  text, line 1200001\n" in said
    said = cluster.launch(NO_YARN, "--skip-unreadable", "/large", "/large-both").stderr
    assert "NOT_TEXT_FILES=1" in said
    assert (
        cluster.fs("-cat", "/large-both/part-*").stdout
        == cluster.fs("-cat", "/large-out/part-*").stdout
    )


def test_a_large_file_on_hdfs_whose_name_hides_its_compression(cluster, tmp_path):
    packed = gzip.compress(("red fox " + "\u00a0" * 40 + "\n").encode() * 400_000, compresslevel=0)
    cluster.fs("-put", write(tmp_path, {"a.0z": packed}) / "a.0z", "/a.0z")
    assert "starting again" in cluster.launch(NO_YARN, "/a.0z", "/unpacked").stderr
    assert cluster.fs("-cat", "/unpacked/part-00000").stdout.startswith("fox\t<a.0z,400000>")


def test_a_file_on_hdfs_that_changes_after_it_was_listed(cluster, tmp_path):
    cluster.fs("-put", write(tmp_path / "in", {"a": "red", "b": "fox"}), "/changing")
    launcher = cluster.start(NO_YARN, "--python", held_script(tmp_path), "/changing", "/changed")
    wait_for((tmp_path / "pid").exists)
    cluster.fs("-put", "-f", write(tmp_path, {"a": "bluebird"}) / "a", "/changing/a")
    (tmp_path / "go").touch()
    assert "larger than it was listed" in launcher.communicate()[1]
    assert not exists(cluster, "/changed")


def test_uploads_in_waves_small_containers_and_a_bare_classpath(cluster, tmp_path, out):
    """The classpath has no configuration folder, and a log4j.properties that writes to stdout."""
    noisy = (ROOT / "tests/hadoop/conf/common/log4j.properties").read_text()
    write(
        tmp_path / "jars",
        {"log4j.properties": noisy.replace("System.err", "System.out").replace("=INFO", "=DEBUG")},
    )
    classpath = f"{tmp_path}/jars,{cluster.env['HADOOP_HOME']}/lib/*"
    documents = {f"d{n}": f"w{n} " * 400_000 for n in range(3)}
    waves = (
        "import sys; from invindex.launch.main import main;"
        "from invindex.launch.engines import cluster; cluster.UPLOAD_WAVE = 1;"
    )
    options = [
        "-Dmapreduce.job.maps=3",
        "-Dmapreduce.map.memory.mb=256",
        f"-Dmapreduce.application.classpath={classpath}",
    ]
    launch = [sys.executable, "-c", f"{waves} sys.exit(main(sys.argv[1:]))", *options]
    cluster.run(*launch, write(tmp_path / "in", documents), out, cwd=ROOT)
    assert index_text(out) == "".join(f"w{n}\t<d{n},400000>;<total,400000>.\n" for n in range(3))


def test_three_passes_by_document(cluster, tmp_path):
    options = ["--posting={doc}:{norm}", "--partition=doc", "--reducers=2", "--stemmer=english"]
    cluster.launch(NO_YARN, *options, "/sample", "/passes")
    cluster.fs("-get", "/passes", tmp_path / "yarn")
    LOCAL.launch(*options, SAMPLE, tmp_path / "local")
    assert parts(tmp_path / "yarn") == parts(tmp_path / "local")


def test_the_traceback_of_ones_own_script_comes_back(cluster, tmp_path):
    script = write(tmp_path, {"mine.py": "import sys\nassert 'Methane' not in sys.stdin.read()"})
    done = cluster.launch(
        ONE_ATTEMPT, "--mapper", script / "mine.py", "/sample/s*", "/own", check=False
    )
    assert 'mine.py", line 2' in done.stderr and "while reading science/gas.txt" in done.stderr


def test_own_scripts_on_500_files_take_few_containers(cluster, tmp_path):
    documents = {f"{number}.txt": f"red w{number % 7} red" for number in range(500)}
    options = [f"--{role}={ROOT}/examples/{role}.py" for role in ("mapper", "combiner", "reducer")]
    done = cluster.launch(*options, write(tmp_path / "in", documents), tmp_path / "out")
    assert index_text(tmp_path / "out") == reference.frequencies(documents)
    job = re.search(r"Tracking (job_\S+)", done.stderr)[1]
    # The name of a job's history file has the numbers of its maps and of its reducers.
    history = rf"{job}-.*-(\d+)-1-SUCCEEDED"
    found = wait_for(lambda: re.search(history, cluster.fs("-ls", "-R", "/tmp").stdout))
    assert int(found[1]) <= 3


def test_a_map_only_job_on_hdfs(cluster, tmp_path):
    cluster.launch("--mapper=tr a-z A-Z", "--reducers=0", "/sample", "/mapped")
    cluster.fs("-get", "/mapped", tmp_path / "yarn")
    LOCAL.launch("--mapper=tr a-z A-Z", "--reducers=0", SAMPLE, tmp_path / "local")
    assert parts(tmp_path / "yarn") == parts(tmp_path / "local")
    assert len(parts(tmp_path / "yarn")) == 4 and "METHANE" in index_text(tmp_path / "yarn")


def test_reading_input_is_progress_and_a_real_timeout_is_named(cluster, tmp_path):
    slow = "import sys, time\nwhile sys.stdin.buffer.raw.read(4):\n    time.sleep(1)\nprint('done')"
    write(
        tmp_path, {"slow.py": slow, "stuck.py": "import time\ntime.sleep(300)", "a": "red\n" * 25}
    )
    options = [ONE_ATTEMPT, "--reducer", write(tmp_path, {"cat": "#!/bin/sh\ncat"}) / "cat"]
    options += ["-Dmapreduce.task.timeout=12000", "-Dmapreduce.task.timeout.check-interval-ms=1000"]
    cluster.launch(*options, "--mapper", tmp_path / "slow.py", tmp_path / "a", tmp_path / "slow")
    assert index_text(tmp_path / "slow") == "done\t\n"
    message = cluster.refusal(*options, "--mapper", tmp_path / "stuck.py", "/sample/m*", "/stuck")
    assert "a task timed out, as for 12 s" in message and "mapreduce.task.timeout" in message


def test_the_local_runner_as_a_second_user(cluster, shared_folder):
    cluster.launch(NO_YARN, "/sample", "/first-user")
    cluster.fs("-Dfs.permissions.umask-mode=000", "-mkdir", "/open")
    # Root's own folders are closed to others, so the guest sees Hadoop through a mount.
    home = write(shared_folder / "hadoop", {})
    shutil.copytree(cluster.env["HADOOP_CONF_DIR"], shared_folder / "conf")
    guest = "setpriv --reuid=65534 --regid=65534 --clear-groups"
    guest += " env -u HADOOP_USER_NAME PATH=/usr/bin:/bin TMPDIR=/tmp"
    script = f'mount --bind "$HADOOP_HOME" {home} &&'
    script += f' {guest} HADOOP_HOME={home} HADOOP_CONF_DIR=$PWD/conf "$@"'
    launch = ["bash", "project/run_streaming.sh", NO_YARN, "/sample", "/open/second-user"]
    cluster.run("unshare", "--mount", "bash", "-c", script, "-", *launch, cwd=shared_folder)
    assert cluster.fs("-cat", "/open/second-user/part-*").stdout == reference.frequencies(
        reference.read_folder(SAMPLE)
    )


def test_overwrite_on_hdfs_keeps_owners_modes_and_acls(cluster, tmp_path):
    LOCAL.launch("--reducers=2", SAMPLE, tmp_path / "out")
    cluster.fs("-mkdir", "/teams")
    cluster.fs("-put", tmp_path / "out", "/teams/a")
    cluster.fs("-setfacl", "-m", "default:user:intruder:r-x", "/teams")
    cluster.fs("-chown", "-R", "owner:team", "/teams/a")
    cluster.fs("-setfacl", "--set", "user::rwx,user:guest:r-x,group::---,other::---", "/teams/a")
    cluster.fs("-setfacl", "-m", "user:guest:r--,other::---", "/teams/a/part-*")
    cluster.fs("-chmod", "700", "/teams/a/.invindex")
    before = cluster.fs("-getfacl", "-R", "/teams/a").stdout
    silent = write(tmp_path, {"silent": "#!/bin/sh\ncat >/dev/null"}) / "silent"
    replace = [NO_YARN, "--overwrite", "--compress", "--reducers=2", "/sample", "/teams/a"]
    assert "wrote nothing" in cluster.refusal("--reducer", silent, *replace)
    cluster.launch(*replace)
    after = cluster.fs("-getfacl", "-R", "/teams/a").stdout
    assert after == re.sub(r"part-\d+", r"\g<0>.gz", before)


def test_output_on_hdfs_is_closed_to_whoever_cannot_read_input(cluster, tmp_path, out):
    def modes(folder):
        listed = cluster.fs("-ls", "-R", folder).stdout + cluster.fs("-ls", "-d", folder).stdout
        return {line[:10] for line in listed.splitlines()}

    cluster.fs("-put", write(tmp_path / "in", {"mail/ann/a": "secret"}), "/private")
    cluster.fs("-chmod", "750", "/private")
    launch = [NO_YARN, "--store", "--overwrite", "/private/*/ann/*", "/private-index"]
    assert "closed to all but you and its group" in cluster.launch(*launch).stderr
    assert modes("/private-index") == {"drwxr-x---", "-rw-r-----"}
    cluster.fs("-chmod", "600", "/private/mail/ann/a")
    advice = cluster.launch(*launch).stderr.split("`")[1]
    assert modes("/private-index") == {"drwx------", "-rw-------"}
    cluster.run(*advice.split(), "/private-index")
    cluster.launch(*launch)
    assert modes("/private-index") == {"drwxr-xr-x", "-rw-r--r--"}
    cluster.launch(NO_YARN, "/private", f"file://{out}")
    assert out.stat().st_mode & 0o777 == 0o700


def test_a_cache_answers_only_while_its_user_can_read_the_index_on_hdfs(cluster, tmp_path):
    cluster.fs("-put", built(tmp_path, {"a": "secret"}, "--store"), "/lent")
    ask = [ROOT / "search.py", "/lent", "--show=a"]
    guest = {"HADOOP_USER_NAME": "guest", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert cluster.run(*ask, env=guest).stdout == "secret\n"
    cluster.fs("-setfacl", "-m", "user:guest:---", "/lent/part-00000")
    assert "permission" in error_line(cluster.run(*ask, env=guest, check=False))
    assert not list(tmp_path.glob("cache/*/*/cache-*"))


def test_overwrite_on_hdfs_loses_and_opens_nothing(cluster, tmp_path):
    job = write(tmp_path / "job", {"_SUCCESS": "", "part-00000": "old", ".invindex/notes.txt": ""})
    cluster.fs("-put", job, "/closed")
    assert "holds .invindex/notes.txt" in cluster.refusal("--overwrite", "/sample", "/closed")
    cluster.fs("-rm", "/closed/.invindex/notes.txt")
    cluster.fs("-chmod", "700", "/closed")
    cluster.launch(NO_YARN, "--overwrite", "/sample", "/closed")
    assert cluster.fs("-ls", "-d", "/closed").stdout.startswith("drwx------")
    cluster.fs("-mkdir", "-p", "/.invindex-1/new/closed", "/.invindex-1/old")
    cluster.fs("-mv", "/closed", "/.invindex-1/old")
    advice = cluster.refusal("/sample", "/closed").partition("puts it back: ")[2]
    assert "puts it back" in error_line(
        cluster.run(ROOT / "search.py", "/closed", "coal", check=False)
    )
    cluster.run("bash", "-c", advice)
    said = cluster.launch(NO_YARN, "/sample", "/beside").stderr
    cluster.run("bash", "-c", said.partition("remove it: ")[2].splitlines()[0])
    assert not exists(cluster, "/.invindex-1")
    assert cluster.run(ROOT / "search.py", "/closed", "coal").stdout


@pytest.mark.parametrize("kind", ["parquet", "wikipedia", "warc"])
def test_the_kinds_that_need_a_package_on_hdfs(cluster, tmp_path, kind):
    options, data, _ = SAMPLES[kind]
    cluster.fs(
        "-put", write(tmp_path / "in", {"f": data, "g.zst": zstandard.compress(b"")}), f"/{kind}"
    )
    options = [f"--input={kind}", *options, "--python", sys.executable]
    if kind == "warc":  # The other two need the most of a container.
        options.append(NO_YARN)
    cluster.launch(*options, f"/{kind}", f"/{kind}-index")
    part = cluster.fs("-cat", f"/{kind}-index/part-00000").stdout
    assert part == reference.frequencies(documents_of(kind, "f"))


def test_fields_and_text_on_hdfs_after_a_retried_task(cluster, tmp_path):
    """The first attempt does all its work and then fails. Hadoop splits the large file itself."""
    records = (
        f'{{"id": "d{n}", "text": "w{n} {"coal " * 200}", "n": {n}}}\n' for n in range(34_000)
    )
    source = write(
        tmp_path / "in", {"large": "".join(records), "small": '{"id": "d7", "text": "more"}'}
    )
    cluster.fs("-put", source, "/records")
    fail_once = f'if [[ $mapreduce_task_attempt_id = *m_000000_0 ]]; then {sys.executable} "$@"'
    python = python_wrapper(tmp_path, f"{fail_once}; touch {tmp_path}/failed; exit 1; fi")
    options = ["--input=jsonl", "--store", "--field=n"]
    LOCAL.launch(*options, source, tmp_path / "local")
    cluster.fs("-put", tmp_path / "local", "/kept")
    cluster.fs("-chmod", "600", "/kept/part-00000")
    splits = "-Dmapreduce.job.maps=2"
    cluster.launch(*options, splits, "--python", python, "--overwrite", "/records", "/kept")
    assert (tmp_path / "failed").exists()
    modes = re.findall(r"(?m)^(\S+) .*/documents-", cluster.fs("-ls", "-R", "/kept").stdout)
    assert modes == ["-rw-------"] * 3
    cluster.fs("-rm", "-r", "/records")
    for asked in (["--json", "--snippets", "--sort=n:desc", "coal n<20000"], ["--show=d7"]):
        expected = run(ROOT / "search.py", tmp_path / "local", *asked).stdout
        assert cluster.run(ROOT / "search.py", "/kept", *asked).stdout == expected
