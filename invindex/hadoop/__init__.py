"""Finding Hadoop, what its site has set, and its file system."""
