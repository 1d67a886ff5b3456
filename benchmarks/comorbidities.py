"""Check the comorbidity groups and indices of every NHDS discharge and NHAMCS visit.

    pip install comorbidipy pycomorb
    python benchmarks/comorbidities.py

ontokit's side reads the raw columns and follows its hierarchy, as `learn --only` does. comorbidipy
gets the same cells without their padding, and keeps a mild group beside a severe one. The totals of
`--rules` and of the baselines are compared with pycomorb's, since comorbidipy gives AIDS 2 points
in Quan's index where the paper has 4.
"""

import numpy as np
import pandas as pd
import polars as pl
import pycomorb
from comorbidipy import comorbidity
from scipy.sparse import csr_array
from tasks import data_folder

from learner.data.schema import Target
from learner.rules.prediction import term_values
from ontokit.dataset.build import build_dataset
from ontokit.dataset.given_rules import RulesFile
from ontokit.dataset.indices import INDICES
from ontokit.dataset.spec import DataSpec
from ontokit.mirror.groupers import QUAN, grouper

FILES = {"nhds2010": (r"dx\d+", 9)} | {
    f"nhamcs_ed_{year}": (r"DIAG\d", 9 if year == 2015 else 10) for year in range(2015, 2021)
}
WEIGHTS = {"CHARLSON": "quan", "ELIXHAUSER": "van_walraven"}  # it needs some; they are not used
PYCOMORB = {"charlson": "charlson", "charlson-quan": "quan", "elixhauser-vw": "van_walraven"}


def ours(dataset, sab):
    sets, hierarchy = dataset.examples.sets("dx"), dataset.ontology.hierarchy
    groups = grouper(sab).codes
    below = [hierarchy.below(group) for group in groups.values()]
    holds = csr_array(np.array([[node in own for own in below] for node in sets.nodes]))
    return pd.DataFrame((sets.present @ holds).toarray() > 0, columns=list(groups))


def as_long(cells):
    long = cells.stack().dropna().str.rstrip("-")
    return pl.DataFrame({"id": long.index.get_level_values(0).to_numpy(), "code": long.tolist()})


def our_totals(name, table, spec):
    """Return the totals of the index's rules, and those of the baseline."""
    text = RulesFile.read(name)
    dataset = text.build(table, (), spec, whole=False)
    rules = text.parse(dataset, Target.number("y"), None, spec).rules
    totals = term_values(rules, dataset.examples) @ [rule.points for rule in rules]
    points, places = INDICES[name].points(dataset.examples)
    return totals, points.toarray()[places, 0]


def their_totals(name, cells, era):
    counted = cells if INDICES[name].counts_principal else cells.iloc[:, 1:]
    table = as_long(counted).with_columns(age=0)
    score = name.partition("-")[0]
    found = pycomorb.comorbidity(score, table, icd_version=f"icd{era}", weights=PYCOMORB[name])
    return pd.Series(found[:, -1].to_numpy(), found["id"].to_numpy()).reindex(cells.index).fillna(0)


def theirs(cells, sab, era):
    found = comorbidity(
        as_long(cells), score=sab.lower(), icd=f"icd{era}", weighting=WEIGHTS[sab], assign0=False
    )
    found = pd.DataFrame(found.to_dict(as_series=False)).set_index("id")
    return found.reindex(cells.index).fillna(0) > 0


def main():
    for name, (pattern, era) in FILES.items():
        table = pd.read_csv(data_folder() / f"{name}.csv.gz", dtype=str)
        cells = table.filter(regex=f"^{pattern}$").rename(
            columns=lambda c: f"dx{c[-2:].lstrip('G')}"
        )
        blanks = ["-9", "-8", "-7", "ZZZ*"]
        spec = DataSpec(codes=f"dx*:icd{era}cm", only=QUAN, missing=blanks, accept="short-codes")
        dataset = build_dataset(table := spec.read(cells), (), spec, whole=False)
        for index in INDICES:
            expected = their_totals(index, cells, era)
            rules, baseline = ((own != expected).sum() for own in our_totals(index, table, spec))
            print(f"{name:<16}{index:<15}{rules:,} totals differ, and {baseline:,} as a baseline")
        for sab in QUAN:
            found = ours(dataset, sab)
            differs = found != theirs(cells, sab, era)[found.columns]
            groups = differs.sum()[differs.any()].to_dict() or ""
            print(
                f"{name:<16}{sab:<15}{differs.any(axis=1).sum():,} of {len(cells):,} differ", groups
            )


if __name__ == "__main__":
    main()
