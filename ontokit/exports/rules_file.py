"""A model's rules as a file that `--rules` reads. It holds no count, since it will be edited."""

from learner.rules.notation import consequent_notation, premise_notation
from ontokit.predictor.predictor import Predictor


def rules_file(predictor: Predictor, heading: str) -> str:
    model = predictor.model
    heads = {each.label: consequent_notation(each) for each in model.target.consequents}
    notes = [
        heading,
        f"Rules for {' or '.join(heads.values())}. To count and weigh them on your data:",
        f"ontokit learn DATA --target ... --method {model.method} --rules THIS_FILE",
    ]
    if model.scale is not None:
        notes.append("That fits the points anew. To fix them, start each line with them: +2 [...]")
    lines = [f"# {' '.join(note.split())}" for note in notes]
    for rule in model.rules:
        head = f"{heads[rule.label]} <= " if len(heads) > 1 else ""
        lines += [] if rule.points is None else [f"# points: {rule.points:+d}"]
        lines.append(head + premise_notation(rule, model.schema))
    return "\n".join(lines) + "\n"
