"""Parsers that several kinds of input share, or that need a package of their own."""
