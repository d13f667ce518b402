"""The lines of the parts: their layouts and formulas, and how they are written and read back."""
