"""The explorer's figures, from counts that have already been masked."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from textwrap import shorten, wrap

from ontokit.disclosure.held_out import Measures
from ontokit.report.html import Json, plot, plot_text
from ontokit.study.figures import Bin, NetBenefit

MOST_BARS = 15
_STEPS = 8
_GUIDE = {"mode": "lines", "hoverinfo": "skip", "showlegend": False}
_DOTTED = {"color": "#8a94a3", "dash": "dot", "width": 1}

Bands = Mapping[str, Sequence[Bin]]


def roc_plot(curves: Bands, classes: Mapping[str, Measures]) -> Json:
    traces = [{"x": [0, 1], "y": [0, 1], "line": _DOTTED, **_GUIDE}]
    for label, bands in curves.items():
        p, n = _running_totals(bands)
        hover = "sensitivity %{y:.1%}<br>false positives %{x:.1%}"
        traces.append(_line(label, [b / n[-1] for b in n], [a / p[-1] for a in p], hover, curves))
        if len(curves) == 1 and (called := classes[label].predicted):
            traces += [_threshold(called.n / n[-1], called.p / p[-1], hover)] * (
                bands[0].weight is None
            )
    return _shares(traces, "1 \N{MINUS SIGN} specificity", "Sensitivity")


def precision_recall_plot(curves: Bands, classes: Mapping[str, Measures]) -> Json:
    traces = []
    for label, bands in curves.items():
        p, n = _running_totals(bands)
        # Precision is not linear between two cuts, but the counts are.
        points = [
            (p[i] + (p[i + 1] - p[i]) * step / _STEPS, n[i] + (n[i + 1] - n[i]) * step / _STEPS)
            for i in range(len(bands))
            for step in range(1, _STEPS + 1)
        ]
        recall, precision = [a / p[-1] for a, _ in points], [a / (a + b) for a, b in points]
        hover = "precision %{y:.1%}<br>recall %{x:.1%}"
        if len(curves) == 1:
            traces.append({"x": [0, 1], "y": [precision[-1]] * 2, "line": _DOTTED, **_GUIDE})
        traces.append(_line(label, [0, *recall], [precision[0], *precision], hover, curves))
        if len(curves) == 1 and (called := classes[label].predicted) and called.risk is not None:
            traces += [_threshold(called.p / p[-1], called.risk, hover)] * (bands[0].weight is None)
    return _shares(traces, "Recall", "Precision")


def calibration_plot(calibration: Bands) -> Json:
    every = [band for bands in calibration.values() for band in bands]
    top = min(
        1.1
        * max(max(band.predicted, band.observed.high or band.observed.risk or 0) for band in every),
        1,
    )
    traces = [{"x": [0, top], "y": [0, top], "line": _DOTTED, **_GUIDE}]
    for label, bands in calibration.items():
        risks = [band.observed for band in bands]
        observed = [risk.risk or 0 for risk in risks]
        hover = "predicted %{x:.1%}<br>observed %{y:.1%} (%{text})"
        trace = _line(label, [band.predicted for band in bands], observed, hover, calibration)
        errors = {
            "array": _short(
                [(risk.high or own) - own for risk, own in zip(risks, observed, strict=True)]
            ),
            "arrayminus": _short(
                [
                    0 if risk.low is None else own - risk.low
                    for risk, own in zip(risks, observed, strict=True)
                ]
            ),
            "thickness": 1,
            "width": 0,
        }
        text = [f"{risk.p:,} of {risk.p + risk.n:,}" for risk in risks]
        traces.append(trace | {"mode": "markers", "error_y": errors, "text": text})
    return _shares(traces, "Predicted risk", "Observed risk", top)


def decision_plot(curves: Mapping[str, Sequence[NetBenefit]]) -> Json:
    """Draw each class's net benefit and, if there is one class, that of treating everyone."""
    traces, hover = [], "threshold %{x:.1%}<br>net benefit %{y:.4f}"
    for label, points in curves.items():
        x = [point.threshold for point in points]
        if len(curves) == 1:
            traces.append(
                {"x": x, "y": _short([p.treat_all for p in points]), "line": _DOTTED, **_GUIDE}
            )
        traces.append(_line(label, x, [point.model for point in points], hover, curves))
    top = max(max(p.model, p.treat_all, 1e-3) for points in curves.values() for p in points)
    x_axis = {"title": {"text": "Threshold of risk"}, "tickformat": "~%", "rangemode": "tozero"}
    return plot(
        traces, x=x_axis, y={"title": {"text": "Net benefit"}, "range": [-0.2 * top, 1.05 * top]}
    )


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


def _running_totals(bands: Sequence[Bin]) -> tuple[list[float], list[float]]:
    p, n = zip(*(band.masses for band in bands), strict=True)
    return [0, *accumulate(p)], [0, *accumulate(n)]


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


def _threshold(x: float, y: float, hover: str) -> Json:
    return {
        "x": _short([x]),
        "y": _short([y]),
        "mode": "markers",
        "marker": {"size": 9},
        "series": 1,
        "showlegend": False,
        "hovertemplate": f"{hover}<extra>at the threshold</extra>",
    }


def _shares(traces: Sequence[Json], x: str, y: str, top: float = 1) -> Json:
    axis = {"range": [-0.02 * top, 1.02 * top], "tickformat": "~%", "zeroline": False}
    return plot(traces, x={"title": {"text": x}, **axis}, y={"title": {"text": y}, **axis})


def _short(values: Sequence[float]) -> list[float]:
    return [round(value, 4) for value in values]
