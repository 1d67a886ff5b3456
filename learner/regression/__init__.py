"""Weighted, penalised logistic regression on sets of rows, which every method shares."""
