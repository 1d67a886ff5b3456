"""report.html: a run as one page that can be sent to a colleague."""

from pathlib import Path

from learner.rules.notation import notation
from ontokit.disclosure.run import gives_predictions
from ontokit.report import audit, words
from ontokit.report.card import group_codes, score_items
from ontokit.report.html import render_page
from ontokit.report.importances import drivers
from ontokit.report.levels import level_trees
from ontokit.report.methods import TRIPOD_LEFT, changed_settings, column_flags, methods_text
from ontokit.report.patient_form import form_data
from ontokit.report.plots import performance_plots
from ontokit.report.tables import main_members, manuscript_tables
from ontokit.statistics.metric import MASKED
from ontokit.statistics.small_cells import SmallCells
from ontokit.study.result import Run

REPORT = "report.html"


def report_html(run: Run) -> str:
    """Return the page of a published run."""
    predictor, extraction, provenance = run.predictor, run.extraction, run.provenance
    model, training, held_out = predictor.model, run.training, run.held_out
    small, has_weights = SmallCells(predictor.min_cell), gives_predictions(run)
    sentences = [
        words.rule_sentence(rule, model, predictor.outcome, own, training.bases[rule.label])
        for rule, own in zip(model.rules, training.rules, strict=True)
    ]
    return render_page(
        REPORT,
        scripts=["levels.js", "scoring.js", "numbers.js", "codes.js", "patient.js"],
        styles=["report.css", "print.css"],
        words=words,
        masked=MASKED,
        masking=words.masking_note(run),
        model=model,
        outcome=predictor.outcome,
        method=words.method_name(run),
        tested_on=words.tested_on(held_out, provenance) if held_out else "",
        has_weights=has_weights,
        weighted=run.table_one.weighted,
        score=score_items(model) if model.scale else None,
        group_codes=group_codes(run.predictor) if model.scale else {},
        quality=f"Q({predictor.settings.w:g})" * words.has_quality(run),
        verdict=f"{words.verdict(held_out, small)} {words.baselines_verdict(held_out)}",
        leaks=run.leaks.values(),
        training=training,
        notations=[notation(rule, model) for rule in model.rules],
        sentences=sentences,
        members=[main_members(run, index) for index in range(len(model.rules))],
        held_out=held_out,
        tables=manuscript_tables(run),
        plots=performance_plots(held_out) if held_out else [],
        tripod=TRIPOD_LEFT,
        levels=level_trees(run, sentences),
        drivers=drivers(model, predictor.outcome) if has_weights else {},
        form=form_data(run, has_weights),
        causes=audit.causes(run.usage),
        has_where="where" in provenance.columns,
        formats=run.mapping.formats(),
        questioned=audit.questioned_values(run.mapping),
        changes=audit.changed_links(extraction, small) if extraction else None,
        stand_ins=bool(extraction and extraction.is_sample),
        methods=methods_text(run),
        facts={
            "Input": Path(provenance.file).name if provenance.file else "a table in memory",
            "SHA-256": provenance.sha256,
            "Columns": column_flags(provenance.columns | provenance.constraints) or "all as found",
            **({"Test": provenance.split} if provenance.split else {}),
            "Seed": provenance.seed,
            "Settings": changed_settings(predictor.settings) or "the defaults",
            **predictor.sources,
            **provenance.versions,
        },
    )
