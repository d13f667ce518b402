"""Which part of a script an edit has changed.

Each part has a fingerprint of its code. Comments, docstrings, type hints and layout do not count,
nor does code that the part never uses, so a student can add notes, imports and names.
"""

from __future__ import annotations

import ast
import re
import warnings
import zlib
from functools import lru_cache
from typing import NamedTuple

from invindex.scripts import COMBINER, LAUNCHER, MAPPER, REDUCER, is_edited, read_script

# Each script is a part. But mapper.py stands only for its job, since its rules are three more.
WORDS = "words"
IN_WORD = "in_word"
TO_TERM = "to_term"
NAMES_OF_RULE = {
    WORDS: {"words"},
    IN_WORD: {
        "in_word",
        "plain_form",
        "plain_text",
        "split_run",
        "without_terminal_codes",
        "UNSPACED",
    },
    TO_TERM: {"to_term", "fold_case"},
}
# The package's tasks stand in only for parts with these fingerprints. A test prints the new ones.
SHIPPED = {
    MAPPER: "d4c8aaf5",
    COMBINER: "fb3039fe",
    REDUCER: "7f899883",
    LAUNCHER: "ed139868",
    WORDS: "8876ae6a",
    IN_WORD: "f06511d5",
    TO_TERM: "fefb619e",
}
# The package replaces sections 1 and 2 of run_streaming.sh, and all that follows the hand-over.
JOB_OF_LAUNCHER = r'(?s)# ---- 1\.[^\n]*(.*)# ---- 3\..*\n *hand_over "\$@"(.*)'
MAIN = "__name__"  # A script's job starts with the statement that tests this name.
USES_STREAMS = re.compile("(id|attr)='(print|input|stdin|stdout)'")
CHANGING_METHODS = re.compile("add|append|clear|discard|extend|insert|pop|remove|setdefault|update")
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Statement(NamedTuple):
    """One statement at the top level of a script."""

    code: str
    affects: set[str]  # It defines these names, or may change their values.
    uses: set[str]


class WithoutHints(ast.NodeTransformer):
    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], node.value) if node.value else node


def has_edit(part: str) -> bool:
    return is_edited(script_of(part)) and fingerprint(part) != SHIPPED[part]


def changed_by_rules() -> set[str]:
    """Return the variables of mapper.py that a call of a rule may change."""
    module = parse(read_script(MAPPER))
    names = set().union(*NAMES_OF_RULE.values())
    return changed_by_calling(names, functions_of(module)) if module else set()


def script_of(part: str) -> str:
    return MAPPER if part in NAMES_OF_RULE else part


def fingerprint(part: str) -> str:
    source = read_script(script_of(part))
    code = job_of_launcher(source) if part == LAUNCHER else code_of(part, source)
    return f"{zlib.crc32(ascii(code).encode()):08x}"


def job_of_launcher(source: bytes) -> list[str]:
    text = source.decode("latin-1")
    match = re.search(JOB_OF_LAUNCHER, text)
    if not match:
        return []
    without_comments = re.sub(r"(?m)(^|\s)#.*", "", match[1] + match[2])
    # A function anywhere in the file can take the place of a command of the job.
    functions = re.findall(r"(?m)^(?:function +[\w-]+|[\w-]+ *\(\))", text)
    return without_comments.split() + functions


@lru_cache(32)
def code_of(part: str, source: bytes) -> list[str]:
    """Follow the names that a part uses, up to those of another part."""
    names = NAMES_OF_RULE.get(part, {MAIN})
    of_other_parts = set().union(*NAMES_OF_RULE.values()) - names
    statements = statements_of(source)
    while True:
        reached = [statement for statement in statements if statement.affects & names]
        more = set().union(*(statement.uses for statement in reached)) - of_other_parts
        if more <= names:
            return sorted({statement.code for statement in reached})
        names = names | more


@lru_cache(4)
def statements_of(source: bytes) -> list[Statement]:
    module = parse(source)
    if not module:
        return []
    module = WithoutHints().visit(module)
    defined = {MAIN}.union(*map(bound_by, module.body))
    functions = functions_of(module)
    statements = []
    is_after_main = False
    for node in module.body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            statements += imports_of(node)
            continue
        code = as_text(node)
        uses = free_names(node) & defined
        affects = bound_by(node)
        if not is_plain_definition(node):
            affects |= uses - functions.keys()
        if not isinstance(node, DEFINITIONS) and MAIN not in uses:
            affects |= changed_by_calling(uses, functions)
        # What reads or prints when the script starts, or runs after main(), is a part of the job.
        if not isinstance(node, DEFINITIONS) and (is_after_main or USES_STREAMS.search(code)):
            affects.add(MAIN)
        if isinstance(node, ast.If) and MAIN in uses:
            is_after_main = True
        statements.append(Statement(code, affects, uses))
    return statements


def functions_of(module: ast.Module) -> dict[str, ast.stmt]:
    return {node.name: node for node in module.body if isinstance(node, DEFINITIONS)}


def changed_by_calling(names: set[str], functions: dict[str, ast.stmt]) -> set[str]:
    """Return the script's variables that these functions, or those that they call, may change."""
    changed = set()
    waiting = list(names)
    seen = set()
    while waiting:
        name = waiting.pop()
        if name in functions and name not in seen:
            seen.add(name)
            free = free_names(functions[name])
            waiting += free
            changed |= free & set().union(*map(changed_by, ast.walk(functions[name])))
    return changed


def changed_by(node: ast.AST) -> set[str]:
    """This knows `global x`, `x[key] = value`, `x.name = value`, and calls such as `x.add()`."""
    if isinstance(node, ast.Global):
        return set(node.names)
    if not isinstance(node, (ast.Subscript, ast.Attribute)):
        return set()
    is_method = isinstance(node, ast.Attribute) and CHANGING_METHODS.fullmatch(node.attr)
    if isinstance(node.ctx, ast.Load) and not is_method:
        return set()
    owner = node.value
    while isinstance(owner, (ast.Subscript, ast.Attribute)):
        owner = owner.value
    return {owner.id} if isinstance(owner, ast.Name) else set()


def parse(source: bytes) -> ast.Module | None:
    """Return None if this Python cannot compile it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(source)
        except (SyntaxError, ValueError):
            return None


def imports_of(node: ast.Import | ast.ImportFrom) -> list[Statement]:
    """Each name is a statement by itself, so that one can be added to a line."""
    module = getattr(node, "module", "")
    return [
        Statement(f"{module} {as_text(alias)}", {alias.asname or alias.name}, set())
        for alias in node.names
    ]


def is_plain_definition(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign):
        return all(isinstance(target, ast.Name) for target in node.targets)
    return isinstance(node, DEFINITIONS)


def bound_by(node: ast.AST) -> set[str]:
    """A module that is imported under its own name is left out, since it is always the same."""
    if isinstance(node, DEFINITIONS):
        return {node.name}
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return {node.id}
    if isinstance(node, ast.Import):
        return {alias.asname for alias in node.names if alias.asname}
    if isinstance(node, ast.ImportFrom):
        return {alias.asname or alias.name for alias in node.names}
    if isinstance(node, ast.comprehension):
        return set()
    return set().union(*map(bound_by, ast.iter_child_nodes(node)))


def free_names(statement: ast.stmt) -> set[str]:
    """Return the names that a statement reads, without a function's own variables."""
    read = set()
    assigned = set()
    declared_global = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            read.add(node.id)
        elif isinstance(node, ast.Name):
            assigned.add(node.id)
        elif isinstance(node, ast.arg):
            assigned.add(node.arg)
        elif isinstance(node, ast.Global):
            declared_global.update(node.names)
    return (read - assigned) | declared_global


def as_text(value: object) -> str:
    """Unlike ast.dump(), this gives the same text in every release of Python."""
    if isinstance(value, list):
        return f"[{','.join(as_text(item) for item in value if not is_docstring(item))}]"
    if not isinstance(value, ast.AST):
        return ascii(value)
    if type(value).__name__ == "Index":  # Only Python 3.8 has this around a subscript.
        return as_text(vars(value)["value"])
    fields = []
    for name, field in ast.iter_fields(value):
        if field not in (None, []):
            fields.append(f"{name}={as_text(field)}")
    return f"{type(value).__name__}({','.join(fields)})"


def is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
