"""The corpora, and how to run invindex and each of its peers on one."""

from __future__ import annotations

import hashlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Callable, Sequence

from measure import Measurement, measure

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "bench" / "peers"
CORES = len(os.sched_getaffinity(0))
# What run_streaming.sh sets for speed, so that the peers have it too.
SHARED_SETTINGS = {
    "mapreduce.input.fileinputformat.input.dir.recursive": "true",
    "mapreduce.local.map.tasks.maximum": CORES,
    "mapreduce.job.reduce.slowstart.completedmaps": 1,
    "mapreduce.client.progressmonitor.pollinterval": 100,
    "mapreduce.client.completion.pollinterval": 100,
    "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 10,
    "dfs.client.block.write.locateFollowingBlock.retries": 12,
    "stopwords": ",".join((ROOT / "stopwords.txt").read_text().split()),
}
SETTINGS = [word for key, value in SHARED_SETTINGS.items() for word in ("-D", f"{key}={value}")]
SKIP = "--skip-unreadable"
QUICK_JIT = "-XX:TieredStopAtLevel=1"  # The launcher runs its JVMs so.

Command = Callable[[str], Sequence[object]]  # It is made from the output path.


class Bench:
    def __init__(self, data: Path, work: Path, repeats: int) -> None:
        self.data = data
        self.work = work
        self.repeats = repeats
        self.on_hdfs = False
        self.numbers = count()
        self.last_output = ""

    def corpus(self, name: str) -> Path:
        archive = name.split("/")[0]
        if not (self.work / archive).exists():
            subprocess.run(
                ["tar", "xf", self.data / f"{archive}.tar.xz", "-C", self.work], check=True
            )
        return self.work / name

    def tenfold(self, name: str) -> Path:
        folder = self.work / f"{name}-x10"
        if folder.exists():
            return folder
        for copy in range(10):
            shutil.copytree(self.corpus(name), folder / str(copy), copy_function=os.link)
        return folder

    def run(self, command: Command, samples_memory: bool = True) -> Measurement:
        """Its output is kept until the next call."""
        shutil.rmtree(self.work / "out", ignore_errors=True)
        (self.work / "out").mkdir()
        self.last_output = f"{'' if self.on_hdfs else self.work}/out/{next(self.numbers)}"
        return measure(command(self.last_output), self.work / "out", samples_memory)

    def keep(self, command: Command) -> Path:
        self.run(command, samples_memory=False)
        return Path(self.last_output).rename(Path(tempfile.mkdtemp(dir=self.work), "kept"))

    def in_turns(self, commands: dict[str, Command]) -> dict[str, Measurement]:
        """The median time of each. Memory is sampled in a run before, since that takes time too."""
        runs = {label: self.run(command) for label, command in commands.items()}
        rounds = [
            [self.run(one, False).seconds for one in commands.values()] for _ in range(self.repeats)
        ]
        medians = map(statistics.median, zip(*rounds))
        return {label: run._replace(seconds=next(medians)) for label, run in runs.items()}

    def digest(self) -> str:
        cat = ["hadoop", "fs", "-cat", f"{self.last_output}/part-*"]
        return hashlib.sha256(subprocess.check_output(cat)).hexdigest()

    def invindex(self, source: object, *options: str) -> Command:
        scheme = "hdfs://" if self.on_hdfs else ""
        return lambda output: ["bash", ROOT / "run_streaming.sh", *options, source, scheme + output]

    @cached_property
    def jar(self) -> Path:
        classes = self.work / "classes"
        jar = self.work / "peers.jar"
        classpath = subprocess.check_output(["hadoop", "classpath"], text=True).strip()
        sources = sorted(PEERS.glob("*.java"))
        subprocess.run(["javac", "-nowarn", "-cp", classpath, "-d", classes, *sources], check=True)
        subprocess.run(["jar", "cf", jar, "-C", classes, "."], check=True)
        return jar

    def java(self, kind: str, source: object, corpus: Path) -> Command:
        size = sum(path.stat().st_size for path in corpus.rglob("*") if path.is_file())
        one_per_core = f"mapreduce.input.fileinputformat.split.maxsize={size // CORES + 1}"
        job = ["hadoop", "jar", self.jar, "JavaIndex", *SETTINGS]
        job += ["-D", one_per_core] if kind == "tuned" else []
        return lambda output: [*job, kind, source, output]

    def streaming(self, source: object, files: list[Path], *wiring: str) -> Command:
        jar = next(Path(os.environ["HADOOP_HOME"]).glob("share/hadoop/tools/lib/*streaming*.jar"))
        job = ["hadoop", "jar", jar, *SETTINGS]
        job += ["-files", ",".join(map(str, files))] if files else []
        return lambda output: [*job, "-input", source, "-output", output, *wiring]

    def textbook(self, source: object) -> Command:
        wiring = [
            "-mapper",
            f"{sys.executable} mapper.py",
            "-reducer",
            f"{sys.executable} reducer.py",
        ]
        files = [ROOT / "examples/mapper.py", ROOT / "examples/reducer.py"]
        return self.streaming(source, files, *wiring)

    def engine(self, name: str, source: Path) -> Command:
        return lambda output: [sys.executable, PEERS / "engines.py", name, source, output]
