"""Our own tasks for each pass, and what a task and the launcher say to each other."""
