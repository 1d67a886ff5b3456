"""A class for each code system. A new one is a subclass of `CodeSystem`, listed here."""

from functools import lru_cache

from ontokit.mapping.systems.base import NO_FORMAT, Code, CodeFormat, CodeSystem
from ontokit.mapping.systems.icd import ICD, Icd10
from ontokit.mapping.systems.icd9 import Icd9, Icd9Procedures
from ontokit.mapping.systems.icd10pcs import Icd10Pcs
from ontokit.mapping.systems.ndc import Ndc
from ontokit.mapping.systems.unlisted import Exact, OmopIds, Plain, Prefix

__all__ = ["ICD", "Code", "CodeFormat", "CodeSystem", "code_system", "normalise"]

_CLASSES = {
    "icd9cm": Icd9,
    "icd9proc": Icd9Procedures,
    "icd10cm": Icd10,
    "icd10pcs": Icd10Pcs,
    "ndc": Ndc,
    "exact": Exact,
    "omop": OmopIds,
    "prefix": Prefix,
    "plain": Plain,
}


def code_system(
    name: str, codes: frozenset[str] = frozenset(), format: CodeFormat = NO_FORMAT
) -> CodeSystem:
    return _CLASSES.get(name, CodeSystem)(name, codes, format)


@lru_cache(maxsize=2**16)  # each step of mapping, and each chunk of a stream, has the same values
def normalise(system: str, raw: str) -> str:
    return _CLASSES.get(system, CodeSystem).normalise(raw)
