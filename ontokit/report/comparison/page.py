"""comparison.html"""

from ontokit.comparison import peers
from ontokit.comparison.results import Comparison, OutcomeResult
from ontokit.comparison.tasks import METHODS
from ontokit.report.comparison import text as words
from ontokit.report.html import Json, plot, plot_text, render_page
from ontokit.statistics.metric import MASKED
from ontokit.statistics.resampling import Estimate
from ontokit.statistics.small_cells import SmallCells

PAGE = "comparison.html"


def comparison_page(comparison: Comparison) -> str:
    """Return the page of a comparison that has been masked already."""
    against = words.reference(comparison)
    return render_page(
        "comparison.html",
        styles=["report.css", "print.css"],
        comparison=comparison,
        small=SmallCells(comparison.min_cell),
        figures=[_figures(outcome) for outcome in comparison.outcomes],
        gaps=[_gaps(outcome, against) for outcome in comparison.outcomes],
        words=words,
        paragraph=_paragraph(comparison),
        METHODS=METHODS,
        MASKED=MASKED,
    )


def _paragraph(comparison: Comparison) -> str:
    """Return the text for a paper's methods section."""
    provenance, methods = comparison.provenance, comparison.methods
    sentences = {
        f"{words.splits_words(comparison)} (seed {provenance.seed}) tested these methods: "
        f"{', '.join(METHODS[name] for name in methods)}.": True,
        "No outcome was a predictor of another.": len(comparison.outcomes) > 1,
        f"Values were mapped to {words.sources_words(comparison)}.": comparison.sources,
        "Every method but AQ21 could use the ancestors of each code.": provenance.ontology,
        f"Left out, also from every group above: {', '.join(provenance.excluded)}.": (
            provenance.excluded
        ),
        f"The forest had {peers.TREES} trees, each on a bootstrap sample of up to "
        f"{peers.TREE_ROWS:,} rows, with at least {peers.LEAF_ROWS} in a leaf.": "forest"
        in methods,
        "The regression's L1 penalty was chosen on inner folds.": "logistic" in methods,
        "The baselines on comorbidity groups (Quan et al. 2005) are regressions that also have "
        "the plain columns.": {"charlson", "elixhauser"} & {*methods},
        f"Only rows with {provenance.columns.get('where')} were used.": "where"
        in provenance.columns,
        "Fits and figures used the survey's weights, except AQ21's search. "
        "The splits and intervals do not follow its design.": "weights" in provenance.columns,
        f"Every threshold was chosen on training rows. {words.CAUTION}": True,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _figures(outcome: OutcomeResult) -> Json:
    points = {
        title: {name: each.metrics.get(metric) for name, each in outcome.methods.items()}
        for metric, title in words.plotted(outcome).items()
    }
    return _intervals(points, "On held-out rows")


def _gaps(outcome: OutcomeResult, against: str) -> Json:
    points = {
        title: {
            name: gap.estimate if (gap := outcome.difference(metric, name, against)) else None
            for name in outcome.methods
            if name != against
        }
        for metric, title in words.plotted(outcome).items()
    }
    return _intervals(points, f"Difference from {METHODS[against]}", rangemode="tozero")


def _intervals(points: dict[str, dict[str, Estimate | None]], title: str, **x: str) -> Json:
    """Draw a forest plot: a row for each method, with a point and its interval for each metric."""
    methods = list(next(iter(points.values())))
    traces = []
    for shift, (metric, estimates) in zip((-0.14, 0.14), points.items(), strict=False):
        shown = {methods.index(name) + shift: each for name, each in estimates.items() if each}
        bars = {
            "array": [each.high - each.mean for each in shown.values()],
            "arrayminus": [each.mean - each.low for each in shown.values()],
        }
        traces.append(
            {
                "name": metric,
                "mode": "markers",
                "marker": {"size": 8, "symbol": "circle" if shift < 0 else "diamond"},
                "x": [each.mean for each in shown.values()],
                "y": list(shown),
                "error_x": {**bars, "width": 0},
                "text": [f"{e.mean:.3f} ({e.low:.3f} to {e.high:.3f})" for e in shown.values()],
                "hoverinfo": "text+name",
            }
        )
    rows = {
        "tickvals": list(range(len(methods))),
        "ticktext": [plot_text(METHODS[name]) + " " for name in methods],
        "range": [len(methods) - 0.5, -0.5],
        "zeroline": False,
        "showgrid": False,
    }
    height = 90 + 42 * len(methods)
    return plot(traces, x={"title": {"text": title}, **x}, y=rows, height=height, showlegend=True)
