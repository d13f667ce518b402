"""What a script hands over to: invindex --script NAME PATH [--task] [ARGUMENT...]

NAME says which of the three scripts it is, and PATH where. With --task, the launcher has started
it, and has put the settings into the job property that run.py describes.
"""

from __future__ import annotations

import gc
import os

from invindex import scripts
from invindex.errors import BAD_INPUT
from invindex.inputs import extras
from invindex.scripts import COMBINER, MAPPER
from invindex.tasks.attempts import ScriptFailed
from invindex.tasks.commands import CLOSED_PIPE, TASK
from invindex.tasks.messenger import Messenger
from invindex.tasks.run import Run, this_run


def main(argv: list[str]) -> int:
    script, path, *arguments = argv
    scripts.PATHS[script] = os.path.abspath(path)
    messenger = Messenger(script)
    gc.set_threshold(200_000)  # The tasks make many containers, and hardly any garbage cycles.
    try:
        run = None
        if arguments[:1] == [TASK]:
            arguments = arguments[1:]
            run = this_run()
            messenger.has_launcher = bool(run.id)
            if run.id:
                extras.shipped_paths.append(os.path.abspath(extras.SHIPPED))
        status = run_script(script, run, arguments, messenger)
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


def run_script(script: str, run: Run | None, arguments: list[str], messenger: Messenger) -> int:
    """Each task imports only what it needs, since a job may start thousands of them."""
    if script == MAPPER:
        from invindex.tasks import mapping

        return mapping.main(run, arguments, messenger)
    if script == COMBINER and run and run.programs:
        from invindex.tasks import own_reducer

        own_reducer.run_as_combiner(run, messenger)
        return 0
    if script == COMBINER:
        from invindex.tasks import combining

        return combining.main(arguments)
    from invindex.tasks import reducing

    return reducing.main(run, arguments, messenger)
