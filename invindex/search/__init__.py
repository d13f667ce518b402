"""Answers queries on open indexes, for the library, search.py and the page."""
