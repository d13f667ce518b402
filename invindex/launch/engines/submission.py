"""Builds the `hadoop jar` command of one pass, with all the launcher's tuning."""

from __future__ import annotations

import json
import re
import sys
from typing import NamedTuple

from invindex.errors import InputError
from invindex.hadoop.installation import COMPRESS, PLAIN_PATH, QUICK_CLOSE, Hadoop, as_options
from invindex.hadoop.paths import INPUT_VARIABLES
from invindex.hadoop.shell import LAUNCHERS_COMMAND
from invindex.inputs.files.locations import as_uri
from invindex.launch.job import Job
from invindex.launch.plan import Keys, Pass, Reads
from invindex.scripts import COMBINER, MAPPER, REDUCER
from invindex.shuffle.bundles import separator_of_job
from invindex.shuffle.properties import (
    INPUT_SEPARATOR,
    MAP_FIELDS,
    MAP_SEPARATOR,
    PARTITIONER,
    PARTITIONER_OPTIONS,
    selected_classes,
)

# By default a JVM reserves over a gigabyte for classes and code, and YARN limits virtual memory.
# The encoding keeps a file's name whole on its way into the mapper's environment.
TASK_JVM = (
    "-XX:+IgnoreUnrecognizedVMOptions -XX:CompressedClassSpaceSize=64m"
    " -XX:ReservedCodeCacheSize=64m -XX:TieredStopAtLevel=1 -Dfile.encoding=UTF-8"
)
HADOOPS_TASK_JVM = "-Djava.net.preferIPv4Stack=true -Dhadoop.metrics.log.level=WARN"
HEAP_SHARE = 0.4  # Hadoop gives the heap 0.8 of a container, but Python needs room there too.
SORT_SHARE = 0.4  # The sort buffer takes at most this share of the heap.
MB_OF_UNIT = {"": 1 / 1024**2, "k": 1 / 1024, "m": 1, "g": 1024}
ALWAYS = {
    "mapreduce.job.name": "invindex",
    "mapreduce.input.fileinputformat.input.dir.recursive": "true",
    # Whatever the cluster's defaults are, drop no line, ignore no failure, and write _SUCCESS.
    "mapreduce.input.linerecordreader.line.maxlength": "2147483647",
    "stream.non.zero.exit.is.failure": "true",
    "mapreduce.fileoutputcommitter.marksuccessfuljobs": "true",
    # A reducer that starts early only keeps a container from the maps.
    "mapreduce.job.reduce.slowstart.completedmaps": "1",
    # The client otherwise sleeps for seconds between two looks at the job.
    "mapreduce.client.progressmonitor.pollinterval": "100",
    "mapreduce.client.completion.pollinterval": "100",
}
# A routed record's first field chooses its reducer, and its second is sorted on.
ROUTING = {MAP_FIELDS: "2", PARTITIONER_OPTIONS: "-k1,1"}
# Other committers may keep only a task's standard output, and not the files that it writes.
HADOOPS_COMMITTER = {
    "mapred.output.committer.class": "org.apache.hadoop.mapred.FileOutputCommitter"
}
SORT_BUFFER = "mapreduce.task.io.sort.mb"
SEPARATOR = "mapreduce.output.textoutputformat.separator"


class Submission(NamedTuple):
    command: list[str]
    environment: dict[str, str]


class Wiring(NamedTuple):
    source: str
    output: str
    files: list[str]
    commands: dict[str, str]  # There is one for each script.
    properties: dict[str, str]
    configuration: str | None = None  # This is a file of further properties.


def submission(job: Job, hadoop: Hadoop, step: Pass, wiring: Wiring) -> Submission:
    command = [hadoop.command, "jar", hadoop.streaming_jar]
    if wiring.configuration:
        command += ["-conf", wiring.configuration]
    command += as_options(job_properties(job, hadoop, step, wiring))
    if wiring.files:
        command += ["-files", ",".join(wiring.files)]
    command += streaming_options(job, step, wiring)
    environment = hadoop.environment(f"-Djava.io.tmpdir={job.work}", "-Xms64m")
    environment[LAUNCHERS_COMMAND] = json.dumps(hadoop.fs.command)
    return Submission(command, environment)


def streaming_options(job: Job, step: Pass, wiring: Wiring) -> list[str]:
    words = ["-input", as_uri(wiring.source), "-output", as_uri(wiring.output)]
    words += ["-mapper", wiring.commands[MAPPER] if step.mapper else "cat"]
    if step.hadoop_combines:
        words += ["-combiner", wiring.commands[COMBINER]]
    if step.reducer:
        words += ["-reducer", wiring.commands[REDUCER]]
    elif step.writes_files:  # The tasks write the parts by themselves.
        words.append("-lazyOutput")
    words += ["-numReduceTasks", str(step.reducers)]
    # Hadoop copies the list of inputs into each task's environment, which has a size limit. Only a
    # mapper that Hadoop starts without the package needs that list.
    if not (step.reads is Reads.PLAIN_INPUT and job.plan.mapper.own):
        for variable in INPUT_VARIABLES:
            words += ["-cmdenv", f"{variable}=-"]
    if step.keys is Keys.ROUTED:
        words += ["-partitioner", PARTITIONER]
    if job.settings.sequencefile and step.is_last:
        words += ["-outputformat", "org.apache.hadoop.mapred.SequenceFileOutputFormat"]
    return words


def job_properties(job: Job, hadoop: Hadoop, step: Pass, wiring: Wiring) -> dict[str, str]:
    properties = {**ALWAYS, **QUICK_CLOSE, **memory(hadoop), **output_properties(job, step)}
    if step.keys is Keys.ROUTED:
        properties.update(ROUTING)
    properties.update(wiring.properties)
    properties.update(hadoop.properties)  # The user's -D wins.
    properties.update(selected_classes(hadoop.properties))
    if step.writes_files:
        properties.update(HADOOPS_COMMITTER)
    if step.keys is Keys.BUNDLED:
        separator = separator_of_job(job.id)
        properties.update({MAP_SEPARATOR: separator, MAP_FIELDS: "1", INPUT_SEPARATOR: separator})
    for task in ("map", "reduce"):
        # Every Hadoop reads this one. It goes before the user's own options for the JVM.
        key = f"mapreduce.admin.{task}.child.java.opts"
        properties[key] = f"{TASK_JVM} {hadoop.site.get(key, HADOOPS_TASK_JVM)}"
        properties.setdefault(f"mapreduce.{task}.env.LC_ALL", hadoop.locale)  # Java 18 needs it.
    if hadoop.site.get(SEPARATOR, "\t") != "\t":
        properties[SEPARATOR] = "\t"
    return properties


def output_properties(job: Job, step: Pass) -> dict[str, str]:
    properties = {COMPRESS: "false"}
    if not step.has_tabs:
        properties["stream.reduce.output"] = "keyonlytext"
    if job.settings.compress and step.is_last:
        # Without native libraries, Hadoop 2 cannot put gzip into a SequenceFile.
        codec = "DefaultCodec" if job.settings.sequencefile else "GzipCodec"
        properties[COMPRESS] = "true"
        properties[f"{COMPRESS}.type"] = "BLOCK"
        properties[f"{COMPRESS}.codec"] = f"org.apache.hadoop.io.compress.{codec}"
    return properties


def memory(hadoop: Hadoop) -> dict[str, str]:
    """A smaller heap, and a sort buffer that fits into it. The user's own buffer is left room."""
    site = hadoop.site
    if SORT_BUFFER in hadoop.properties:
        return {}

    def number(key: str, default: int) -> int:
        return int(site[key]) if site.get(key, "").strip().isdigit() else default

    options = site.get("mapreduce.map.java.opts") or site.get("mapred.child.java.opts", "")
    heap = HEAP_SHARE * number("mapreduce.map.memory.mb", 1024)
    for size, unit in re.findall(r"(?i)-Xmx(\d+)([kmg]?)", options):
        heap = int(size) * MB_OF_UNIT[unit.lower()]
    buffer = min(number(SORT_BUFFER, 100), max(1, int(heap * SORT_SHARE)))
    return {"mapreduce.job.heap.memory-mb.ratio": str(HEAP_SHARE), SORT_BUFFER: str(buffer)}


def worker_python(job: Job, hadoop: Hadoop) -> str:
    is_ours = hadoop.runs_here and PLAIN_PATH.fullmatch(sys.executable)
    return job.request.python or (sys.executable if is_ours else "python3")


def as_command(words: list[str]) -> str:
    """Streaming splits a command at spaces. Quotes group, and nothing escapes."""
    return " ".join(map(quoted, words))


def quoted(word: str) -> str:
    if "${" in word or ("'" in word and '"' in word):
        raise InputError(f"Hadoop cannot pass a word with both quotes, or ${{, to a task: {word}")
    if '"' in word:
        return f"'{word}'"
    if " " in word or "'" in word:
        return f'"{word}"'
    return word
