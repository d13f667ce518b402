"""--dry-run: a shell command that builds the same index, and needs nothing staged beforehand."""

from __future__ import annotations

import os
import posixpath
import shlex
import subprocess
import sys

from invindex import options
from invindex.analysis import snowball
from invindex.analysis.word_lists import stop_list_path
from invindex.errors import InputError
from invindex.hadoop.installation import PLAIN_PATH, Hadoop, as_options
from invindex.hadoop.paths import as_argument, glob_escape
from invindex.inputs.encodings import is_like_ascii
from invindex.inputs.kinds import input_kind, needs_whole_files
from invindex.inputs.locations import as_uri, is_local
from invindex.inputs.selection import Selection
from invindex.inputs.unpacking import suffix
from invindex.launch import shipping
from invindex.launch.job import Job
from invindex.launch.submission import Wiring, as_command, submission, worker_python
from invindex.scripts import FOLDER, IS_INSTALLED, PACKAGE
from invindex.tasks.commands import MAPPER, SCRIPTS, own_command, own_scripts
from invindex.tasks.run import INDEX, PROPERTY, VARIABLE

UNPACKED_BY_HADOOP = (".gz", ".bz2", ".deflate")


def pipe_command(job: Job) -> str:
    """It writes the lines of all parts as one."""
    python = job.request.python or (sys.executable if IS_INSTALLED else "python3")
    own = own_scripts(job.settings)

    def script(name: str, *arguments: str) -> str:
        if name in own:
            return shlex.join([*own_command(own[name], python)[:-1], own[name]])
        return shlex.join([python, f"{FOLDER}/{name}", *arguments])

    settings, stages = job.settings, []
    for step in job.passes:
        run = job.run(step._replace(reducers=1), settings)
        told = "" if step.step == INDEX else f"{VARIABLE}={shlex.quote(run.as_text())} "
        for_mapper, for_reducer = (
            [] if told else options.as_arguments(settings, groups)
            for groups in (options.MAPPER_GROUPS, options.REDUCER_GROUPS)
        )
        if step.mapper and settings.mapper:
            files = shlex.join(file.path for file in job.source.files)
            each = f'mapreduce_map_input_file="file:$f" {script(MAPPER)} <"$f"'
            stages.append(f"for f in {files}; do {each}; done")
        elif step.mapper:
            is_glob = job.source.tops != sorted(job.source.locations)  # only the package reads one
            for_mapper += ["--input=files"] if is_glob and not told and not for_mapper else []
            stages.append(told + script(MAPPER, *for_mapper, *job.source.locations))
        by_key = f""" -s -t "$(printf '\\t')" -k1,{step.key_fields}"""
        stages.append("LC_ALL=C sort" + (by_key if told or own else ""))
        stages += [script(step.combiner)] if step.combiner and settings.combiner else []
        stages.append(told + script(step.reducer, *for_reducer))
    return " | ".join(stages)


def refuse_what_hadoop_cannot_read(job: Job) -> None:
    settings, selection = job.settings, Selection(job.settings)
    packed = [file.name for file in job.source.files if selection.is_packed(file.name)]
    unpacks = all(suffix(n) in UNPACKED_BY_HADOOP and not selection.is_archive(n) for n in packed)
    for cannot, what in (
        (not is_like_ascii(settings.encoding), settings.encoding),
        (any("," in top for top in job.source.tops), "an INPUT with a comma"),
        (settings.convert or not unpacks, "archives, .xz or --convert"),
        (
            settings.hidden or settings.include or settings.exclude,
            "--hidden, --include or --exclude",
        ),
    ):
        if cannot:
            raise InputError(
                "the options are fine, but there is no stand-alone command: Hadoop's own reader"
                f" does not take {what}"
            )


def hadoop_command(job: Job, hadoop: Hadoop) -> str:
    refuse_what_hadoop_cannot_read(job)
    fs = [hadoop.command, "fs", *as_options(hadoop.properties)]
    files, before = files_to_ship(job, fs)
    root, tops, output, after = job.source.root, job.source.tops, job.output, []
    scratch = f"{hadoop.scratch_folder}/invindex-{job.id}"
    if hadoop.default_fs and not hadoop.runs_here and (is_local(root) or is_local(output)):
        before += [[*fs, "-mkdir", "-p", scratch], [*fs, "-chmod", "700", scratch]]
        if is_local(root):
            uploads = [posixpath.normpath(f"/input/{top[len(root) :]}") for top in tops]
            for top, upload in zip(tops, uploads):
                before.append([*fs, "-mkdir", "-p", scratch + posixpath.dirname(upload)])
                before.append([*fs, "-put", as_argument(top), scratch + upload])
            root, tops = f"{scratch}/input", [scratch + upload for upload in uploads]
        if is_local(output):
            output = f"{scratch}/output"
            after.append([*fs, "-get", output, as_argument(job.output)])
        after.append([*fs, "-rm", "-r", "-skipTrash", scratch])

    python, own = worker_python(job, hadoop), own_scripts(job.settings)
    commands = {
        script: as_command(own_command(own[script], python) if script in own else [python, script])
        for script in SCRIPTS
    }
    source, jobs = ",".join(as_uri(glob_escape(top)) for top in tops), []
    for step in job.passes:
        run = job.run(step, shipping.as_shipped(job.list_files))._replace(root=root)
        properties = {PROPERTY: run.as_text()}
        if (
            needs_whole_files(job.settings, knows_lines=False)
            or input_kind(job.settings).may_span_lines
        ):
            properties["mapreduce.input.fileinputformat.split.minsize"] = str(sys.maxsize)
        target = output if step.is_last else f"{output}.{step.step}"
        call = submission(job, hadoop, step, Wiring(source, target, files, commands, properties))
        printed = subprocess.check_output(call.command, env=call.environment)
        jobs.append(os.fsdecode(printed).split("\0")[:-1])
        if not step.mapper:
            jobs.append([*fs, "-rm", "-r", "-skipTrash", source])
        source = as_uri(glob_escape(target))
    steps = " && ".join(map(shlex.join, [*before, *jobs, *after]))
    # The local runner would prefer a mapper.py in the current folder to the one that is shipped.
    return f'(cd "$(mktemp -d)" && export LC_ALL={hadoop.locale} && {steps})'


def files_to_ship(job: Job, fs: list[str]) -> tuple[list[str], list[list[str]]]:
    """The entries of -files, and the commands that first copy those whose paths it cannot take."""
    settings, own = job.settings, own_scripts(job.settings)
    wanted = {name: f"{FOLDER}/{name}" for name in SCRIPTS}
    wanted["invindex"] = PACKAGE
    if settings.stemmer:
        wanted[snowball.PACKAGE] = snowball.folder()
    located = settings._replace(stopwords=stop_list_path(settings))
    wanted.update(shipping.word_files(located))
    if settings.mapper and settings.reducer:
        wanted.clear()
    for path in [*own.values(), *job.request.side_files]:
        if wanted.setdefault(os.path.basename(path), path) != path:
            raise InputError(f"for a stand-alone command, give {path} a name that is not ours")
    files, copies = [], []
    for name, path in wanted.items():
        if not PLAIN_PATH.fullmatch(name):
            raise InputError(f"for a stand-alone command, give {path} a name that -files takes")
        if PLAIN_PATH.fullmatch(path):
            files.append(path if os.path.basename(path) == name else f"{path}#{name}")
        else:
            copies.append([*(["cp", "-R"] if is_local(path) else [*fs, "-get"]), path, name])
            files.append(name)
    return files, copies
