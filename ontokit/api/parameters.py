"""Complete the docstrings of the public functions and estimators from the declared options."""

import inspect
import re
import textwrap
from typing import Any, TypeVar

from learner.options import Option
from ontokit.options import OPTIONS

Documented = TypeVar("Documented", bound=Any)

_TYPES = {"N": "int", "X": "float", "FILE": "path", "DIR": "path", "TABLE": "path or DataFrame"}
# The keywords that are no flag, or that take more in Python than their flag does.
_KEYWORDS = """
data : path, DataFrame, Cohort or GraphTable
    The table, with a row for each patient or stay. A cohort brings its columns' roles.
ordinal : str, list of str or dict, optional
    Ordered categories, as ``"stage=I,II,III"`` or ``{"stage": ["I", "II", "III"]}``.
positive : label, optional
    Of two classes, the one that the rules describe. By default the rarer.
random_state : int, RandomState or None
    The same seed gives the same model.
n_jobs : int, optional
    Threads; -1 takes every core. The model does not depend on their number.
"""


def documented(target: Documented) -> Documented:
    """Add the shared keywords to a docstring's Parameters section, in the signature's order."""
    if found := re.search(r"(?s)Parameters\n-+\n(.*?)\n\n", inspect.getdoc(target) or ""):
        own = _entries(_KEYWORDS) | _entries(found[1])
        names = inspect.signature(target).parameters
        listed = "\n".join(own.get(name) or _entry(name, OPTIONS[name]) for name in names)
        target.__doc__ = found.string[: found.start(1)] + listed + found.string[found.end(1) :]
    return target


def _entries(section: str) -> dict[str, str]:
    return {entry.split()[0]: entry for entry in re.split(r"\n(?=\w)", section.strip())}


def _entry(name: str, option: Option) -> str:
    kind = _TYPES.get(option.metavar, "list of str" if option.metavar.endswith(",...") else "str")
    if option.choices:
        kind = "{" + ", ".join(f'"{choice}"' for choice in option.choices) + "}"
    elif option.many or name == "rules":
        kind = f"{'path' if kind == 'path' else 'str'} or list of str"
    elif isinstance(option.default, bool):
        kind = "bool"
    scope = f"Only for {' and '.join(option.methods)}. " if option.methods else ""
    text = re.sub(r"--([\w-]+)", lambda flag: f"`{flag[1].replace('-', '_')}`", option.help)
    lines = textwrap.indent(textwrap.fill(scope + text, 92), "    ")
    return f"{name} : {kind}{', optional' * (option.default in (None, ()))}\n{lines}"
