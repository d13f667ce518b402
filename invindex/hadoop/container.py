"""`hadoop fs` inside a task. A YARN container has Hadoop's classes, but not its scripts."""

from __future__ import annotations

import json
import os

from invindex.hadoop.shell import Shell
from invindex.scripts import ARCHIVE

# The launcher's own command, which tasks of the local runner inherit. It is no job property,
# because a user's -D may hold a secret, and Hadoop hides those only by their keys.
LAUNCHERS_COMMAND = "INVINDEX_FS"
# A second JVM counts against the container's limits, the one on virtual memory too.
SMALL_JVM = (
    "-Xss512k -XX:+IgnoreUnrecognizedVMOptions -XX:+UseSerialGC -XX:TieredStopAtLevel=1"
    " -XX:CompressedClassSpaceSize=32m -XX:ReservedCodeCacheSize=32m"
    " -Dlog4j.defaultInitOverride=true"  # a jar on the classpath may send the log to stdout
)
HEAP_TO_READ, HEAP_TO_WRITE = 96, 256  # MB; an object store's connector buffers what it writes


def task_shell(locale: str, heap: int = HEAP_TO_READ) -> Shell:
    environment = dict(os.environ, LC_ALL=locale, MALLOC_ARENA_MAX="1")
    if environment.get("mapreduce_framework_name", "local") == "local":
        return Shell(json.loads(environment[LAUNCHERS_COMMAND]), environment)
    # FsShell insists on a core-site.xml, though job.xml has it all. Our archive holds an empty one.
    environment["CLASSPATH"] = f"{environment.get('CLASSPATH', '')}:{ARCHIVE}"
    # Without Kerberos the process belongs to the node manager's account, not the job's user.
    environment["HADOOP_USER_NAME"] = environment["mapreduce_job_user_name"]
    java = [os.path.join(environment["JAVA_HOME"], "bin", "java"), f"-Xmx{heap}m"]
    fs = ["org.apache.hadoop.fs.FsShell", "-conf", "job.xml"]
    return Shell([*java, *SMALL_JVM.split(), *fs], environment)
