"""The public functions and estimators that span a whole study."""

from learner.errors import InputError

__all__ = ["InputError"]
