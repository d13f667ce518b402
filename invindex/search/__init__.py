"""Opens indexes, reads queries, ranks, and finds snippets."""
