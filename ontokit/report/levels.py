"""The hierarchy around each concept of each rule, as `static/levels.js` draws it."""

from collections.abc import Sequence

from learner.rules.conditions import concepts_of
from learner.rules.model import Rule
from learner.rules.notation import condition_notation, premise_words
from ontokit.report import words
from ontokit.report.html import Json
from ontokit.study.result import Run
from ontokit.study.training import LevelFigures, LevelTree


def level_trees(run: Run, sentences: Sequence[str]) -> Json:
    """Return each rule's trees. A level is [its place in `names`, its events, its risk, its Q]."""
    model, place = run.predictor.model, dict[str, int]()
    name, has_q = model.schema.hierarchy.name, run.predictor.settings.method == "aq"

    def row(level: LevelFigures) -> list[object]:
        observed, q = level.observed, round(level.q, 3) if has_q and level.q is not None else None
        number = place.setdefault(level.concept, len(place))
        return [number, words.events_text(observed), words.level_text(observed), q]

    def drawn(rule: Rule, tree: LevelTree) -> Json:
        own = tree.own
        tested = (c for c in rule.conditions if c.attribute == tree.attribute)
        condition = next(c for c in tested if own.concept in concepts_of(c))

        def is_shown(level: LevelFigures) -> bool:
            """Hide levels of few or no rows, and the concept's own code if it covers the same."""
            rows = level.observed.rows
            return bool(rows) and (name(level.concept), rows) != (
                name(own.concept),
                own.observed.rows,
            )

        down = [*filter(is_shown, tree.down)]
        better = [each for each in down if has_q and (each.q or 0) > (own.q or 0)]
        lost = f". {name(better[0].concept)} has a higher Q, {_why_not(run)}" if better else ""
        return {
            "condition": condition_notation(condition, model.schema),
            "reason": tree.reason + lost,
            "up": [*map(row, tree.up)],
            "own": row(own),
            "down": [*map(row, down)],
            "carriers": [*map(row, filter(is_shown, tree.carriers))],
        }

    rules = [
        {
            "number": index + 1,
            "words": premise_words(rule, model.schema),
            "sentence": sentences[index],
            "trees": [drawn(rule, tree) for tree in trees],
        }
        for index, (rule, trees) in enumerate(zip(model.rules, run.training.levels, strict=True))
        if trees
    ]
    base = next(iter(run.training.bases.values()))
    headings = ["Events" if base.has_events else "Rows", base.level.title]
    headings.append(f"Q({run.predictor.settings.w:g})" * (has_q and run.predictor.min_cell == 1))
    return {"rules": rules, "names": [name(node) for node in place], "headings": headings}


def _why_not(run: Run) -> str:
    """Say why a rule does not name a narrower concept of higher quality, as in aq/selection.py."""
    settings = run.predictor.settings
    if run.provenance.rules:
        return "but this rule was given, and no search was made"
    if settings.lef:
        return f"but rules were chosen by --lef {settings.lef}, on the rows that the others left"
    if settings.mode == "tf":
        return "but this mode takes the consistent rule that covers most of the events still left"
    return (
        "but Q judges a rule alone. Rules are chosen as a set, for the F1 that they reach "
        "together, and that can favour a wider rule which finds more of the events"
    )
