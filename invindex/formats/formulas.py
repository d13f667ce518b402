"""--idf and --weight: arithmetic, parsed into functions. Nothing else in the text can run."""

from __future__ import annotations

import ast
import math
import operator
from typing import Callable, Mapping

from invindex.errors import InputError

Values = Mapping[str, float]
Term = Callable[[Values], float]

FUNCTIONS: dict[str, Callable[[float], float]] = {
    "log": math.log,
    "log2": math.log2,
    "log10": math.log10,
    "sqrt": math.sqrt,
}
OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: math.pow,
}
NAMES = {"--idf": ("docs", "df"), "--weight": ("tf", "idf", "docs", "df", "length")}
LONGEST = 500  # A formula has at most so many characters.


class Formula:
    def __init__(self, option: str, text: str) -> None:
        self.option = option
        self.text = text
        self.names: set[str] = set()
        if len(text) > LONGEST:
            raise InputError(f"{option} has over {LONGEST} characters")
        try:
            self.function = self.compiled(ast.parse(text.strip(), mode="eval").body)
        except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError):
            raise self.error("it is not arithmetic") from None

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.option} {self.text!r}: {problem}")

    def compiled(self, node: ast.expr) -> Term:
        if isinstance(node, ast.Constant) and isinstance(node.value, (int, float)):
            constant = float(node.value)
            return lambda _: constant
        if isinstance(node, ast.Name):
            if node.id not in NAMES[self.option]:
                raise self.error(f"{node.id} is not one of {', '.join(NAMES[self.option])}")
            self.names.add(node.id)
            return operator.itemgetter(node.id)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, (ast.USub, ast.UAdd)):
            sign = -1 if isinstance(node.op, ast.USub) else 1
            inner = self.compiled(node.operand)
            return lambda values: sign * inner(values)
        if isinstance(node, ast.BinOp) and (apply := OPERATORS.get(type(node.op))):
            left = self.compiled(node.left)
            right = self.compiled(node.right)
            return lambda values: apply(left(values), right(values))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            function = FUNCTIONS.get(node.func.id)
            if function and len(node.args) == 1 and not node.keywords:
                argument = self.compiled(node.args[0])
                return lambda values: function(argument(values))
        raise self.error(f"it can use + - * / // ** and, on one number, {', '.join(FUNCTIONS)}")

    def value(self, values: Values, term: bytes) -> float:
        try:
            if math.isfinite(result := float(self.function(values))):
                return result
        except (ValueError, ArithmeticError):
            pass
        given = ", ".join(f"{name}={values[name]}" for name in sorted(self.names))
        raise self.error(
            f"it has no value for the term '{term.decode()}' ({given}), as with log(0) or 1/0"
        )
