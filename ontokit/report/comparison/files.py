"""The files that a comparison leaves behind."""

import json
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from ontokit.comparison.results import Comparison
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
        write_table(comparison.table.round(6), scratch / "comparison.csv")
        write_table(_differences(comparison), scratch / "differences.csv")
        for path in scratch.iterdir():
            path.replace(target / path.name)


def _differences(comparison: Comparison) -> pd.DataFrame:
    rows = [
        {"outcome": outcome.outcome, **asdict(each), **asdict(each.estimate)}
        for outcome in comparison.outcomes
        for each in outcome.differences
    ]
    return pd.DataFrame(rows, columns=_DIFFERENCES).round(dict.fromkeys(["mean", "low", "high"], 6))
