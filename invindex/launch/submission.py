"""Builds the call of submit() in run_streaming.sh, which in turn builds `hadoop jar`."""

from __future__ import annotations

import json
import re
import sys
from typing import NamedTuple

from invindex.errors import InputError
from invindex.hadoop.container import LAUNCHERS_COMMAND
from invindex.hadoop.installation import PLAIN_PATH, QUICK_CLOSE, Hadoop, as_options
from invindex.inputs.locations import as_uri
from invindex.launch.job import Job, Pass
from invindex.scripts import FOLDER

# By default a JVM reserves over a gigabyte for classes and code, and YARN limits virtual memory.
# The encoding keeps a file's name whole on its way into the mapper's environment.
TASK_JVM = (
    "-XX:+IgnoreUnrecognizedVMOptions -XX:CompressedClassSpaceSize=64m"
    " -XX:ReservedCodeCacheSize=64m -XX:TieredStopAtLevel=1 -Dfile.encoding=UTF-8"
)
HADOOPS_TASK_JVM = "-Djava.net.preferIPv4Stack=true -Dhadoop.metrics.log.level=WARN"
HEAP_SHARE = 0.4  # of a container, which Python shares with the task's JVM; Hadoop's own is 0.8
SORT_BUFFER = "mapreduce.task.io.sort.mb"
SEPARATOR = "mapreduce.output.textoutputformat.separator"


class Submission(NamedTuple):
    command: list[str]
    environment: dict[str, str]


class Wiring(NamedTuple):
    source: str
    output: str
    files: list[str]
    commands: dict[str, str]  # of each script
    properties: dict[str, str]
    configuration: str | None = None  # a file of further properties


def submission(job: Job, hadoop: Hadoop, step: Pass, wiring: Wiring) -> Submission:
    settings = job.settings
    properties = {**QUICK_CLOSE, **memory(hadoop), **wiring.properties, **hadoop.properties}
    for task in ("map", "reduce"):
        # Every Hadoop reads this one. It goes before the user's own options for the JVM.
        key = f"mapreduce.admin.{task}.child.java.opts"
        properties[key] = f"{TASK_JVM} {hadoop.site.get(key, HADOOPS_TASK_JVM)}"
        properties.setdefault(f"mapreduce.{task}.env.LC_ALL", hadoop.locale)  # for Java 18 on
    if hadoop.site.get(SEPARATOR, "\t") != "\t":
        properties[SEPARATOR] = "\t"
    command = ["bash", f"{FOLDER}/run_streaming.sh", "--submit"]
    command += ["-conf", wiring.configuration] if wiring.configuration else []
    is_sequencefile = settings.sequencefile and step.is_last
    # Without native libraries, Hadoop 2 cannot put gzip into a SequenceFile.
    codec = "DefaultCodec" if is_sequencefile else "GzipCodec"
    environment = {
        **hadoop.environment(f"-Djava.io.tmpdir={job.work}", "-Xms64m"),
        LAUNCHERS_COMMAND: json.dumps(hadoop.fs.command),
        "JOB_HADOOP": hadoop.command,
        "JOB_JAR": hadoop.streaming_jar,
        "JOB_INPUT": as_uri(wiring.source),
        "JOB_OUTPUT": as_uri(wiring.output),
        "JOB_FILES": ",".join(wiring.files),
        "JOB_MAPPER": wiring.commands[step.mapper] if step.mapper else "cat",
        "JOB_COMBINER": wiring.commands[step.combiner] if step.combiner else "",
        "JOB_REDUCER": wiring.commands[step.reducer],
        "JOB_REDUCERS": str(step.reducers),
        "JOB_ROUTED": "yes" if step.is_routed else "",
        "JOB_FORMAT": "sequencefile" if is_sequencefile else "pairs" if step.has_tabs else "lines",
        "JOB_COMPRESS": codec if settings.compress and step.is_last else "",
        "JOB_DRY_RUN": "yes" if job.request.dry_run else "",
    }
    return Submission(command + as_options(properties), environment)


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
        heap = int(size) * 1024.0 ** ("kmg".find(unit.lower() or "b") - 1)
    buffer = min(number(SORT_BUFFER, 100), max(1, int(heap * 0.4)))
    return {"mapreduce.job.heap.memory-mb.ratio": str(HEAP_SHARE), SORT_BUFFER: str(buffer)}


def worker_python(job: Job, hadoop: Hadoop) -> str:
    is_ours = hadoop.runs_here and PLAIN_PATH.fullmatch(sys.executable)
    return job.request.python or (sys.executable if is_ours else "python3")


def as_command(words: list[str]) -> str:
    """Streaming splits a command at spaces. Quotes group, and nothing escapes."""
    if awkward := [word for word in words if re.search(r"""["']|\$\{""", word)]:
        raise InputError(f"Hadoop cannot pass a path with a quote or ${{ to a task: {awkward[0]}")
    return " ".join(f'"{word}"' if " " in word else word for word in words)
