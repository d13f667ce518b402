"""What carries a plan out: local mode, Hadoop, and the command of --dry-run."""
