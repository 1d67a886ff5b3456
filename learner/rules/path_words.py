"""Put a path through a graph into words, with the graph's labels."""

import re
from collections.abc import Mapping

from learner.data.schema import CLASS, GraphPath, PathStep

_PREPOSITIONS = ("about", "at", "by", "for", "from", "in", "of", "on", "to", "with")
_VERB = re.compile(r"is|was|has|had|[a-z]+[^isu]s")  # takes, but not diagnosis, class or status


def reaching_words(path: GraphPath, names: Mapping[str, str], absent: bool) -> str:
    """Return a clause such as "the patient takes something that contains a beta blocker".

    `names` has the name of each concept, one of which lies at the path's end.
    """
    end = " or ".join(
        _indefinite(name) if concept.startswith(CLASS) else name for concept, name in names.items()
    )
    if not path.steps:
        return f"the {path.noun} is {'not ' * absent}{end}"
    first, *rest = path.steps
    last, noun = path.steps[-1], _verb_and_noun(path.steps[-1])[1]
    bare = f"has {noun} {' or '.join(names.values())}"  # has shape round
    clause = bare if noun and not last.backward else _linked(last, end)
    if not rest and not absent:
        return f"the {path.noun} {clause}"
    clause = clause if rest else f"is {end}"
    for step in reversed(rest[:-1]):
        clause = _linked(step, f"that {clause}", "some")
    return f"the {path.noun} {_linked(first, f'that {clause}', 'no' if absent else 'some')}"


def measure_words(path: GraphPath) -> str:
    """Return a phrase such as "the greatest albumin of the test of the patient"."""
    if not path.steps:
        return f"the class of the {path.noun}"
    phrase = f"the {path.noun}"
    for step in path.steps:
        verb, noun = _verb_and_noun(step)
        if step.backward:
            phrase = f"what has {phrase} as {noun}" if noun else f"what {verb} {phrase}"
        else:
            phrase = f"the {noun} of {phrase}" if noun else f"what {phrase} {verb}"
    if path.measure in ("count", "values"):
        return f"the count of {phrase}"
    if path.measure in ("ends", "codes", "value"):
        return phrase
    return f"the {path.measure} {phrase[4:] if phrase.startswith('the ') else f'of {phrase}'}"


def _linked(step: PathStep, other: str, quantifier: str = "") -> str:
    """Return what a node does to `other`, which after "some" or "no" is a relative clause."""
    verb, noun = _verb_and_noun(step)
    if noun and not step.backward:
        return f"has {f'no {noun}' if quantifier == 'no' else _indefinite(noun)} {other}"
    other = f"{quantifier}thing {other}" if quantifier else other
    if not step.backward:
        return f"{verb} {other}"
    return f"is the {noun} of {other}" if noun else f"is linked by '{verb}' from {other}"


def _verb_and_noun(step: PathStep) -> tuple[str, str]:
    """Return a label as a verb ("takes", "is part of") or else as a noun ("age", "has age")."""
    first, *rest = words = step.label.split()
    if words[-1] in _PREPOSITIONS:
        return step.label if _VERB.fullmatch(first) else f"is {step.label}", ""
    if first == "has" and rest:
        return "", " ".join(rest)
    return (step.label, "") if _VERB.fullmatch(first) else ("", step.label)


def _indefinite(noun: str) -> str:
    return f"{'an' if noun[0].lower() in 'aeiou' else 'a'} {noun}"
