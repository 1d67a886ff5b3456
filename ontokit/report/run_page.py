"""report.html: a run as one page that can be sent to a colleague."""

import webbrowser
from dataclasses import replace
from pathlib import Path

from learner.errors import InputError
from ontokit.disclosure.held_out import HeldOut
from ontokit.disclosure.run import shown_run
from ontokit.disclosure.small_cells import MASKED, UNMASKED, SmallCells
from ontokit.disclosure.training import Training
from ontokit.files import PathLike
from ontokit.report import audit, plots, words
from ontokit.report.card import score_items
from ontokit.report.html import Json, render_page
from ontokit.report.importances import drivers
from ontokit.report.levels import level_trees
from ontokit.report.methods import TRIPOD_LEFT, changed_settings, column_flags, methods_text
from ontokit.report.patient_form import form_data
from ontokit.report.tables import main_members, manuscript_tables
from ontokit.study.result import Run

REPORT = "report.html"
_PAGES = (REPORT, "comparison.html")


def explore(folder: PathLike, *, browser: bool = True) -> Path:
    """Open the page that `learn` or `compare` wrote.

    Parameters
    ----------
    folder : path
        The folder of a run or a comparison.
    browser : bool
        Whether to open the page, or only find it.

    Returns
    -------
    Path
        The page, which is one file that can be sent as it is.

    Examples
    --------
    >>> stays = pd.DataFrame({"age": range(100), "died": ["no"] * 70 + ["yes"] * 30})
    >>> run = ontokit.learn(stays, "died=yes", output="run")
    >>> ontokit.explore("run", browser=False).name
    'report.html'
    """
    given = Path(folder)
    pages = [given] if given.suffix == ".html" and given.is_file() else [given / p for p in _PAGES]
    page = next((path.resolve() for path in pages if path.is_file()), None)
    if page is None:
        raise InputError(f"There is no {REPORT} in {folder}. Give the folder that learn wrote.")
    if browser:
        webbrowser.open(page.as_uri())
    return page


def report_html(run: Run, small: SmallCells = UNMASKED) -> str:
    model, extraction, provenance = run.predictor.model, run.extraction, run.provenance
    listed = tuple(replace(rule, exception_rows=()) for rule in model.rules)  # they name rows
    model = replace(model, rules=listed)
    shown = shown_run(replace(run, predictor=replace(run.predictor, model=model)), small)
    training, held_out = shown.training, shown.held_out
    return render_page(
        "report.html",
        scripts=["levels.js", "scoring.js", "numbers.js", "codes.js", "patient.js"],
        styles=["report.css", "print.css"],
        words=words,
        masked=MASKED,
        masking=f"{small.note()} {words.MASKED_FILES}" if small else "",
        outcome=words.outcome_name(run),
        method=words.method_name(run),
        validation=words.validation_name(provenance),
        log_odds=model.link == "logit",
        has_parts=bool(model.parts),
        has_unique=any(rule.u for rule in model.rules),
        score=score_items(model) if model.scale else None,
        w=run.predictor.settings.w,
        verdict=words.verdict(run.held_out, small) if run.held_out else words.NOT_TESTED,
        beats_chance=bool(run.held_out and run.held_out.beats_chance),
        intervals=words.INTERVALS[run.held_out.intervals] if run.held_out else "",
        leaks=run.leaks.values(),
        training=training,
        members={f.number: main_members(model, training, f) for f in training.findings},
        held_out=held_out,
        tables=manuscript_tables(run, shown),
        curves=_curves(held_out, training) if held_out else {},
        tripod=TRIPOD_LEFT,
        levels=level_trees(model, training),
        drivers=drivers(model, training),
        form=form_data(run, training, small),
        causes=audit.causes(run.mapping, small),
        verdicts=run.mapping.formats(),
        questioned=audit.questioned_values(run.mapping, small),
        changes=audit.changed_links(extraction, small) if extraction else None,
        stand_ins=bool(extraction and extraction.is_sample),
        methods=methods_text(run, shown, small),
        facts={
            "Input": Path(provenance.file).name if provenance.file else "a table in memory",
            "SHA-256": provenance.sha256,
            "Columns": column_flags(provenance.columns) or "all as found",
            **({"Test": provenance.split} if provenance.split else {}),
            "Seed": provenance.seed,
            "Settings": changed_settings(run.predictor.settings) or "the defaults",
            **run.predictor.sources,
            **provenance.versions,
        },
    )


def _curves(held_out: HeldOut, training: Training) -> dict[str, Json]:
    figures = {}
    if held_out.curves:
        figures["roc"] = plots.roc_plot(held_out.curves, held_out.classes)
        figures["precision_recall"] = plots.precision_recall_plot(held_out.curves, held_out.classes)
    # The lowest bin's predicted risk would be that of the training rows that no rule covers.
    if not training.few_uncovered:
        if calibration := {
            label: bins for label, bins in held_out.calibration.items() if len(bins) > 1
        }:
            figures["calibration"] = plots.calibration_plot(calibration)
        if decisions := {
            label: points
            for label, points in held_out.decision_curves.items()
            if len({(each.p, each.n) for each in points}) > 2
        }:
            figures["decision"] = plots.decision_plot(decisions)
    return figures
