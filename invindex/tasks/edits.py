"""Decides what becomes of an edit to one of the shipped scripts.

An edited script runs exactly as it is written, as --mapper or --reducer would run it. If an option
needs the package's own task, that task runs, and takes only the rules for words from mapper.py.
"""

from __future__ import annotations

from typing import NamedTuple

from invindex import options
from invindex.analysis.analyzer import uses_to_term
from invindex.analysis.rules import NO_RULES, UnusableRules, borrowed_rules
from invindex.analysis.tokenizers import has_default_words
from invindex.errors import InputError
from invindex.formats.layouts import choose_layout, needs_of
from invindex.scripts import COMBINER, MAPPER, PATHS, REDUCER, STOPWORDS, checksum
from invindex.settings import DEFAULTS, Settings


class Decision(NamedTuple):
    settings: Settings
    message: str  # This tells the user in one line.
    is_lost: bool  # Some of the edits do not apply.


def decide(script: str, settings: Settings) -> Decision:
    """The script has been edited, and no option names another in its place."""
    obstacle = OBSTACLES[script](settings)
    if obstacle and script != MAPPER:
        return Decision(settings, f"the edits to {script} do not apply under {obstacle}", True)
    settings = settings._replace(edited=(*settings.edited, script))
    if script == MAPPER:
        settings = settings._replace(mapper_checksum=checksum(MAPPER))
    if obstacle:
        return with_borrowed_rules(settings, obstacle)
    if script == MAPPER:
        settings = settings._replace(mapper=PATHS[MAPPER])
    elif script == REDUCER:
        settings = settings._replace(reducer=PATHS[REDUCER])
    else:
        settings = settings._replace(combiner=PATHS[COMBINER])
    return Decision(settings, f"{script} has been edited, so it runs exactly as written", False)


def with_borrowed_rules(settings: Settings, obstacle: str) -> Decision:
    try:
        rules = borrowed_rules()
    except UnusableRules as problem:
        raise InputError(
            f"{obstacle} needs invindex's own task, which takes its rules for words from mapper.py,"
            f" but {problem}: leave the option out, and the script runs as written"
        ) from None
    used = []
    if has_default_words(settings):
        used.append("in_word()")
    if uses_to_term(settings):
        used.append("to_term()")
    if not used:
        return Decision(settings, f"the edits to mapper.py do not apply under {obstacle}", True)
    script = "the edited mapper.py"
    if has_default_words(settings) and rules.split_run is NO_RULES.split_run:
        script += " (without its Unicode section, Chinese and Thai are not cut into words)"
    message = (
        f"{obstacle} needs invindex's own task, which uses {' and '.join(used)} of {script};"
        " other edits do not apply"
    )
    return Decision(settings, message, True)


def mapper_obstacle(settings: Settings) -> str | None:
    """Return the first option that only the package's task can serve."""
    with open(PATHS[MAPPER], "rb") as file:
        reads_stop_list = STOPWORDS.encode() in file.read()
    if reads_stop_list:  # The script finds the chosen list under the usual name.
        settings = settings._replace(stopwords=None, stop_list=DEFAULTS.stop_list)
    groups = [options.RECORDS, options.KEPT, options.ANALYSIS]
    return first_option(settings, groups) or job_obstacle(settings)


def reducer_obstacle(settings: Settings) -> str | None:
    if settings.positions:
        return "--positions"
    if settings.preset == DEFAULTS.layout:  # That preset leaves the line as it is.
        settings = settings._replace(preset=None)
    return first_option(settings, [options.OUTPUT]) or job_obstacle(settings)


def combiner_obstacle(settings: Settings) -> str | None:
    """The launcher runs no combiner in these cases."""
    if settings.positions:
        return "--positions"
    if settings.mapper and MAPPER not in settings.edited:
        return "--mapper"
    if settings.reducer and REDUCER not in settings.edited:
        return "--reducer"
    if not choose_layout(settings).is_key_and_value:
        return "a layout without a tab"
    return job_obstacle(settings)


def job_obstacle(settings: Settings) -> str | None:
    if settings.partition == "doc":
        return "--partition doc"
    if any(needs_of(settings, choose_layout(settings))):
        return first_option(settings, [options.OUTPUT])
    return None


def first_option(settings: Settings, groups: list[str]) -> str | None:
    for argument in options.as_arguments(settings, groups):
        return argument.partition("=")[0]
    return None


OBSTACLES = {MAPPER: mapper_obstacle, COMBINER: combiner_obstacle, REDUCER: reducer_obstacle}
