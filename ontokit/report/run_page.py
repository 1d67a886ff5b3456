"""report.html: a run as one page that can be sent to a colleague."""

import webbrowser
from dataclasses import replace
from pathlib import Path

from learner.data.hierarchy import Hierarchy
from learner.errors import InputError
from ontokit.disclosure.held_out import Details, Summary, held_out_details, held_out_summary
from ontokit.disclosure.small_cells import MASKED, UNMASKED, SmallCells
from ontokit.disclosure.training import Training, training_figures
from ontokit.files import PathLike
from ontokit.report import audit, plots, text
from ontokit.report.html import Json, render_page
from ontokit.report.importances import drivers
from ontokit.report.levels import level_trees
from ontokit.report.methods import changed_settings, column_flags, methods_text, outcome_words
from ontokit.report.patient_form import form_data
from ontokit.study.run import Run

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
    training = training_figures(model, small, extraction.hierarchy if extraction else Hierarchy())
    summary = held_out_summary(run.held_out, small) if run.held_out else None
    details = held_out_details(model, run.held_out, small) if run.held_out else None
    return render_page(
        "report.html",
        scripts=["levels.js", "scoring.js", "numbers.js", "codes.js", "patient.js"],
        styles=["report.css"],
        masked=MASKED,
        masking=f"{small.note()} {text.MASKED_FILES}" if small else "",
        outcome=outcome_words(run),
        method=text.method_name(run),
        log_odds=model.link == "logit",
        w=run.predictor.settings.w,
        verdict=text.verdict(run.held_out, small) if run.held_out else text.NOT_TESTED,
        beats_chance=bool(run.held_out and run.held_out.beats_chance),
        no_rules=text.NO_RULES,
        training=training,
        summary=summary,
        tested=details.rules if details else None,
        curves=_curves(summary, details, training) if summary and details else {},
        levels=level_trees(model, training),
        drivers=drivers(model, training),
        form=form_data(run, training, small),
        causes=audit.causes(run.mapping, small),
        verdicts=run.mapping.formats(),
        questioned=audit.questioned_values(run.mapping, small),
        changes=audit.changed_links(extraction, small) if extraction else None,
        stand_ins=bool(extraction and extraction.is_sample),
        methods=methods_text(run, training, summary, small),
        facts={
            "Input": Path(provenance.file).name if provenance.file else "a table in memory",
            "SHA-256": provenance.sha256,
            "Columns": column_flags(provenance.columns) or "all as found",
            "Seed": provenance.seed,
            "Settings": changed_settings(run.predictor.settings) or "the defaults",
            **run.predictor.sources,
            **provenance.versions,
        },
    )


def _curves(summary: Summary, details: Details, training: Training) -> dict[str, Json]:
    bases = {label: summary.classes[label].base for label in details.curves}
    curves = {label: details.curves[label] for label, b in bases.items() if b and b.p and b.n}
    if not curves:
        return {}
    figures = {
        "roc": plots.roc_plot(curves, summary.classes),
        "precision_recall": plots.precision_recall_plot(curves, summary.classes),
    }
    # The lowest band's predicted risk would be that of the training rows that no rule covers.
    if not training.few_uncovered:
        figures["calibration"] = plots.calibration_plot(details.calibration)
    return figures
