"""Finds the user's Hadoop and its streaming jar, and asks it for the site's settings."""

from __future__ import annotations

import glob
import locale
import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import takewhile
from typing import ContextManager

from invindex.errors import InputError
from invindex.hadoop.shell import SYSTEM, Shell, complaint
from invindex.scratch import scratch_folder

USUAL_HOMES = ["/usr/local/hadoop", "/opt/hadoop"]
JAR_FOLDERS_IN_HOME = [
    "share/hadoop/tools/lib",
    "libexec/share/hadoop/tools/lib",
    "contrib/streaming",
    ".",
]
JAR_FOLDERS = [
    "/opt/cloudera/parcels/CDH/lib/hadoop-mapreduce",
    "/usr/hdp/current/hadoop-mapreduce-client",
    "/usr/lib/hadoop-mapreduce",
    "/usr/lib/hadoop",
    "/home/hadoop/contrib/streaming",
]
# HDFS otherwise waits 400 ms whenever it closes a file that has just been written.
QUICK_CLOSE = {
    "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "10",
    "dfs.client.block.write.locateFollowingBlock.retries": "12",
}
# Hadoop's -files and -mapper take only such a path as it is.
PLAIN_PATH = re.compile(r"[A-Za-z0-9_./@+-]+")
LEAST_SPLIT = "mapreduce.input.fileinputformat.split.minsize"
COMPRESS = "mapreduce.output.fileoutputformat.compress"
END_OF_PROPERTIES = b"STREAM: ====\n"
WORKING_FOLDER = "mapreduce.job.working.dir"


def find_hadoop(properties: dict[str, str]) -> Hadoop | None:
    homes = [os.environ.get("HADOOP_HOME"), os.environ.get("HADOOP_PREFIX")]
    named = [f"{home}/bin/hadoop" for home in homes if home]
    candidates = [*named, "hadoop", *(f"{home}/bin/hadoop" for home in USUAL_HOMES)]
    for candidate in candidates:
        if found := shutil.which(candidate):
            return Hadoop(os.path.abspath(found), properties)
    return None


def as_options(properties: dict[str, str]) -> list[str]:
    return [word for key, value in properties.items() for word in ("-D", f"{key}={value}")]


def temporary_folder(for_hadoop: bool = True) -> ContextManager[str]:
    is_usable = not for_hadoop or PLAIN_PATH.fullmatch(tempfile.gettempdir())
    return scratch_folder(None if is_usable else "/tmp")


def stop(process: subprocess.Popen[bytes]) -> None:
    """End a process that leads a session of its own, and all that it started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def utf8_locale() -> str:
    """Under any other locale Java turns the non-ASCII characters of a name into "?"."""
    current = locale.setlocale(locale.LC_CTYPE)
    for name in ("C.UTF-8", "en_US.UTF-8"):
        with suppress(locale.Error):
            locale.setlocale(locale.LC_CTYPE, name)
            locale.setlocale(locale.LC_CTYPE, current)
            return name
    return current


class Hadoop:
    def __init__(self, command: str, properties: dict[str, str]) -> None:
        self.command = command
        self.properties = properties  # These are the user's -D options.
        self.home = os.path.dirname(os.path.dirname(os.path.realpath(command)))
        self.locale = utf8_locale()
        fs = [command, "fs", *as_options({**QUICK_CLOSE, **properties})]
        self.fs = Shell(fs, self.environment())

    def environment(self, *java_options: str) -> dict[str, str]:
        # The clients are short-lived, so the optimising compiler would only take a core from them.
        ours = ["-XX:TieredStopAtLevel=1", *java_options]
        return {
            **os.environ,
            "LC_ALL": self.locale,
            "HADOOP_ROOT_LOGGER": "INFO,console",  # Progress and counters come through the log.
            "HADOOP_CLIENT_OPTS": " ".join([*ours, os.environ.get("HADOOP_CLIENT_OPTS", "")]),
        }

    @cached_property
    def streaming_jar(self) -> str:
        if named := os.environ.get("HADOOP_STREAMING_JAR"):
            if not os.path.isfile(named):
                raise InputError(f"HADOOP_STREAMING_JAR names {named}, which is not a file")
            return os.path.abspath(named)
        homes = [self.home, os.environ.get("HADOOP_HOME"), os.environ.get("HADOOP_MAPRED_HOME")]
        inside = [f"{home}/{folder}" for home in homes if home for folder in JAR_FOLDERS_IN_HOME]
        folders = list(dict.fromkeys(map(os.path.abspath, inside + JAR_FOLDERS)))
        for folder in folders:
            for jar in sorted(glob.glob(f"{glob.escape(folder)}/hadoop-streaming*.jar")):
                if not jar.endswith(("-sources.jar", "-tests.jar", "-javadoc.jar")):
                    return jar
        raise InputError(
            f"no hadoop-streaming jar in {', '.join(folders)}: set HADOOP_STREAMING_JAR to it,"
            " or run without Hadoop with --local"
        )

    @cached_property
    def site(self) -> dict[str, str]:
        """The properties that a job would get, with the user's -D but without ours."""
        may_move_job = re.search(r"fs\.default|framework", " ".join(self.properties))
        if may_move_job or self.is_configured():
            return self.ask_for_properties()
        return self.properties

    def is_configured(self) -> bool:
        """Whether any file sets anything. Finding that out takes no JVM."""
        _, printed, _ = Shell([self.command], self.environment()).call("classpath")
        usual = os.environ.get("HADOOP_CONF_DIR") or f"{self.home}/etc/hadoop"
        texts = []
        classpath = printed.strip().rpartition("\n")[2] or usual
        for folder in classpath.split(":"):
            for path in glob.glob(f"{glob.escape(folder)}/*-site.xml"):
                with suppress(OSError), open(path, errors="replace") as file:
                    texts.append(file.read())
        return not texts or bool(re.search("<property|include|ENTITY", "".join(texts)))

    def ask_for_properties(self) -> dict[str, str]:
        """With -verbose, Streaming prints them before it submits a job, which here it could not."""
        command = [self.command, "jar", self.streaming_jar, *as_options(self.properties)]
        command += ["-verbose", "-input", "file:///", "-output", "file:///", "-mapper", "cat"]
        with ExitStack() as stack:
            folder = stack.enter_context(temporary_folder())
            log = stack.enter_context(open(f"{folder}/log", "w+", errors="replace"))
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=folder,
                env=self.environment(f"-Djava.io.tmpdir={folder}"),
                start_new_session=True,
            )
            stack.enter_context(process)
            stack.callback(stop, process)
            assert process.stdout
            printed = b"".join(takewhile(lambda line: line != END_OF_PROPERTIES, process.stdout))
            log.seek(0)
            said = log.read()
        listed = printed.decode("utf-8", "replace").partition("==== JobConf properties:")[2]
        found = dict(re.findall(r"(?ms)^STREAM: ([^=\n]+)=(.*?)\n(?=STREAM: |\Z)", listed))
        if WORKING_FOLDER not in found:
            raise InputError(complaint(said))
        return found

    @property
    def default_fs(self) -> str | None:
        """It is such as hdfs://host:9000, or None for the local disk."""
        system = SYSTEM.split(self.site.get(WORKING_FOLDER, "file:/"))[1]
        if system.startswith("file:"):
            return None
        return system if "//" in system else f"{system}//"

    @property
    def user_folder(self) -> str:
        """Where relative paths start."""
        return SYSTEM.split(self.site.get(WORKING_FOLDER, "file:/"))[2]

    @property
    def scratch_folder(self) -> str:
        """Where YARN keeps this user's jobs, so that whoever can run one can write there."""
        folder = self.site.get("yarn.app.mapreduce.am.staging-dir", "").strip()
        if "${" in folder or not folder:
            return f"{self.default_fs}{self.user_folder}"
        own = f"{folder.rstrip('/')}/{os.path.basename(self.user_folder)}"
        return own if SYSTEM.match(own) else f"{self.default_fs}{own}"

    @property
    def history_folder(self) -> str:
        """Where a job of this user leaves its history, until a history server takes it."""
        staging, user = self.scratch_folder.rsplit("/", 1)
        folder = self.site.get("mapreduce.jobhistory.intermediate-done-dir", "").strip()
        if "${" in folder or not folder:
            return f"{staging}/history/done_intermediate/{user}"
        system = "" if SYSTEM.match(folder) else self.default_fs
        return f"{system}{folder}/{user}"

    @property
    def runs_here(self) -> bool:
        """Whether tasks run in the local job runner, and so see this machine's files."""
        return self.site.get("mapreduce.framework.name", "local").strip() == "local"

    @property
    def workers_share_disks(self) -> bool:
        """Whether it is a cluster on the local file system, which is then mounted on each node."""
        return not self.runs_here and not self.default_fs

    def kill(self, job_id: str) -> bool:
        mapred = shutil.which(os.path.join(os.path.dirname(self.command), "mapred")) or self.command
        with suppress(subprocess.TimeoutExpired):
            return not subprocess.call(
                [mapred, "job", *as_options(self.properties), "-kill", job_id],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=self.environment(),
                start_new_session=True,
                timeout=60,
            )
        return False
