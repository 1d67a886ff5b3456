"""Declare an option once, on its dataclass field. Its flag, help and checks are derived."""

from collections.abc import Sequence
from dataclasses import MISSING, dataclass, field, fields
from typing import Any

from learner.errors import InputError


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str = ""
    """What the flag takes: N for a whole number, X for any number, none for a switch or choice."""
    group: str = ""
    """The heading that it stands under in the help."""
    many: bool = False
    """Whether the flag may be repeated, and the keyword be a list."""
    choices: Sequence[str] = ()
    limits: tuple[float, float] | None = None
    methods: Sequence[str] = ()
    modes: Sequence[str] = ()
    """The only methods, and the only modes of AQ, that it has an effect on."""
    default: Any = None


def option(default: Any, help: str, metavar: str = "", **details: Any) -> Any:
    """Return a dataclass field that carries its `Option`."""
    declared = Option(help, metavar, default=default, **details)
    return field(default=default, metadata={"option": declared})


def options_of(*holders: type) -> dict[str, Option]:
    """Return the options of these dataclasses by name, in their order."""
    found = (each for holder in holders for each in fields(holder) if each.default is not MISSING)
    return {each.name: each.metadata["option"] for each in found}


def flag(name: str) -> str:
    """Return the command's flag for a keyword: --max-rules for max_rules."""
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"


def check_options(given: object) -> None:
    """Refuse a value that lies outside its option's limits or choices."""
    for name, declared in options_of(type(given)).items():
        if (value := getattr(given, name)) is None:
            continue
        if declared.limits and not declared.limits[0] <= value <= declared.limits[1]:
            low, high = declared.limits
            raise InputError(f"{flag(name)} must be from {low:,} to {high:,}, not {value}.")
        if declared.choices and value not in declared.choices:
            allowed = ", ".join(declared.choices)
            raise InputError(f"{flag(name)} must be one of {allowed}, not {value}. {declared.help}")
