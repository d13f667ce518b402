"""One run: its arguments, its checks and its plan, and then its errors or its summary."""
