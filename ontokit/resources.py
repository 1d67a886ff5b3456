"""The folders of data that ship with ontokit."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def _folder(in_clone: str) -> Path:
    """Return a folder from inside the installed package, or from beside the package in a clone."""
    installed = _PACKAGE / Path(in_clone).name
    return installed if installed.is_dir() else _PACKAGE.parent / in_clone


EXAMPLES = _folder("fixtures/examples")
MIGRATIONS = _folder("migrations")
UMLS_SAMPLE = _folder("fixtures/umls_sample")
