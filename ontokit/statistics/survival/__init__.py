"""Estimates from follow-up times, with censoring and competing events."""
