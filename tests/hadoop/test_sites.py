"""What a site's own settings and scripts do to the launcher, where no cluster is needed."""

import json
import os
import shutil
from itertools import count

import pytest
import reference
from support import ROOT, SAMPLE, index_text, need, run, stored, write

from invindex.errors import InputError
from invindex.hadoop.shell import Shell
from invindex.inputs.files.batches import read_batches
from invindex.inputs.report import Report
from invindex.launch.engines import client
from invindex.launch.errors import job_error
from invindex.tasks.protocol import Attempt

SAMPLE_INDEX = reference.frequencies(reference.read_folder(SAMPLE))


def site(folder, core=(), mapred=()):
    """A home whose .hadooprc prints a line, and names a configuration with these properties."""

    def xml(properties):
        pairs = dict(properties).items()
        rows = (f"<property><name>{k}</name><value>{v}</value></property>" for k, v in pairs)
        return f"<configuration>{''.join(rows)}</configuration>"

    files = {"conf/core-site.xml": xml(core), "conf/mapred-site.xml": xml(mapred)}
    files["conf/log4j.properties"] = (
        ROOT / "tests/hadoop/conf/common/log4j.properties"
    ).read_text()
    files[".hadooprc"] = f"echo coal welcome; HADOOP_CONF_DIR={folder}/conf\n"
    return {"HOME": str(write(folder, files))}


@pytest.mark.slow
def test_viewfs_named_by_a_hadooprc_that_prints(hadoop, tmp_path):
    disk = write(tmp_path / "disk", {"me/in/a": "coal red", "me/stop": "red"})
    core = {"fs.defaultFS": "viewfs://c/", "fs.viewfs.mounttable.c.homedir": "/home"}
    core["fs.viewfs.mounttable.c.link./home"] = f"file://{disk}"
    env = {**site(tmp_path / "home", core), "HADOOP_USER_NAME": "me"}
    said = hadoop.launch("--stopwords=stop", "in", "out", env=env, cwd=tmp_path).stderr
    assert "Input:  viewfs://c/home/me/in" in said
    assert index_text(disk / "me/out") == "coal\t<a,1>;<total,1>.\n"
    assert hadoop.run(ROOT / "search.py", "out", "coal", env=env, cwd=tmp_path).stdout[:2] == "a\t"


@pytest.mark.slow
def test_a_sites_output_settings_do_not_reach_the_parts(hadoop, tmp_path, out):
    mapred = {
        "mapreduce.output.textoutputformat.separator": ",",
        "mapreduce.output.fileoutputformat.compress": "true",
    }
    hadoop.launch(SAMPLE, out, env=site(tmp_path / "home", mapred=mapred))
    assert index_text(out) == SAMPLE_INDEX


def test_a_sites_task_settings_are_kept_and_its_sort_buffer_fits(hadoop, tmp_path, out):
    mapred = {
        "mapreduce.task.io.sort.mb": 512,
        "mapreduce.admin.map.child.java.opts": "-Dv=${v}",
        "mapreduce.map.env": "A=b",
    }
    command = hadoop.launch(
        "--dry-run", SAMPLE, out, env=site(tmp_path / "home", mapred=mapred)
    ).stdout
    assert "io.sort.mb=163 " in command and "-Dfile.encoding=UTF-8 -Dv=${v}'" in command
    assert "mapreduce.map.env=" not in command


COMMITTER = "mapred.output.committer.class"
DIRECT_COMMITTER = """
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.*;

/** Tasks write straight into the output folder, and nothing is committed. */
public class Direct extends FileOutputCommitter {
  public Path getWorkPath(TaskAttemptContext task, Path output) { return output; }
  public boolean needsTaskCommit(TaskAttemptContext task) { return false; }
  public void commitJob(JobContext job) {}
}
"""


@pytest.mark.slow
@pytest.mark.parametrize("output", ["file://{}/out", "viewfs://c/disk/out"])
def test_a_sites_committer_that_commits_nothing(hadoop, tmp_path, output):
    need(shutil.which("javac"), "this needs javac")
    classes = write(tmp_path / "classes", {"Direct.java": DIRECT_COMMITTER})
    jars = f"{hadoop.env['HADOOP_HOME']}/lib/*"
    run("javac", "-proc:none", "-cp", jars, classes / "Direct.java")
    disk = write(tmp_path / "disk", {})
    core = {"fs.viewfs.mounttable.c.link./disk": f"file://{disk}"}
    env = {**site(tmp_path, core, {COMMITTER: "Direct"}), "HADOOP_CLASSPATH": str(classes)}
    source = write(tmp_path / "in", {"a": "coal\tmine\n"})
    paths = ["--overwrite", source, output.format(disk)]
    map_only = ["--mapper=cat", "--reducers=0"]
    for options in ([], ["--store"], map_only):
        hadoop.launch(*options, *paths, env=env)
        assert index_text(disk / "out").startswith("coal\t") and (disk / "out/_SUCCESS").exists()
        assert [line["doc"] for line in stored(disk / "out")] == ["a"] * ("--store" in options)
    forced = tmp_path / "conf/mapred-site.xml"
    forced.write_text(forced.read_text().replace("</value>", "</value><final>true</final>"))
    assert "ended without part-00000" in hadoop.refusal(*map_only, *paths, env=env)
    assert index_text(disk / "out") == "coal\tmine\n"


def fake_fs(folder, script):
    write(folder, {"fs": script})
    return Shell(["bash", str(folder / "fs")], dict(os.environ))


def test_a_listing_may_lack_owners_but_no_line_is_skipped(tmp_path):
    start = 'echo welcome; echo "-rw------- 1 me me 9 2026-01-01 10:00 $3"\n'
    good = "echo '-rw-rw-rw-   1          12 2026-01-01 10:00 gs://b/a 1.txt'\n"
    (entry,) = fake_fs(tmp_path, start + good).ls("-R", "gs://b").entries
    assert (entry.path, entry.size) == ("gs://b/a 1.txt", 12)
    odd = "echo '?????????? 12 yesterday gs://b/b.txt'\n"
    for lines in (odd + good, good + odd):
        with pytest.raises(InputError, match=r"no file's: .*b\.txt"):
            fake_fs(tmp_path, f'[ "$2" = -d ] && exit 1\n{start}{lines}').ls("-R", "gs://b")


def test_a_task_reports_progress_while_hadoop_looks_its_files_up(tmp_path):
    """The command writes nothing until the task has reported twice."""
    wait = f"until [ -e {tmp_path}/go ]; do sleep 0.05; done"
    fs = fake_fs(tmp_path, f'{wait}; cat "${{2#file://}}"; echo -n red')
    report, calls = Report(), count(1)
    report.progress = lambda: next(calls) == 2 and (tmp_path / "go").touch()
    batch = json.dumps({"pack": None, "pieces": [["a", "s3a://b/a", 3]]}).encode()
    read = [b"".join(source.blocks) for source, _ in read_batches([batch], lambda: fs, report)]
    assert read == [b"red"]


def test_a_failed_call_shows_hadoops_error_and_not_its_usage(hadoop):
    fs = Shell([f"{hadoop.env['HADOOP_HOME']}/bin/hadoop", "fs"], dict(os.environ))
    with pytest.raises(InputError, match=r"-put: Illegal option -z$"):
        fs.run("-put", "-z", "a", "b")


def test_only_the_failed_tasks_diagnostics_are_read():
    """The log is in the form that the client of Hadoop 2 writes."""
    log = """
INFO mapreduce.Job: Task Id : attempt_1_0003_m_000000_0, Status : FAILED
Container [pid=7] is running beyond physical memory limits.
INFO mapreduce.Job:  map 100% reduce 0%
INFO mapreduce.Job: Task Id : attempt_1_0003_r_000001_0, Status : FAILED
AttemptID:attempt_1_0003_r_000001_0 Timed out after 30 secs
INFO mapreduce.Job: Job job_1_0003 failed with state FAILED due to: Task failed task_1_0003_r_000001
"""
    assert "timed out, as for 30 s" in job_error(client.log_of_failure(log, None), "job_1_0003")
    ids = ["1_0001_r_000001_1", "1_0003_m_000000_0", "1_0003_r_000001_0", "1_0003_r_000001_1"]
    attempts = [Attempt("reducer.py", 1, "", [], [], id=f"attempt_{one}") for one in ids]
    assert client.attempts_of_failure(attempts, log, "job_1_0003") == attempts[-1:]
