"""How many patients it takes to develop a prediction model (Riley et al. 2019)."""

from itertools import count
from math import ceil, exp, log

from ontokit.statistics.sampling import Z95

SHRINKAGE = 0.9
# Nothing is known of the model's fit beforehand, so it is taken to explain this share.
EXPLAINED = 0.15
MARGIN = 0.05
_FOR_DEVIATION = 234  # the residual degrees of freedom that give it to within 10%


def patients_for_risk(terms: int, risk: float, explained: float = EXPLAINED) -> int:
    """Return the fewest patients that meet all three criteria for a binary outcome.

    These are little shrinkage, little optimism in Nagelkerke's R², and a precise overall risk.
    """
    most = 1 - exp(2 * (risk * log(risk) + (1 - risk) * log(1 - risk)))
    cox_snell = explained * most
    shrinkage = max(SHRINKAGE, explained / (explained + MARGIN))
    for_terms = terms / ((shrinkage - 1) * log(1 - cox_snell / shrinkage))
    return ceil(max(for_terms, (Z95 / MARGIN) ** 2 * risk * (1 - risk)))


def patients_for_number(terms: int, explained: float = EXPLAINED) -> int:
    """Return the fewest patients that meet the criteria for a continuous outcome.

    These are little shrinkage, little optimism in R², and a precise residual deviation.
    """

    def shrinkage(size: int) -> float:
        apparent = (explained * (size - terms - 1) + terms) / (size - 1)
        return 1 + (terms - 2) / (size * log(1 - apparent))

    least = max(ceil(1 + terms * (1 - explained) / MARGIN), _FOR_DEVIATION + terms)
    return next(size for size in count(least) if shrinkage(size) >= SHRINKAGE)
