"""The methods. A new one is a package with `learn` and `refit` functions, and an entry here."""

from typing import NamedTuple


class Method(NamedTuple):
    title: str
    package: str
    """Imported at first use, since scikit-learn and numba take seconds to load."""
    description: str
    """For a methods section. It may name `rules`, their number in words, and `settings`."""


METHODS = {
    "aq": Method(
        "AQ21",
        "learner.aq",
        "The AQ21 algorithm, in {mode} mode with the quality measure Q(w = {settings.w:g}), gave "
        "{rules}; a row's risk is the probabilistic sum of a baseline risk and those of the rules "
        "that fire, fitted by maximum likelihood.",
    ),
    "ensemble": Method(
        "Rule ensemble",
        "learner.ensemble",
        "Candidate terms were selected and weighted by penalised logistic regression, which kept "
        "{rules}; a row's log-odds is the sum of the weights that apply to it.",
    ),
    "score": Method(
        "Points score",
        "learner.score",
        "Items were selected stepwise by penalised logistic regression, which kept {rules}; their "
        "weights were rounded to whole points from -10 to 10, and the risk of each total was "
        "fitted by logistic regression on the total.",
    ),
}
