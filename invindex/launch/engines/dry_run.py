"""--dry-run: a shell command that builds the same index, and needs nothing staged beforehand."""

from __future__ import annotations

import os
import posixpath
import shlex
import sys
from typing import NamedTuple, NoReturn

from invindex import options
from invindex.analysis import snowball
from invindex.analysis.word_lists import stop_list_path
from invindex.errors import InputError
from invindex.hadoop.installation import LEAST_SPLIT, PLAIN_PATH, Hadoop, as_options
from invindex.hadoop.paths import as_argument, as_input_list, glob_escape
from invindex.inputs.bytes.compression import suffix
from invindex.inputs.bytes.text import is_like_ascii
from invindex.inputs.files.locations import as_uri, is_local
from invindex.inputs.files.selection import Selection
from invindex.inputs.kinds.kind import Splits, input_kind
from invindex.launch.engines import shipment
from invindex.launch.engines.submission import Wiring, as_command, submission, worker_python
from invindex.launch.job import Job
from invindex.launch.plan import Pass
from invindex.options import needs_whole_files
from invindex.scripts import (
    ARCHIVE,
    COMBINER,
    IS_INSTALLED,
    IS_WHEEL,
    MAPPER,
    PACKAGE,
    PATHS,
    REDUCER,
    SCRIPTS,
    STOPWORDS,
    is_edited,
)
from invindex.shuffle.properties import Shuffle
from invindex.streaming.commands import with_python
from invindex.streaming.map import needs_recoding
from invindex.streaming.own_scripts import own_files
from invindex.tasks.protocol import INDEX, PROPERTY, TASK, VARIABLE, task_arguments

UNPACKED_BY_HADOOP = (".gz", ".bz2", ".deflate")


# ---- Without Hadoop ----


def pipe_command(job: Job) -> str:
    """It writes the lines of all parts as one."""
    refuse_what_sort_cannot_do(job)
    stages = []
    for step in job.plan.passes:
        if step.mapper:
            stages.append(mapper_stage(job, step))
        if not step.reducer:
            break
        stages.append(sort_stage(job, step))
        if step.combiner and not has_loop(job):
            stages.append(own_stage(job, COMBINER))
        if step.reducer.own:
            stages.append(own_stage(job, REDUCER))
        else:
            arguments = options.as_arguments(job.settings, options.REDUCER_GROUPS)
            stages.append(our_stage(job, step, REDUCER, arguments, []))
    return " | ".join(stages)


def refuse_what_sort_cannot_do(job: Job) -> None:
    shuffle = job.plan.shuffle
    if not shuffle:
        return
    harmless = Shuffle(
        map_fields=shuffle.map_fields,
        reduce_fields=shuffle.reduce_fields,
        partitioner=shuffle.partitioner,
    )
    if shuffle != harmless:
        raise InputError(
            "the options are fine, but there is no stand-alone pipe: sort does not follow Hadoop's"
            " rules for a comparator or for other separators"
        )


def sort_stage(job: Job, step: Pass) -> str:
    shuffle = job.plan.shuffle
    if step.step == INDEX and not shuffle:
        return "LC_ALL=C sort"
    fields = shuffle.map_fields if shuffle else step.key_fields
    return f"""LC_ALL=C sort -s -t "$(printf '\\t')" -k1,{fields}"""


def has_loop(job: Job) -> bool:
    """A loop starts --mapper for each file, and the combiner with it. Ours needs no loop."""
    return bool(job.plan.mapper.own) and not job.plan.mapper.is_edited


def mapper_stage(job: Job, step: Pass) -> str:
    settings = job.settings
    if not has_loop(job):
        arguments = options.as_arguments(settings, options.MAPPER_GROUPS)
        return our_stage(job, step, MAPPER, arguments, job.source.locations)
    files = shlex.join(file.path for file in job.source.files)
    folder = shlex.quote(as_input_list(f"file:{job.source.root}"))
    variables = f"mapreduce_input_fileinputformat_inputdir={folder}"
    variables += ' mapreduce_map_input_file="file:$f" map_input_file="file:$f"'
    stages = [f'{own_stage(job, MAPPER)} <"$f"']
    if step.combiner:
        stages += [sort_stage(job, step), own_stage(job, COMBINER)]
    return f"for f in {files}; do (export {variables}; {' | '.join(stages)}); done"


def local_python(job: Job) -> str:
    return job.request.python or (sys.executable if IS_INSTALLED else "python3")


def own_stage(job: Job, script: str) -> str:
    return shlex.join(with_python(job.plan.own[script].local_words, local_python(job)))


def our_stage(job: Job, step: Pass, script: str, arguments: list[str], paths: list[str]) -> str:
    """No option describes one of several passes, so such a pass gets the launcher's variable."""
    command = [local_python(job), PATHS[script]]
    if IS_WHEEL or is_edited(script):  # The script may not find its way to the package.
        command = [local_python(job), PACKAGE, "--script", script, PATHS[script]]
    if step.step == INDEX:
        return shlex.join([*command, *arguments, *paths])
    task = job.task(step._replace(reducers=1), job.settings)
    return f"{VARIABLE}={shlex.quote(task.as_text())} {shlex.join([*command, TASK, *paths])}"


# ---- On Hadoop ----


class Transfer(NamedTuple):
    """Where the job reads and writes, and the commands that move the files there and back."""

    root: str
    tops: list[str]
    output: str
    before: list[list[str]]
    after: list[list[str]]


def hadoop_command(job: Job, hadoop: Hadoop) -> str:
    refuse_what_hadoop_cannot_read(job)
    settings = job.settings
    fs = [hadoop.command, "fs", *as_options(hadoop.properties)]
    files, copies = files_to_ship(job, fs)
    transfer = plan_transfer(job, hadoop, fs)
    commands = task_commands(job, worker_python(job, hadoop))
    source = ",".join(as_uri(glob_escape(top)) for top in transfer.tops)
    steps = [*copies, *transfer.before]
    for step in job.plan.passes:
        task = job.task(step, shipment.as_shipped(job.list_files))._replace(root=transfer.root)
        properties = {PROPERTY: task.as_text()}
        # The launcher starts again if a split goes wrong, which a pasted command cannot do.
        may_span_lines = input_kind(settings).splits is Splits.IF_RECORDS_ARE_LINES
        if may_span_lines or settings.positions or needs_whole_files(settings, knows_lines=False):
            properties[LEAST_SPLIT] = str(sys.maxsize)
        target = transfer.output if step.is_last else f"{transfer.output}.{step.step}"
        wiring = Wiring(source, target, files, commands, properties)
        steps.append(submission(job, hadoop, step, wiring).command)
        if not step.mapper:
            steps.append([*fs, "-rm", "-r", "-skipTrash", source])
        source = as_uri(glob_escape(target))
    chained = " && ".join(map(shlex.join, steps + transfer.after))
    # The local runner would prefer a mapper.py in the current folder to the one that is shipped.
    return f'(cd "$(mktemp -d)" && export LC_ALL={hadoop.locale} && {chained})'


def refuse_what_hadoop_cannot_read(job: Job) -> None:
    def refuse(what: str) -> NoReturn:
        raise InputError(
            "the options are fine, but there is no stand-alone command: Hadoop's own reader"
            f" does not take {what}"
        )

    settings = job.settings
    selection = Selection(settings)
    if not is_like_ascii(settings.encoding):
        refuse(settings.encoding)
    if input_kind(settings).splits is Splits.BINARY:
        refuse(f"--input {settings.input}")
    if any("," in top for top in job.source.tops):
        refuse("an INPUT with a comma")
    packed = [file.name for file in job.source.files if selection.is_packed(file.name)]
    has_other_suffix = any(suffix(name) not in UNPACKED_BY_HADOOP for name in packed)
    if settings.convert or has_other_suffix or any(map(selection.is_archive, packed)):
        refuse("archives, .xz, .zst or --convert")
    if options.given(options.Affects.LISTING, settings):
        refuse("--hidden, --include or --exclude")
    if needs_recoding(settings):
        refuse("--encoding or --skip-unreadable for an edited mapper.py")


def task_commands(job: Job, python: str) -> dict[str, str]:
    own = job.plan.own
    commands = {}
    for script in SCRIPTS:
        if script in own:
            commands[script] = as_command(with_python(own[script].words, python))
        else:
            commands[script] = as_command([python, *task_arguments(script)])
    return commands


def plan_transfer(job: Job, hadoop: Hadoop, fs: list[str]) -> Transfer:
    root = job.source.root
    transfer = Transfer(root, job.source.tops, job.output, [], [])
    is_cluster = hadoop.default_fs and not hadoop.runs_here
    if not (is_cluster and (is_local(root) or is_local(job.output))):
        return transfer
    scratch = f"{hadoop.scratch_folder}/invindex-{job.id}"
    transfer.before.append([*fs, "-mkdir", "-p", scratch])
    transfer.before.append([*fs, "-chmod", "700", scratch])
    if is_local(root):
        transfer = transfer._replace(root=f"{scratch}/input", tops=[])
        for top in job.source.tops:
            upload = scratch + posixpath.normpath(f"/input/{top[len(root) :]}")
            transfer.before.append([*fs, "-mkdir", "-p", posixpath.dirname(upload)])
            transfer.before.append([*fs, "-put", as_argument(top), upload])
            transfer.tops.append(upload)
    if is_local(job.output):
        transfer = transfer._replace(output=f"{scratch}/output")
        transfer.after.append([*fs, "-get", transfer.output, as_argument(job.output)])
    transfer.after.append([*fs, "-rm", "-r", "-skipTrash", scratch])
    return transfer


def files_to_ship(job: Job, fs: list[str]) -> tuple[list[str], list[list[str]]]:
    """The entries of -files, and the commands that first copy those whose paths it cannot take."""
    files = []
    copies = []
    for name, path in wanted_files(job).items():
        if not PLAIN_PATH.fullmatch(name):
            raise InputError(f"for a stand-alone command, give {path} a name that -files takes")
        if path == os.devnull:
            copies.append(["touch", name])
            files.append(name)
        elif not PLAIN_PATH.fullmatch(path):
            copy = ["cp", "-R"] if is_local(path) else [*fs, "-get"]
            copies.append([*copy, path, name])
            files.append(name)
        elif os.path.basename(path) == name:
            files.append(path)
        else:
            files.append(f"{path}#{name}")
    return files, copies


def wanted_files(job: Job) -> dict[str, str]:
    """The path of each file that a task needs, by its name in the task's folder."""
    settings = job.settings
    stop_list = stop_list_path(settings)
    wanted = {}
    if not (job.plan.mapper.own and job.plan.writer.own):
        wanted.update({script: PATHS[script] for script in SCRIPTS})
        wanted[ARCHIVE] = PACKAGE
        wanted.update(shipment.word_files(settings._replace(stopwords=stop_list)))
    if settings.stemmer:
        wanted[snowball.PACKAGE] = snowball.folder()
    if job.plan.mapper.runs_edited:
        wanted[STOPWORDS] = stop_list or os.devnull
    for path in own_files(job.plan.own, job.request.side_files):
        if wanted.setdefault(os.path.basename(path), path) != path:
            raise InputError(f"for a stand-alone command, give {path} a name that is not ours")
    return wanted
