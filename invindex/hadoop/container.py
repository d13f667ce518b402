"""`hadoop fs` inside a task. A YARN container has Hadoop's classes, but not its scripts."""

from __future__ import annotations

import json
import os
import re

from invindex.hadoop.shell import Shell
from invindex.scripts import ARCHIVE

# The launcher's own command, which tasks of the local runner inherit. It is no job property,
# because a user's -D may hold a secret, and Hadoop hides those only by their keys.
LAUNCHERS_COMMAND = "INVINDEX_FS"
# A second JVM counts against the container's limits, the one on virtual memory too.
SMALL_JVM = (
    "-Xss512k -XX:+IgnoreUnrecognizedVMOptions -XX:+UseSerialGC -XX:TieredStopAtLevel=1"
    " -XX:CompressedClassSpaceSize=32m -XX:ReservedCodeCacheSize=32m"
    " -Dlog4j.defaultInitOverride=true"  # A jar on the classpath may send the log to stdout.
)
# These are MB. An object store's connector buffers what it writes.
HEAP_TO_READ = 96
HEAP_TO_WRITE = 256
USUAL_CONTAINER = 1024  # This is in MB. In a larger container those heaps grow too.
# S3A's other streams read ahead into the heap, by more than it holds.
PLAIN_S3_STREAM = {"input.stream.type": "classic", "prefetch.enabled": "false"}


def task_shell(locale: str, root: str, heap: int = HEAP_TO_READ) -> Shell:
    """`root` is the location of the job's input."""
    environment = dict(os.environ, LC_ALL=locale, MALLOC_ARENA_MAX="1")
    if environment.get("mapreduce_framework_name", "local") == "local":
        return Shell(json.loads(environment[LAUNCHERS_COMMAND]), environment)
    # FsShell insists on a core-site.xml, though job.xml has it all. Our archive holds an empty one.
    environment["CLASSPATH"] = f"{environment.get('CLASSPATH', '')}:{ARCHIVE}"
    # Without Kerberos the process belongs to the node manager's account, not the job's user.
    environment["HADOOP_USER_NAME"] = environment["mapreduce_job_user_name"]
    container = environment.get("mapreduce_map_memory_mb", "")
    if container.isdecimal():
        heap = max(heap, heap * int(container) // USUAL_CONTAINER)
    java = [os.path.join(environment["JAVA_HOME"], "bin", "java"), f"-Xmx{heap}m"]
    fs = ["org.apache.hadoop.fs.FsShell", "-conf", "job.xml"]
    # A bucket's own setting wins over any other.
    if bucket := re.match(r"s3[an]?://([^/]+)", root):
        fs += [
            f"-Dfs.s3a.bucket.{bucket[1]}.{key}={value}" for key, value in PLAIN_S3_STREAM.items()
        ]
    return Shell([*java, *SMALL_JVM.split(), *fs], environment)
