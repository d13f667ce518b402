"""Readers of the formats that corpora come in. Each is imported only when --input names it."""
