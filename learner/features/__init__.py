"""Constructed and selected attributes."""
