"""What is written, and how it is read back: layouts, templates, and index.json."""
