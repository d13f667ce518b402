"""From what the user typed to documents: listing, batches, containers and records."""
