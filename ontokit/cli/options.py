"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Join options into one decorator, keeping their order in the help."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _split(_ctx: click.Context, _param: click.Parameter, text: str | None) -> list[str] | None:
    return [part.strip() for part in text.split(",") if part.strip()] if text else None


def _only_one(_ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> str | None:
    if len(given) > 1:
        raise click.UsageError(f"Give {param.opts[0]} once. Stack the tables into one first.")
    return given[0] if given else None


db = click.option(
    "--db",
    metavar="PATH|URL",
    help="The mirror. Default: $ONTOKIT_DB, else a SQLite file that starts with the sample.",
)
sources = click.option(
    "--sources", metavar="SAB,...", callback=_split, help="The vocabularies to use."
)
long = click.option(
    "--long",
    metavar="FILE",
    multiple=True,
    callback=_only_one,
    help="A second table with one code a row, joined on --key.",
)
key = click.option("--key", metavar="COLUMN", help="The column that joins --long to the data.")
system_column = click.option(
    "--system-column", metavar="COLUMN", help="A column that says ICD-9 or ICD-10 for each row."
)
cluster = click.option(
    "--cluster", metavar="ADDRESS", help="Work on the Dask cluster whose scheduler is here."
)
flexible = click.option(
    "--flexible", is_flag=True, help="Give a row that no rule covers the rule it comes closest to."
)
encoding = click.option(
    "--encoding", metavar="NAME", help="The text encoding, where it is not found rightly."
)
missing = click.option(
    "--missing",
    metavar="VALUE,...",
    multiple=True,
    help="Values or globs that mean unknown in every column, as in --missing=-9,ZZZ*.",
)
system = click.option(
    "--system", metavar="NAME", help="The system of this table's codes, if not that of training."
)
survey: Callable[[Any], Any] = together(
    click.option(
        "--weights", metavar="COLUMN", help="A survey's weights. Risks are then weighted."
    ),
    click.option("--strata", metavar="COLUMN", help="A survey's strata."),
    click.option("--psu", metavar="COLUMN", help="A survey's primary sampling units."),
)
by = click.option(
    "--by",
    metavar="COLUMN",
    multiple=True,
    help="Give the held-out figures for each of its values too, or for a condition.",
)
