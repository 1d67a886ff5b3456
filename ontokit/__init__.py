"""From codes and claims to short rules about disease groups.

`__init__.pyi` lists the public interface, for type checkers too. Each name is imported when it is
first used, so that a command starts quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
