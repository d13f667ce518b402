"""search.py --serve: a search page on loopback, as a client of the library."""
