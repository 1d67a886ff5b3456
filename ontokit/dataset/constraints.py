"""Read the items of --raises, --lowers and --ban against a dataset."""

import logging
from collections.abc import Iterator

from learner.constraints import Constraints, Item
from learner.errors import InputError
from learner.progress import quiet
from learner.rules.parser import fold
from ontokit.dataset.build import Dataset
from ontokit.dataset.concept_names import ConceptNames
from ontokit.dataset.spec import DataSpec, Texts, listed
from ontokit.options import Knowledge


def constraints_of(knowledge: Knowledge, dataset: Dataset, spec: DataSpec) -> Constraints:
    """Read each item: a column, COLUMN=VALUE, or a code, range or concept in any set of codes."""
    names = ConceptNames(dataset, spec)

    def items(flag: str, given: Texts) -> tuple[Item, ...]:
        texts = (text.strip() for each in listed(given) for text in each.split(","))
        try:
            return tuple(item for text in texts if text for item in _items(text, names))
        except InputError as error:
            raise InputError(f"In {flag}: {error}") from error

    return Constraints(
        items("--raises", knowledge.raises),
        items("--lowers", knowledge.lowers),
        items("--ban", knowledge.ban),
    )


def _items(text: str, names: ConceptNames) -> Iterator[Item]:
    attributes = names.dataset.examples.schema.attributes
    column, _, value = (part.strip() for part in text.partition("="))
    named = next((each for each in attributes if fold(each.name) == fold(column)), None)
    if named and not value:
        yield named.name, ""
    elif named and not named.holds_concepts:
        spelled = {fold(each): each for each in named.domain if named.kind == "nominal"}
        if fold(value) not in spelled:
            raise InputError(f"{named.name} has no category {value!r}. Name one, or the column.")
        yield named.name, spelled[fold(value)]
    elif named:
        yield from ((named.name, concept) for concept in names.concepts(named, value))
    else:
        yield from _in_any_codes(text, names)


def _in_any_codes(text: str, names: ConceptNames) -> list[Item]:
    found, faults = [], [InputError(f"{text} is no predictor, and the data has no codes.")]
    for each in names.dataset.examples.schema.attributes:
        if each.holds_concepts and not each.first_of:
            try:
                with quiet(logging.ERROR):  # it need be in one set of codes only
                    found += [(each.name, concept) for concept in names.concepts(each, text)]
            except InputError as error:
                faults.append(error)
    if not found:
        raise faults[-1]
    return found
