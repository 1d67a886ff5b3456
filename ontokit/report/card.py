"""A score as a card: its items, and the risk of each total."""

import numpy as np
from scipy.special import expit

from learner.rules.model import Model, Rule
from learner.rules.notation import percent, premise_words
from ontokit.disclosure.held_out import HeldOut
from ontokit.disclosure.small_cells import MASKED
from ontokit.disclosure.training import Training
from ontokit.report import words
from ontokit.report.words import Sheet

# Totals whose risk lies beyond these tell little, and are left out of a card that has no test.
_ENDS = 0.001, 0.99


def score_items(model: Model) -> list[tuple[str, int]]:
    """Return each item in words with its points, the largest first."""
    items = [(premise_words(rule, model.schema), rule.points or 0) for rule in model.rules]
    return sorted(items, key=lambda item: -item[1])


def totals_table(model: Model, training: Training, held_out: HeldOut | None) -> Sheet | None:
    """Return a score's risk for each total, beside what was seen in the held-out rows."""
    if not model.scale:
        return None
    (label,) = model.baselines
    bias, bands = (training.biases or {}).get(label), held_out.bands if held_out else ()
    exact = model.baselines[label].bias
    totals = _totals(model, exact, range(bands[0].low, bands[-1].high + 1) if bands else range(0))
    rows = []
    for total in totals:
        risk = MASKED if bias is None else percent(float(expit(exact + model.scale * total)))
        row = [str(total), risk]
        if held_out:
            band = next((each for each in bands if each.low <= total <= each.high), None)
            if band is None:
                row += ["0 of 0" if bands else MASKED, ""]
            elif total == band.low:
                span = f" (totals {band.low} to {band.high})" * (band.high > band.low)
                row += [words.events_text(band.observed) + span, words.risk_text(band.observed)]
            else:
                row += ["", ""]
        rows.append(row)
    headings = ["Total", "Risk", *["Held-out events", "Observed (95% CI)"] * bool(held_out)]
    return Sheet(
        "From total to risk",
        headings,
        rows,
        "" if bias is None else f"The log-odds is {bias:.3g} + {model.scale:.3g} x total.",
    )


def _totals(model: Model, bias: float, seen: range) -> range:
    """Return the totals that were seen or, without a test, the possible ones of telling risk."""
    if seen:
        return seen
    ends = np.sum([sorted(_extremes(rule)) for rule in model.rules], axis=0)
    totals = np.arange(int(ends[0]), int(ends[1]) + 1)
    risks = expit(bias + (model.scale or 0) * totals)
    telling = totals[(risks >= _ENDS[0]) & (risks <= _ENDS[1])]
    return (
        range(max(telling.min() - 1, totals[0]), min(telling.max() + 1, totals[-1]) + 1)
        if len(telling)
        else range(totals[0], totals[-1] + 1)
    )


def _extremes(item: Rule) -> list[int]:
    """Return the points that an item gives at its two ends."""
    steps, linear = [0, 1], item.linear
    if linear:
        steps = [
            round((end - linear.centre) // (linear.step or 1)) for end in (linear.low, linear.high)
        ]
    return [(item.points or 0) * count for count in steps]
