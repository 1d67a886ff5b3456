"""Everything that steers learning, with each default written once."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from learner.errors import InputError
from learner.methods import METHODS
from learner.progress import log


@dataclass(frozen=True, kw_only=True)
class Settings:
    # Every method
    method: str = "aq"
    w: float = 0.3
    max_rules: int | None = None
    """For each class with AQ, and for all classes together with the ensemble."""
    max_conditions: int | None = None
    min_support: int | None = None
    """The fewest positives that a rule may cover."""
    min_depth: int = 0
    """Rules use only concepts at least this many links below the root."""
    construct: bool = False
    chimerge: int | None = None
    """Cut each numeric attribute into this many intervals."""
    max_attributes: int | None = None
    seed: int = 0
    jobs: int = 1

    # AQ
    mode: Literal["pd", "atf", "tf"] = "pd"
    maxstar: int = 2
    maxrule: int = 5
    epsilon: float = 0.5
    ambiguity: Literal["keep", "positive", "negative", "majority", "ignore"] | None = None
    trim: Literal["general", "optimal", "specific"] = "optimal"
    min_unique: int = 1
    lef: str | None = None
    significance: float = 0.05
    exceptions: bool = False
    list_exceptions: bool = False

    # The ensemble
    source: Literal["mixed", "forest", "residual"] = "mixed"
    """Where candidate rules come from."""
    linear: bool = False

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise InputError(f"{_flag(name)} must be from {low:,} to {high:,}, not {value}.")
        for name in Settings.__annotations__:
            value, allowed = getattr(self, name), choices(name)
            if allowed and value is not None and value not in allowed:
                raise InputError(f"{_flag(name)} must be one of {', '.join(allowed)}, not {value}.")


_RANGES = {
    "w": (0, 1),
    "max_rules": (1, 100_000),
    "max_conditions": (1, 50),
    "min_support": (1, 10**9),
    "min_depth": (0, 100),
    "chimerge": (2, 255),
    "max_attributes": (1, 10**6),
    "seed": (0, 2**32 - 1),
    "jobs": (1, 1024),
    "maxstar": (1, 1000),
    "maxrule": (1, 1000),
    "epsilon": (0, 1),
    "min_unique": (0, 10**9),
    "significance": (0, 1),
}


_AQ = ["mode", "maxstar", "maxrule", "epsilon", "ambiguity", "trim", "min_unique", "lef"]
_AQ += ["significance", "exceptions", "list_exceptions"]
_METHODS_USING = {
    **dict.fromkeys(_AQ, ("aq",)),
    **dict.fromkeys(["source", "linear"], ("ensemble",)),
    "max_conditions": ("aq", "ensemble"),
}
_MODES_USING = {"epsilon": ("atf", "tf"), "significance": ("pd", "atf")}


def unused_settings(given: Mapping[str, object], methods: Collection[str] = ()) -> dict[str, str]:
    """Return the given settings that would have no effect, each with what it applies to.

    `methods` are those that will run, by default the one given. A default value is not reported.
    """
    methods = methods or [str(given.get("method") or Settings.method)]
    mode, unused = given.get("mode") or Settings.mode, {}
    for name, users in _METHODS_USING.items():
        if given.get(name) in (None, getattr(Settings, name)):
            continue
        if not {*users} & {*methods}:
            unused[name] = f"--method {' or '.join(users)}"
        elif mode not in _MODES_USING.get(name, [mode]):
            unused[name] = f"--mode {' or '.join(_MODES_USING[name])}"
    return unused


def warn_of_unused(given: Mapping[str, object], methods: Collection[str] = ()) -> None:
    for name, scope in unused_settings(given, methods).items():
        log.warning(f"{_flag(name)} has no effect here: it applies only with {scope}.")


def choices(name: str) -> list[str]:
    """Return the words that a setting may be, or none if it is not a choice."""
    if name == "method":
        return list(METHODS)
    options = get_args(Settings.__annotations__[name])
    return [word for o in options for word in (o, *get_args(o)) if isinstance(word, str)]


def _flag(name: str) -> str:
    return "-w" if name == "w" else "--" + name.replace("_", "-")
