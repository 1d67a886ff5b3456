"""The files that a comparison leaves behind."""

import json
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from ontokit.comparison.results import Comparison
from ontokit.comparison.tasks import METRICS
from ontokit.files import PathLike, write_text
from ontokit.report.comparison.page import comparison_page
from ontokit.report.comparison.text import comparison_text
from ontokit.tables import write_table

FORMAT = 1
PAGE = "comparison.html"
_DIFFERENCES = ["outcome", "metric", "method", "against", "mean", "low", "high", "p_value"]


def write_comparison(comparison: Comparison, folder: PathLike) -> None:
    """Write every file aside first, so that a failure leaves an earlier comparison as it was."""
    target = Path(folder)
    target.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".ontokit-", dir=target) as name:
        scratch = Path(name)
        plain = {"format": FORMAT, **asdict(comparison)}
        write_text(scratch / "comparison.json", json.dumps(plain, indent=1) + "\n")
        write_text(scratch / "comparison.txt", comparison_text(comparison))
        write_text(scratch / PAGE, comparison_page(comparison))
        write_table(_scores(comparison), scratch / "comparison.csv")
        write_table(_differences(comparison), scratch / "differences.csv")
        for path in scratch.iterdir():
            path.replace(target / path.name)


def _scores(comparison: Comparison) -> pd.DataFrame:
    rows = []
    for outcome_result in comparison.outcomes:
        for method, result in outcome_result.methods.items():
            row: dict[str, object] = {"outcome": outcome_result.outcome, "method": method}
            for metric in METRICS:
                each = result.metrics.get(metric)
                figures = (each.mean, each.low, each.high) if each else (None, None, None)
                row |= zip((metric, f"{metric}_low", f"{metric}_high"), figures, strict=True)
            rows.append(row | {"size": result.size, "conditions": result.conditions})
    return pd.DataFrame(rows).round(6)


def _differences(comparison: Comparison) -> pd.DataFrame:
    rows = [
        {"outcome": outcome_result.outcome, **asdict(each), **asdict(each.estimate)}
        for outcome_result in comparison.outcomes
        for each in outcome_result.differences
    ]
    return pd.DataFrame(rows, columns=_DIFFERENCES).round(dict.fromkeys(["mean", "low", "high"], 6))
