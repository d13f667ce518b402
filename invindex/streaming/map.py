"""The map task of a job with someone's own scripts.

It feeds the mapper one file at a time, as Hadoop would, and runs the combiner on each file's lines.
The mapper may also be ours, if only the combiner or the reducer is not.
"""

from __future__ import annotations

import codecs
import io
import os
import re
import tempfile
import unicodedata
from contextlib import ExitStack
from functools import lru_cache, partial
from itertools import groupby
from typing import TYPE_CHECKING, Iterable, Iterator, Mapping, NamedTuple

from invindex.analysis.word_lists import read_stopwords, write_list
from invindex.errors import InputError
from invindex.hadoop.paths import INPUT_VARIABLES, as_input_list
from invindex.inputs.bytes.streams import blocks_of, spooled, without_prefix
from invindex.inputs.bytes.text import UNREADABLE, is_utf8
from invindex.inputs.documents import Source, read_text
from invindex.inputs.files.listing import Input
from invindex.inputs.files.locations import is_local
from invindex.inputs.records import text_lines
from invindex.inputs.report import Report
from invindex.scripts import COMBINER, MAPPER, STOPWORDS
from invindex.settings import DEFAULTS, Settings
from invindex.shuffle.bundles import Bundler, separator_of_job
from invindex.shuffle.keys import as_part
from invindex.shuffle.properties import Shuffle
from invindex.streaming.commands import interpreter_of
from invindex.streaming.process import OwnScript
from invindex.tasks.messenger import Messenger
from invindex.tasks.outputs import committed_folder, open_stdout
from invindex.tasks.protocol import MAPPED_FILES, MovedKey, Program, Task
from invindex.tasks.routes import route
from invindex.tasks.sources import open_inputs, open_sources

if TYPE_CHECKING:
    from invindex.tasks.map import Mapper

TASK_IDS = ("mapreduce_task_id", "mapred_tip_id", "mapreduce_task_attempt_id", "mapred_task_id")


class MapOutput(NamedTuple):
    """What the mapper writes for one source. It must be read before the next is opened."""

    blocks: Iterable[bytes]
    variables: Mapping[str, str]  # The combiner gets these too.
    task_number: int  # A hand-typed job would give its file to the task with this number.


def main(task: Task, messenger: Messenger) -> None:
    if MAPPER in task.programs:
        run_own_mapper(task.programs[MAPPER], task, None, messenger)
        return
    from invindex.tasks.map import running_mapper

    with running_mapper(task, messenger) as mapper:
        deliver(outputs_of_ours(mapper, messenger), task, messenger)


def run_edited_in_pipe(task: Task, files: Input | None, messenger: Messenger) -> None:
    with ExitStack() as stack:
        run_own_mapper(program_in_pipe(task.settings, stack), task, files, messenger)


def run_own_mapper(program: Program, task: Task, files: Input | None, messenger: Messenger) -> None:
    mapper = OwnScript(MAPPER, program, task, messenger)
    deliver(outputs_of_own(mapper, task, files, messenger), task, messenger)
    # The script may count its files too, so our count goes under another name.
    counters = messenger.report.counters
    counters[MAPPED_FILES] = counters.pop("FILES", 0)


def program_in_pipe(settings: Settings, stack: ExitStack) -> Program:
    """The script reads the stop list from beside itself, so another list needs another folder."""
    assert settings.mapper
    path = settings.mapper
    if settings.stopwords or settings.stop_list != DEFAULTS.stop_list:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="invindex-"))
        write_list(f"{folder}/{STOPWORDS}", read_stopwords(settings))
        path = f"{folder}/{MAPPER}"
        os.symlink(settings.mapper, path)
    return Program(MAPPER, [*interpreter_of(path), path])


def outputs_of_own(
    mapper: OwnScript, task: Task, files: Input | None, messenger: Messenger
) -> Iterator[MapOutput]:
    report = messenger.report
    for number, sources in open_inputs(task, files, report):
        if not task.reducers:  # A file that is skipped gets a part too.
            yield MapOutput([], {}, number)
        for member, source in enumerate(sources):
            blocks = source.blocks
            if needs_recoding(task.settings):
                blocks = as_utf8(source, task.settings, report)
            # The script starts only when the whole file has been read, since it is told the size.
            with spooled(as_hadoops_lines(blocks), report) as file:
                messenger.say_reading(source.name)
                size = os.fstat(file.fileno()).st_size
                variables = file_variables(source.name, size, number, member, task)
                yield MapOutput(mapper.output(blocks_of(file), variables), variables, number)


def outputs_of_ours(mapper: Mapper, messenger: Messenger) -> Iterator[MapOutput]:
    """Someone's own combiner gets the records of one file at a time, as it would on Hadoop."""
    task = mapper.task
    report = messenger.report
    if COMBINER not in task.programs:
        yield MapOutput(mapper.records(open_sources(task, None, report)), {}, 0)
        return
    for number, sources in open_inputs(task, None, report):
        for member, source in enumerate(sources):
            messenger.say_reading(source.name)
            variables = file_variables(source.name, None, number, member, task)
            yield MapOutput(mapper.records([source]), variables, number)
            mapper.inverter.forget()


def file_variables(
    name: str, size: int | None, number: int, member: int, task: Task
) -> dict[str, str]:
    """Return those that a script would have, if Hadoop had started a task for its one file.

    Each has its new name and its old one. `member` counts the files of an archive from 0.
    """
    if not task.root:  # Hadoop, or the user, has set them.
        return {}
    folder = f"file:{task.root}" if is_local(task.root) else task.root
    described = {"file": f"{folder.rstrip('/')}/{name}", "start": "0"}
    if size is not None:
        described["length"] = str(size)
    found = {}
    for key, value in described.items():
        found[f"mapreduce_map_input_{key}"] = value
        found[f"map_input_{key}"] = value
    for variable in INPUT_VARIABLES:
        found[variable] = as_input_list(folder)
    if "?" in described["file"]:  # Under another locale, mapper.py would blame Java for it.
        found["LC_ALL"] = "C.UTF-8"
    if task.has_launcher:
        found.update(task_variables(number + member * task.files, task.files))
    return found


def task_variables(number: int, tasks: int) -> dict[str, str]:
    found = dict.fromkeys(["mapreduce_task_partition", "mapred_task_partition"], str(number))
    found.update(dict.fromkeys(["mapreduce_job_maps", "mapred_map_tasks"], str(tasks)))
    for variable in TASK_IDS:
        head, _, tail = os.environ.get(variable, "").partition("_m_")
        found[variable] = f"{head}_m_{number:06}{tail[6:]}"
    return found


# ---- What the mapper reads ----


def as_hadoops_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Hadoop drops a byte-order mark, and ends every line with an LF."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    last = "\n"
    for block in without_prefix(blocks, codecs.BOM_UTF8):
        text = newlines.decode(block.decode("latin-1"))  # This keeps every byte.
        last = text[-1:] or last
        yield text.encode("latin-1")
    ends_with_cr = newlines.decode("", final=True)
    if ends_with_cr or last != "\n":
        yield b"\n"


def needs_recoding(settings: Settings) -> bool:
    changes_text = settings.skip_unreadable or not is_utf8(settings.encoding)
    return changes_text and bool(settings.mapper) and MAPPER in settings.edited


def as_utf8(source: Source, settings: Settings, report: Report) -> Iterator[bytes]:
    """Apply --encoding and --skip-unreadable, which the script knows nothing of."""
    if not settings.skip_unreadable:
        for block in read_text(source, settings, report):
            yield block.encode()
        return
    for line in text_lines(source, settings, report):
        if UNREADABLE in line:
            line = without_broken_words(line, report)
        yield f"{line}\n".encode()


def without_broken_words(line: str, report: Report) -> str:
    roles = "".join(map(role_in_word, line))
    kept = []
    start = 0
    for broken in re.finditer(r"(?<!w)w*![w!]*", roles):
        kept.append(line[start : broken.start()])
        start = broken.end()
        report.counters["UNREADABLE_WORDS"] += 1
    kept.append(line[start:])
    return " ".join(kept)


@lru_cache(None)
def role_in_word(character: str) -> str:
    """Return "!" for a bad byte, "w" for what joins its neighbours in a word, and else a space."""
    if character == UNREADABLE:
        return "!"
    stands_alone = unicodedata.east_asian_width(character) == "W"  # Chinese characters do.
    if unicodedata.category(character)[0] in "LMN" and not stands_alone:
        return "w"
    return " "


# ---- Where the output goes ----


def deliver(outputs: Iterable[MapOutput], task: Task, messenger: Messenger) -> None:
    if not task.reducers:
        with committed_folder(task, messenger) as folder:
            write_parts(outputs, folder, task)
        return
    with open_stdout() as stdout:
        if task.shuffle:
            stdout.writelines(as_bundles(outputs, task.shuffle, task, messenger))
        else:
            stdout.writelines(as_written(outputs, task))


def as_written(outputs: Iterable[MapOutput], task: Task) -> Iterator[bytes]:
    for number, output in enumerate(outputs):
        if number and COMBINER in task.programs:
            raise InputError(
                "this job needs a task for each file, or the combiner would mix the files of an"
                " archive: unpack the archive first"
            )
        block = b"\n"
        for block in output.blocks:
            yield block
        if not block.endswith(b"\n"):
            yield b"\n"


def as_bundles(
    outputs: Iterable[MapOutput], shuffle: Shuffle, task: Task, messenger: Messenger
) -> Iterator[bytes]:
    """Hadoop partitions a bundle by its key. Local mode does so by a route before the key."""
    bundler = Bundler(shuffle, task.reducers)
    separator = separator_of_job(task.id).encode()
    counters = messenger.report.counters
    combiner = None
    if COMBINER in task.programs:
        combiner = OwnScript(COMBINER, task.programs[COMBINER], task, messenger)
    for output in outputs:
        combine = partial(combiner.output, variables=output.variables) if combiner else None
        for part, key, content in bundler.bundles(output.blocks, combine):
            if combiner and bundler.part_of(key) != part:
                if task.has_hadoop:
                    raise MovedKey
                counters["MOVED_KEYS"] += 1
            if not task.has_hadoop:
                yield route(part, task.reducers)
            yield b"%s%s%s\n" % (key, separator, content)
    if bundler.unsorted:
        counters["UNSORTED_LINES"] = bundler.unsorted


def write_parts(outputs: Iterable[MapOutput], folder: str, task: Task) -> None:
    """A map-only job has a part for each input file, as on Hadoop, although files share a task."""
    import gzip

    for number, of_file in groupby(outputs, lambda output: output.task_number):
        path = f"{folder}/part-{number:05}"
        if task.settings.compress:
            with gzip.GzipFile(f"{path}.gz", "wb", mtime=0) as packed:
                packed.writelines(lines_of_part(of_file, task))
        else:
            with open(path, "wb") as part:
                part.writelines(lines_of_part(of_file, task))


def lines_of_part(outputs: Iterable[MapOutput], task: Task) -> Iterator[bytes]:
    """There are several outputs if the file is an archive."""
    assert task.shuffle
    for output in outputs:
        yield from as_part(output.blocks, task.shuffle.map_separator, task.shuffle.map_fields)
