"""The rules for words, which the package borrows from mapper.py. It borrows nothing else."""

from __future__ import annotations

import os
import re
import sys
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from threading import RLock
from types import CodeType, ModuleType
from typing import Callable, NamedTuple, TypeVar

from invindex import scripts
from invindex.errors import InputError
from invindex.scripts import MAPPER

MODULE = "invindex.mapper"
ONLY_NAMED_FILES = "a task has only what you name with --file (for data/a.txt, name data)"
PROBES = ["coal", "Mines", "harbour", "1905"]

Result = TypeVar("Result")


class WordRules(NamedTuple):
    """Each field is the function or constant of mapper.py that has its name."""

    words: Callable[[str], list[str]]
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
    words=str.split,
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


class MissingFile(UnusableRules):
    """The rules open or import a file that is not at hand."""


class TaskFolder:
    """Edited rules open their files by name, as in a task. This gives them such a folder."""

    lock = RLock()  # All threads share the current folder.

    def __init__(self, files: tuple[str, ...]) -> None:
        self.files = files
        if files:
            import tempfile

            self.folder = tempfile.TemporaryDirectory(prefix="invindex-")
            for path in files:
                os.symlink(path, f"{self.folder.name}/{os.path.basename(path)}")
            sys.path.append(self.folder.name)

    def running(self, function: Callable[[str], Result]) -> Callable[[str], Result]:
        def run_there(text: str) -> Result:
            with self.lock:
                before = os.getcwd()
                os.chdir(self.folder.name)
                try:
                    return function(text)
                finally:
                    os.chdir(before)

        return run_there if self.files else function


def borrowed_rules(files: tuple[str, ...] = ()) -> WordRules:
    """Only two of them must be there, since a student may delete the Unicode section."""
    try:
        checksum = scripts.checksum(MAPPER)
    except OSError as error:
        raise UnusableRules(f"{scripts.PATHS[MAPPER]}: {error.strerror}") from None
    return rules_of_version(checksum, files)


@lru_cache(8)
def rules_of_version(checksum: str, files: tuple[str, ...]) -> WordRules:
    """A program that keeps running loads the script again when it has changed."""
    rules, _ = load_rules(files)
    if checksum != scripts.SHIPPED[MAPPER] and probe(rules, PROBES) != probe(rules, PROBES[::-1]):
        raise UnusableRules("a rule of mapper.py depends on the words that came before")
    return rules


def load_rules(files: tuple[str, ...]) -> tuple[WordRules, ModuleType]:
    folder = TaskFolder(files)
    module = folder.running(load_mapper)(scripts.PATHS[MAPPER])
    found = {name: value for name, value in vars(module).items() if name in WordRules._fields}
    for name, value in found.items():
        if callable(value):
            found[name] = folder.running(value)
    return NO_RULES._replace(**found), module


def is_unspaced(text: str) -> bool:
    """Whether it has a character of a script without spaces, by the rules that were loaded last."""
    pattern = getattr(sys.modules.get(MODULE), "UNSPACED", NO_RULES.UNSPACED)
    return bool(re.search(pattern, text))


def load_mapper(path: str) -> ModuleType:
    module = ModuleType(MODULE)
    module.__file__ = path
    loader = SourceFileLoader(module.__name__, os.path.realpath(path))
    is_edited = scripts.is_edited(MAPPER)
    try:
        if is_edited:  # Python's cache goes by the size and the second, and could miss an edit.
            code: CodeType | None = loader.source_to_code(scripts.read_script(MAPPER), path)
        else:  # That cache is beside the real file, which outlives a link to it.
            code = loader.get_code(module.__name__)
    except SyntaxError as error:
        raise UnusableRules(f"{path}, line {error.lineno}: {error.msg}") from None
    assert code
    if "to_term" not in code.co_names or {"in_word", "words"}.isdisjoint(code.co_names):
        raise UnusableRules(f"{path} does not have both words() and to_term()")
    if "__name__" not in code.co_names:  # Loading it would then run its map on our input.
        raise UnusableRules(f'{path} lacks the line if __name__ == "__main__":')
    sys.modules[module.__name__] = module
    if is_edited:  # It may import a module from beside it.
        sys.path.append(os.path.dirname(path))
    try:
        exec(code, vars(module))
    except Exception as error:
        raise failure(path, error) from None
    return module


def probe(rules: WordRules, words: list[str]) -> dict[str, object]:
    try:
        return {
            word: (list(rules.words(f"{word}\n")), rules.in_word(word[0]), rules.to_term(word))
            for word in words
        }
    except Exception as error:
        raise failure("a rule of mapper.py", error) from None


def failure(what: str, error: Exception) -> UnusableRules:
    problem = f"{what} fails with {type(error).__name__}: {error}"
    if isinstance(error, (FileNotFoundError, ModuleNotFoundError)):
        return MissingFile(f"{problem}; {ONLY_NAMED_FILES}")
    return UnusableRules(problem)
