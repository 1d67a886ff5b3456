"""A time to an event: quality and time beside scikit-survival, and the statistics beside others'.

    pip install scikit-survival lifelines  # in an environment of its own: the former is GPL
    python benchmarks/survival.py [quality] [statistics] [simulation] [--no-peers] [--rows N]

quality     Test AUC at the horizon, predicted over observed risk, and the CPU time of `fit` on
            one thread. "plain" is the same fit with the censored taken as free of the event.
            The peers get every drug class as a column, and a model of the event's own hazard.
statistics  The largest differences from lifelines and scikit-survival, on mgus2.
simulation  Synthetic follow-up with competing death: errors of risks, and coverage of intervals.
"""

import argparse
import logging
import sys
import tempfile
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from sklearn.base import clone
from tasks import data_folder

import ontokit
from ontokit.statistics.estimates import auc
from ontokit.statistics.sampling import Sampling
from ontokit.statistics.survival import accuracy
from ontokit.statistics.survival.concordance import concordance
from ontokit.statistics.survival.cox import hazard_ratios
from ontokit.statistics.survival.follow_up import FollowUp, median_follow_up
from ontokit.statistics.survival.incidence import incidence

METHODS = {
    "score": ontokit.RiskScoreClassifier,
    "ensemble": ontokit.RuleEnsembleClassifier,
    "aq": ontokit.AQClassifier,
}
# scikit-survival's boosting takes time in the square of the rows.
BOOSTED_ROWS = 5_000


def read(name):
    return pd.read_csv(data_folder() / "survival" / f"{name}.csv.gz")


def tasks(folder):
    """Yield a name, the predictors, the follow-up, the test rows and the estimators' options."""
    nhanes, drugs = read("nhanes_mortality_drugs"), {"codes": "drugs:multum", "db": folder / "db"}
    tree = data_folder() / "survival" / "nhanes_drug_tree.csv.gz"
    ontokit.load(tree, name="MULTUM", db=drugs["db"])
    for name, status in {
        "NHANES, death": nhanes.died,
        "NHANES, heart": nhanes.died * np.where(nhanes.cause == "heart", 1, 2),
    }.items():
        follow_up = FollowUp(nhanes.months.to_numpy(float), status.to_numpy(), 120)
        yield name, nhanes[["age", "sex", "drugs"]], follow_up, nhanes.SEQN % 5 == 0, drugs

    rotterdam, gbsg = read("rotterdam"), read("gbsg")
    # A death after follow-up for recurrence ended is censored then (Royston and Altman 2013).
    ended = (rotterdam.recur == 1) | ((rotterdam.death == 1) & (rotterdam.rtime == rotterdam.dtime))
    size = rotterdam["size"].map({"<=20": 0, "20-50": 1, ">50": 2})
    rotterdam = rotterdam.assign(size=size, rfstime=rotterdam.rtime, status=ended.astype(int))
    gbsg = gbsg.assign(size=np.searchsorted([20, 50], gbsg["size"]))
    both = pd.concat([rotterdam, gbsg], ignore_index=True)
    follow_up = FollowUp(both.rfstime.to_numpy(float), both.status.to_numpy(), 1826)
    predictors = both[["age", "size", "grade", "nodes", "pgr"]]
    yield "Rotterdam to GBSG", predictors, follow_up, both.index >= len(rotterdam), {}


def structured(status, time):
    return np.rec.fromarrays([status, time], names="status,time").view(np.ndarray)


def timed_fit(model, X, y):
    start = process_time()
    model.fit(X, y)
    return process_time() - start


def own_fits(X, test, follow_up, options):
    """Yield each method's name, its risks for `test`, its seconds and those of the plain fit."""
    for name, method in METHODS.items():
        plain, model = method(**options), method(**options, horizon=follow_up.horizon)
        y = structured(follow_up.status, follow_up.time)
        clone(model).fit(X, y)  # loads the compiled code
        seconds = [
            min(timed_fit(each, X, outcome) for _ in range(3))
            for each, outcome in ((model, y), (plain, follow_up.event))
        ]
        yield name, model.predict_proba(test)[:, 1], *seconds


def peer_fits(X, test, follow_up, options):
    from sksurv.ensemble import GradientBoostingSurvivalAnalysis
    from sksurv.linear_model import CoxnetSurvivalAnalysis

    both = pd.concat([X, test])
    columns = pd.get_dummies(both.drop(columns="drugs", errors="ignore"), drop_first=True)
    columns = ((columns - columns.mean()) / (2 * columns.std())).to_numpy(float)
    if options:
        concepts = ontokit.ConceptEncoder(**options).fit_transform(both[["drugs"]]).tocsc()
        columns = np.c_[columns, concepts[:, np.diff(concepts.indptr) >= 50].toarray()]
    train, test = columns[: len(X)], columns[len(X) :]
    y = structured(follow_up.event, np.minimum(follow_up.time, follow_up.horizon))
    held = np.arange(len(y)) % 5 == 0  # on which Coxnet's penalty is chosen
    coxnet = CoxnetSurvivalAnalysis(l1_ratio=0.9, alpha_min_ratio=0.001, n_alphas=30)
    seconds = timed_fit(coxnet, train[~held], y[~held])
    validation = follow_up.take(held), np.ones(held.sum())
    best = max(
        coxnet.alphas_, key=lambda a: concordance(coxnet.predict(train[held], a), *validation).value
    )
    yield "Coxnet", coxnet.predict(test, best), seconds, np.nan
    boosting, step = GradientBoostingSurvivalAnalysis(), len(X) // BOOSTED_ROWS + 1
    seconds = timed_fit(boosting, train[::step], y[::step])
    yield f"boosting, {len(y[::step]):,} rows", boosting.predict(test), seconds, np.nan


def quality(arguments):
    with tempfile.TemporaryDirectory() as folder:
        for task, X, follow_up, tested, options in tasks(Path(folder)):
            if arguments.task not in task:
                continue
            train, test = np.flatnonzero(~tested), np.flatnonzero(tested)
            train = train[:: len(train) // arguments.rows + 1]
            truth = follow_up.take(test), Sampling.of(np.arange(len(test)))
            observed = incidence(*truth).risk
            print(f"{task}: observed risk {observed:.1%}")
            for fits in [own_fits, peer_fits][: 1 if arguments.no_peers else 2]:
                found = fits(X.iloc[train], X.iloc[test], follow_up.take(train), options)
                for name, risks, seconds, plain in found:
                    area = accuracy.auc_at_horizon(risks, *truth).value
                    ranking = concordance(risks, truth[0], truth[1].weights).value
                    own = f", predicted/observed {risks.mean() / observed:.2f}"
                    own += f", {seconds / plain:.2f} times plain"
                    line = f"  {name:22} AUC {area:.3f}, C {ranking:.3f}, {seconds:.2f} s"
                    print(line + own * (fits is own_fits), flush=True)


def statistics(_):
    from lifelines import CoxPHFitter, KaplanMeierFitter
    from scipy.sparse import csc_array
    from sksurv import metrics
    from sksurv.nonparametric import cumulative_incidence_competing_risks

    table = read("mgus2").dropna()
    status = np.where(table.pstat == 1, 2, table.death)  # death, with progression competing
    # The libraries differ in how they weigh an event that is tied with a censoring.
    time = table.ptime.to_numpy(float) + 0.25 * (status == 0)
    follow_up, alone = FollowUp(time, status, 120.5), FollowUp(time, np.sign(status), 120.5)
    sampling, ones = Sampling.of(np.arange(len(table))), np.ones(len(table))
    risks, y = table.age.to_numpy() / 100, structured(status > 0, time)
    terms = pd.DataFrame({"old": table.age > 70, "male": table.sex == "M", "hgb": table.hgb}) * 1.0
    ours = {
        m.name: m.estimate for m in accuracy.horizon_metrics(risks, risks > 0.5, alone, sampling)
    }
    times, incidences = cumulative_incidence_competing_risks(status, time)
    frame = terms.assign(time=time, event=follow_up.event, weight=1 + table.id % 3)
    cox = CoxPHFitter().fit(frame.drop(columns="weight"), "time", "event")
    weighted = CoxPHFitter().fit(frame, "time", "event", weights_col="weight")
    survey = Sampling(frame.weight.to_numpy(float), sampling.units, 0 * sampling.units)
    plain, surveyed = (
        np.array([r[:3] for r in hazard_ratios(csc_array(terms), np.r_[1, 1, 0] > 0, follow_up, s)])
        for s in (sampling, survey)
    )
    pairs = {
        "incidence": (incidence(follow_up, sampling).risk, incidences[1][times <= 120.5][-1]),
        "AUC": (ours["auc"], metrics.cumulative_dynamic_auc(y, y, risks, 120.5)[0]),
        "Brier": (ours["brier"], metrics.brier_score(y, y, 1 - risks, 120.5)[1]),
        "concordance": (
            ours["concordance"],
            metrics.concordance_index_censored(alone.event, time, risks)[0],
        ),
        "hazard ratios": (plain, np.exp(np.c_[cox.params_, cox.confidence_intervals_])),
        "weighted hazard ratios": (surveyed[:, 0], weighted.hazard_ratios_),
        "median follow-up": (
            median_follow_up(follow_up, ones),
            KaplanMeierFitter().fit(time, status == 0).median_survival_time_,
        ),
    }
    for name, (own, theirs) in pairs.items():
        print(f"{name:24} {np.max(abs(own - np.asarray(theirs))):.1e}")


def simulation(arguments):
    sys.path.append(str(Path(__file__).parents[1]))
    from tests.follow_up import follow_up_of, simulated, true_risks

    names = ["old", "ill", "drug"]
    for censoring in ("independent", "age", "entry"):
        table = simulated(min(arguments.rows, 30_000), censoring)
        follow_up, groups = follow_up_of(table), table.drop_duplicates(names)
        y = structured(follow_up.status, follow_up.time)
        fits = {name: method(horizon=1).fit(table[names], y) for name, method in METHODS.items()}
        errors = {
            name: abs(fit.predict_proba(groups[names])[:, 1] - true_risks(groups)).max()
            for name, fit in fits.items()
        }
        print(f"Censoring by {censoring} ({follow_up.censored.mean():.0%} of rows)")
        print("  largest error of a risk:", ", ".join(f"{n} {e:.3f}" for n, e in errors.items()))

        everyone = simulated(500_000, seed=1)
        risks, would = true_risks(everyone), everyone.would.to_numpy()
        truths = {"risk": risks.mean(), "auc": auc(risks, would, np.ones(len(would))).value}
        truths |= {"calibration_slope": 1, "calibration_intercept": 0}
        covered = dict.fromkeys(truths, 0)
        for seed in range(arguments.repeats):
            table = simulated(600, censoring, 2 + seed)
            risks = true_risks(table)
            truth = accuracy.with_bands(follow_up_of(table), risks), Sampling.of(np.arange(600))
            for m in [incidence(*truth).level, *accuracy.horizon_metrics(risks, risks > 1, *truth)]:
                if m.name in truths and m.low is not None:
                    covered[m.name] += m.low <= truths[m.name] <= m.high
        shares = (f"{name} {count / arguments.repeats:.1%}" for name, count in covered.items())
        print("  coverage in 600 rows:", ", ".join(shares), flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, statistics, simulation)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*parts])
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--rows", type=int, default=10**9, help="the most rows to learn from")
    parser.add_argument("--task", default="", help="a part of its name, such as GBSG")
    parser.add_argument("--repeats", type=int, default=1000)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in arguments.parts:
        parts[name](arguments)
