"""A curator's decisions: their file, their checks and their history."""
