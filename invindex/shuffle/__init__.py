"""What Hadoop Streaming does between two scripts: it splits, partitions, sorts and merges."""
