"""The kinds of outcome. Each is one class, which reads, fits and measures it."""
