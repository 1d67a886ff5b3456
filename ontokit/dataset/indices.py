"""The published comorbidity indices, on the code lists of Quan et al. 2005."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from learner.data.examples import Examples, Sets, row_sums
from learner.data.factorize import factorize, random_keys
from learner.rules.syntax import quoted
from ontokit.dataset.matrix import Patterns
from ontokit.mirror.groupers import Grouper, grouper

SECONDARY = "secondary "  # before the name of a set, in a rule: all but its first-listed code
_DIAGNOSES = ("icd9cm:", "icd10cm:")


@dataclass(frozen=True)
class PublishedIndex:
    paper: str
    source: str
    """The bundled grouper that defines its groups."""
    weights: Mapping[str, int]
    """The points of each group that has any."""
    severe: Mapping[str, str]
    """For each mild group, the severe one that replaces it."""
    counts_principal: bool = True

    @property
    def titles(self) -> list[str]:
        """The name of each column of `groups`."""
        lists = grouper(self.source)
        return list(map(lists.tree.name, lists.codes.values()))

    def groups(self, examples: Examples) -> Patterns:
        """Return a boolean matrix of rows by groups."""
        if self.source not in examples.derived:
            examples.derived[self.source] = self._groups(examples)
        groups: Patterns = examples.derived[self.source]
        return groups

    def _groups(self, examples: Examples) -> Patterns:
        lists = grouper(self.source)
        codes = list(lists.codes)
        terms: list[list[tuple[Sets, csr_array]]] = []  # each set's counts are a sum of these
        for name in diagnosis_sets(examples):
            terms.append([(sets := examples.sets(name), _members(sets, lists))])
            if not self.counts_principal and (first := _first_listed(examples, name)):
                terms[-1].append((sets := examples.sets(first), -_members(sets, lists)))
        # Rows with the same counts in each group have the same random sum, and are grouped once.
        keys = np.zeros(examples.size, np.int64)
        for seed, own in enumerate(terms):
            for sets, members in own:
                keys += row_sums(sets.present, members @ random_keys(len(codes), seed))
        patterns = factorize(keys)
        rows = patterns.representatives()
        found = csr_array((len(rows), len(codes)), dtype=bool)
        for own in terms:
            found += sum(sets.present[rows].astype(bool) @ members for sets, members in own) > 0
        replaces = [[self.severe.get(mild) == code for mild in codes] for code in codes]
        return Patterns(found > found @ csr_array(np.array(replaces)), patterns.places)

    def points(self, examples: Examples) -> Patterns:
        """Return one column: each row's total."""
        weights = [[self.weights.get(code, 0)] for code in grouper(self.source).codes]
        matrix, places = self.groups(examples)
        return Patterns(csr_array(matrix @ np.array(weights, np.float64)), places)

    def rules(self, examples: Examples) -> Iterator[str]:
        """Yield the lines of a rules file whose points add up to the same totals."""
        names = [
            quoted(SECONDARY * self._skips_first(examples, name) + name, "column")
            for name in diagnosis_sets(examples)
        ]
        system = self.source.lower()
        for group, points in self.weights.items():
            severe = [self.severe[group]] if group in self.severe else []
            for place, name in enumerate(names):
                # A group counts once, in the first set that has it.
                absent = [(each, group) for each in names[:place]]
                absent += [(each, other) for each in names for other in severe]
                unless = "".join(f" & [{each} has no {system}:{code}]" for each, code in absent)
                yield f"{points:+d} [{name} has {system}:{group}]{unless}"

    def _skips_first(self, examples: Examples, name: str) -> bool:
        return not self.counts_principal and bool(_first_listed(examples, name))


_CHARLSON_SEVERE = {"mld": "msld", "diab": "diabwc", "canc": "metacanc"}
# fmt: off
INDICES = {
    "charlson": PublishedIndex(
        "Charlson et al. (1987)", "CHARLSON",
        {
            "ami": 1, "chf": 1, "pvd": 1, "cevd": 1, "dementia": 1, "copd": 1, "rheumd": 1,
            "pud": 1, "mld": 1, "diab": 1, "diabwc": 2, "hp": 2, "rend": 2, "canc": 2, "msld": 3,
            "metacanc": 6, "aids": 6,
        },
        _CHARLSON_SEVERE,
    ),
    "charlson-quan": PublishedIndex(
        "Quan et al. (2011)", "CHARLSON",
        {
            "chf": 2, "dementia": 2, "copd": 1, "rheumd": 1, "mld": 2, "diabwc": 1, "hp": 2,
            "rend": 1, "canc": 2, "msld": 4, "metacanc": 6, "aids": 4,
        },
        _CHARLSON_SEVERE,
    ),
    "elixhauser-vw": PublishedIndex(
        "van Walraven et al. (2009)", "ELIXHAUSER",
        {
            "chf": 7, "carit": 5, "valv": -1, "pcd": 4, "pvd": 2, "para": 7, "ond": 6, "cpd": 3,
            "rf": 5, "ld": 11, "lymph": 9, "metacanc": 12, "solidtum": 4, "coag": 3, "obes": -4,
            "wloss": 6, "fed": 5, "blane": -2, "dane": -2, "drug": -7, "depre": -3,
        },
        {"hypunc": "hypc", "diabunc": "diabc", "solidtum": "metacanc"},
        counts_principal=False,
    ),
}
# fmt: on


def description(indices: Sequence[PublishedIndex], examples: Examples) -> tuple[str, ...]:
    """Return the sentences that say in a paper's methods how these indices were worked out."""
    names = diagnosis_sets(examples)
    firsts = [first for name in names if (first := _first_listed(examples, name))]
    how = (
        f"Comorbidities were found in {_and(names)} by the code lists of Quan et al. (2005), with "
        "a severe form of a condition replacing the mild one, and given the points of "
        f"{_and([index.paper for index in indices])}."
    )
    principal = (
        f"As in AHRQ's software, Elixhauser's leave out the principal diagnosis ({_and(firsts)})."
        if firsts
        else "No diagnosis was marked as the principal one, so Elixhauser's count them all."
    )
    return (how,) if all(index.counts_principal for index in indices) else (how, principal)


def diagnosis_sets(examples: Examples) -> list[str]:
    """Return the sets of ICD diagnoses. Without one, no index can be worked out."""
    names = [each.name for each in examples.schema.attributes if each.is_countable]
    return [
        name
        for name in names
        if not (name.startswith(SECONDARY) and name.removeprefix(SECONDARY) in names)
        and any(node.startswith(_DIAGNOSES) for node in examples.sets(name).nodes)
    ]


def _first_listed(examples: Examples, name: str) -> str | None:
    return next((each.name for each in examples.schema.attributes if each.first_of == name), None)


def _members(sets: Sets, lists: Grouper) -> csr_array:
    """Return nodes by groups: 1 where the node is in the group."""
    place = {group: column for column, group in enumerate(lists.codes.values())}
    held = np.zeros((len(sets.nodes), len(place)), np.int32)
    for row, node in enumerate(sets.nodes):
        for group in place.keys() & lists.membership(node).groups:
            held[row, place[group]] = 1
    return csr_array(held)


def _and(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
