"""One run: the checks, the list of passes, the two engines, staging, and the console."""
