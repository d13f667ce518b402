"""invindex-compare: what differs between two outputs, whatever order they are in."""
