"""The hierarchy around each concept of each rule, as `static/levels.js` draws it."""

from learner.rules.conditions import concepts_of
from learner.rules.model import Level, Model
from learner.rules.notation import condition_notation, premise_words
from ontokit.disclosure.training import Levels, Training
from ontokit.report.html import Json


def level_trees(model: Model, training: Training) -> Json:
    """A level is [place in `names`, p, n, Q], or its place alone if it is masked."""
    place: dict[str, int] = {}
    name = model.schema.hierarchy.name

    def row(level: Level | str) -> list[float]:
        if isinstance(level, str):
            return [place.setdefault(level, len(place))]
        return [*row(level.concept), level.p, level.n, round(level.q, 3)]

    def tree(number: int, levels: Levels) -> Json:
        rule, lift = model.rules[number - 1], levels.lift
        own = (c for c in rule.conditions if c.attribute == lift.attribute)
        condition = next(c for c in own if lift.concept in concepts_of(c))

        def is_news(level: Level) -> bool:
            """A level that covers nothing is none, nor is the concept's own code over again."""
            repeats = (name(level.concept), level.p, level.n) == (
                name(lift.concept),
                rule.p,
                rule.n,
            )
            return level.p + level.n > 0 and not repeats

        return {
            "condition": condition_notation(condition, model.schema),
            "reason": lift.reason,
            "up": [*map(row, lift.up), *map(row, levels.hidden_up)],
            "own": row(Level(lift.concept, rule.p, rule.n, rule.q)),
            "down": [*map(row, filter(is_news, lift.down)), *map(row, levels.hidden_down)],
            "carriers": [*map(row, filter(is_news, lift.carriers))],
        }

    rules = [
        {
            "number": number,
            "words": premise_words(model.rules[number - 1], model.schema),
            "sentence": training.findings[number - 1].sentence,
            "trees": [tree(number, levels) for levels in found],
        }
        for number, found in training.levels.items()
    ]
    return {"rules": rules, "names": [name(node) for node in place]}
