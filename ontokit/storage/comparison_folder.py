"""The files that a comparison leaves behind."""

import json
from dataclasses import asdict

import pandas as pd

from ontokit.comparison.results import Comparison
from ontokit.files import PathLike, write_text, written_together
from ontokit.report.comparison.page import PAGE, comparison_page
from ontokit.report.comparison.text import comparison_text
from ontokit.statistics.metric import as_json
from ontokit.storage.run_folder import check_folder
from ontokit.tables import write_table

FORMAT = 1
_DIFFERENCES = ["outcome", "metric", "method", "against", "mean", "low", "high", "p_value"]


def check_comparison_folder(folder: PathLike, *inputs: object) -> None:
    names = [PAGE, "comparison.json", "comparison.txt", "comparison.csv", "differences.csv"]
    check_folder(folder, *inputs, names=names)


def write_comparison(comparison: Comparison, folder: PathLike) -> None:
    with written_together(folder) as scratch:
        plain = {"format": FORMAT, **as_json(comparison)}
        write_text(scratch / "comparison.json", json.dumps(plain, indent=1) + "\n")
        write_text(scratch / "comparison.txt", comparison_text(comparison))
        write_text(scratch / PAGE, comparison_page(comparison))
        write_table(comparison.table.round(6), scratch / "comparison.csv")
        write_table(_differences(comparison), scratch / "differences.csv")


def _differences(comparison: Comparison) -> pd.DataFrame:
    rows = [
        {"outcome": outcome.outcome, **asdict(each), **asdict(each.estimate)}
        for outcome in comparison.outcomes
        for each in outcome.differences
    ]
    return pd.DataFrame(rows, columns=_DIFFERENCES).round(dict.fromkeys(["mean", "low", "high"], 6))
