"""The folders that `learn` and `compare` write, and later commands read."""
