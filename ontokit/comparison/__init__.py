"""Several methods on shared splits."""
