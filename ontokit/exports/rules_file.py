"""A model's rules as a file that `--rules` reads. It holds no count, since it will be edited."""

from learner.rules.notation import consequent_notation, premise_notation
from ontokit.mirror import system_named
from ontokit.mirror.groupers import BUNDLED_CCS, RELEASES
from ontokit.mirror.systems import grouper_of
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
    if sources := _sources(predictor):
        notes.append(f"sources: {', '.join(sources)}")
    lines = [f"# {' '.join(note.split())}" for note in notes]
    for rule in model.rules:
        head = f"{heads[rule.label]} <= " if len(heads) > 1 else ""
        lines += [] if rule.points is None else [f"# points: {rule.points:+d}"]
        lines.append(head + premise_notation(rule, model.schema))
    return "\n".join(lines) + "\n"


def _sources(predictor: Predictor) -> list[str]:
    """Return the sources that the rules need, beside those that any data's codes bring."""
    groupers = set(filter(None, map(grouper_of, predictor.model.concepts())))
    if "CCS" in groupers and BUNDLED_CCS in predictor.sources:
        groupers = groupers - {"CCS"} | {BUNDLED_CCS}
    readers = [codes.reader for codes in predictor.encoder.codes.values()]
    own = {system_named(system).source for reader in readers for system in reader.codebooks}
    others = predictor.sources.keys() - own - RELEASES.keys() - {"CCSR", "ICD9CM", "ICD10CM"}
    is_coded = all(reader.codebooks for reader in readers)  # bare CUIs follow every source
    return sorted(groupers | (others if readers and is_coded else set()))
