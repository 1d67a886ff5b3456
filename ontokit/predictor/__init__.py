"""The model that stands alone, and model.json."""
