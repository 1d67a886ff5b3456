"""The options of `learn`, which `compare` shares."""

from collections.abc import Callable
from typing import Any

import click

from learner.settings import Settings, choices
from ontokit.cli import options
from ontokit.cli.options import Command, together


def _repeated(flag: str, metavar: str, text: str) -> Callable[[Command], Command]:
    return click.option(flag, metavar=metavar, multiple=True, help=text)


def _setting(flag: str, text: str, kind: type = int) -> Callable[[Command], Command]:
    """An option whose default and choices are those of `Settings`."""
    name = flag.lstrip("-").replace("-", "_")
    default, words = getattr(Settings, name), choices(name)
    if default is False:
        return click.option(flag, is_flag=True, help=text)
    shape: dict[str, Any] = {"type": kind, "metavar": {int: "N", float: "X", str: "TEXT"}[kind]}
    if words:
        shape = {"type": click.Choice(words, case_sensitive=False)}
    return click.option(flag, default=default, show_default=True, help=text, **shape)


columns: Callable[[Any], Any] = together(
    _repeated("--codes", "COLUMNS[:SYSTEM]", "Columns that together hold one set of codes."),
    click.option(
        "--id", metavar="COLUMN", help="The patient. None lands on both sides of a split."
    ),
    _repeated("--ignore", "COLUMNS", "Columns that are no predictors."),
    _repeated("--nominal", "COLUMNS", "Columns whose numbers are categories."),
    _repeated("--ordinal", "COLUMN=LOW,...,HIGH", "A column of ordered categories."),
    _repeated("--structured", "COLUMN[:SYSTEM]", "A column with one code from a hierarchy."),
    options.long,
    options.key,
    options.system_column,
    options.missing,
    options.encoding,
    click.option("--where", metavar="CONDITIONS", help="Keep these rows, as in 'age>=65'."),
    options.survey,
)

vocabulary: Callable[[Any], Any] = together(
    click.option(
        "--mapping", metavar="FILE", help="A mapping from ontokit map, with its decisions."
    ),
    click.option("--hierarchy", metavar="FILE", help="Parent-child pairs from ontokit extract."),
    click.option(
        "--ontology/--no-ontology", default=True, help="Without it, each code stands alone."
    ),
    options.sources,
    _repeated(
        "--only", "SAB,...", "Rules name concepts of these sources alone. CCS serves both ICD eras."
    ),
    _repeated("--exclude", "CODE,...", "Ban these codes, ranges or concepts, and all under them."),
    _setting("--min-depth", "Use only concepts at least N links below the root."),
    click.option("--strict", is_flag=True, help="Stop if any value is flagged or unmapped."),
    options.db,
)

method: Callable[[Any], Any] = _setting(
    "--method", "AQ21 rules, a weighted rule ensemble, or a points score."
)

settings: Callable[[Any], Any] = together(
    click.option(
        "--rules",
        metavar="FILE",
        help="Fit and test these rules, one premise a line, with no search.",
    ),
    _setting(
        "--max-rules",
        "At most N rules for each class (AQ: 20), terms in an ensemble, or items in a score (20).",
    ),
    _setting("--max-conditions", "At most N conditions in a rule."),
    _setting("--min-support", "A rule covers at least N positives."),
    _setting("--construct", "Also try counts, and equalities between columns."),
    _setting("--chimerge", "Cut each numeric column into N intervals."),
    _setting("--max-attributes", "Keep the N plain columns with the best gain ratio."),
    _setting("-w", "In Q(w), the weight of coverage against consistency.", float),
    _setting("--mode", "AQ: pattern discovery, or approximate or strict theory formation."),
    _setting("--maxstar", "AQ: rules kept while a star grows."),
    _setting("--maxrule", "AQ: rules kept from each star."),
    _setting("--epsilon", "AQ: where a theory cuts the gap between two numbers.", float),
    _setting("--ambiguity", "AQ: the class of equal rows that disagree (pd: keep; else majority)."),
    _setting("--trim", "AQ: how far a rule shrinks toward its positives."),
    _setting("--min-unique", "AQ: drop rules that alone cover fewer than N positives."),
    _setting("--lef", "AQ: criteria for choosing rules, as in MaxQ:0.1,MinNumSelectors.", str),
    _setting(
        "--significance", "AQ: the level that each condition must pass; 1 turns it off.", float
    ),
    _setting("--exceptions", "AQ: add an exception where one improves a rule."),
    _setting("--list-exceptions", "AQ: list by row number the negatives that each rule covers."),
    _setting("--source", "Ensemble: where candidate rules come from."),
    _setting("--linear", "Ensemble: also use linear terms."),
    _setting("--seed", "The same seed gives the same model."),
    _setting("--jobs", "Threads. The model does not depend on their number."),
)
