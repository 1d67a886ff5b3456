"""Find the codes in a table, whatever its shape."""
