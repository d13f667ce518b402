"""An edit to one of the shipped scripts applies, or the run is refused.

An edited script runs exactly as it is written, as --mapper or --reducer would run it. If an option
needs the package's own task, that task can take over the rules for words, and no other edit.
"""

from __future__ import annotations

import io
from collections import deque
from contextlib import redirect_stdout
from copy import copy
from types import ModuleType
from typing import NamedTuple

from invindex import options
from invindex.analysis.edited_rules import with_edited_rules
from invindex.analysis.rules import (
    PROBES,
    MissingFile,
    UnusableRules,
    borrowed_rules,
    load_rules,
    probe,
)
from invindex.analysis.tokenizers import has_default_words
from invindex.errors import InputError
from invindex.formats.layouts import choose_layout, needs_of
from invindex.script_fingerprints import (
    IN_WORD,
    NAMES_OF_RULE,
    TO_TERM,
    WORDS,
    changed_by_rules,
    code_of,
    has_edit,
    parse,
)
from invindex.scripts import COMBINER, MAPPER, PATHS, REDUCER, STOPWORDS, read_script
from invindex.settings import DEFAULTS, PRESETS, Settings
from invindex.tasks.messenger import write


class Decision(NamedTuple):
    settings: Settings
    notes: list[str]


def decide(script: str, settings: Settings, side_files: tuple[str, ...]) -> Decision:
    """The script has been edited, and no option names another in its place."""
    obstacle = OBSTACLES[script](settings)
    if not obstacle:
        note = f"{script} has been edited, so it runs exactly as written"
        return Decision(as_written(script, settings, side_files), [note])
    if script == MAPPER:
        return with_borrowed_rules(settings, obstacle, side_files)
    if has_edit(script):
        raise would_discard(obstacle, f"your edit to {script}")
    return Decision(settings, [])


def decide_in_pipe(script: str, settings: Settings) -> Settings:
    settings, notes = decide(script, settings, side_files=())
    for note in notes:
        write(f"Note: {note}")
    return settings


def would_discard(option: str, edit: str) -> InputError:
    return InputError(f"{option} would discard {edit}: leave the option out, or undo the edit")


def as_written(script: str, settings: Settings, side_files: tuple[str, ...]) -> Settings:
    settings = settings._replace(edited=(*settings.edited, script))
    if script == MAPPER:
        return with_edited_rules(settings._replace(mapper=PATHS[MAPPER]), side_files)
    if script == REDUCER:
        return settings._replace(reducer=PATHS[REDUCER])
    return settings._replace(combiner=PATHS[COMBINER])


def with_borrowed_rules(settings: Settings, obstacle: str, side_files: tuple[str, ...]) -> Decision:
    is_python = parse(read_script(MAPPER))  # If it is not, loading it names the line.
    if is_python and has_edit(MAPPER):
        edit = "your edit to mapper.py, which goes beyond the rules for words in sections 2 and 3"
        raise would_discard(obstacle, edit)
    try:
        refuse_side_effects(side_files)
        borrowed_rules(side_files)
    except MissingFile:  # Leaving the option out would not help.
        raise
    except UnusableRules as problem:
        raise InputError(
            f"{obstacle} needs invindex's own task, which takes its rules for words from mapper.py,"
            f" but {problem}: leave the option out, and the script runs as written"
        ) from None
    cuts_words = has_edit(WORDS) or has_edit(IN_WORD)
    if cuts_words and not has_default_words(settings):
        option = option_for(settings, ["tokens", "token_pattern"])
        raise would_discard(option, "your edit to what a word is in mapper.py")
    if has_edit(TO_TERM) and settings.keep_case:
        option = option_for(settings, ["keep_case"])
        raise would_discard(option, "your edit to to_term() in mapper.py")
    if not (cuts_words or has_edit(TO_TERM)):
        return Decision(settings, [])
    settings = with_edited_rules(settings._replace(edited=(*settings.edited, MAPPER)), side_files)
    return Decision(settings, [f"your rules for words in mapper.py apply under {obstacle} too"])


def refuse_side_effects(files: tuple[str, ...]) -> None:
    """Our task calls a rule once for a word, in any order and for many files.

    So a rule may change a variable only to fill a cache, or to read its data on the first call.
    Such a variable changes when the rule first gets some words, and not when it gets them again.
    """
    with redirect_stdout(io.StringIO()) as printed:
        rules, module = load_rules(files)
        states = [variables_of(module)]
        for _ in range(2):
            probe(rules, PROBES)
            states.append(variables_of(module))
    if printed.getvalue():
        raise UnusableRules("they print among the records, and not to sys.stderr")
    at_start, first, second = states
    changed = {name for name in second if second[name] != first.get(name)}
    changed |= {name for name in changed_by_rules() if at_start.get(name) == first.get(name)}
    if changed:
        raise UnusableRules(f"they change the variable {min(changed)}, and so may remember words")
    source = read_script(MAPPER)
    if any("map_input_file" in code for rule in NAMES_OF_RULE for code in code_of(rule, source)):
        raise UnusableRules("they ask for the name of the input file")


def variables_of(module: ModuleType) -> dict[str, object]:
    """Return a copy of each of the script's numbers, strings and containers."""
    kinds = (int, str, list, set, dict, deque)
    return {name: copy(value) for name, value in vars(module).items() if isinstance(value, kinds)}


def option_for(settings: Settings, fields: list[str]) -> str:
    """Return the option that has set one of these fields."""
    start = PRESETS.get(settings.preset or "", DEFAULTS)
    for option in options.OPTIONS:
        if option.field in fields and options.arguments_for(option, settings, start):
            return option.name
    return "--preset"


def mapper_obstacle(settings: Settings) -> str | None:
    """Return the first option that only the package's task can serve."""
    if STOPWORDS.encode() in read_script(MAPPER):  # It finds the chosen list under that name.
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
        return f"{option_for(settings, ['layout', 'line', 'posting', 'separator'])}, with no tab,"
    return job_obstacle(settings)


def job_obstacle(settings: Settings) -> str | None:
    if settings.partition == "doc":
        return "--partition doc"
    needs = needs_of(settings, choose_layout(settings))
    if needs.order:
        return "--sort-terms"
    if needs.late_condition:
        return "--where"
    if any(needs):
        return option_for(settings, ["line", "posting"])
    return None


def first_option(settings: Settings, groups: list[str]) -> str | None:
    for argument in options.as_arguments(settings, groups):
        return argument.partition("=")[0]
    return None


OBSTACLES = {MAPPER: mapper_obstacle, COMBINER: combiner_obstacle, REDUCER: reducer_obstacle}
