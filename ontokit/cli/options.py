"""Flags, derived from the options that `ontokit.options` declares."""

import logging
from collections.abc import Callable
from itertools import groupby
from typing import Any, NoReturn, TypeVar

import click

from learner.options import Option, flag, options_of
from learner.progress import log
from ontokit.options import OPTIONS

Command = TypeVar("Command", bound=Callable[..., Any])
Decorator = Callable[[Any], Any]

FIRST = "A first study"
_TYPES = {"N": int, "X": float}


class GroupedOption(click.Option):
    def __init__(self, *names: Any, group: str, **details: Any) -> None:
        super().__init__(*names, **details)
        self.group = group


class _Choice(click.Choice[str]):
    """A choice whose refusal also says what the flag is for."""

    def fail(self, message: str, param: Any = None, ctx: Any = None) -> NoReturn:
        super().fail(f"{message} {param.help}", param, ctx)


class GroupedCommand(click.Command):
    """A command whose help lists its options by purpose. Those named in `first` come on top."""

    def __init__(self, *args: Any, first: str, **details: Any) -> None:
        super().__init__(*args, **details)
        self.first = first.split()

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        def group(option: click.Parameter) -> str:
            return FIRST if option.name in self.first else getattr(option, "group", "") or "Output"

        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        order = [FIRST, *(title for title in map(group, options) if title != "Output"), "Output"]
        options.sort(key=lambda option: order.index(group(option)))
        for title, members in groupby(options, group):
            with formatter.section(title):
                formatter.write_dl([row for each in members if (row := each.get_help_record(ctx))])


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Join options into one decorator, keeping their order in the help."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def flags(*wanted: str | type, but: str = "") -> Decorator:
    """Return the flags of these options, and of all the options of these dataclasses."""
    names = (n for each in wanted for n in ([each] if isinstance(each, str) else options_of(each)))
    return together(*(_flag(name, OPTIONS[name]) for name in names if name not in but.split()))


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Return the options that were typed, so that the Python function supplies the defaults."""
    source = click.get_current_context().get_parameter_source
    return {n: v for n, v in options.items() if source(n) != click.core.ParameterSource.DEFAULT}


def _flag(name: str, option: Option) -> Decorator:
    details: dict[str, Any] = {"help": option.help, "group": option.group, "cls": GroupedOption}
    if isinstance(option.default, bool):
        names = f"{flag(name)}/--no-{name}" if option.default else flag(name)
        return click.option(names, is_flag=True, default=option.default, **details)
    if option.choices:
        details["type"] = _Choice(option.choices, case_sensitive=False)
    else:
        details |= {"type": _TYPES.get(option.metavar, str), "metavar": option.metavar}
    if option.metavar == "TABLE":
        details |= {"multiple": True, "callback": _only_one}
    elif option.many:
        details["multiple"] = True
    elif option.metavar.endswith(",..."):
        details["callback"] = _split
    elif option.default is not None and name != "method":
        details |= {"default": option.default, "show_default": True}
    return click.option(flag(name), **details)


def _split(_ctx: click.Context, _param: click.Parameter, text: str | None) -> list[str] | None:
    return [part.strip() for part in text.split(",") if part.strip()] if text else None


def _only_one(_ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> str | None:
    if len(given) > 1:
        raise click.UsageError(f"Give {param.opts[0]} once. Stack the tables into one first.")
    return given[0] if given else None


def _show_details(_ctx: click.Context, _param: click.Parameter, wanted: bool) -> None:
    if wanted:
        log.setLevel(logging.DEBUG)


verbose = click.option(
    "-v",
    "--verbose",
    is_flag=True,
    expose_value=False,
    callback=_show_details,
    help="Print every note, each rule in words, and all the figures.",
)
db, long, key, system_column = map(flags, ["db", "long", "key", "system_column"])
missing, encoding, flexible, system = map(flags, ["missing", "encoding", "flexible", "system"])
cluster = flags("cluster")
sources = click.option(
    "--sources", metavar="SAB,...", callback=_split, help="The vocabularies to use."
)
