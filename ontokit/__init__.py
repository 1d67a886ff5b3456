"""Map ICD codes to UMLS concepts, and learn short rules about disease groups.

The names in `__all__` are the public interface. Each is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from learner.errors import InputError
    from ontokit.comparing import compare
    from ontokit.demonstration import demo
    from ontokit.hierarchy import extract, show
    from ontokit.mapping import map_codes
    from ontokit.mirror import info, load
    from ontokit.report import explore, export
    from ontokit.review import serve_review
    from ontokit.study.estimators import AQClassifier, RuleEnsembleClassifier
    from ontokit.study.scoring import predict, write_predictions
    from ontokit.workflow import evaluate, learn, learn_project

__all__ = [
    "AQClassifier",
    "InputError",
    "RuleEnsembleClassifier",
    "compare",
    "demo",
    "evaluate",
    "explore",
    "export",
    "extract",
    "info",
    "learn",
    "learn_project",
    "load",
    "map_codes",
    "predict",
    "serve_review",
    "show",
    "write_predictions",
]

_HOMES = {
    "learner.errors": "InputError",
    "ontokit.comparing": "compare",
    "ontokit.demonstration": "demo",
    "ontokit.hierarchy": "extract show",
    "ontokit.mapping": "map_codes",
    "ontokit.mirror": "info load",
    "ontokit.report": "explore export",
    "ontokit.review": "serve_review",
    "ontokit.study.estimators": "AQClassifier RuleEnsembleClassifier",
    "ontokit.study.scoring": "predict write_predictions",
    "ontokit.workflow": "evaluate learn learn_project",
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'ontokit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
