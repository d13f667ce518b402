"""Shows where a query matches: in the best line of a hit, or in a page of its text."""
