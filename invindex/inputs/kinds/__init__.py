"""One module for each kind of --input. kind.py says what they have in common."""
