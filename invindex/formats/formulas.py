"""--idf, --weight and --where, parsed into functions. Nothing else in the text can run."""

from __future__ import annotations

import ast
import math
import operator
from typing import Callable, Mapping

from invindex.errors import InputError
from invindex.settings import Settings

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
COMPARISONS: dict[type, Callable[[float, float], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.GtE: operator.ge,
    ast.Gt: operator.gt,
}
NAMES = {
    "--idf": ("docs", "df"),
    "--weight": ("tf", "idf", "docs", "df", "length"),
    "--where": ("df", "total", "docs", "idf"),
}
MOST_CHARACTERS = 500


class Formula:
    IF_NO_FORMULA = "it is not arithmetic"

    def __init__(self, option: str, text: str) -> None:
        self.option = option
        self.text = text
        self.names: set[str] = set()
        if len(text) > MOST_CHARACTERS:
            raise InputError(f"{option} has over {MOST_CHARACTERS} characters")
        try:
            self.function = self.as_function(ast.parse(text.strip(), mode="eval").body)
        except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError):
            raise self.error(self.IF_NO_FORMULA) from None

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.option} {self.text!r}: {problem}")

    def as_function(self, node: ast.expr) -> Term:
        return self.compiled(node)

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


class Condition(Formula):
    IF_NO_FORMULA = (
        "it takes < <= == != >= > with and, or and not, all in quotes, as in"
        " 'df>=2 and total<=4000'"
    )

    def as_function(self, node: ast.expr) -> Term:
        if isinstance(node, ast.BoolOp):
            parts = list(map(self.as_function, node.values))
            join = all if isinstance(node.op, ast.And) else any
            return lambda values: join(part(values) for part in parts)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            inner = self.as_function(node.operand)
            return lambda values: not inner(values)
        if not isinstance(node, ast.Compare):
            raise self.error(self.IF_NO_FORMULA)
        # A chain, such as 2 <= df < 10, has several comparisons.
        lefts = [node.left, *node.comparators]
        comparisons = list(map(self.comparison, lefts, node.ops, node.comparators))
        return lambda values: all(comparison(values) for comparison in comparisons)

    def comparison(self, left: ast.expr, sign: ast.cmpop, right: ast.expr) -> Term:
        compare = COMPARISONS.get(type(sign))
        # Python reads df>1 & df<5 as df > (1 & df) < 5.
        has_bits = isinstance(right, ast.BinOp) and isinstance(right.op, (ast.BitAnd, ast.BitOr))
        if not compare or has_bits:
            raise self.error(self.IF_NO_FORMULA)
        one = self.compiled(left)
        other = self.compiled(right)
        return lambda values: compare(one(values), other(values))


class Scores:
    """The formulas of the settings, for one term at a time."""

    def __init__(self, settings: Settings) -> None:
        self.idf_formula = Formula("--idf", settings.idf)
        self.weight_formula = Formula("--weight", settings.weight)
        self.term = b""
        self.values: dict[str, float] = {}

    def begin(self, term: bytes, documents: int, df: int) -> None:
        self.term = term
        self.values = {"docs": documents, "df": df}

    def idf(self) -> float:
        if "idf" not in self.values:
            self.values["idf"] = self.idf_formula.value(self.values, self.term)
        return self.values["idf"]

    def weight(self, tf: int, length: int) -> float:
        if "idf" in self.weight_formula.names:
            self.idf()
        self.values.update(tf=tf, length=length)
        return self.weight_formula.value(self.values, self.term)
