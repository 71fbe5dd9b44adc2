"""The plan: its keys, their checks and its loader."""
