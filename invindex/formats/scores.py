"""The fractions of a line: idf, weights, and how they are rounded."""

from __future__ import annotations

import re

from invindex.settings import Settings

DEFAULT_PRECISION = 6
FLOAT_DIGITS = 400  # No float has more digits before its point.


class Scores:
    """The formulas of the settings, for one term at a time."""

    def __init__(self, settings: Settings) -> None:
        from invindex.formats.formulas import Formula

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


class HalfUp(float):
    """Formats as Java's String.format does: it rounds the shortest decimal digits, a tie upward."""

    def __format__(self, spec: str) -> str:
        from decimal import ROUND_HALF_UP, Context, Decimal

        given = re.search(r"(?:\.(\d+))?([a-zA-Z%]?)$", spec)
        assert given
        precision, kind = given.groups()
        if not (precision or kind):
            return format(float(self), spec)
        digits = int(precision or DEFAULT_PRECISION)
        exact = Decimal(repr(float(self)))
        if kind in ("f", "F", "%"):
            decimals = digits + 2 if kind == "%" else digits
            step = Decimal(1).scaleb(-decimals)
            rounded = exact.quantize(step, ROUND_HALF_UP, Context(prec=digits + FLOAT_DIGITS))
            if not precision:  # A Decimal has no default precision.
                spec = f"{spec[:-1]}.{DEFAULT_PRECISION}{kind}"
            return format(rounded, spec)
        significant = digits + 1 if kind in ("e", "E") else max(1, digits)
        return format(float(Context(significant, ROUND_HALF_UP).plus(exact)), spec)
