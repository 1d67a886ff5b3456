"""Look a concept up by what a user types: a code, a range, a group or a name."""
