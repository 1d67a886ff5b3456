"""The hierarchy around each concept of each rule, as `static/levels.js` draws it."""

from learner.conditions import Has
from learner.model import Level, Model
from learner.wording import condition_notation, premise_words
from ontokit.report.page import Json
from ontokit.report.training import Levels, Training


def level_trees(model: Model, training: Training) -> Json:
    """A level is [place in `names`, p, n, Q], or its place alone if it is masked."""
    place: dict[str, int] = {}

    def row(level: Level | str) -> list[float]:
        if isinstance(level, str):
            return [place.setdefault(level, len(place))]
        return [*row(level.concept), level.p, level.n, round(level.q, 3)]

    def tree(number: int, levels: Levels) -> Json:
        rule, lift = model.rules[number - 1], levels.lift
        own = (c for c in rule.conditions if isinstance(c, Has) and c.attribute == lift.attribute)
        condition = next(c for c in own if c.concept == lift.concept)
        # Where all that was recorded is the concept's own code, that code would only repeat it.
        itself = model.schema.hierarchy.name(lift.concept), rule.p, rule.n
        down, carriers = (
            [row(e) for e in found if (model.schema.hierarchy.name(e.concept), e.p, e.n) != itself]
            for found in (lift.down, lift.carriers)
        )
        return {
            "condition": condition_notation(condition, model.schema),
            "reason": lift.reason,
            "up": [*map(row, lift.up), *map(row, levels.hidden_up)],
            "own": row(Level(lift.concept, rule.p, rule.n, rule.q)),
            "down": [*down, *map(row, levels.hidden_down)],
            "carriers": carriers,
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
    return {"rules": rules, "names": [model.schema.hierarchy.name(node) for node in place]}
