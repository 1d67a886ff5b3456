"""Step 1: values to codes to concepts. A value is read rightly or flagged, never guessed."""

import lazy_loader

# The names are in __init__.pyi. Prediction then imports no database code.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
