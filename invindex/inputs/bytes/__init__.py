"""From a file's bytes to its text: streams, compression, converters and encodings."""
