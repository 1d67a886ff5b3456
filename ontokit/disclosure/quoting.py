"""Replace text that few patients have by numbered labels, with or without --min-cell."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from learner.data.hierarchy import Hierarchy
from learner.data.schema import Target
from learner.rules.conditions import Among, Condition, Has, HasAny
from learner.rules.model import Model, Rule
from ontokit.dataset.concepts import Concept
from ontokit.dataset.table_encoder import Codes
from ontokit.mapping import Entry, normalise
from ontokit.outcomes.kind import Figures
from ontokit.predictor.predictor import Predictor
from ontokit.predictor.where import Where
from ontokit.statistics.small_cells import SmallCells
from ontokit.study.evaluation import Evaluation
from ontokit.study.provenance import Provenance
from ontokit.study.rarity import Rare
from ontokit.study.result import Run
from ontokit.study.rows import CONDITION_GROUPS, UNKNOWN_GROUP
from ontokit.study.training import LevelFigures, LevelTree

RARE = "(rare value)"
_T = TypeVar("_T")


def without_rare_text(run: Run, small: SmallCells) -> Run:
    """Return the run without any text that few patients have. Its counts are not yet masked."""
    rare, training, flow, table = run.rare, run.training, run.flow, run.table_one
    untyped, classes = (
        _untyping(run.provenance, small),
        class_names(run.predictor.model.target, rare),
    )
    entries = common_entries(run, small)
    predictor = _predictor(run.predictor, rare, entries, small)
    if where := predictor.where:
        predictor = replace(predictor, where=_where(where, untyped))
    if held_out := run.held_out:
        held_out = without_rare_groups(held_out, run.predictor.model.target, rare, small)
        subgroups = {untyped(title): each for title, each in held_out.subgroups.items()}
        held_out = replace(held_out, subgroups=subgroups)
    steps, test = (
        tuple(replace(each, label=untyped(each.label)) for each in part)
        for part in (flow.steps, flow.test)
    )
    levels = tuple(_levels(trees, rare.nodes) for trees in training.levels)
    return replace(
        run,
        predictor=predictor,
        mapping=replace(run.mapping, entries=entries),
        provenance=without_typed_values(run.provenance, small),
        training=replace(training, bases=_retitled(training.bases, classes), levels=levels),
        held_out=held_out,
        flow=replace(flow, steps=steps, test=test),
        table_one=replace(table, groups=_retitled(table.groups, classes)),
    )


def common_entries(run: Run, small: SmallCells) -> tuple[Entry, ...]:
    """Return the values of a run's mapping that enough patients have."""
    patients = run.usage.patients
    return tuple(e for e in run.mapping.entries if patients.get(e.key, 0) >= small.fewest_quoted)


def without_typed_values(provenance: Provenance, small: SmallCells) -> Provenance:
    """Return a provenance whose --where and --by name no rare value, such as a patient's id."""
    untyped, columns = _untyping(provenance, small), dict(provenance.columns)
    if "where" in columns:
        columns["where"] = untyped(columns["where"])
    if "by" in columns:
        columns["by"] = [*map(untyped, columns["by"])]
    return replace(provenance, columns=columns, typed={})


def without_rare_groups(
    evaluation: Evaluation, target: Target, rare: Rare, small: SmallCells
) -> Evaluation:
    """Replace the names of rare classes and rare subgroups by numbered labels."""
    classes = class_names(target, rare)
    known = {*rare.common_groups, *CONDITION_GROUPS, UNKNOWN_GROUP}

    def relabelled(groups: Mapping[str, Figures], names: Mapping[str, str]) -> dict[str, Figures]:
        return {
            names.get(key, key): replace(each, label=classes.get(each.label, each.label))
            for key, each in groups.items()
        }

    subgroups = {}
    for title, groups in _retitled(evaluation.subgroups, classes).items():
        sizes = {value: each.base.rows for value, each in groups.items() if value not in known}
        few = (value for value, n in sizes.items() if not n or n.patients < small.fewest_quoted)
        subgroups[title] = relabelled(groups, _numbered(few))
    return replace(
        evaluation,
        classes=relabelled(evaluation.classes, classes),
        predicted=_retitled(evaluation.predicted, classes),
        subgroups=subgroups,
    )


def class_names(target: Target, rare: Rare) -> dict[str, str]:
    """Return the numbered label that replaces each rare class's name."""
    return _numbered(each for each in target.classes if each in rare.classes)


def without_rare_values(model: Model, rare: Rare) -> Model:
    """Replace rare categories, concepts and classes by numbered labels; drop `exception_rows`."""
    schema, classes = model.schema, class_names(model.target, rare)
    concepts = _numbered(sorted(model.concepts() & rare.nodes))
    values = {
        each.name: _numbered(v for v in each.domain if v in rare.values.get(each.name, ()))
        for each in schema.attributes
    }

    def condition(own: Condition) -> Condition:
        match own:
            case Among():
                return replace(own, values=_renamed(own.values, values[own.attribute]))
            case Has():
                return replace(own, concept=concepts.get(own.concept, own.concept))
            case HasAny():
                return replace(own, concepts=_renamed(own.concepts, concepts))
        return own

    def rule(own: Rule) -> Rule:
        return replace(
            own,
            label=classes.get(own.label, own.label),
            conditions=tuple(map(condition, own.conditions)),
            exception=tuple(map(condition, own.exception)),
            exception_rows=(),
        )

    attributes = (replace(a, domain=_renamed(a.domain, values[a.name])) for a in schema.attributes)
    parents = {
        node: own for node, own in schema.hierarchy.parents.items() if node not in rare.nodes
    }
    return replace(
        model,
        schema=replace(
            schema,
            attributes=tuple(attributes),
            hierarchy=Hierarchy(parents, schema.hierarchy.names),
        ),
        target=_target(model.target, classes),
        baselines=_retitled(model.baselines, classes),
        rules=tuple(map(rule, model.rules)),
        parts=tuple(map(rule, model.parts)),
    )


def _predictor(
    predictor: Predictor, rare: Rare, common: Collection[Entry], small: SmallCells
) -> Predictor:
    model = without_rare_values(predictor.model, rare)
    concepts = {name: Concept(name) for name in model.concepts()} | {
        node: replace(each, members={n: t for n, t in each.members.items() if n not in rare.nodes})
        for node, each in predictor.concepts.items()
    }
    titles = {title for each in concepts.values() for title in each.members.values()}
    codes = {
        name: _with_common_spellings(each, common, titles, small)
        for name, each in predictor.encoder.codes.items()
    }
    return replace(
        predictor,
        model=model,
        concepts=concepts,
        encoder=replace(predictor.encoder, codes=codes),
        outcome=replace(predictor.outcome, target=model.target),
    )


def _with_common_spellings(
    codes: Codes, common: Collection[Entry], titles: Collection[str], small: SmallCells
) -> Codes:
    """Forget what was settled for rare spellings. With no --min-cell, a vocabulary's own stay."""
    reader = codes.reader
    if codes.group.shape == "ticks":  # they are the names of columns
        return codes
    kept = {(e.system, normalise(e.system, e.value)) for e in common if e.group == reader.group}
    if "text" in reader.settled:
        kept |= {("text", normalise("text", title)) for title in titles if not small}

    def is_kept(system: str, spelling: str) -> bool:
        book = None if small else reader.codebooks.get(system)
        is_code = book and book.system.listed and book.choice(spelling)
        return (system, spelling) in kept or bool(is_code)

    settled = {
        system: {spelling: nodes for spelling, nodes in found.items() if is_kept(system, spelling)}
        for system, found in reader.settled.items()
    }
    return Codes(codes.group, replace(reader, settled=settled))


def _where(where: Where, untyped: Callable[[str], str]) -> Where:
    def values(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(RARE if untyped(text) == RARE else text for text in texts))

    def part(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
        return tuple(
            replace(c, values=values(c.values)) if isinstance(c, Among) else c for c in conditions
        )

    return Where(
        untyped(where.text),
        tuple(tuple(map(part, parts)) for parts in where.conditions),
        tuple(replace(each, domain=values(each.domain)) for each in where.attributes),
    )


def _levels(trees: Iterable[LevelTree], rare: Collection[str]) -> tuple[LevelTree, ...]:
    def common(levels: Iterable[LevelFigures]) -> tuple[LevelFigures, ...]:
        return tuple(each for each in levels if each.concept not in rare)

    return tuple(
        replace(tree, down=common(tree.down), carriers=common(tree.carriers))
        for tree in trees
        if tree.own.concept not in rare
    )


def _target(target: Target, names: Mapping[str, str]) -> Target:
    consequents = (
        replace(c, label=names[c.label], terms=((c.terms[0][0], names[c.label]),))
        if c.label in names
        else c
        for c in target.consequents
    )
    return Target(_renamed(target.classes, names), tuple(consequents))


def _untyping(provenance: Provenance, small: SmallCells) -> Callable[[str], str]:
    """Return what takes the rare values that the user typed out of a condition."""
    rare = [text for text, count in provenance.typed.items() if count < small.fewest_quoted]
    pattern = "|".join(map(re.escape, sorted(rare, key=len, reverse=True)))
    return lambda text: re.sub(rf"(?i)(?<!\w)(?:{pattern})(?!\w)", RARE, text) if rare else text


def _numbered(texts: Iterable[str]) -> dict[str, str]:
    return {text: f"(rare value {number})" for number, text in enumerate(texts, start=1)}


def _renamed(texts: Iterable[str], names: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(names.get(text, text) for text in texts)


def _retitled(titled: Mapping[str, _T], classes: Mapping[str, str]) -> dict[str, _T]:
    """Rename the class that ends a title, as in "home", "sex, for home" or "outcome: home"."""

    def title(text: str) -> str:
        for label, name in classes.items():
            if text == label or text.endswith((f", for {label}", f": {label}")):
                return text.removesuffix(label) + name
        return text

    return {title(text): each for text, each in titled.items()}
