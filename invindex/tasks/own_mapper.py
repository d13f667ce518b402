"""--mapper: runs the user's script once for each file of a batch, as Hadoop would feed it."""

from __future__ import annotations

import codecs
import io
import os
import select
import subprocess
import sys
import time
from itertools import chain
from typing import Iterable, Iterator

from invindex.errors import BAD_INPUT
from invindex.inputs.locations import is_local
from invindex.inputs.streams import spooled
from invindex.tasks.commands import own_command
from invindex.tasks.messenger import Messenger
from invindex.tasks.run import Run, this_run
from invindex.tasks.sources import open_sources

REPORT_INTERVAL = 1.0  # seconds


def as_hadoops_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """No byte-order mark, and an LF at the end of every line."""
    decoder, last = io.IncrementalNewlineDecoder(None, True), b""
    for block in chain(filter(None, blocks), [b""]):
        data = decoder.decode(block.decode("latin-1"), not block).encode("latin-1")
        yield data[3:] if not last and data.startswith(codecs.BOM_UTF8) else data
        last = data[-1:] or last
    yield b"" if last in (b"", b"\n") else b"\n"


def variables(run: Run, name: str, size: int, number: int) -> dict[str, str]:
    path = f"{run.root.rstrip('/')}/{name}"
    of_file = {
        "file": f"file:{path}" if is_local(path) else path,
        "start": "0",
        "length": str(size),
    }
    found = {
        f"{prefix}map_input_{key}": value
        for key, value in of_file.items()
        for prefix in ("mapreduce_", "")
    }
    found["mapreduce_input_fileinputformat_inputdir"] = found["mapred_input_dir"] = (
        f"file:{run.root}" if is_local(run.root) else run.root
    )
    if number:  # local mode puts many files in a batch, where Hadoop has a task for each
        partition = int(os.environ["mapreduce_task_partition"]) + number
        found["mapreduce_task_partition"] = found["mapred_task_partition"] = str(partition)
        for variable in ("mapreduce_task_id", "mapreduce_task_attempt_id", "mapred_task_id"):
            head, _, tail = os.environ.get(variable, "").partition("_m_")
            found[variable] = f"{head}_m_{partition:06}{tail[6:]}"
    return found


def main(folder: str) -> int:
    run = this_run()
    assert run and run.settings.mapper
    messenger = Messenger("mapper.py")
    messenger.has_launcher = True
    report = messenger.report
    script = f"{folder}/{os.path.basename(run.settings.mapper)}"
    command = own_command(script, sys.executable or run.python)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    try:
        for number, source in enumerate(open_sources([], run, report)):
            with spooled(as_hadoops_lines(source.blocks), report) as file:
                messenger.say_reading(source.name)
                environment.update(
                    variables(run, source.name, os.fstat(file.fileno()).st_size, number)
                )
                if status := run_script(command, file.fileno(), folder, environment):
                    return status if status > 0 else 128 - status
    except BrokenPipeError:
        return 141
    except BAD_INPUT as error:
        messenger.fail(error)
        return 1
    messenger.finish()
    return 0


def run_script(command: list[str], stdin: int, folder: str, environment: dict[str, str]) -> int:
    """As in a hand-typed job, input that it reads and output that it writes count as progress."""
    output, last = sys.stdout.buffer, b"\n"
    written, reported, next_report = 0, (0, 0), time.monotonic() + REPORT_INTERVAL
    with subprocess.Popen(
        command, stdin=stdin, stdout=subprocess.PIPE, cwd=folder, env=environment
    ) as process:
        assert process.stdout
        while True:
            if select.select([process.stdout], [], [], REPORT_INTERVAL)[0]:
                if not (block := os.read(process.stdout.fileno(), 1 << 16)):
                    break
                output.write(block)
                written, last = written + len(block), block
            read = os.lseek(stdin, 0, os.SEEK_CUR)  # the script shares this offset
            if time.monotonic() >= next_report and (read, written) != reported:
                print(f"reporter:status:{read} bytes read", file=sys.stderr, flush=True)
                reported, next_report = (read, written), time.monotonic() + REPORT_INTERVAL
    output.write(b"" if last.endswith(b"\n") else b"\n")
    output.flush()
    return process.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
