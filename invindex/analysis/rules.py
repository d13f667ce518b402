"""The rules for words, which the package borrows from mapper.py. It borrows nothing else."""

from __future__ import annotations

import os
import re
import sys
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Callable, NamedTuple

from invindex import scripts
from invindex.errors import InputError
from invindex.scripts import MAPPER

REQUIRED = ("in_word", "to_term")
PROBES = ["coal", "Mines", "harbour", "1905"]


class WordRules(NamedTuple):
    """Each field is the function or constant of mapper.py that has its name."""

    in_word: Callable[[str], bool]
    to_term: Callable[[str], str]
    fold_case: Callable[[str], str]
    plain_form: Callable[[str], str]
    plain_text: Callable[[str], str]
    split_run: Callable[[str], list[str]]
    without_terminal_codes: Callable[[str], str]
    UNSPACED: str
    MAX_WORD: int


# These stand in for the rules that mapper.py lacks. With none, a word is what is between spaces.
NO_RULES = WordRules(
    in_word=lambda character: not character.isspace(),
    to_term=str.lower,
    fold_case=str.lower,
    plain_form=str,
    plain_text=str,
    split_run=lambda run: [run],
    without_terminal_codes=str,
    UNSPACED="(?!)",
    MAX_WORD=32_768,
)


class UnusableRules(InputError):
    """The message says what an edit has done to mapper.py."""


@lru_cache(None)
def borrowed_rules() -> WordRules:
    """Only two of them must be there, since a student may delete the Unicode section."""
    defined = vars(load_mapper())
    for name in REQUIRED:
        if name not in defined:
            raise UnusableRules(f"{scripts.PATHS[MAPPER]} does not define {name}()")
    found = {name: defined[name] for name in WordRules._fields if name in defined}
    return checked(NO_RULES._replace(**found))


def rules_if_usable() -> WordRules:
    try:
        return borrowed_rules()
    except UnusableRules:
        return NO_RULES


def is_unspaced(text: str) -> bool:
    """Whether it has a character of a script that is written without spaces."""
    return bool(re.search(rules_if_usable().UNSPACED, text))


def load_mapper() -> ModuleType:
    path = scripts.PATHS[MAPPER]
    module = ModuleType("invindex.mapper")
    module.__file__ = path
    # Python keeps the compiled code beside the real file, which outlives a link to it.
    loader = SourceFileLoader(module.__name__, os.path.realpath(path))
    try:
        code = loader.get_code(module.__name__)
    except SyntaxError as error:
        raise UnusableRules(f"{path}, line {error.lineno}: {error.msg}") from None
    except OSError as error:
        raise UnusableRules(f"{path}: {error.strerror}") from None
    assert code
    if not set(REQUIRED).issubset(code.co_names):
        raise UnusableRules(f"{path} does not have both in_word() and to_term()")
    if "__name__" not in code.co_names:  # Loading it would then run its map on our input.
        raise UnusableRules(f'{path} lacks the line if __name__ == "__main__":')
    sys.modules[module.__name__] = module
    if scripts.is_edited(MAPPER):  # It may import a module from beside it.
        sys.path.append(os.path.dirname(path))
    try:
        loader.exec_module(module)
    except Exception as error:
        raise UnusableRules(f"{path} {failure(error)}") from None
    return module


def checked(rules: WordRules) -> WordRules:
    """The package asks for each word's term once and remembers it, so it must never change."""
    try:
        rules.in_word("a")
        forward = {word: rules.to_term(word) for word in PROBES}
        backward = {word: rules.to_term(word) for word in reversed(PROBES)}
    except Exception as error:
        raise UnusableRules(f"in_word() or to_term() of mapper.py {failure(error)}") from None
    if forward != backward:
        raise UnusableRules("to_term() of mapper.py depends on the words that came before")
    return rules


def failure(error: Exception) -> str:
    problem = f"fails with {type(error).__name__}: {error}"
    if isinstance(error, (FileNotFoundError, ModuleNotFoundError)):
        problem += " (a task has only the files that you name with --file)"
    return problem
