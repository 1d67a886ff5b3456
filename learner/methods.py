"""The methods. A new one is a package with `learn` and `refit` functions, and an entry here."""

from typing import NamedTuple


class Method(NamedTuple):
    title: str
    package: str
    """Imported at first use, since scikit-learn and numba take seconds to load."""
    description: str
    """The search, for a methods section. It may name `rules`, `mode` and `settings`."""
    risks: dict[str, str]
    """How the rules give a prediction, for each link that the method's models may have."""
    weighted: str = "The search and the fit used the survey's weights."


METHODS = {
    "aq": Method(
        "AQ21",
        "learner.aq",
        "The AQ21 algorithm, in {mode} mode with the quality measure Q(w = {settings.w:g}), gave "
        "{rules}.",
        {
            "logit": "A row's log-odds is the sum of the weights of the rules that it meets, and "
            "of further single conditions, fitted by ridge-penalised logistic regression.",
            "log-complement": "A row's risk is the probabilistic sum of a baseline risk and those "
            "of the rules that fire, fitted by maximum likelihood.",
        },
        "The search for rules was unweighted; their risks were fitted with the survey's weights.",
    ),
    "ensemble": Method(
        "Rule ensemble",
        "learner.ensemble",
        "Candidate terms were selected by penalised regression, which kept {rules}.",
        {
            "logit": "A row's log-odds is the sum of the fitted weights that apply to it.",
            "identity": "A row's expected value is the sum of the weights that apply to it, "
            "fitted by least squares.",
            "log": "The logarithm of a row's expected value is the sum of the weights that apply "
            "to it, fitted by quasi-Poisson regression.",
        },
    ),
    "score": Method(
        "Points score",
        "learner.score",
        "Items were selected stepwise by penalised regression, which kept {rules}.",
        {
            "logit": "Each item has whole points, and the risk of each total was fitted by "
            "logistic regression on the total.",
            "identity": "Each item has whole points, and the expected value of each total was "
            "fitted by least squares on the total.",
            "log": "Each item has whole points, and the expected value of each total was fitted "
            "by quasi-Poisson regression on the total.",
        },
    ),
}
