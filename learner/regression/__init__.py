"""Weighted, penalised regression on sets of rows, which every method shares."""
