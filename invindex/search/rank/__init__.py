"""What the nodes of a query work with in one segment: its terms, their postings, and BM25."""
