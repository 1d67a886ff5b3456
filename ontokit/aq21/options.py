"""The options of a run in a project file, and the settings that they stand for."""

from collections.abc import Iterator
from typing import Any

from learner.aq.lef import parse_lef
from learner.settings import Settings
from ontokit.aq21.lexer import Tokens

LEF = "LEF"
_SWITCH = {"true": True, "false": False}
_AMBIGUITY = {
    "IncludeInPos": "positive",
    "IncludeInNeg": "negative",
    "IncludeInMajority": "majority",
    "IgnoreForLearning": "ignore",
    "Keep": "keep",
}
# By name: the setting, and its type or the meaning of each of its words.
_OPTIONS: dict[str, tuple[str, type[int] | type[float] | dict[str, Any]]] = {
    "Mode": ("mode", {"PD": "pd", "ATF": "atf", "TF": "tf"}),
    "Ambiguity": ("ambiguity", _AMBIGUITY),
    "Trim": ("trim", {"MostGen": "general", "Optimal": "optimal", "MostSpec": "specific"}),
    "W": ("w", float),
    "Maxstar": ("maxstar", int),
    "Maxrule": ("maxrule", int),
    "Epsilon": ("epsilon", float),
    "Minimum_u": ("min_unique", int),
    "Exceptions": ("exceptions", _SWITCH),
    "Random_seed": ("seed", int),
    "Max_rules": ("max_rules", int),
    "Max_conditions": ("max_conditions", int),
    "Min_support": ("min_support", int),
    "Min_depth": ("min_depth", int),
    "Max_attributes": ("max_attributes", int),
    "ChiMerge": ("chimerge", int),
    "Construct": ("construct", _SWITCH),
    "Significance": ("significance", float),
}
OPTIONS = {name.lower(): option for name, option in _OPTIONS.items()}


def read_option(tokens: Tokens, name: str) -> dict[str, Any]:
    setting, values = OPTIONS[name.lower()]
    if not isinstance(values, dict):
        number = tokens.number()
        if values is int and not number.is_integer():
            raise tokens.fault(f"{name} must be a whole number.")
        return {setting: values(number)}
    text, meanings = tokens.word(), {key.lower(): value for key, value in values.items()}
    if text.lower() not in meanings:
        raise tokens.fault(f"{name} = {text} is not supported. Use {', '.join(values)}.")
    return {setting: meanings[text.lower()]}


def read_lef(tokens: Tokens) -> str:
    """Read `{ MaxQ, 0.1  MinNumSelectors }`, and return `MaxQ:0.1,MinNumSelectors` for --lef."""
    words = tokens.words()
    return "".join(f":{w}" if w[:1] in "0123456789." else f",{w}" for w in words).lstrip(",")


def option_lines(settings: Settings) -> Iterator[str]:
    for name, (setting, values) in _OPTIONS.items():
        value = getattr(settings, setting)
        if value is not None:
            spelled = {v: k for k, v in values.items()} if isinstance(values, dict) else {}
            yield f"{name} = {spelled.get(value, value)}"
    if settings.lef:
        criteria = (f"{name}, {tolerance}" for name, tolerance in parse_lef(settings.lef))
        yield f"{LEF} {{ {'  '.join(criteria)} }}"
