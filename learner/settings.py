"""Everything that steers learning. Each setting has its default, help, range and scope here."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial

from learner.methods import METHODS
from learner.options import check_options, flag, option, options_of
from learner.progress import log

_search = partial(option, group="The search")
_aq = partial(option, group="AQ21 only", methods=["aq"])
_ensemble = partial(option, group="The ensemble only", methods=["ensemble"])
_MANY = 10**9


@dataclass(frozen=True, kw_only=True)
class Settings:
    method: str = _search(
        "aq", "AQ21 rules (the default), a rule ensemble, or a points score.", choices=[*METHODS]
    )
    w: float = _search(
        0.3, "In a rule's quality Q(w), how much coverage counts.", "X", limits=(0, 1)
    )
    max_rules: int | None = _search(
        None,
        "The most rules for each class (AQ: 20), terms in an ensemble, or items in a score (20).",
        "N",
        limits=(1, 100_000),
    )
    max_conditions: int | None = _search(
        None, "The most conditions in a rule.", "N", limits=(1, 50), methods=["aq", "ensemble"]
    )
    min_support: int | None = _search(
        None, "The fewest rows with the outcome that a rule may cover.", "N", limits=(1, _MANY)
    )
    min_depth: int = _search(
        0, "Use only concepts at least this many links below the root.", "N", limits=(0, 100)
    )
    adjust: tuple[str, ...] = option(
        (),
        "Plain columns that are always in the model. Rules are chosen for what they add.",
        "COLUMNS",
        group="What a clinician knows",
        many=True,
    )
    construct: bool = _search(False, "Also try counts across columns, and equalities between them.")
    chimerge: int | None = _search(
        None, "Cut each numeric column into this many intervals.", "N", limits=(2, 255)
    )
    max_attributes: int | None = _search(
        None, "Keep this many plain columns, by their gain ratio.", "N", limits=(1, 10**6)
    )
    seed: int = _search(0, "The same seed gives the same model.", "N", limits=(0, 2**32 - 1))
    jobs: int = _search(
        2, "Threads. The model does not depend on their number.", "N", limits=(1, 1024)
    )

    mode: str = _aq(
        "pd",
        "Pattern discovery, or approximate or strict theory formation.",
        choices=["pd", "atf", "tf"],
    )
    maxstar: int = _aq(2, "The rules kept while a star grows.", "N", limits=(1, 1000))
    maxrule: int = _aq(5, "The rules kept from each star.", "N", limits=(1, 1000))
    epsilon: float = _aq(
        0.5,
        "Where a theory cuts the gap between two numbers.",
        "X",
        limits=(0, 1),
        modes=["atf", "tf"],
    )
    ambiguity: str | None = _aq(
        None,
        "The class of equal rows that disagree (pd: keep; otherwise majority).",
        choices=["keep", "positive", "negative", "majority", "ignore"],
    )
    trim: str = _aq(
        "optimal",
        "How far a rule shrinks toward its positives.",
        choices=["general", "optimal", "specific"],
    )
    min_unique: int = _aq(1, "Drop rules that alone cover fewer positives.", "N", limits=(0, _MANY))
    lef: str | None = _aq(
        None, "The criteria for choosing rules, as in MaxQ:0.1,MinNumSelectors.", "TEXT"
    )
    significance: float = _aq(
        0.05,
        "The level that each condition must pass. 1 turns the test off.",
        "X",
        limits=(0, 1),
        modes=["pd", "atf"],
    )
    exceptions: bool = _aq(False, "Add an exception where one improves a rule.")
    list_exceptions: bool = _aq(False, "List by row number the negatives that each rule covers.")

    source: str = _ensemble(
        "mixed",
        "Where the ensemble's rules come from. To name vocabularies, use --sources.",
        choices=["mixed", "forest", "residual"],
    )
    linear: bool = _ensemble(False, "Also use linear terms.")

    def __post_init__(self) -> None:
        check_options(self)


def unused_settings(given: Mapping[str, object], methods: Collection[str] = ()) -> dict[str, str]:
    """Return the given settings that would have no effect, each with what it applies to.

    `methods` are those that will run, by default the one given. A default value is not reported.
    """
    methods = methods or [str(given.get("method") or Settings.method)]
    mode, unused = given.get("mode") or Settings.mode, {}
    for name, setting in options_of(Settings).items():
        if given.get(name) in (None, setting.default):
            continue
        if setting.methods and not {*setting.methods} & {*methods}:
            unused[name] = f"--method {' or '.join(setting.methods)}"
        elif setting.modes and mode not in setting.modes:
            unused[name] = f"--mode {' or '.join(setting.modes)}"
    return unused


def warn_of_unused(given: Mapping[str, object], methods: Collection[str] = ()) -> None:
    """Warn of each given setting that has no effect on the methods that will run."""
    for name, scope in unused_settings(given, methods).items():
        log.warning(f"{flag(name)} has no effect here: it applies only with {scope}.")
