"""Check the Charlson and Elixhauser groups of every NHDS discharge and NHAMCS visit.

    pip install comorbidipy
    python benchmarks/comorbidities.py

ontokit's side reads the raw columns and follows its hierarchy, as `learn --only` does. comorbidipy
gets the same cells without their padding, and keeps a mild group beside a severe one.
"""

import numpy as np
import pandas as pd
import polars as pl
from comorbidipy import comorbidity
from scipy.sparse import csr_array
from tasks import data_folder

from ontokit.dataset.build import build_dataset
from ontokit.dataset.spec import DataSpec
from ontokit.mirror.groupers import QUAN, grouper

FILES = {"nhds2010": (r"dx\d+", 9)} | {
    f"nhamcs_ed_{year}": (r"DIAG\d", 9 if year == 2015 else 10) for year in range(2015, 2021)
}
WEIGHTS = {"CHARLSON": "quan", "ELIXHAUSER": "van_walraven"}  # it needs some; they are not used


def ours(dataset, sab):
    sets, hierarchy = dataset.examples.sets("dx"), dataset.ontology.hierarchy
    groups = grouper(sab).codes
    below = [hierarchy.below(group) for group in groups.values()]
    holds = csr_array(np.array([[node in own for own in below] for node in sets.nodes]))
    return pd.DataFrame((sets.present @ holds).toarray() > 0, columns=list(groups))


def theirs(cells, sab, era):
    long = cells.stack().dropna().str.rstrip("-")
    table = pl.DataFrame({"id": long.index.get_level_values(0).to_numpy(), "code": long.tolist()})
    found = comorbidity(
        table, score=sab.lower(), icd=f"icd{era}", weighting=WEIGHTS[sab], assign0=False
    )
    found = pd.DataFrame(found.to_dict(as_series=False)).set_index("id")
    return found.reindex(cells.index).fillna(0) > 0


def main():
    for name, (pattern, era) in FILES.items():
        table = pd.read_csv(data_folder() / f"{name}.csv.gz", dtype=str)
        cells = table.filter(regex=f"^{pattern}$").rename(
            columns=lambda c: f"dx{c[-2:].lstrip('G')}"
        )
        spec = DataSpec(codes=f"dx*:icd{era}cm", only=QUAN, missing=["-9", "-8", "-7", "ZZZ*"])
        dataset = build_dataset(spec.read(cells), (), spec, whole=False)
        for sab in QUAN:
            found = ours(dataset, sab)
            differs = found != theirs(cells, sab, era)[found.columns]
            groups = differs.sum()[differs.any()].to_dict() or ""
            print(
                f"{name:<16}{sab:<12}{differs.any(axis=1).sum():,} of {len(cells):,} differ", groups
            )


if __name__ == "__main__":
    main()
