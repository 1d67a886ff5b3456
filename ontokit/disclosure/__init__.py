"""Small cells: the one place that decides what may be shown."""
