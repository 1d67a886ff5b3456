"""Split, fit and evaluate."""
