"""Estimates and their intervals. Arrays go in; nothing here reads a table or knows a rule."""
