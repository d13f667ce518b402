"""Runs `hadoop fs`, here or inside a task, and says why it has failed. Each call costs a JVM."""

from __future__ import annotations

import io
import json
import os
import re
import selectors
import stat
import subprocess
import tempfile
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Callable, Iterator, NamedTuple

from invindex.errors import InputError
from invindex.hadoop.paths import as_argument, glob_escape, without_colons
from invindex.scripts import ARCHIVE

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

SYSTEM = re.compile(r"\A([\w+.-]+:(?://[^/]*)?)")
MODE = r"^([-d])([-rwxsStT]{9})(\+?) "
# Object stores may leave out the owner and the group.
LISTED = re.compile(rf"{MODE} *\S+ (?:(.*?) )??(\d+) \d{{4}}-\d\d-\d\d \d\d:\d\d ", re.M)
ACL_ENTRY = re.compile(r"^(?:default:)?(?:user|group|mask|other):[^:\n]*:[-rwx]{3}", re.M)
MODE_BITS = str.maketrans("rwxst-ST", "11111000")
MISSING = re.compile(r"^\w+: `.*No such file or directory", re.M)
MARK = b"invindex: what follows is Hadoop's\n"

FAILED_FILE = re.compile(rb"^-?(cat|text): .*\n", re.M)
LONGEST_SILENCE = 1.0  # At most this many seconds pass between two calls of `progress`.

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


class ColonInName(InputError):
    """Hadoop cannot match a pattern against a name with a colon, which an object store allows."""


class FileStatus(NamedTuple):
    path: str
    size: int
    is_folder: bool
    mode: int
    has_acl: bool
    owner: str
    group: str


class Listing(NamedTuple):
    entries: list[FileStatus]
    is_missing: bool  # A pattern matched nothing.
    denied: dict[str, str]  # This has the error for each path that could not be entered.


@contextmanager
def marker() -> Iterator[str]:
    """A file to read or list first, since a site's scripts may print to stdout before Hadoop."""
    with tempfile.NamedTemporaryFile(prefix="invindex-mark-") as file:
        file.write(MARK)
        file.flush()
        yield file.name


class Shell(NamedTuple):
    command: list[str]
    environment: dict[str, str]

    def call(self, *arguments: str, data: bytes = b"") -> tuple[int, str, str]:
        done = subprocess.run(
            [*self.command, *arguments],
            input=data,
            capture_output=True,
            env=self.environment,
            start_new_session=True,  # Ctrl-C is for the launcher to handle.
        )
        printed = done.stdout.decode("utf-8", "surrogateescape")
        return done.returncode, printed, done.stderr.decode("utf-8", "replace")

    def run(self, *arguments: str) -> str:
        status, printed, said = self.call(*arguments)
        if status:
            raise InputError(complaint(said))
        return printed

    def succeeds(self, *arguments: str) -> bool:
        status, _, _ = self.call(*arguments)
        return not status

    def run_if_found(self, *arguments: str) -> bool:
        status, _, said = self.call(*arguments)
        if status and not MISSING.search(said):
            raise InputError(complaint(said))
        return not status

    def get(self, location: str, copy: str) -> bool:
        """Copy a file or a folder to the local disk. Return whether it was there."""
        return self.run_if_found("-get", glob_escape(location), as_argument(copy))

    def read(self, location: str) -> bytes | None:
        with tempfile.TemporaryDirectory(prefix="invindex-") as folder:
            if not self.get(location, f"{folder}/file"):
                return None
            with open(f"{folder}/file", "rb") as file:
                return file.read()

    @contextmanager
    def cat(
        self, globs: list[str], verb: str = "-cat", progress: Callable[[], None] = lambda: None
    ) -> Iterator[IO[bytes]]:
        """The files' bytes, one after another. A read raises Hadoop's error once there is one."""
        with marker() as mark, tempfile.TemporaryFile() as log:
            mounts, globs = without_colons(globs)
            command = [*self.command, *mounts, verb, glob_escape(f"file://{mark}"), *globs]
            with subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                env=self.environment,
            ) as process:
                try:
                    stream = io.BufferedReader(CatStream(process, log, progress), 1 << 16)
                    for line in stream:
                        if line.endswith(MARK):
                            break
                    yield stream
                finally:
                    process.kill()

    def ls(self, flag: str, *patterns: str) -> Listing:
        """List paths of one file system, with -R or -d."""
        with marker() as mark:
            status, printed, said = self.call("-ls", flag, glob_escape(f"file://{mark}"), *patterns)
        denied = {found[3]: complaint(found[0]) for found in re.finditer(DENIED, said)}
        errors = re.findall(r"^-?ls: .*", said, re.M)
        is_explained = errors and all(MISSING.match(e) or re.search(DENIED, e) for e in errors)
        _, has_mark, listing = printed.partition(f"{os.path.basename(mark)}\n")
        if status and "Relative path in absolute URI" in said:
            raise ColonInName(complaint(said))
        if (status and not is_explained) or not has_mark:
            raise InputError(complaint(said))
        unread, entries = parse_listing(listing, system_of(patterns[0]))
        # A further line is part of a name only if there is such a file.
        long_names = [entry.path for entry in entries if "\n" in entry.path]
        if long_names and not self.succeeds("-ls", "-d", *map(glob_escape, long_names)):
            unread = long_names[0].partition("\n")[2]
        if unread:
            raise InputError(f"hadoop fs -ls printed a line that is no file's: {unread[:200]!r}")
        return Listing(entries, bool(MISSING.search(said)), denied)

    def versions(self, paths: list[str]) -> list[str]:
        """The size and the time of each file, as text."""
        mounts, globs = without_colons(list(map(glob_escape, paths)))
        return re.findall(r"(?m)^at \d+ \d+$", self.run(*mounts, "-stat", "at %b %Y", *globs))

    def acls(self, folder: str) -> dict[str, str]:
        """The ACL of a folder and of all in it, by path, as -setfacl takes one."""
        system = system_of(folder)
        found = {}
        for listed in self.run("-getfacl", "-R", glob_escape(folder)).split("# file: ")[1:]:
            uri, _, entries = listed.partition("\n")
            found[system + SYSTEM.sub("", uri)] = ",".join(ACL_ENTRY.findall(entries))
        return found


def system_of(uri: str) -> str:
    match = SYSTEM.match(uri)
    return match[1] if match else ""


def parse_listing(listing: str, system: str) -> tuple[str, list[FileStatus]]:
    """Return what stands before the first entry, and the entries.

    Their paths start with `system`, since Hadoop may spell it in another way than the caller.
    """
    unread, *fields = LISTED.split(listing)
    width = LISTED.groups + 1
    entries = []
    for start in range(0, len(fields), width):
        kind, mode, plus, owners, size, uri = fields[start : start + width]
        owner, _, group = (owners or "").strip().partition(" ")
        entry = FileStatus(
            path=system + SYSTEM.sub("", uri[:-1]),
            size=int(size),
            is_folder=kind == "d",
            mode=as_mode(mode),
            has_acl=bool(plus),
            owner=owner,
            group=group.strip(),
        )
        entries.append(entry)
    return unread, entries


def as_mode(letters: str) -> int:
    sticky = stat.S_ISVTX if letters[-1] in "tT" else 0
    return sticky | int(letters.translate(MODE_BITS), 2)


class CatStream(io.RawIOBase):
    """The standard output of `hadoop fs`, as a stream that fails when the command does.

    `progress` is called while it waits too, since Hadoop looks up every file before it writes.
    """

    def __init__(
        self, process: subprocess.Popen[bytes], log: IO[bytes], progress: Callable[[], None]
    ) -> None:
        assert process.stdout
        self.process = process
        self.progress = progress
        self.pipe = process.stdout.fileno()
        self.log = log.fileno()
        self.checked = 0  # The log has been checked up to this byte.
        self.selector = selectors.PollSelector()
        self.selector.register(self.pipe, selectors.EVENT_READ)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer) -> int:
        self.progress()
        while not self.selector.select(LONGEST_SILENCE):
            self.progress()
        count = os.readv(self.pipe, [buffer])
        # After a file that it cannot read, Hadoop goes on with the next, whose bytes would be
        # taken for those of the first.
        if self.has_complained() or (not count and self.process.wait()):
            said = self.read_log(0).decode("utf-8", "replace")
            raise InputError(f"the input could not be read: {complaint(said)}")
        return count

    def has_complained(self) -> bool:
        new = self.read_log(self.checked)
        self.checked += new.rfind(b"\n") + 1
        return bool(FAILED_FILE.search(new))

    def read_log(self, start: int) -> bytes:
        return os.pread(self.log, os.fstat(self.log).st_size - start, start)


# ---- What Hadoop's commonest complaints mean, and what to do about them ----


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


# ---- Inside a task. A YARN container has Hadoop's classes, but not its scripts. ----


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
