"""Conditions, the model, prediction and the notation."""
