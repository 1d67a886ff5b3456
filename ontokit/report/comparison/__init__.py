"""A comparison as text, a page and files."""
