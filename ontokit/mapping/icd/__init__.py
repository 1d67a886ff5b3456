"""How ICD codes are written, and how they get damaged."""
