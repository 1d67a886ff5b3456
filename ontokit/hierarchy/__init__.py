"""Extract the IS-A hierarchy from the mirror, repair it, and write it as parent-child pairs."""

import lazy_loader

# The names are in __init__.pyi. Prediction then imports no database code.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
