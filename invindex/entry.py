"""What a script hands over to: invindex --script NAME PATH [--task] [ARGUMENT...]

NAME says which of the three scripts it is, and PATH where. With --task, the launcher has made the
command, and a job property has the Task. Otherwise the Task comes from the script's options.

Each task imports only what it needs, since a job may start thousands of them.
"""

from __future__ import annotations

import gc
import os
import re
from itertools import chain
from typing import Iterator

from invindex import scripts
from invindex.errors import BAD_INPUT, InputError
from invindex.inputs import extras
from invindex.scripts import COMBINER, MAPPER, REDUCER, is_edited
from invindex.settings import Settings
from invindex.tasks.messenger import Messenger
from invindex.tasks.protocol import CLOSED_PIPE, TASK, ScriptFailed, Task, this_task

MAPPER_HELP = """Map files, or standard input, to the records of an inverted index.

A record is a term and its postings, with a tab before each: coal<TAB>a.txt 4<TAB>b.txt 1"""
COMBINER_HELP = """usage: combiner.py

Merge neighbouring records of one term, so that less is shuffled."""
REDUCER_HELP = "Reduce the records of mapper.py, on standard input, to an inverted index."
WITH_POSITIONS = rb"[^\t]*\t\S+ (\d+) ([\d,]+)\s"


def main(argv: list[str]) -> int:
    script, path, *arguments = argv
    scripts.PATHS[script] = os.path.abspath(path)
    messenger = Messenger(script)
    gc.set_threshold(200_000)  # The tasks make many containers, and hardly any garbage cycles.
    try:
        task = None
        if arguments[:1] == [TASK]:
            arguments = arguments[1:]
            task = this_task()
            messenger.has_launcher = task.has_launcher
            if task.has_launcher:
                extras.shipped_paths.append(os.path.abspath(extras.SHIPPED))
        status = RUNNERS[script](task, arguments, messenger)
        messenger.finish()
    except (BrokenPipeError, KeyboardInterrupt):
        return CLOSED_PIPE
    except ScriptFailed as failure:
        messenger.blame(failure.script)
        return failure.status
    except BAD_INPUT as error:
        messenger.fail(error)
        return 1
    return status


def run_mapper(task: Task | None, paths: list[str], messenger: Messenger) -> int:
    if task and task.programs:
        from invindex.streaming.map import main as map_for_own_scripts

        map_for_own_scripts(task, messenger)
        return 0
    if not task:
        settings, paths = mapper_options(paths, messenger)
        task = Task(settings)
    files = None
    if paths:
        from invindex.inputs.files.listing import find_input
        from invindex.inputs.files.selection import Selection

        files = find_input(paths, Selection(task.settings), None)
        task = task._replace(root=files.root, is_one_file=files.is_one_file)
    if task.settings.mapper:
        from invindex.streaming.map import run_edited_in_pipe

        run_edited_in_pipe(task, files, messenger)
    else:
        from invindex.tasks.map import main as map_documents

        map_documents(task, files, messenger)
    return 0


def run_combiner(task: Task | None, arguments: list[str], messenger: Messenger) -> int:
    if task and task.programs:
        from invindex.streaming.reduce import run_as_combiner

        run_as_combiner(task, messenger)
    elif arguments in (["-h"], ["--help"]):
        print(COMBINER_HELP)
    elif arguments:
        raise InputError(f"it takes no arguments, and got {arguments[0]!r}")
    else:
        from invindex.tasks import combine

        combine.main()
    return 0


def run_reducer(task: Task | None, arguments: list[str], messenger: Messenger) -> int:
    if task and task.programs:
        from invindex.streaming.reduce import main as reduce_for_own_scripts

        reduce_for_own_scripts(task, messenger)
        return 0
    from invindex.tasks import reduce

    records = reduce.sorted_input()
    if not task:
        settings, records = reducer_options(arguments, records)
        task = Task(settings)
    if task.settings.reducer:
        from invindex.streaming.reduce import run_edited_in_pipe

        return run_edited_in_pipe(task.settings.reducer, records)
    reduce.main(records, task, messenger.report)
    return 0


RUNNERS = {MAPPER: run_mapper, COMBINER: run_combiner, REDUCER: run_reducer}


# ---- The options of a script in a pipe ----


def mapper_options(arguments: list[str], messenger: Messenger) -> tuple[Settings, list[str]]:
    from invindex.analysis.word_lists import notes_on_lists, read_lists
    from invindex.command_line import Parser
    from invindex.options import MAPPER_GROUPS

    usage = "./mapper.py [OPTIONS] [FILE_OR_FOLDER...]"
    parser = Parser(MAPPER, usage, MAPPER_HELP, MAPPER_GROUPS)
    parser.add_argument(
        "paths", nargs="*", metavar="FILE_OR_FOLDER", help="default: standard input"
    )
    parsed = parser.parse(arguments)
    settings = parser.settings(parsed)
    if is_edited(MAPPER):
        from invindex.streaming.edits import decide_in_pipe

        settings = decide_in_pipe(MAPPER, settings)
    if (settings.stopwords or settings.only_terms) and not settings.mapper:
        for note in notes_on_lists(settings, read_lists(settings)):
            messenger.say(note)
    return settings, parsed.paths


def reducer_options(
    arguments: list[str], records: Iterator[bytes]
) -> tuple[Settings, Iterator[bytes]]:
    """The first record shows whether there are positions. It is given back with the others."""
    from invindex.command_line import Parser
    from invindex.formats.layouts import choose_layout, needs_of
    from invindex.options import REDUCER_GROUPS

    parser = Parser(REDUCER, "./reducer.py [OPTIONS]", REDUCER_HELP, REDUCER_GROUPS)
    parsed = parser.parse(arguments)
    settings = parser.settings(parsed, has_positions=True)  # It fails before the input is awaited.
    if any(needs_of(settings, choose_layout(settings))):
        raise InputError(
            "these options need further passes: give them to run_streaming.sh, whose"
            " --local --dry-run also prints the whole pipe"
        )
    first = next(records, None)
    if first is None:
        return settings, records
    settings = parser.settings(parsed, has_positions(first))
    refuse_added_tab(choose_layout(settings).is_key_and_value)
    if is_edited(REDUCER):
        from invindex.streaming.edits import decide_in_pipe

        settings = decide_in_pipe(REDUCER, settings)
    return settings, chain([first], records)


def has_positions(record: bytes) -> bool:
    match = re.match(WITH_POSITIONS, record)
    if not match:
        return False
    return int(match[1]) == match[2].count(b",") + 1


def refuse_added_tab(has_tabs: bool) -> None:
    hadoop_writer = os.environ.get("stream_reduce_output_reader_class", "KeyOnly")
    if not has_tabs and "KeyOnly" not in hadoop_writer:
        raise InputError(
            "Hadoop would add a tab to each line of this layout: run the job with"
            " -D stream.reduce.output=keyonlytext and no -combiner"
        )
