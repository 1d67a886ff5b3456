"""The public functions and estimators that span a whole study."""
