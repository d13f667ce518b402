"""Keeps OUTPUT safe: what may be replaced, who may read it, and how it appears at once."""
