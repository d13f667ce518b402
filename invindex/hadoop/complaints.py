"""What Hadoop's commonest complaints mean, and what to do about them."""

from __future__ import annotations

import re

MORE_MEMORY = "raise it with -D mapreduce.map.memory.mb=2048 -D mapreduce.reduce.memory.mb=2048"
NO_PYTHON = "a worker cannot run {}: give the path of Python 3.8+ on the workers with --python"
DENIED = r"Permission denied: user=([^,]+), access=(\w+), inode=\"([^\"]*)\""
CAUSES = [
    (r'Cannot run program "([^"]*)".*error=(?:2|13),', NO_PYTHON),
    (
        r"running (?:\d+B )?beyond (?:the )?'?(?i:virtual)",
        f"YARN killed a task for going over its container's virtual memory: {MORE_MEMORY}",
    ),
    (
        r"running (?:\d+B )?beyond (?:the )?'?(?i:physical)",
        f"YARN killed a task for going over its container's memory: {MORE_MEMORY}",
    ),
    (
        r"Java heap space|GC overhead limit",
        "a task's Java heap ran out of memory, as it does on a very long line of the"
        f" index: {MORE_MEMORY} (on the local runner, HADOOP_CLIENT_OPTS=-Xmx4g)",
    ),
    (
        r"(?:Timed out after |task timeout set: )(\d+)(?: secs|s, taskTimedOut: true)",
        "a task timed out, as for {} s it read no input, wrote no output and gave no status: see"
        " whether a script hangs, or allow more with -D mapreduce.task.timeout=MILLISECONDS",
    ),
    (
        r"Name ?node is in safe mode",
        "the name node is in safe mode, so nothing can be written: wait for it to finish starting,"
        " or ask its administrator (hdfs dfsadmin -safemode get)",
    ),
    (DENIED, "no permission: the user {} lacks {} access to {} on HDFS"),
    (
        r"(?:DiskSpace|NameSpace) quota \S* ?of (?:directory )?(\S+) is exceeded",
        "the quota of {} is used up",
    ),
    (
        r"No space left on device|Could not find any valid local directory",
        "there is no space left on a disk",
    ),
    (r"(unknown queue: \S+)", "YARN refused the job: {} (see -D mapreduce.job.queuename)"),
    (
        r"\A(?!(?s:.*)Submitting tokens)(?s:.*) to (\S+) failed on connection exception",
        "the name node at {} does not answer: is HDFS running? --local runs without Hadoop",
    ),
]


def known_cause(log: str) -> str | None:
    for pattern, cause in CAUSES:
        if match := re.search(pattern, log):
            return cause.format(*match.groups())
    return None


def complaint(said: str) -> str:
    """The error in what a command said, among its usage text, its log and its stack trace."""
    if cause := known_cause(said):
        return cause
    own = re.findall(r"^-?[a-z][a-zA-Z]+: .*", said, re.M)
    thrown = re.findall(r"^(?!\t).*(?:Exception|Error)\b.*", said, re.M)
    lines = [line for line in own if not line.startswith("log4j")] or thrown or said.splitlines()
    return f"hadoop failed: {lines[0][:500] if lines else 'it did not say why'}"
