"""Check what a curator chose, or typed, against the mirror."""

from collections.abc import Iterable
from functools import cache

from ontokit.mapping.codes import concepts_of, loaded_codes
from ontokit.mapping.entries import MappedConcept
from ontokit.mapping.systems import ICD, Code, CodeFormat, code_system, normalise
from ontokit.mirror import Mirror, preferred_names
from ontokit.mirror.codes import atoms_of_concepts


class Choices:
    """Looks up the codes and concepts of many targets in the mirror, with a few queries."""

    def __init__(self, mirror: Mirror, system: str, targets: Iterable[MappedConcept]) -> None:
        self._systems = list(dict.fromkeys([system, *ICD]))
        dotted = CodeFormat("dotted")
        self._system = cache(lambda name: code_system(name, loaded_codes(mirror, name), dotted))
        self._meant = {target: self._codes_meant(target) for target in set(targets)}
        wanted = [padded for found in self._meant.values() for padded in _with_zeros(found)]
        self._concepts = concepts_of(mirror, wanted).targets
        cuis = {cui for target in self._meant for cui in (target.cui, target.cui.upper())}
        self._names = preferred_names(mirror, cuis)
        self._coded: dict[str, dict[str, MappedConcept]] = {}
        for code, cui, name, _ in atoms_of_concepts(mirror, system, self._names):
            self._coded.setdefault(cui, {}).setdefault(code, MappedConcept(system, code, cui, name))

    def _codes_meant(self, target: MappedConcept) -> list[Code]:
        for system in [target.system] if target.system else self._systems if target.code else []:
            if found := self._system(system).matches(normalise(system, target.code)):
                return [(system, code) for code in found]
        return []

    def by_both(self, target: MappedConcept) -> MappedConcept | None:
        """Return the match on both code and CUI. The code may have lost its trailing zeros."""
        found = (
            t for code in _with_zeros(self._meant[target]) for t in self._concepts.get(code, ())
        )
        return next((t for t in found if t.cui.upper() == target.cui.upper()), None)

    def by_code(self, target: MappedConcept) -> MappedConcept | None:
        """Return the one code that is meant, with its concept if it has just one."""
        if len(self._meant[target]) != 1 or self._meant[target][0] not in self._concepts:
            return None
        first, *others = self._concepts[self._meant[target][0]]
        return first._replace(cui="") if others else first

    def by_concept(self, target: MappedConcept) -> MappedConcept | None:
        """Return the concept with the target's CUI, without a code."""
        cui = target.cui if target.cui in self._names else target.cui.upper()
        return MappedConcept("", "", cui, self._names[cui]) if cui in self._names else None

    def with_code(self, concept: MappedConcept, offered: Iterable[MappedConcept]) -> MappedConcept:
        """Give a concept the code that it was offered with, or else its only code."""
        codes = list(self._coded.get(concept.cui, {}).values())
        only = codes[0] if len(codes) == 1 else concept
        return next((target for target in offered if target.cui == concept.cui), only)

    def current(self, target: MappedConcept) -> MappedConcept | None:
        """Return the target as this mirror has it. If code and CUI disagree, use the code."""
        if target.code:
            return self.by_both(target) or self.by_code(target)
        return self.by_concept(target)


def _with_zeros(codes: list[Code]) -> list[Code]:
    return [
        (system, code + zeros)
        for system, code in codes
        for zeros in (("", "0") if "." in code else ("", ".0", ".00"))
    ]


def typed_codes(mirror: Mirror, system: str, text: str) -> list[MappedConcept]:
    """Return the codes that a curator may mean by `text`, those of the value's own system first."""
    codes = [
        (name, code)
        for name in dict.fromkeys([system, *ICD])
        if name == system or code_system(name).shape.match(normalise(name, text))
        for code in code_system(name, loaded_codes(mirror, name)).matches(normalise(name, text))
    ]
    concepts = concepts_of(mirror, codes).targets
    return [target for code in codes for target in concepts.get(code, ())]
