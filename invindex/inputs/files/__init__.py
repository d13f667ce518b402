"""Which files are read: locations, globs, the listing, archives, and a task's batch."""
