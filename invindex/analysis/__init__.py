"""From text to terms: the other functions that options pass to the map of mapper.py."""
