"""From what the user typed to documents. report.py counts what is left out on the way."""
