"""What runs in a task, for each pass, and the notes that tasks send back."""
