"""The plots of a report, drawn from figures that have been masked already."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from textwrap import shorten, wrap
from typing import NamedTuple

import numpy as np

from ontokit.outcomes.kind import Figures
from ontokit.report import words
from ontokit.report.html import Json, plot, plot_text
from ontokit.study.curves import TABLE_STEP, Curve
from ontokit.study.evaluation import Evaluation

MOST_BARS = 15
_MOST_CURVES = 5
_STEPS = 8
_GUIDE = {"mode": "lines", "hoverinfo": "skip", "showlegend": False}
_DOTTED = {"color": "#8a94a3", "dash": "dot", "width": 1}

ByClass = Mapping[str, Figures]


class Plot(NamedTuple):
    figure: Json
    title: str
    caption: str


def performance_plots(evaluation: Evaluation) -> list[Plot]:
    """Return each plot for which some class has enough points that may be shown."""
    plots = (
        draw(evaluation.classes) for draw in (_roc, _precision_recall, _calibration, _decision)
    )
    return [*filter(None, [*plots, *_incidence(evaluation)])]


def _running_totals(classes: ByClass) -> dict[str, list[tuple[float, float]]]:
    """Return for each class the weight of the positives and negatives above each falling cut."""
    cuts = {
        label: [c.weights for c in each.roc[::-1] if c.weights] for label, each in classes.items()
    }
    return {
        label: [(0, 0), *((p, n) for p, n, *_ in own)]
        for label, own in cuts.items()
        # With most cuts masked, straight lines between the others would misstate the AUC.
        if own and all(own[-1]) and 2 * len(own) >= len(classes[label].roc)
    }


def _roc(classes: ByClass) -> Plot | None:
    traces = [{"x": [0, 1], "y": [0, 1], "line": _DOTTED, **_GUIDE}]
    hover = "sensitivity %{y:.1%}<br>false positives %{x:.1%}"
    for label, points in _running_totals(classes).items():
        all_p, all_n = points[-1]
        x, y = [n / all_n for _, n in points], [p / all_p for p, _ in points]
        traces.append(_line(label, x, y, hover, classes))
    figure = _shares(traces, "1 \N{MINUS SIGN} specificity", "Sensitivity")
    caption = "A model no better than chance follows the dotted line."
    return Plot(figure, "ROC curve", caption) if len(traces) > 1 else None


def _precision_recall(classes: ByClass) -> Plot | None:
    traces, hover = [], "precision %{y:.1%}<br>recall %{x:.1%}"
    for label, cuts in _running_totals(classes).items():
        # Precision is not linear between two cuts, but the counts are.
        points = [
            (p + (next_p - p) * step / _STEPS, n + (next_n - n) * step / _STEPS)
            for (p, n), (next_p, next_n) in pairwise(cuts)
            for step in range(1, _STEPS + 1)
        ]
        recall = [p / cuts[-1][0] for p, n in points if p + n]
        precision = [p / (p + n) for p, n in points if p + n]
        if len(classes) == 1:
            traces.append({"x": [0, 1], "y": _short(precision[-1:] * 2), "line": _DOTTED, **_GUIDE})
        traces.append(_line(label, [0, *recall], [precision[0], *precision], hover, classes))
    caption = "Chance gives a precision equal to the base rate."
    return (
        Plot(_shares(traces, "Recall", "Precision"), "Precision and recall", caption)
        if traces
        else None
    )


def _calibration(classes: ByClass) -> Plot | None:
    traces, ends = [], [0.0]
    is_percent = all(each.base.level.is_percent for each in classes.values())
    form = ".1%" if is_percent else ",.3r"
    hover = f"predicted %{{x:{form}}}<br>observed %{{y:{form}}} (%{{text}})"
    for label, figures in classes.items():
        bins = [each for each in figures.calibration if each.observed.risk is not None]
        if len(bins) < 2:
            continue
        levels = [each.observed.level for each in bins]
        x, y = [each.predicted.estimate or 0 for each in bins], [m.estimate or 0 for m in levels]
        lows = [own if m.low is None else m.low for m, own in zip(levels, y, strict=True)]
        highs = [own if m.high is None else m.high for m, own in zip(levels, y, strict=True)]
        errors = {
            "array": _short(np.subtract(highs, y)),
            "arrayminus": _short(np.subtract(y, lows)),
        }
        text = [words.events_text(each.observed) for each in bins]
        details = {
            "mode": "markers",
            "error_y": errors | {"thickness": 1, "width": 0},
            "text": text,
        }
        traces.append(_line(label, x, y, hover, classes) | details)
        ends += [*x, *y, *highs]
    low, top = _short([1.1 * min(ends), min(1.1 * max(ends), 1) if is_percent else 1.1 * max(ends)])
    guide = {"x": [low, top], "y": [low, top], "line": _DOTTED, **_GUIDE}
    figure = _shares([guide, *traces], "Predicted", "Observed", (low, top), "~%" * is_percent)
    caption = (
        "Rows of like prediction, with 95% intervals. Predictions that can be taken at face value "
        "lie on the dotted line."
    )
    return Plot(figure, "Calibration", caption) if traces else None


def _decision(classes: ByClass) -> Plot | None:
    traces, top, hover = [], 1e-3, "threshold %{x:.1%}<br>net benefit %{y:.4f}"
    for label, figures in classes.items():
        cuts = [cut for cut in figures.decision_curve if cut.weights]
        if len({(cut.p, cut.n) for cut in cuts}) < 3:
            continue
        x = [cut.threshold for cut in cuts]
        own, everyone = [c.model or 0 for c in cuts], [c.treat_all or 0 for c in cuts]
        if len(classes) == 1:
            traces.append({"x": x, "y": _short(everyone), "line": _DOTTED, **_GUIDE})
        traces.append(_line(label, x, own, hover, classes))
        top = max(top, *own, *everyone)
    figure = plot(
        traces,
        x={"title": {"text": "Threshold of risk"}, "tickformat": "~%", "rangemode": "tozero"},
        y={"title": {"text": "Net benefit"}, "range": _short([-0.2 * top, 1.05 * top])},
    )
    caption = "The gain for each row from acting at this risk or more. Acting on no one gives 0"
    caption += ", and on everyone the dotted line." if len(classes) == 1 else "."
    return Plot(figure, "Decision curve", caption) if traces else None


def _incidence(evaluation: Evaluation) -> list[Plot | None]:
    """Return the incidence curves by band of the prediction, and by rule."""
    if not (curves := evaluation.incidence):
        return []
    caption = "The dotted line is all rows. The numbers at risk are in the table below."
    own = f" {words.OWN_COUNTS}" * bool(evaluation.folds)
    more = " Click a rule in the legend to show or hide it." * (len(curves.by_rule) > _MOST_CURVES)
    return [
        _curves(curves.everyone, curves.bands, "Cumulative incidence by predicted risk", caption),
        _curves(
            curves.everyone, curves.by_rule, "Cumulative incidence by rule", caption + own + more
        ),
    ]


def _curves(everyone: Curve, groups: Mapping[str, Curve], title: str, caption: str) -> Plot | None:
    def trace(label: str, curve: Curve, among: Mapping[str, object]) -> Json:
        shown = [point for point in curve if point.risk.estimate is not None]
        x, y = [point.time for point in shown], [point.risk.estimate or 0 for point in shown]
        at_risk = [words.count_text(point.at_risk) for point in shown]
        hover = "%{y:.1%} by %{x}<br>%{text} at risk"
        return _line(label, x, y, hover, among) | {"text": at_risk, "showlegend": True}

    traces = [each for group in groups.items() if len((each := trace(*group, groups))["x"]) > 2]
    for each in traces[_MOST_CURVES:]:
        each["visible"] = "legendonly"
    figure = plot(
        [trace("", everyone, {"": None}) | {"line": _DOTTED, **_GUIDE}, *traces],
        x={"title": {"text": "Time"}, "tickvals": [p.time for p in everyone[::TABLE_STEP]]},
        y={"title": {"text": "Cumulative incidence"}, "tickformat": "~%", "rangemode": "tozero"},
    )
    return Plot(figure, title, caption) if traces else None


def bar_plot(importances: Sequence[tuple[str, float]]) -> Json:
    """Draw the largest importances as shares of the first, each under its name."""
    names, values = zip(*importances[:MOST_BARS], strict=True)
    places = list(range(len(names)))
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": [round(100 * value / values[0], 1) for value in values],
        "y": places,
        "width": 0.3,
        "hovertext": ["<br>".join(map(plot_text, wrap(name, 50))) for name in names],
        "hovertemplate": "%{hovertext}<br>%{x:.0f}<extra></extra>",
    }
    label = {"x": 0, "xanchor": "left", "yanchor": "bottom", "yshift": 4, "showarrow": False}
    return plot(
        [trace],
        x={"title": {"text": "Relative importance"}, "range": [0, 101], "showgrid": False},
        y={"visible": False, "range": [len(names) - 0.6, -0.8]},
        annotations=[
            {"y": place, "text": plot_text(shorten(name, 80, placeholder="…")), **label}
            for place, name in zip(places, names, strict=True)
        ],
        height=60 + 36 * len(names),
        margin={"t": 0, "l": 2},
    )


def _line(
    label: str, x: Sequence[float], y: Sequence[float], hover: str, among: Mapping[str, object]
) -> Json:
    return {
        "name": plot_text(label),
        "x": _short(x),
        "y": _short(y),
        "mode": "lines",
        "series": list(among).index(label),
        "showlegend": len(among) > 1,
        "hovertemplate": hover,
    }


def _shares(
    traces: Sequence[Json], x: str, y: str, ends: tuple[float, float] = (0, 1), ticks: str = "~%"
) -> Json:
    margin = 0.02 * (ends[1] - ends[0])
    axis = {"range": [ends[0] - margin, ends[1] + margin], "tickformat": ticks, "zeroline": False}
    return plot(traces, x={"title": {"text": x}, **axis}, y={"title": {"text": y}, **axis})


def _short(values: Iterable[float]) -> list[float]:
    return [float(f"{value:.4g}") for value in values]
