"""The fractions of a line: idf, weights, and how they are rounded."""

from __future__ import annotations

import re

from invindex.settings import Settings


class Scores:
    """The formulas of the settings, for one term at a time."""

    def __init__(self, settings: Settings) -> None:
        from invindex.formats.formulas import Formula

        self.idf_formula = Formula("--idf", settings.idf)
        self.weight_formula = Formula("--weight", settings.weight)
        self.term = b""
        self.values: dict[str, float] = {}

    def begin(self, term: bytes, documents: int, df: int) -> None:
        self.term, self.values = term, {"docs": documents, "df": df}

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
        if not given or not (given[1] or given[2]):
            return format(float(self), spec)
        digits, kind, exact = int(given[1] or 6), given[2].lower(), Decimal(repr(float(self)))
        if kind in ("f", "%"):
            step = Decimal(1).scaleb(-digits - 2 * (kind == "%"))
            exact = exact.quantize(step, ROUND_HALF_UP, Context(prec=digits + 400))
            return format(exact, spec if given[1] else f"{spec[:-1]}.6{spec[-1]}")
        rounded = Context(max(1, digits + (kind == "e")), ROUND_HALF_UP).plus(exact)
        return format(float(rounded), spec)
