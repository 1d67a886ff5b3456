"""Map ICD codes to UMLS concepts, and learn short rules about disease groups.

The names in `__all__` are the public interface. Each is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from learner.errors import InputError
    from ontokit.api.demo import demo
    from ontokit.api.estimators import AQClassifier, RuleEnsembleClassifier
    from ontokit.api.predict import predict, write_predictions
    from ontokit.api.study import compare, evaluate, learn, learn_project
    from ontokit.exports import export
    from ontokit.hierarchy import extract, show
    from ontokit.mapping import map_codes
    from ontokit.mirror import info, load
    from ontokit.report.run_page import explore
    from ontokit.review import serve_review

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
    "ontokit.api.demo": "demo",
    "ontokit.hierarchy": "extract show",
    "ontokit.mapping": "map_codes",
    "ontokit.mirror": "info load",
    "ontokit.exports": "export",
    "ontokit.report.run_page": "explore",
    "ontokit.review": "serve_review",
    "ontokit.api.estimators": "AQClassifier RuleEnsembleClassifier",
    "ontokit.api.predict": "predict write_predictions",
    "ontokit.api.study": "compare evaluate learn learn_project",
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'ontokit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
